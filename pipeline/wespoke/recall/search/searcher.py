"""Searches memories. The index proposes keys; the tables decide what exists and who may see it."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import get_args

from msgspec import Struct, field, json

from wespoke.memory.ledger import ledger_prefix
from wespoke.recall.queries import query_vector
from wespoke.recall.reader import Reader
from wespoke.recall.search.question import check_text, read_question
from wespoke.recall.search.ranking import item_weight, message_merit, relevance, timeliness
from wespoke.recall.viewer import Holding, Sight, Viewer
from wespoke.store import Store
from wespoke_connectors.embedding.base import Embedder
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.qdrant.base import Scope, Scores
from wespoke_schemas.commands import SHARED
from wespoke_schemas.memory import Memory, MemoryKind, episode_key, message_key
from wespoke_schemas.profile import Evidence, Item
from wespoke_schemas.reading.current import items_at
from wespoke_schemas.search import Hit
from wespoke_schemas.topics import Topic

KINDS: tuple[MemoryKind, ...] = get_args(MemoryKind)
_PERSONAL = tuple(kind for kind in KINDS if kind != "resource")
MOST_HITS = 1000
MOST_EVIDENCE = 10
_DEPTH = 100
"""How many keys the index is asked for."""
_SHARE_READ = 0.8
"""How many of the best are then read and ranked, as a share of the depth."""
_MOST_DEPTH = 25_600
_NAMING_EPISODES, _NAMING_TURNS = 4, 3

_memory = json.Decoder(Memory)


class Query(Struct, frozen=True):
    text: str
    viewer: Viewer
    individual_id: str | None = None
    """Without one, an operator searches every caller of the space, and anybody else only shared memory."""
    kinds: Sequence[MemoryKind] = ()
    """Empty for all of them."""
    limit: int = 10
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    """The time for decay and expiry, and that "yesterday" counts from."""
    allows: Callable[[Item], bool] | None = None
    """Limits the items. Messages and episodes could tell the same, so it also leaves them out."""


class Searcher:
    """Safe to call from threads. It reads the ledger and memories tables and the index, and updates none."""

    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store, self._embedder = store, embedder

    def search(self, query: Query) -> list[Hit]:
        """The best first. Raises `BadInput` for a query that is past a limit."""
        check_text(query.text)
        if not 1 <= query.limit <= MOST_HITS:
            raise BadInput(f"limit must be from 1 to {MOST_HITS:,}")
        if not set(query.kinds) <= set(KINDS):
            raise BadInput(f"kind must be one of {', '.join(KINDS)}")
        return _Search(self._store, self._embedder, query).hits()


class _Search:
    def __init__(self, store: Store, embedder: Embedder, query: Query) -> None:
        self._store, self._query, self._settings = store, query, store.settings
        self._reader = Reader(store.tables, store.settings)
        self._sights: dict[str, Sight] = {}
        self._caller = self._sight(query.individual_id) if query.individual_id else None
        episodes = self._caller.episodes if self._caller else {}
        readable = self._caller.readable if self._caller and query.allows is None else ()
        newest = sorted(readable, key=lambda key: (episodes[key].ended_at, key), reverse=True)
        self._question = read_question(
            query.text, query.at, self._speakers(newest), episodes[newest[0]] if newest else None
        )
        self._vector = query_vector(store, embedder, self._question.subject)

    def hits(self) -> list[Hit]:
        hits = [hit for scope in self._scopes() for hit in self._within(scope)]
        hits.sort(key=lambda hit: (-hit.score, -hit.at.timestamp(), hit.conversation_id, hit.entry_id or ""))
        return hits[: self._query.limit]

    def _scopes(self) -> Iterator[Scope]:
        """What the viewer cannot read stays out, so that it neither crowds nor shifts a score."""
        query, space, caller = self._query, self._query.viewer.space, self._caller
        kinds = [kind for kind in query.kinds or KINDS if kind in _PERSONAL]
        told = [kind for kind in kinds if kind in ("message", "episode")]
        items = [kind for kind in kinds if kind not in told]
        if query.allows is not None:
            told = []
        scopes = []
        if caller and not caller.withholds:
            everything = {*told, *items} == set(_PERSONAL)
            scopes = [Scope(space, None if everything else told + items, list(caller.episodes))]
        elif caller:
            scopes = [Scope(space, told, list(caller.readable)), Scope(space, items, list(caller.episodes))]
        elif query.viewer.operator:
            scopes = [Scope(space, told + items)]
        yield from (scope for scope in scopes if scope.kinds != [] and scope.episodes != [])
        if "resource" in (query.kinds or KINDS) and self._has_shared_memory():
            yield Scope(space, ["resource"], list(self._sight(SHARED).episodes))

    def _within(self, scope: Scope) -> list[Hit]:
        """Asks for more while too many of the keys turn out to be ended, repeated or not the viewer's."""
        depth = max(_DEPTH, 2 * self._query.limit)
        while True:
            scores, exhausted = self._candidates(scope, depth)
            hits = list(islice(self._resolved(scores, scope), int(depth * _SHARE_READ)))
            if len(hits) >= self._query.limit or exhausted or depth >= _MOST_DEPTH:
                return hits
            depth *= 4

    def _candidates(self, scope: Scope, depth: int) -> tuple[Scores, bool]:
        """Keys with their relevance, and whether the scope has no others."""
        period = self._question.period
        with self._store.index.reading() as index:
            matches = index.search(scope, self._vector, self._question.subject, depth)
            exhausted = len(matches.meaning) < depth
            floor = 0 if exhausted else min(matches.meaning.values())
            if period and not exhausted:
                dated = scope._replace(since=period.start, before=period.end)
                matches.meaning.update(index.search(dated, self._vector, "", depth).meaning)
        return relevance(matches, floor), exhausted

    def _resolved(self, scores: Scores, scope: Scope) -> Iterator[Hit]:
        """The keys that the viewer may see, the most promising first, and each item once."""
        seen: set[int] = set()
        kinds = scope.kinds or _PERSONAL
        for key in sorted(scores, key=self._promise(scores), reverse=True):
            episode, part, *_ = key.split("/")
            sight = self._sight(SHARED) if "resource" in kinds else self._caller or self._owner(episode)
            if sight is None:
                continue
            if part == "c":
                holding = sight.holdings.get(key)
                if holding and holding.held.item.kind in kinds and id(holding.held) not in seen:
                    seen.add(id(holding.held))
                    yield self._item_hit(holding, sight, scores[key])
            elif episode in sight.readable and (memory := self._memory(key)) and memory.text:
                yield self._told_hit(memory, sight, scores[key])

    def _promise(self, scores: Scores) -> Callable[[str], tuple[float, str]]:
        """The ledger already tells when an episode was, so a date counts before any message is read."""
        episodes = self._caller.episodes if self._caller and self._question.period else {}
        dated = {key: self._timeliness(episode.started_at) for key, episode in episodes.items()}
        return lambda key: (scores[key] + dated.get(key.partition("/")[0], 0), key)

    def _told_hit(self, memory: Memory, sight: Sight, score: float) -> Hit:
        agent_id = sight.episodes[memory.episode].agent_id
        merit = message_merit(memory, self._question) if memory.kind == "message" else 0
        return Hit(
            kind=memory.kind,
            text=memory.text,
            score=round(score + merit + self._timeliness(memory.at), 4),
            conversation_id=memory.conversation_id,
            entry_id=memory.entry_id,
            at=memory.at,
            individual_id=sight.individual_id,
            pool=self._settings.scope.pool_of(agent_id),
            agent_id=agent_id,
            role=memory.role,
            speaker=memory.speaker,
            evidence=(Evidence(memory.conversation_id, memory.entry_id),) if memory.entry_id else (),
        )

    def _item_hit(self, holding: Holding, sight: Sight, score: float) -> Hit:
        pool, held = holding
        (item,) = items_at([held.with_evidence(MOST_EVIDENCE)], self._settings.memory.decay, self._query.at)
        latest = held.support[-1]
        return Hit(
            kind=item.kind,
            text=_item_text(item),
            score=round(score * item_weight(item) + self._timeliness(item.observed_at), 4),
            conversation_id=latest.conversation_id,
            entry_id=item.evidence[-1].entry_id if item.evidence else None,
            at=item.observed_at,
            individual_id=sight.individual_id,
            pool=pool,
            agent_id=latest.agent_id,
            item=item,
            evidence=item.evidence,
        )

    def _timeliness(self, said_at: datetime) -> float:
        return timeliness(said_at, self._question, self._query.at, self._settings.memory.decay)

    def _memory(self, key: str) -> Memory | None:
        record = self._store.tables.get(Topic.MEMORIES, key)
        return None if record is None else _memory.decode(record)

    def _speakers(self, newest: list[str]) -> set[str]:
        keys = (message_key(key, n) for key in newest[:_NAMING_EPISODES] for n in range(_NAMING_TURNS))
        return {message.speaker for message in map(self._memory, keys) if message and message.speaker}

    def _has_shared_memory(self) -> bool:
        return self._store.tables.count(Topic.LEDGER, ledger_prefix(self._query.viewer.space, SHARED)) > 0

    def _owner(self, episode: str) -> Sight | None:
        memory = self._memory(episode_key(episode))
        return self._sight(memory.owner) if memory and memory.owner else None

    def _sight(self, individual_id: str) -> Sight:
        if individual_id not in self._sights:
            query = self._query
            ledger = self._reader.ledger(query.viewer.space, individual_id)
            sight = Sight(ledger, individual_id, query.viewer, query.at, query.allows, self._settings)
            self._sights[individual_id] = sight
        return self._sights[individual_id]


def _item_text(item: Item) -> str:
    """It must read rightly with no other field beside it."""
    negation = "do not " if item.kind == "do_not" else "dislikes " if item.polarity == "dislike" else ""
    return f"{item.key.replace('_', ' ')}: {negation}{item.value}"

"""Patterns across callers. Nothing returned names, quotes or points to a caller or a conversation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec import json

from wespoke.memory.ledger import ledger_prefix
from wespoke.recall.patterns.groups import group_of
from wespoke.recall.patterns.rising import EARLIER_WINDOWS, Surge, Traffic, find_surges
from wespoke.recall.patterns.wording import common_phrases, common_words, fixed_topics, words_of
from wespoke.recall.queries import query_vector
from wespoke.recall.reader import Reader
from wespoke.recall.search.question import check_text
from wespoke.recall.viewer import Viewer
from wespoke.store import Store
from wespoke_connectors.embedding.base import Embedder, Vectors
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.qdrant.base import Scope
from wespoke_schemas.episode import Episode
from wespoke_schemas.memory import Memory
from wespoke_schemas.search import Issue, Similar
from wespoke_schemas.topics import Topic

MOST_SIMILAR = 50
MOST_HOURS = 24 * 366
MOST_ISSUES = 20
RECENT_SAMPLE, EARLIER_SAMPLE = 4000, 8000
_DEPTHS = (100, 1000, 10_000)
_MARGIN = 0.15
"""A group is told from what lies just outside it, so that is fetched too."""
_DESCRIBING = 50
"""How many conversations lend their words to a description."""
_NAMING_KEYS = frozenset(["name", "preferred_name", "address", "family"])

_memory, _episode = json.Decoder(Memory), json.Decoder(Episode)


class _Call(NamedTuple):
    owner: str
    episode: Episode
    vector: bytes


class Patterns:
    """Within the viewer's space and pool. Safe to call from threads; it updates neither tables nor index."""

    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store, self._embedder = store, embedder
        self._settings = store.settings.patterns

    def similar(
        self,
        viewer: Viewer,
        text: str,
        exclude_individual: str | None = None,
        limit: int = 3,
        above: float | None = None,
    ) -> list[Similar]:
        """The conversations most like the text, each of another caller. None if none is like it."""
        if not 1 <= limit <= MOST_SIMILAR:
            raise BadInput(f"limit must be from 1 to {MOST_SIMILAR}")
        alike = self._like(viewer, text, exclude_individual, limit, above=above)
        best = list(islice(alike, limit))
        shown = {action for _, call in best for action in call.episode.actions}
        calls = [call for _, call in (*best, *alike)] if shown else []
        said = [(call.owner, action) for call in calls for action in call.episode.actions if action in shown]
        common = common_phrases(said, ())
        if common:
            doers = [call for call in calls if not common.isdisjoint(call.episode.actions)]
            common = common_phrases(said, self._private(viewer, doers))
        return [
            Similar(
                round(cosine, 2),
                call.episode.started_at.astimezone(UTC).date(),
                fixed_topics(call.episode.topics),
                call.episode.outcome,
                tuple(action for action in call.episode.actions if action in common),
            )
            for cosine, call in best
        ]

    def reporting(
        self,
        viewer: Viewer,
        text: str,
        at: datetime,
        hours: float = 24,
        exclude_individual: str | None = None,
    ) -> int:
        """How many callers raised this in the hours up to `at`, counted up to 10,000."""
        window = _window(viewer, at, hours)
        alike = [call for _, call in self._like(viewer, text, exclude_individual, 3, window)]
        if not alike:
            return 0
        # The closest conversation's group also holds those who put it in quite other words than the text.
        closest, loosest = alike[0], self._settings.same_issue_above
        near = self._near(viewer, window, _vectors([closest])[0].tolist(), loosest - _MARGIN, _DEPTHS[-1])[0]
        calls = [closest, *(call for _, call in near if call.owner != closest.owner)]
        group = [calls[number] for number in group_of(0, _vectors(calls), loosest)]
        return len({call.owner for call in (*alike, *group)} - {exclude_individual})

    def rising(self, viewer: Viewer, at: datetime, hours: float = 24) -> list[Issue]:
        """What many more callers raised in the hours up to `at` than in each of the seven windows before."""
        window, length = _window(viewer, at, hours), timedelta(hours=hours)
        assert window.since
        start = window.since
        recent, recent_weight = self._sample(viewer, window, RECENT_SAMPLE)
        if len(recent) < self._settings.rising_callers:
            return []
        before = window._replace(since=start - EARLIER_WINDOWS * length, before=start)
        earlier, earlier_weight = self._sample(viewer, before, EARLIER_SAMPLE)
        ages = [int((start - call.episode.started_at) / length) for call in earlier]
        windows = min(max(ages, default=0) + 1, EARLIER_WINDOWS)
        now = _traffic(recent, [0] * len(recent), recent_weight, len(recent[0].vector))
        then = _traffic(earlier, ages, earlier_weight, len(recent[0].vector))._replace(windows=windows)

        def issue(surge: Surge) -> Issue:
            calls = list({recent[number].owner: recent[number] for number in surge.recent}.values())
            history = Counter(age for _, age in {(earlier[n].owner, ages[n]) for n in surge.earlier})
            described = calls[:_DESCRIBING]
            said = [(call.owner, call.episode.summary) for call in described]
            outcomes = Counter(call.episode.outcome for call in calls).most_common()
            return Issue(
                topics=fixed_topics(topic for call in calls for topic in call.episode.topics),
                words=common_words(said, self._private(viewer, described)),
                callers=round(len(calls) * recent_weight),
                usual=round(then.count(surge.earlier) * earlier_weight / windows, 1),
                history=tuple(round(history[age] * earlier_weight) for age in reversed(range(windows))),
                outcomes={outcome: round(count * recent_weight) for outcome, count in outcomes},
                estimated=max(recent_weight, earlier_weight) > 1,
            )

        return [issue(surge) for surge in find_surges(now, then, self._settings)[:MOST_ISSUES]]

    def _like(
        self,
        viewer: Viewer,
        text: str,
        excluded: str | None,
        least: int,
        scope: Scope | None = None,
        above: float | None = None,
    ) -> Iterator[tuple[float, _Call]]:
        """Each caller's closest conversation, the closest first. The tables are read as far as it is."""
        check_text(text)
        vector = query_vector(self._store, self._embedder, text)
        scope = scope or Scope(viewer.space, ["episode"])
        bound = self._settings.similar_above if above is None else above
        owners: set[str] = set()
        for depth in _DEPTHS:
            near, exhausted = self._near(viewer, scope, vector, bound, depth)
            for cosine, call in near:
                if call.owner != excluded and call.owner not in owners and len(owners) < _DEPTHS[0]:
                    owners.add(call.owner)
                    yield cosine, call
            if exhausted or len(owners) >= least:
                return

    def _near(
        self, viewer: Viewer, scope: Scope, vector: list[float], bound: float, depth: int
    ) -> tuple[Iterator[tuple[float, _Call]], bool]:
        """Also says whether no other conversation is as near as the bound."""
        with self._store.index.reading() as index:
            found = index.search(scope, vector, "", depth).meaning
        cosines = {key: cosine for key, cosine in found.items() if cosine >= bound}
        return ((cosines[key], call) for key, call in self._calls(viewer, cosines)), len(cosines) < depth

    def _sample(self, viewer: Viewer, scope: Scope, most: int) -> tuple[list[_Call], float]:
        """Conversations, and how many each stands for."""
        with self._store.index.reading() as index:
            keys = index.sample(scope, most)
            weight = index.count(scope) / most if len(keys) == most else 1
        return [call for _, call in self._calls(viewer, keys)], weight

    def _calls(self, viewer: Viewer, keys: Iterable[str]) -> Iterator[tuple[str, _Call]]:
        """The episodes that are still in a ledger, in the viewer's pool, and about something."""
        tables, scope = self._store.tables, self._store.settings.scope
        for key in keys:
            record = tables.get(Topic.MEMORIES, key)
            if record is None or (memory := _memory.decode(record)).owner is None:
                continue
            if record := tables.get(Topic.LEDGER, ledger_prefix(viewer.space, memory.owner) + key):
                episode = _episode.decode(record)
                if episode.outcome != "no_content" and viewer.sees_pool(
                    scope.pool_of(episode.agent_id), scope
                ):
                    yield key, _Call(memory.owner, episode, memory.vector)

    def _private(self, viewer: Viewer, calls: Iterable[_Call]) -> set[str]:
        """The words of these callers' names and addresses, which relatives and neighbours may share."""
        reader = Reader(self._store.tables, self._store.settings)
        pools = (pool for call in calls for pool in reader.ledger(viewer.space, call.owner).pools.values())
        claims = (said.claim for pool in pools for said in pool.claims)
        return {word for claim in claims if claim.key in _NAMING_KEYS for word in words_of(claim.value)}


def _window(viewer: Viewer, at: datetime, hours: float) -> Scope:
    if not 0.01 <= hours <= MOST_HOURS:
        raise BadInput(f"hours must be from 0.01 to {MOST_HOURS:,}")
    if not 1970 <= at.year <= 9000:
        raise BadInput("the time must be in a year from 1970 to 9000")
    end = at + timedelta(seconds=1)
    return Scope(viewer.space, ["episode"], since=end - timedelta(hours=hours), before=end)


def _vectors(calls: Sequence[_Call], dimensions: int = -1) -> Vectors:
    packed = np.frombuffer(b"".join(call.vector for call in calls), np.int8)
    vectors = packed.reshape(len(calls), dimensions).astype(np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
    return vectors


def _traffic(calls: Sequence[_Call], ages: Sequence[int], weight: float, dimensions: int) -> Traffic:
    numbers: dict[tuple[str, int], int] = {}
    callers = [
        numbers.setdefault((call.owner, age), len(numbers)) for call, age in zip(calls, ages, strict=True)
    ]
    return Traffic(_vectors(calls, dimensions), np.array(callers, np.intp), weight)

"""Memory as one grant may see it. Every read, from any interface, goes through here."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from wespoke.access.grant import Grant
from wespoke.memory.fold import fold
from wespoke.memory.ledger import PoolLedger
from wespoke.memory.mentions import QUOTING, unquoted
from wespoke.recall.reader import Reader
from wespoke.recall.sessions import episode_messages, session_of, spoken_in
from wespoke.recall.viewer import Viewer
from wespoke.refusals import Forbidden, MemoryOff, SeveralPools, UnknownCaller
from wespoke.store import Store
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import SHARED
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.episode import Episode
from wespoke_schemas.export import Export, Message, Session
from wespoke_schemas.memory import MemoryKind
from wespoke_schemas.profile import Identities, Item, Profile
from wespoke_schemas.reading.context import ContextOptions, context_block
from wespoke_schemas.reading.current import profile_at
from wespoke_schemas.search import Hit, Issue, Similar

if TYPE_CHECKING:
    from wespoke.recall.patterns.finder import Patterns
    from wespoke.recall.search.searcher import Searcher

MOST_SHARED_LINES = 20
"""In a context block, unless a query chooses among them."""


class View:
    """Cheap to make: one for each request. It reads the store's tables as they are, and catches up none.

    What the grant may not see reads as if it did not exist. `Forbidden` is raised only for the grant's own
    lack of a right, which says nothing about any caller.
    """

    def __init__(self, store: Store, grant: Grant, pool: str | None = None) -> None:
        """Without `pool`, it is the grant's own; for one that oversees, whichever knows the caller."""
        grant.require("read")
        self.store, self.grant, self._scope = store, grant, store.settings.scope
        self._reader = Reader(store.tables, store.settings)
        self.agent = store.agents.of(grant.space, grant.agent_id or DEFAULT)
        if not self.agent.memory and not grant.oversees:
            raise MemoryOff
        own = None if grant.oversees else self._scope.pool_of(grant.agent_id) if grant.agent_id else DEFAULT
        if pool and own and pool != own:
            raise Forbidden("This key belongs to another pool.")
        if pool and "/" in pool:
            raise UnknownCaller("No pool has that name.")
        # Entries that name no agent are the default one's, and so is an agent's key that names none.
        agent_id = grant.agent_id or (DEFAULT if grant.role == "agent" else None)
        self.viewer = Viewer(grant.space, pool or own, agent_id, grant.oversees)
        self._allows = grant.sees_item if grant.limits_content else None

    def as_agent(self, agent_id: str | None) -> "View":
        """What that agent would see, in the same pool. With None, the same as this view."""
        return View(self.store, self.grant.as_agent(agent_id), self.viewer.pool)

    @cached_property
    def _callers(self) -> set[str | None] | None:
        return None if self.grant.callers is None else set(map(self._reader.owner, self.grant.callers))

    def sees_caller(self, individual_id: str) -> bool:
        well_formed = individual_id not in ("", SHARED) and "/" not in individual_id
        return well_formed and (self._callers is None or individual_id in self._callers)

    def find(self, who: str) -> str:
        """The individual that an external id, a phone number or an e-mail address names."""
        try:
            individual_id = self._reader.find(self.grant.space, who)[1]
        except UnknownCaller:
            if self.grant.may("identify"):
                raise
            raise UnknownCaller from None
        if not self.sees_caller(individual_id):
            raise UnknownCaller
        return individual_id

    def known(self, who: str) -> str | None:
        """Like `find`, for the middle of a call, where a first-time caller is no error."""
        try:
            individual_id = self.find(who)
        except UnknownCaller:
            return None
        return individual_id if self.pools(individual_id) else None

    def pools(self, individual_id: str) -> list[str]:
        """Those that know the individual, and that this view reads."""
        known = self._reader.pools(self.grant.space, individual_id) if self.sees_caller(individual_id) else []
        return [pool for pool in known if self.viewer.sees_pool(pool, self._scope)]

    def profile(self, individual_id: str, at: datetime) -> Profile:
        space, pool = self.grant.space, self.viewer.pool
        stored = self.sees_caller(individual_id) and self._reader.stored(
            space, pool or DEFAULT, individual_id
        )
        if not stored and pool is None and (pools := self.pools(individual_id)):
            if len(pools) > 1:
                raise SeveralPools(f"Choose one of the pools that know this caller: {', '.join(pools)}.")
            stored = self._reader.stored(space, pools[0], individual_id)
        if not stored and pool and self.grant.oversees:
            raise UnknownCaller("Nothing is remembered about that caller in that pool.")
        if not stored:
            raise UnknownCaller
        return self.shown(stored, at)

    def profiles(self, at: datetime, after: str = "") -> Iterator[Profile]:
        """In the order of `pool/individual_id`, from after that one."""
        space, pool = self.grant.space, self.viewer.pool
        prefix = f"{space}/{pool}/" if pool else f"{space}/"
        stored = self._reader.all_stored(prefix, f"{space}/{after}")
        return (self.shown(profile, at) for profile in stored if self.sees_caller(profile.individual_id))

    def shown(self, stored: Profile, at: datetime) -> Profile:
        """A stored profile of a caller that this view sees, less what it may not see of them."""
        grant = self.grant
        if not grant.limits_content:
            return profile_at(stored, at)
        handles = {kind: found for kind, found in asdict(stored.identities).items() if grant.sees_field(kind)}
        stored = replace(stored, identities=Identities(**handles))
        if not grant.sees_kind("episode"):
            recent = tuple(replace(interaction, topics=()) for interaction in stored.recent_interactions)
            stored = replace(stored, topics=(), recent_interactions=recent)
        if (stored.open_items or stored.do_not) and (hidden := self._hidden(stored.individual_id)):
            stored = replace(
                stored,
                open_items=tuple(unquoted(item, hidden) for item in stored.open_items),
                do_not=tuple(unquoted(item, hidden) for item in stored.do_not),
            )
        current = profile_at(stored, at, self._allows)
        return replace(current, summary="") if grant.limits_fields else current

    def _hidden(self, individual_id: str | None) -> list[Claim]:
        """The caller's claims in the fields that this view may not see. Another item may quote one."""
        if not (individual_id and self.grant.limits_fields):
            return []
        pools = self._reader.ledger(self.grant.space, individual_id).pools.values()
        return [s.claim for pool in pools for s in pool.claims if not self.grant.sees_field(s.claim.key)]

    def ledger(self, profile: Profile) -> PoolLedger:
        """All that is behind a profile that this view gave. It is not filtered."""
        pools = self._reader.ledger(profile.space, profile.individual_id).pools
        return pools.get(profile.pool, PoolLedger())

    def episodes(self, profile: Profile, ledger: PoolLedger | None = None) -> list[Episode]:
        """Oldest first."""
        if not self.grant.sees_kind("episode"):
            return []
        conversations = (ledger or self.ledger(profile)).conversations()
        return [
            episode for episode in conversations if self.viewer.sees_episode(episode.agent_id, self._scope)
        ]

    def messages(self, profile: Profile, conversation_id: str | None = None) -> list[Message]:
        """In time order. Needs the memories topic."""
        if not self.grant.sees_kind("message"):
            return []
        messages = []
        for key, episode in self.ledger(profile).episodes.items():
            wanted = conversation_id in (None, episode.conversation_id)
            if wanted and self.viewer.sees_episode(episode.agent_id, self._scope):
                messages += episode_messages(self.store, key, episode.agent_id)
        return sorted(messages, key=lambda message: (message.at, message.conversation_id, message.agent_id))

    def sessions(self, individual_id: str, at: datetime) -> list[Session]:
        """The caller's live conversations on every channel, the latest first. Needs the memories topic."""
        if not self.sees_caller(individual_id):
            return []
        ledger = self._reader.ledger(self.grant.space, individual_id)
        recent = (
            episode_messages(self.store, key, episode.agent_id)
            for pool in ledger.pools.values()
            for key, episode in pool.episodes.items()
            if episode.ended_at + self._session_lifetime > at
        )
        return self._live(recent, at)

    def sessions_in(self, conversation_id: str, at: datetime) -> list[Session]:
        """Its caller need not be known yet. Of an id that callers share, only the latest speaker's turns."""
        spoken = [s for s in spoken_in(self.store, self.grant.space, conversation_id) if s.messages]
        leg = max(spoken, key=lambda s: s.messages[-1].at).leg if spoken else None
        theirs = (s for s in spoken if self._callers is None or (s.owner and self.sees_caller(s.owner)))
        return self._live((s.messages for s in theirs if s.leg == leg), at)

    @property
    def _session_lifetime(self) -> timedelta:
        return timedelta(minutes=self.store.settings.memory.session_minutes)

    def _live(self, episodes: Iterable[list[Message]], at: datetime) -> list[Session]:
        if not self.grant.sees_kind("message"):
            return []
        sessions = filter(None, (session_of(messages, at, self._session_lifetime) for messages in episodes))
        readable = (
            session for session in sessions if self.viewer.sees_episode(session.agent_id, self._scope)
        )
        return sorted(readable, key=lambda session: session.expires_at, reverse=True)

    def holdings(self, profile: Profile, *, messages: bool = False) -> Export:
        ledger = self.ledger(profile)
        folded, hidden = fold(ledger.claims, self.store.settings.memory), self._hidden(profile.individual_id)
        return Export(
            profile,
            self.episodes(profile, ledger),
            [
                unquoted(held.with_evidence(), hidden)
                for held in folded.held
                if self.grant.sees_item(held.item)
            ],
            [unquoted(item, hidden) for item in folded.history if self.grant.sees_item(item)],
            self.messages(profile) if messages else None,
        )

    def shared_memory(self, at: datetime, pool: str | None = None) -> list[Item]:
        """Where the pool's resources are. `pool` counts only if this view has none of its own."""
        items = self._reader.shared_memory(self.grant.space, self.viewer.pool or pool or DEFAULT, at)
        return list(filter(self._allows, items))

    def context(
        self,
        profile: Profile | None,
        at: datetime,
        options: ContextOptions | None = None,
        query: str = "",
        similar: Sequence[str] = (),
    ) -> str:
        """The block for a system prompt, with the agent's own options unless others are given."""
        options = options or self.agent.context
        episodes = self.episodes(profile) if profile and options.history else []
        shared = self.shared_memory(at, profile.pool if profile else None)
        shared = shared if query else shared[:MOST_SHARED_LINES]
        return context_block(profile, options, episodes=episodes, shared=shared, similar=similar, query=query)

    def search(
        self,
        searcher: "Searcher",
        text: str,
        individual_id: str | None,
        at: datetime,
        kinds: Sequence[MemoryKind] = (),
        limit: int = 10,
    ) -> list[Hit]:
        """Without an individual, one that oversees searches all callers, and any other only shared memory."""
        from wespoke.recall.search.searcher import KINDS, Query

        grant, viewer = self.grant, self.viewer
        if individual_id is not None and not self.sees_caller(individual_id):
            raise UnknownCaller
        if individual_id is None and grant.callers is not None:
            viewer = replace(viewer, operator=False)
        if grant.limits_content and not (kinds := [kind for kind in kinds or KINDS if grant.sees_kind(kind)]):
            return []
        allows = grant.sees_item if grant.limits_fields else None
        hits = searcher.search(Query(text, viewer, individual_id, kinds, limit, at, allows))
        return list(map(self._unquoted, hits)) if grant.limits_fields else hits

    def _unquoted(self, hit: Hit) -> Hit:
        if hit.item is None or hit.kind not in QUOTING:
            return hit
        item = unquoted(hit.item, self._hidden(hit.individual_id))
        return replace(hit, item=item, text=hit.text.removesuffix(hit.item.value) + item.value)

    def recall(
        self,
        searcher: "Searcher",
        text: str,
        individual_id: str | None,
        at: datetime,
        kinds: Sequence[MemoryKind] = (),
        limit: int = 10,
    ) -> list[Hit]:
        """A search for one caller. None is a caller of whom nothing is known, who has only shared memory."""
        if individual_id is not None:
            return self.search(searcher, text, individual_id, at, kinds, limit)
        wanted = not kinds or "resource" in kinds
        return self.search(searcher, text, None, at, ["resource"], limit) if wanted else []

    @property
    def _sees_patterns(self) -> bool:
        """They are drawn from every caller's episodes."""
        return self.grant.callers is None and self.grant.sees_kind("episode")

    def similar(
        self, patterns: "Patterns", text: str, besides: str | None = None, limit: int | None = None
    ) -> list[Similar]:
        """Of callers other than `besides`: as many, and as alike, as the agent's switches say."""
        limit = self.agent.similar if limit is None else limit
        if not (limit and self._sees_patterns):
            return []
        return patterns.similar(self.viewer, text, besides, limit, self.agent.similar_threshold)

    def rising(self, patterns: "Patterns", at: datetime, hours: float = 24) -> list[Issue]:
        return patterns.rising(self.viewer, at, hours) if self._sees_patterns else []

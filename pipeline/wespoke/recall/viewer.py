"""Who is reading, and what of an individual's memory they may find."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from msgspec import Struct

from wespoke.identity.settings import ScopeSettings
from wespoke.memory.fold import Held, Said, fold
from wespoke.memory.ledger import Ledger
from wespoke.memory.settings import MemorySettings
from wespoke.settings import Settings
from wespoke_schemas.commands import OPERATOR, SHARED
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.episode import Episode
from wespoke_schemas.memory import claim_key
from wespoke_schemas.profile import Item
from wespoke_schemas.reading.current import holds_at


class Viewer(Struct, frozen=True):
    space: str
    pool: str | None = None
    """Unset, it is the agent's pool; for an operator, every pool; otherwise the default one."""
    agent_id: str | None = None
    operator: bool = False
    """Reads every episode, and may search all callers at once."""

    def sees_pool(self, pool: str, scope: ScopeSettings) -> bool:
        if self.pool is not None:
            return pool == self.pool
        if self.agent_id is not None:
            return pool == scope.pool_of(self.agent_id)
        return self.operator or pool == DEFAULT

    def sees_episode(self, agent_id: str, scope: ScopeSettings) -> bool:
        pool = scope.pool_of(agent_id)
        took_part = agent_id == self.agent_id
        return self.sees_pool(pool, scope) and (self.operator or took_part or scope.shares_episodes(pool))


class Holding(NamedTuple):
    pool: str
    held: Held


@lru_cache(maxsize=128)
def _held(claims: tuple[Said, ...], settings: MemorySettings) -> list[Held]:
    """An agent searches one caller many times in a call, and a long history takes a while to fold."""
    return fold(claims, settings).held


class Sight:
    """One individual's ledger, or shared memory's, as a viewer may see it at some time."""

    def __init__(
        self,
        ledger: Ledger,
        individual_id: str,
        viewer: Viewer,
        at: datetime,
        allows: Callable[[Item], bool] | None,
        settings: Settings,
    ) -> None:
        self._at, self._allows, self._settings = at, allows, settings.memory
        self.individual_id = None if individual_id == SHARED else individual_id
        # Without handles the individual is erased or merged away, and their episodes are on their way out.
        pools = ledger.pools if ledger.handles or individual_id == SHARED else {}
        self._pools = {name: pool for name, pool in pools.items() if viewer.sees_pool(name, settings.scope)}
        self.episodes: dict[str, Episode] = {
            key: episode for pool in self._pools.values() for key, episode in pool.episodes.items()
        }
        """Every episode whose claims count, by key."""
        agents = {key: e.agent_id for key, e in self.episodes.items() if not e.agent_id.startswith(OPERATOR)}
        seen = {agent for agent in set(agents.values()) if viewer.sees_episode(agent, settings.scope)}
        self.readable = {key for key, agent in agents.items() if agent in seen and self.individual_id}
        """The conversations whose story and messages the viewer may read."""
        self.withholds = len(self.readable) < len(agents)

    @cached_property
    def holdings(self) -> dict[str, Holding]:
        """The items that hold, by the key of each claim behind them."""
        return {
            claim_key(said.episode, said.number): Holding(name, held)
            for name, pool in self._pools.items()
            for held in _held(tuple(pool.claims), self._settings)
            if holds_at(held.item, self._settings.decay, self._at)
            and (self._allows is None or self._allows(held.item))
            for said in held.support
        }

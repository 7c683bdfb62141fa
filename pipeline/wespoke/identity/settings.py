"""The `[scope]` table: which agents share a profile."""

from typing import Annotated

from msgspec import Meta, Struct

from wespoke_schemas.commands import OPERATOR
from wespoke_schemas.entry import DEFAULT

PoolName = Annotated[str, Meta(pattern=r"^[^/]+$")]


class ScopeSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pools: dict[PoolName, tuple[str, ...]] = {}
    """The agents of each named pool."""
    isolate_agents: bool = False
    """An agent in no named pool has a pool of its own, instead of the default one."""
    share_episodes: tuple[PoolName, ...] = ()
    """The pools whose agents may read each other's episodes and messages, such as `default`."""

    def __post_init__(self) -> None:
        agents = [agent for members in self.pools.values() for agent in members]
        if len(agents) != len(set(agents)):
            raise ValueError("an agent is in more than one pool")

    def shares_episodes(self, pool: str) -> bool:
        return pool in self.share_episodes

    def pool_of(self, agent_id: str) -> str:
        if agent_id.startswith(OPERATOR):
            return agent_id.removeprefix(OPERATOR)
        for pool, agents in self.pools.items():
            if agent_id in agents:
                return pool
        if not self.isolate_agents:
            return DEFAULT
        # The prefix keeps an agent out of a named pool that happens to have its name.
        return "agent:" + agent_id.replace("%", "%25").replace("/", "%2F")

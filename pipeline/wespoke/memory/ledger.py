"""An individual's rows on the ledger topic: their handles, episodes and claims."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import json

from wespoke.identity.settings import ScopeSettings
from wespoke.memory.fold import Said
from wespoke_schemas.claim import Claim
from wespoke_schemas.episode import Episode

HANDLES = "handles"

_episode = json.Decoder(Episode)
_claim = json.Decoder(Claim)


def ledger_prefix(space: str, individual_id: str) -> str:
    return f"{space}/{individual_id}/"


@dataclass
class PoolLedger:
    """What one pool of agents holds on an individual."""

    episodes: dict[str, Episode] = field(default_factory=dict)
    claims: list[Said] = field(default_factory=list)


@dataclass
class Ledger:
    handles: tuple[str, ...]
    pools: dict[str, PoolLedger]

    @classmethod
    def read(cls, rows: Iterable[tuple[str, bytes]], scope: ScopeSettings) -> "Ledger":
        """From the rows under one individual's prefix, in key order: an episode follows its claims."""
        ledger = cls((), {})
        claims: list[tuple[int, Claim]] = []
        for key, value in rows:
            _, _, name, *rest = key.split("/")
            if name == HANDLES:
                ledger.handles = json.decode(value, type=tuple[str, ...])
            elif rest[0] == "c":
                claims.append((int(rest[1]), _claim.decode(value)))
            else:
                episode = _episode.decode(value)
                pool = ledger.pools.setdefault(scope.pool_of(episode.agent_id), PoolLedger())
                pool.episodes[name] = episode
                pool.claims += [
                    Said(c, episode.conversation_id, episode.agent_id, n, name) for n, c in claims
                ]
                claims = []
        return ledger

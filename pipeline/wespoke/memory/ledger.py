"""An individual's rows on the ledger topic: their handles, episodes and claims."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import json

from wespoke.identity.resolve import strength
from wespoke.identity.settings import ScopeSettings
from wespoke.memory.fold import Said
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import OPERATOR
from wespoke_schemas.episode import Episode

HANDLES = "handles"
SUMMARY, TOPICS = "summary", "topics"
"""Keys under which an operator's claim rewrites that part of the profile."""

_episode = json.Decoder(Episode)
_claim = json.Decoder(Claim)


def ledger_prefix(space: str, individual_id: str) -> str:
    return f"{space}/{individual_id}/"


@dataclass
class PoolLedger:
    """What one pool of agents holds on an individual."""

    episodes: dict[str, Episode] = field(default_factory=dict)
    """By key. Each edit has one too."""
    claims: list[Said] = field(default_factory=list)
    rewrites: list[Said] = field(default_factory=list)

    def conversations(self) -> list[Episode]:
        """The episodes that are not edits, oldest first."""
        found = (episode for episode in self.episodes.values() if not episode.agent_id.startswith(OPERATOR))
        return sorted(
            found, key=lambda episode: (episode.started_at, episode.conversation_id, episode.agent_id)
        )

    def rewritten(self, key: str) -> str | None:
        """An operator's latest text for the summary or the topics, unless the caller has spoken since."""
        claims = [said.claim for said in self.rewrites if said.claim.key == key]
        latest = max(claims, key=lambda claim: (claim.observed_at, claim.value), default=None)
        if latest is None:
            return None
        spoken = (episode.ended_at for episode in self.conversations() if episode.outcome != "no_content")
        return None if any(at > latest.observed_at for at in spoken) else latest.value or None


@dataclass
class Ledger:
    handles: tuple[str, ...]
    pools: dict[str, PoolLedger]

    @property
    def anchor(self) -> str | None:
        return min(self.handles, key=strength, default=None)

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
                for number, claim in claims:
                    rewrites = claim.key in (SUMMARY, TOPICS) and episode.agent_id.startswith(OPERATOR)
                    said = Said(claim, episode.conversation_id, episode.agent_id, number, name)
                    (pool.rewrites if rewrites else pool.claims).append(said)
                claims = []
        return ledger

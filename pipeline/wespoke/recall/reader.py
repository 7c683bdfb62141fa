"""Reads individuals, their profiles and their ledgers from a store's tables. It loads no model."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct, json

from wespoke.memory.fold import fold
from wespoke.memory.ledger import Ledger, PoolLedger, ledger_prefix
from wespoke.memory.profile import by_time
from wespoke.settings import Settings
from wespoke_connectors.formats.handles import candidate_handles
from wespoke_connectors.tables import Tables
from wespoke_schemas.commands import SHARED
from wespoke_schemas.episode import Episode
from wespoke_schemas.profile import HandleOwner, Item, PastItem, Profile
from wespoke_schemas.reading.current import items_at, profile_at
from wespoke_schemas.topics import Topic, handle_key, profile_key

_profile = json.Decoder(Profile)


class UnknownCaller(LookupError):
    """The message says why, and does not repeat the handle."""


class Export(Struct, frozen=True):
    """What one pool holds on one individual."""

    profile: Profile
    episodes: list[Episode]
    items: list[Item]
    """Every item that was not ended, with all its evidence: also the expired, the faded and the overflow."""
    history: list[PastItem]


class Reader:
    def __init__(self, tables: Tables, settings: Settings) -> None:
        self._tables, self._settings = tables, settings

    def find(self, space: str, who: str) -> tuple[str, str]:
        """The handle and the individual that an external id, a phone number or an e-mail address names."""
        for handle in candidate_handles(who, self._settings.input.default_region):
            if record := self._tables.get(Topic.HANDLES, handle_key(space, handle)):
                owner = json.decode(record, type=HandleOwner).individual_id
                if owner is None:
                    raise UnknownCaller("Several people share that handle. Use an external id.")
                return handle, owner
        raise UnknownCaller("No caller has that external id, phone number or e-mail address.")

    def profile(self, space: str, pool: str, individual_id: str, at: datetime) -> Profile | None:
        record = self._tables.get(Topic.PROFILES, profile_key(space, pool, individual_id))
        return None if record is None else profile_at(_profile.decode(record), at)

    def pools(self, space: str, individual_id: str) -> list[str]:
        """The pools that have a profile of the individual."""
        record = self._tables.get(Topic.LEDGER, f"{space}/{individual_id}")
        return json.decode(record, type=list[str]) if record else []

    def ledger(self, space: str, individual_id: str) -> Ledger:
        rows = self._tables.scan(Topic.LEDGER, ledger_prefix(space, individual_id))
        return Ledger.read(rows, self._settings.scope)

    def shared_memory(self, space: str, pool: str, at: datetime) -> tuple[Item, ...]:
        """Where the pool's resources are, from shared conversations."""
        claims = self.ledger(space, SHARED).pools.get(pool, PoolLedger()).claims
        held = fold(claims, self._settings.memory).held
        return items_at((h.with_evidence() for h in held), self._settings.memory.decay, at)

    def export(self, profile: Profile) -> Export:
        ledger = self.ledger(profile.space, profile.individual_id).pools.get(profile.pool, PoolLedger())
        folded = fold(ledger.claims, self._settings.memory)
        items = [held.with_evidence() for held in folded.held]
        return Export(profile, by_time(ledger.episodes.values()), items, folded.history)

    def profiles(self, at: datetime, prefix: str = "", after: str = "") -> Iterator[Profile]:
        """In the order of their keys: space, pool, individual."""
        for _, record in self._tables.scan(Topic.PROFILES, prefix, after=after):
            yield profile_at(_profile.decode(record), at)

"""Reads individuals, their profiles and their ledgers from a store's tables, with no policy applied."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec import json

from wespoke.identity.resolve import strength
from wespoke.memory.fold import fold
from wespoke.memory.ledger import HANDLES, Ledger, ledger_prefix
from wespoke.refusals import SharedHandle, UnknownCaller
from wespoke.settings import Settings
from wespoke_connectors.formats.handles import candidate_handles, new_handle
from wespoke_connectors.tables import Tables
from wespoke_schemas.commands import SHARED
from wespoke_schemas.profile import HandleOwner, Item, Profile
from wespoke_schemas.reading.current import items_at
from wespoke_schemas.topics import Topic, handle_key, profile_key

_profile = json.Decoder(Profile)


class _SharedMemory(NamedTuple):
    keys: str
    items: dict[str, list[Item]]


_shared: WeakKeyDictionary[Tables, dict[str, _SharedMemory]] = WeakKeyDictionary()


class Reader:
    def __init__(self, tables: Tables, settings: Settings) -> None:
        self._tables, self._settings = tables, settings

    def find(self, space: str, who: str) -> tuple[str, str]:
        """The handle and the individual that an external id, a phone number or an e-mail address names."""
        for handle in candidate_handles(who, self._settings.input.default_region):
            if owner := self.owner(handle_key(space, handle)):
                return handle, owner
            if self.knows(space, handle):
                raise SharedHandle
        raise UnknownCaller("No caller has that external id, phone number or e-mail address.")

    def typed_handle(self, space: str, text: str) -> str:
        """The reading of a typed handle that is known; else a phone or an address if it can be one."""
        region = self._settings.input.default_region
        known = (handle for handle in candidate_handles(text, region) if self.knows(space, handle))
        return next(known, None) or new_handle(text, region)

    def knows(self, space: str, handle: str) -> bool:
        return self._tables.get(Topic.HANDLES, handle_key(space, handle)) is not None

    def owner(self, key: str) -> str | None:
        """The individual that a key of the handles topic names."""
        record = self._tables.get(Topic.HANDLES, key)
        return json.decode(record, type=HandleOwner).individual_id if record else None

    def handles(self, space: str, individual_id: str) -> list[str]:
        """Strongest first."""
        record = self._tables.get(Topic.LEDGER, ledger_prefix(space, individual_id) + HANDLES)
        return sorted(json.decode(record, type=list[str]), key=strength) if record else []

    def stored(self, space: str, pool: str, individual_id: str) -> Profile | None:
        """A profile as it is on its topic, before decay and expiry."""
        record = self._tables.get(Topic.PROFILES, profile_key(space, pool, individual_id))
        return None if record is None else _profile.decode(record)

    def all_stored(self, prefix: str = "", after: str = "") -> Iterator[Profile]:
        """In the order of their keys: space, pool, individual."""
        return (
            _profile.decode(record) for _, record in self._tables.scan(Topic.PROFILES, prefix, after=after)
        )

    def spaces(self) -> Iterator[str]:
        """Those that have a profile."""
        after = ""
        while row := next(self._tables.scan(Topic.PROFILES, after=after), None):
            space = row[0].partition("/")[0]
            yield space
            after = f"{space}0"  # "0" is the character after "/".

    def pools(self, space: str, individual_id: str) -> list[str]:
        """The pools that have a profile of the individual."""
        record = self._tables.get(Topic.LEDGER, f"{space}/{individual_id}")
        return json.decode(record, type=list[str]) if record else []

    def ledger(self, space: str, individual_id: str) -> Ledger:
        rows = self._tables.scan(Topic.LEDGER, ledger_prefix(space, individual_id))
        return Ledger.read(rows, self._settings.scope)

    def shared_memory(self, space: str, pool: str, at: datetime) -> tuple[Item, ...]:
        """Where the pool's resources are, from shared conversations; the latest first."""
        # Every context block holds it, so it is folded only after a change. A claim's row never changes.
        keys, folded = (
            self._tables.keys(Topic.LEDGER, ledger_prefix(space, SHARED)),
            _shared.setdefault(self._tables, {}),
        )
        if not keys:
            folded.pop(space, None)
            return ()
        cached = folded.get(space)
        if cached is None or cached.keys != keys:
            pools = self.ledger(space, SHARED).pools
            held = {name: fold(ledger.claims, self._settings.memory).held for name, ledger in pools.items()}
            items = {name: [h.with_evidence() for h in reversed(found)] for name, found in held.items()}
            cached = folded[space] = _SharedMemory(keys, items)
        return items_at(cached.items.get(pool, ()), self._settings.memory.decay, at)

"""Keeps Redis equal to a store's handles, profiles and live sessions."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import chain

from msgspec import json

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.recall.reader import Reader
from wespoke.store import Store
from wespoke_connectors.changes import Changes
from wespoke_connectors.paging import pages
from wespoke_connectors.redis.copy import RedisCopy, Write
from wespoke_schemas.memory import Memory, episode_key
from wespoke_schemas.topics import Topic, profile_key

TOPICS = [Topic.HANDLES, Topic.PROFILES, Topic.LEDGER, Topic.MEMORIES]
KEYS_A_WRITE = 500
_TABLES = {"handle": Topic.HANDLES, "profile": Topic.PROFILES}


class Mirroring:
    """No deletion is queued for Redis, so none can be lost: whenever it is in any doubt about what Redis
    holds, it compares all of it with the store.
    """

    def __init__(self, store: Store, copy: RedisCopy) -> None:
        self._store, self._copy, self._ttl = store, copy, store.settings.redis.ttl_seconds
        self._reader = Reader(store.tables, store.settings)
        self._changes = Changes(store.tables, TOPICS)
        self._renew_at = 0.0

    def update(self) -> None:
        """Returns once Redis has every change that the tables had. Raises `Outage`."""
        renew_at, self._renew_at = self._renew_at, 0.0
        if time.time() >= renew_at or not self._copy.intact() or not self._pass_on():
            renew_at = time.time() + self._ttl / 3
            self._changes.skip()
            self._copy.write([])
            if not self._compare():
                return
        self._renew_at = renew_at

    def _pass_on(self) -> bool:
        while changes := self._changes.take(KEYS_A_WRITE):
            if not self._write({name for topic, key in changes for name in self._names(topic, key)}):
                return False
        return changes is not None

    def _compare(self) -> bool:
        """Redis's own keys go first, so that what was erased goes soonest."""
        tables = self._store.tables
        stale = (name for name in self._copy.names() if name.startswith("sessions:") or not self._value(name))
        handles = (f"handle:{key}" for key, _ in tables.scan(Topic.HANDLES))
        profiles = (
            name for key, _ in tables.scan(Topic.PROFILES) for name in self._names(Topic.PROFILES, key)
        )
        # A long comparison must not hold up an erasure, or a live call.
        return all(
            self._write(some) and self._pass_on()
            for some in pages(chain(stale, handles, profiles), KEYS_A_WRITE)
        )

    def _names(self, topic: Topic, key: str) -> list[str]:
        """The keys in Redis that a row bears on. On Kafka, the rows of one batch arrive in any order."""
        if topic is Topic.HANDLES:
            return [f"handle:{key}"]
        if topic is Topic.PROFILES:
            return [f"profile:{key}", f"sessions:{key}"]
        if topic is Topic.LEDGER:
            space, individual_id = key.split("/")[:2]
        elif record := self._store.tables.get(Topic.MEMORIES, episode_key(key.partition("/")[0])):
            episode = json.decode(record, type=Memory)
            space, individual_id = episode.space, episode.owner or ""
        else:
            return []
        pools = self._reader.pools(space, individual_id)
        return [f"sessions:{profile_key(space, pool, individual_id)}" for pool in pools]

    def _write(self, names: Iterable[str]) -> bool:
        return self._copy.write(
            self._sessions(name)
            if name.startswith("sessions:")
            else Write(name, self._value(name), self._ttl)
            for name in names
        )

    def _value(self, name: str) -> bytes | None:
        kind, _, key = name.partition(":")
        return self._store.tables.get(_TABLES[kind], key) if kind in _TABLES else None

    def _sessions(self, name: str) -> Write:
        key, now = name.partition(":")[2], datetime.now(UTC)
        if self._value(f"profile:{key}"):
            space, pool, individual_id = key.split("/")
            if live := View(self._store, Grant(space=space, role="admin"), pool).sessions(individual_id, now):
                return Write(
                    name, json.encode(live), min((live[0].expires_at - now).total_seconds(), self._ttl)
                )
        return Write(name, None, 0)

    def close(self) -> None:
        self._changes.close()

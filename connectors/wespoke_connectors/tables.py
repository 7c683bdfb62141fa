"""Compacted topics as SQLite tables: the embedded store, a stage's state and a reader's view alike."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from wespoke_schemas.topics import FORMAT_VERSION, TOPICS, Topic

Row = tuple[str, bytes | None]
"""A key and its value; no value deletes the key."""

LOCK_WAIT_SECONDS = 600
PAGE_ROWS = 1000
LOG_PAGES = 8000
SMALL_BYTES = 16 << 20
SCRUB_SECONDS_A_BYTE = 3600 / (1 << 30)
"""An hour for each GiB."""
CUT_SHORT_SECONDS = 60
"""A scrub that has not ended by then is taken to have been killed."""
_SCRUBBING = b"scrubbing"
_AFTER_EVERY_CHARACTER = "\U0010ffff"


class StoreRefused(Exception):
    """A store cannot be used as it is. It has been left untouched."""


class Tables:
    """One SQLite file. Each thread has its own connection, and other processes may have the file open."""

    def __init__(self, path: Path, *, durable: bool = True) -> None:
        """Without `durable`, a power cut may undo the last transactions: enough for what Kafka also holds."""
        self.path = path
        self._synchronous = "FULL" if durable else "NORMAL"
        self._local = threading.local()
        self._connections: list[sqlite3.Connection] = []
        self.check: Callable[[], None] = lambda: None
        """Called before each transaction and each page of a scan. It may raise, to end a long job."""
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            raise StoreRefused(f"{path} cannot be opened as a store: {error}") from None
        if version > FORMAT_VERSION:
            self.close()
            raise StoreRefused(f"{path} has format {version}, from a newer release. Upgrade wespoke.")
        if version == 0:
            self._create()

    @property
    def _db(self) -> sqlite3.Connection:
        db: sqlite3.Connection | None = getattr(self._local, "db", None)
        if db is None:
            db = sqlite3.connect(
                self.path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connections.append(db)
            db.execute(f"PRAGMA synchronous = {self._synchronous}")
            # Keys are hashes, so a step writes all over each index. A long log copies pages back less often.
            db.execute(f"PRAGMA wal_autocheckpoint = {LOG_PAGES}")
            # Overwrites nearly all of a deleted row at once. `scrub` does the rest.
            db.execute("PRAGMA secure_delete = ON")
            self._local.db = db
        return db

    def _create(self) -> None:
        self._db.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            for topic, spec in TOPICS.items():
                if spec.compacted:
                    self._db.execute(f"CREATE TABLE IF NOT EXISTS {topic} (key TEXT PRIMARY KEY, value BLOB)")
            self._db.execute("CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value BLOB)")
            self._db.execute("CREATE TABLE IF NOT EXISTS unindexed (id INTEGER PRIMARY KEY, key TEXT)")
            self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Waits for any other writer."""
        self.check()
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def get(self, topic: Topic, key: str) -> bytes | None:
        row = self._db.execute(f"SELECT value FROM {topic} WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def scan(
        self, topic: Topic, prefix: str = "", *, after: str = "", until: str | None = None
    ) -> Iterator[tuple[str, bytes]]:
        """Rows whose key extends `prefix` and lies between `after` and `until`, in key order.

        Reads a page at a time, so it holds no lock and may be mixed with writes.
        """
        query = f"SELECT key, value FROM {topic} WHERE key > ? AND key < ? ORDER BY key LIMIT {PAGE_ROWS}"
        after, until = max(prefix, after), until or prefix + _AFTER_EVERY_CHARACTER
        while True:
            self.check()
            page = self._db.execute(query, (after, until)).fetchall()
            yield from page
            if len(page) < PAGE_ROWS:
                return
            after = page[-1][0]

    def keys(self, topic: Topic, prefix: str) -> str:
        """The keys that extend `prefix`, joined: a quick way to tell whether a row has come or gone."""
        query = f"SELECT group_concat(key) FROM {topic} WHERE key > ? AND key < ?"
        return self._db.execute(query, (prefix, prefix + _AFTER_EVERY_CHARACTER)).fetchone()[0] or ""

    def count(self, topic: Topic, prefix: str = "") -> int:
        query = f"SELECT count(*) FROM {topic} WHERE key > ? AND key < ?"
        return int(self._db.execute(query, (prefix, prefix + _AFTER_EVERY_CHARACTER)).fetchone()[0])

    def write(self, topic: Topic, rows: Iterable[Row]) -> None:
        """The last row of each key counts. Changed memories are queued for the index."""
        db, latest = self._db, dict(rows)
        put = f"INSERT INTO {topic} VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value"
        db.executemany(put, [row for row in latest.items() if row[1] is not None])
        deleted = [(key,) for key, value in latest.items() if value is None]
        if deleted and db.executemany(f"DELETE FROM {topic} WHERE key = ?", deleted).rowcount:
            self.set_note("deleted", b"yes")
        if topic is Topic.MEMORIES:
            db.executemany("INSERT INTO unindexed (key) VALUES (?)", zip(latest))

    def clear(self, topic: Topic) -> None:
        while page := list(islice(self.scan(topic), PAGE_ROWS)):
            self.write(topic, ((key, None) for key, _ in page))

    def unindexed(self, limit: int, after: int = 0) -> tuple[int, list[Row]]:
        """The oldest changes that the index lacks, and the mark to pass to `indexed` once it has them."""
        rows = f"SELECT id, key, value FROM unindexed LEFT JOIN {Topic.MEMORIES} USING (key)"
        page = self._db.execute(f"{rows} WHERE id > ? ORDER BY id LIMIT ?", (after, limit)).fetchall()
        return (page[-1][0] if page else 0), list({key: value for _, key, value in page}.items())

    def newest_unindexed(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM unindexed").fetchone()[0])

    def indexed(self, mark: int) -> None:
        self._db.execute("DELETE FROM unindexed WHERE id <= ?", (mark,))

    def index_anew(self) -> None:
        """Queues every memory for the index."""
        self._db.execute(f"INSERT INTO unindexed (key) SELECT key FROM {Topic.MEMORIES} ORDER BY key")

    def execute(self, statement: str, *values: object) -> list[Any]:
        """For tables of the caller's own in the same file."""
        return self._db.execute(statement, values).fetchall()

    def note(self, key: str) -> bytes | None:
        """A value that belongs to this file alone, such as how far it has read a topic."""
        row = self._db.execute("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def set_note(self, key: str, value: bytes) -> None:
        self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (key, value))

    def scrub(self) -> None:
        """Rewrites the file, so that no byte of a deleted row is left. It takes time in proportion to size.

        Secure deletion is not enough: moving rows between pages leaves copies, and so does the log.
        """
        with self.transaction():
            self.set_note("deleted", _SCRUBBING)
            self.set_note("scrubbed", str(time.time()).encode())
        self._db.execute("VACUUM")
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        # The note stays if this was cut short, or if more has been deleted meanwhile.
        self._db.execute("DELETE FROM notes WHERE key = 'deleted' AND value = ?", (_SCRUBBING,))

    def scrub_if_due(self) -> None:
        """Scrubs after a deletion: a small file at once, and a large one seldom enough to cost little."""
        if deleted := self.note("deleted"):
            ((size,),) = self.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            )
            wait = (size - SMALL_BYTES) * SCRUB_SECONDS_A_BYTE
            if deleted == _SCRUBBING:
                wait = max(wait, CUT_SHORT_SECONDS)
            if time.time() >= float(self.note("scrubbed") or 0) + wait:
                self.scrub()

    def close(self) -> None:
        while self._connections:
            self._connections.pop().close()
        self._local = threading.local()

"""The keys that any process changes in some tables, for one process that copies them elsewhere."""

from collections.abc import Sequence

from wespoke_connectors.tables import Tables
from wespoke_schemas.topics import Topic

MOST_KEPT = 100_000
"""The log is cut to this length, in case its reader is behind or was killed."""
_EVENTS = {"INSERT": "new", "UPDATE": "new", "DELETE": "old"}


class Changes:
    """Triggers keep the log, so a writer need not know of it."""

    def __init__(self, tables: Tables, topics: Sequence[Topic]) -> None:
        self._tables, self._topics, self._mark = tables, topics, 0
        with tables.transaction():
            tables.execute(
                "CREATE TABLE IF NOT EXISTS changes (id INTEGER PRIMARY KEY AUTOINCREMENT, topic, key)"
            )
            for topic in topics:
                for event, row in _EVENTS.items():
                    tables.execute(
                        f"CREATE TRIGGER IF NOT EXISTS changes_{topic}_{event} AFTER {event} ON {topic} "
                        f"BEGIN INSERT INTO changes (topic, key) VALUES ('{topic}', {row}.key); "
                        f"DELETE FROM changes WHERE id <= last_insert_rowid() - {MOST_KEPT}; END"
                    )

    def take(self, limit: int) -> list[tuple[Topic, str]] | None:
        """The oldest changes not yet taken, or None if some were lost."""
        rows = self._tables.execute(
            "SELECT id, topic, key FROM changes WHERE id > ? ORDER BY id LIMIT ?", self._mark, limit
        )
        if rows and rows[0][0] != self._mark + 1:
            return None
        if rows:
            self._forget(rows[-1][0])
        return [(Topic(topic), key) for _, topic, key in rows]

    def skip(self) -> None:
        """Forgets all changes so far."""
        latest = self._tables.execute("SELECT seq FROM sqlite_sequence WHERE name = 'changes'")
        self._forget(latest[0][0] if latest else 0)

    def _forget(self, mark: int) -> None:
        self._mark = mark
        self._tables.execute("DELETE FROM changes WHERE id <= ?", mark)

    def close(self) -> None:
        with self._tables.transaction():
            for topic in self._topics:
                for event in _EVENTS:
                    self._tables.execute(f"DROP TRIGGER IF EXISTS changes_{topic}_{event}")
            self._tables.execute("DELETE FROM changes")

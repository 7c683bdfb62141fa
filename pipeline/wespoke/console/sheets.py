"""CSV that a spreadsheet opens as it was written: no formula runs, and no id turns into a number."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from wespoke_schemas.export import Export

Cell = str | int | float | datetime | None

# Where the list separator is a semicolon, a spreadsheet starts cells in the middle of ours.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]{0,64}[=+\-@＝＋－＠])""")
_NUMBER_OR_DATE = re.compile(r"\d[\d\s.,/:-]*(?:[eE]\d+)?")


def sheet(rows: Iterable[Iterable[Cell]]) -> bytes:
    """In UTF-8, with the mark that Excel needs to know it."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: Cell) -> str | float:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
    if not isinstance(value, str):
        return "" if value is None else value
    text = value.strip()
    return f"'{text}" if _NUMBER_OR_DATE.fullmatch(text) else _FORMULA.sub("'", text)


def holding_rows(exports: Iterable[Export]) -> Iterator[tuple[Cell, ...]]:
    """A heading, and a row for each thing that is held on one caller."""
    yield "pool", "kind", "key", "value", "status", "confidence", "at_utc", "conversation_id"
    for export in exports:
        profile, pool = export.profile, export.profile.pool
        for kind in profile.identities.__struct_fields__:
            for handle in getattr(profile.identities, kind):
                yield pool, "handle", kind, handle, None, None, None, None
        yield pool, "summary", None, profile.summary, None, None, None, None
        standing = [(item, "held") for item in export.items] + [(p, p.ended_by) for p in export.history]
        for item, status in standing:
            value = f"{item.polarity}: {item.value}" if item.polarity else item.value
            said_in = item.evidence[-1].conversation_id if item.evidence else None
            yield pool, item.kind, item.key, value, status, item.confidence, item.observed_at, said_in
        for e in export.episodes:
            yield pool, "episode", e.agent_id, e.summary, e.outcome, None, e.started_at, e.conversation_id
        for m in export.messages or ():
            yield pool, "message", m.role, m.text, None, None, m.at, m.conversation_id

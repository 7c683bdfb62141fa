"""From a file, as someone saved it, to entries."""

import gzip
import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO

from wespoke_connectors.files.json_values import json_values, starts_record
from wespoke_connectors.files.lines import BadRow, Lines
from wespoke_connectors.files.table import Header, read_header, table_rows
from wespoke_connectors.formats.base import MAX_RECORD, BadInput, Delivery, Format
from wespoke_connectors.formats.catalog import decode_value, format_named
from wespoke_connectors.formats.drafts import to_entry
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_schemas.entry import Entry

__all__ = ["LAYOUTS", "BadRow", "read_entries"]

LAYOUTS = ("csv", "tsv", "json", "jsonl")
"""Also accepted as a format. The layout is always told from the content, so they mean `auto`."""

_MAX_LINES_ABOVE = 100


def read_entries(
    stream: BinaryIO, settings: FormatSettings, format: str | None, now: datetime
) -> Iterator[Entry | BadRow]:
    """The file's entries in order, with a `BadRow` for each part that cannot be read.

    Without a format, each record is recognised by its shape; an unknown name is a `ValueError`.
    The stream need not seek, is read in constant memory, and is of no further use.
    """
    return _read(stream, format_named(None if format in LAYOUTS else format), Delivery(settings, now))


def _read(stream: BinaryIO, format: Format | None, delivery: Delivery) -> Iterator[Entry | BadRow]:
    lines = None
    try:
        lines = Lines(stream, delivery.settings.encoding)
        header = _find_header(lines, delivery.settings)
        if isinstance(header, BadRow):
            yield header
        else:
            yield from _table(lines, header, delivery) if header else _records(lines, format, delivery)
    except BadInput as error:
        yield BadRow(1, str(error))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        yield BadRow(lines.number if lines else 1, "the gzip data is damaged or cut short from here on")
    except UnicodeError:
        yield BadRow(
            lines.number if lines else 1, "the text cannot be decoded from here on: save it as UTF-8"
        )


def _find_header(lines: Lines, settings: FormatSettings) -> Header | BadRow | None:
    """A table's header past any title, or what it lacks. None, with nothing consumed, if it is no table."""
    above: list[str] = []
    nearest: Header | None = None
    size = nearest_line = 0
    while len(above) < _MAX_LINES_ABOVE and size <= MAX_RECORD and (line := lines.read()):
        if not above and line.isspace():
            continue
        above.append(line)
        size += len(line)
        if starts_record(line):
            break
        header = read_header(line.lstrip("\ufeff"), settings)
        if not header.missing:
            return header
        if len(header.names) > 1 and (nearest is None or len(header.fields) > len(nearest.fields)):
            nearest, nearest_line = header, lines.number - line.endswith("\n")
    if nearest and not starts_record(above[-1]):
        missing = ", ".join(nearest.missing)
        return BadRow(nearest_line, f"the table has no column for {missing}: name yours in input.columns")
    lines.put_back(above)
    return None


def _records(lines: Lines, format: Format | None, delivery: Delivery) -> Iterator[Entry | BadRow]:
    for record in json_values(lines):
        if isinstance(record, BadRow):
            yield record
            continue
        for result in decode_value(record[1], format, delivery):
            yield BadRow(record[0], str(result)) if isinstance(result, BadInput) else result


def _table(lines: Lines, header: Header, delivery: Delivery) -> Iterator[Entry | BadRow]:
    for row in table_rows(lines, header, delivery.settings):
        if isinstance(row, BadRow):
            yield row
            continue
        try:
            yield to_entry(row[1], delivery)
        except BadInput as error:
            yield BadRow(row[0], str(error))

"""CSV and TSV exports."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from msgspec import Struct

from wespoke_connectors.files.lines import BadRow, Lines
from wespoke_connectors.formats.base import MAX_RECORD, BadInput, Draft
from wespoke_connectors.formats.drafts import HANDLES
from wespoke_connectors.formats.envelopes import TOO_LARGE
from wespoke_connectors.formats.fields import parse_json
from wespoke_connectors.formats.native import REQUIRED, find_fields, plain_name
from wespoke_connectors.formats.roles import role_named
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_connectors.formats.times import parse_time

_DELIMITERS = ",\t;|"
_IDS = ("conversation_id", "entry_id", "external_id", "phone", "agent_id")
_ROUNDED = re.compile(r"\d(?:[.,]\d+E\+?|E\+)\d\d?", re.IGNORECASE)
_WHOLE_FLOAT = re.compile(r"\d+[.,]0")
_ROWS_COMPARED = 10

Cells = tuple[int, list[str]]
"""A row, with the line on which it starts."""


class Header(Struct, frozen=True):
    """A table's first row, and where it puts our fields."""

    delimiter: str
    names: list[str]
    fields: dict[str, int]
    missing: list[str]
    """Required fields that neither a column nor a default gives."""
    date_column: int | None
    """Set where the date and the time of day have a column each."""


def read_header(line: str, settings: FormatSettings) -> Header:
    """The line read as a header, with the delimiter that reveals the most fields."""
    headers = []
    for delimiter in _DELIMITERS:
        try:
            names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter), [])]
        except csv.Error:
            names = []
        fields = find_fields(names, settings)
        missing = [field for field in REQUIRED if field not in fields and field not in settings.defaults]
        plain = [plain_name(name) for name in names]
        split = "timestamp" in fields and plain[fields["timestamp"]] == "time" and "date" in plain
        headers.append(Header(delimiter, names, fields, missing, plain.index("date") if split else None))
    return max(headers, key=lambda header: len(header.fields))


def table_rows(
    lines: Lines, header: Header, settings: FormatSettings
) -> Iterator[tuple[int, Draft] | BadRow]:
    """Each row below the header, with the line on which it starts."""
    # Exports that were joined end to end repeat their header, and a pasted table keeps its fence.
    rows: Iterator[Cells | BadRow] = (
        row
        for row in _split_rows(lines, header, settings)
        if isinstance(row, BadRow) or (any(row[1]) and row[1] != header.names and row[1] != ["```"])
    )
    width, rows = _width(rows, header)
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        number, cells = row
        try:
            yield number, _draft(cells, header, width)
        except BadInput as error:
            yield BadRow(number, str(error))


def _width(rows: Iterator[Cells | BadRow], header: Header) -> tuple[int, Iterator[Cells | BadRow]]:
    """The most cells that a row may have, and the rows again.

    Empty cells past the header are padding only if the first rows all have them. In one row alone, they
    are as likely pushed there by a delimiter in its text, which also puts words in the caller's column.
    """
    first: list[Cells | BadRow] = []
    widths = []
    for row in islice(rows, _ROWS_COMPARED):
        first.append(row)
        if not isinstance(row, BadRow):
            widths.append(len(row[1]))
            if widths[-1] == len(header.names):
                break
    whole = [width for width in widths if width >= len(header.names)]
    return min(whole) if len(whole) > 1 else len(header.names), chain(first, rows)


def _draft(cells: list[str], header: Header, width: int) -> Draft:
    if len(cells) > width or any(cells[len(header.names) :]):
        raise BadInput(
            "the row has more cells than the header: put quotes around text with a delimiter in it"
        )
    draft: Draft = {field: cells[at] for field, at in header.fields.items() if at < len(cells)}
    if header.date_column is not None and header.date_column < len(cells):
        draft["timestamp"] = f"{cells[header.date_column]} {draft.get('timestamp', '')}".strip()
    for field in _IDS:
        if (value := draft.get(field)) and value[0].isdigit():
            # Rounded ids of different callers are equal, and would unite their memories.
            if _ROUNDED.fullmatch(value):
                raise BadInput(f"{field} was rounded by a spreadsheet: export the column as text")
            if _WHOLE_FLOAT.fullmatch(value):
                draft[field] = value[:-2]
    handles = {handle: draft.pop(handle) for handle in HANDLES if handle in draft}
    customer = draft.get("customer")
    if handles or not customer:
        draft["customer"] = handles
    elif customer.startswith("{"):
        draft["customer"] = parse_json(customer, "customer")
    else:
        # Such a column often holds names, and namesakes must not share a memory.
        raise BadInput("customer could be a name or an id: map it to a handle in input.columns")
    return draft


def _are_rows(taken: list[str], header: Header, settings: FormatSettings) -> bool:
    """Whether lines that read as one row may be several, joined by an unclosed quote and a stray one."""
    first, *others = (line.split(header.delimiter) for line in taken)
    return (
        len(others[-1]) > header.fields["text"]
        and _is_row(first, header, settings)
        and any(_is_row(cells, header, settings) for cells in others)
    )


def _is_row(cells: list[str], header: Header, settings: FormatSettings) -> bool:
    """Whether a role and a time stand in their columns."""

    def column(at: int) -> list[str]:
        # Delimiters in the text move the columns after it.
        moved = max(len(cells) - len(header.names), 0) if at > header.fields["text"] else 0
        return [cell.strip(' "\n') for cell in cells[at : at + moved + 1]]

    def is_time(cell: str) -> bool:
        try:
            return bool(parse_time(cell, settings))
        except BadInput:
            return False

    time_at = header.fields.get("timestamp") if header.date_column is None else header.date_column
    has_role = any(role_named(cell, settings) for cell in column(header.fields["role"]))
    return has_role and (time_at is None or any(map(is_time, column(time_at))))


def _split_rows(lines: Lines, header: Header, settings: FormatSettings) -> Iterator[Cells | BadRow]:
    """An unclosed quote takes in the rows below it, so they are put back and read again."""
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := lines.read():
            size = size + len(line) if taken else len(line)
            taken.append(line)
            if size > MAX_RECORD:
                raise csv.Error("limit")
            yield line.rstrip(" \n").lstrip("\ufeff") + "\n"

    def unquoted(line: str) -> bool:
        """Most programs write TSV without quoting, so a quote there is part of the text."""
        return header.delimiter == "\t" and line.count("\t") == len(header.names) - 1

    while True:
        reader = csv.reader(feed(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
        try:
            while True:
                number = lines.number
                taken.clear()
                if (cells := next(reader, None)) is None:
                    return
                joined = len(taken) > 1 and _are_rows(taken, header, settings)
                if (len(taken) > 1 and any(cells[len(header.names) :])) or (joined and unquoted(taken[0])):
                    raise csv.Error
                if joined:
                    # As one row, it could mix callers. As several, a caller's text could forge a row.
                    last = number + len(taken) - 1
                    yield BadRow(number, f"a quote runs on to line {last}, over lines that look like rows")
                else:
                    yield number, [cell.strip() for cell in cells]
        except csv.Error as error:
            first = taken[0]
            lines.put_back(taken[1:])
            if len(first) > MAX_RECORD:
                while first and not first.endswith("\n"):
                    first = lines.read()
                yield BadRow(number, TOO_LARGE)
            elif unquoted(first):
                yield number, [cell.strip() for cell in first.split("\t")]
            elif len(taken) == 1 and "limit" in str(error):
                yield BadRow(number, f"a cell is longer than {csv.field_size_limit():,} characters")
            else:
                yield BadRow(number, "a quote is not closed, or is not doubled inside a quoted cell")

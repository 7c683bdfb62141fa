"""Files as people save them."""

import gzip
import io
import itertools
import json

import pytest

from tests.formats import vendors
from tests.formats.vendors import NOW, PHONE, TURNS, as_lines, as_table, read
from wespoke_connectors.files.reader import BadRow, read_entries
from wespoke_connectors.formats.settings import FormatSettings

ROWS = vendors.native()
LINES = as_lines(ROWS).decode()
CLEAN = read(LINES)
HEADER = ["conversation_id", "entry_id", "seq", "timestamp", "role", "text", "external_id", "phone"]
CELLS = [[(row | row["customer"])[column] for column in HEADER] for row in ROWS]
TABLE = as_table([HEADER, *CELLS])


class Trickle(io.RawIOBase):
    """A pipe that cannot seek, and hands over one piece at a time."""

    def __init__(self, pieces):
        self.pieces, self.left = iter(pieces), b""

    def readable(self):
        return True

    def readinto(self, buffer):
        self.left = self.left or next(self.pieces, b"")
        data, self.left = self.left[: len(buffer)], self.left[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


def split(results):
    bad = [(row.line, row.cause) for row in results if isinstance(row, BadRow)]
    return [row for row in results if not isinstance(row, BadRow)], bad


def test_the_clean_file():
    assert [(entry.role, entry.text) for entry in CLEAN] == TURNS


SAME = {
    "bom and crlf": "\ufeff" + LINES.replace("\n", "\r\n"),
    "blank lines and no last line end": "\n \n" + LINES.replace("\n", "\n\n").rstrip(),
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "unindented array": json.dumps(ROWS, indent=0),
    "array of lines": "[\n" + LINES.replace("\n", ",\n") + "]\n",
    "indented objects": "\n".join(json.dumps(row, indent=4) for row in ROWS),
    "run together": LINES.replace("\n", ""),
    "wrapped": json.dumps({"entries": ROWS, "count": 5}),
    "other key case": LINES.replace("conversation_id", "conversationId").replace(
        "external_id", "External ID"
    ),
    "flat with NaN": as_lines(dict(zip(HEADER, cells, strict=True), email=float("nan")) for cells in CELLS),
    "a vendor's key among ours": LINES.replace('"conversation_id"', '"call_sid": "CA1", "Conversation ID"'),
    "numeric ids": LINES.replace('"881"', "881").replace('"100"', "100.0"),
    "gzip": gzip.compress(LINES.encode()),
    "csv": TABLE,
    "gzip csv": gzip.compress(TABLE.encode("utf-8-sig")),
    "semicolons": "sep=;\r\n" + as_table([HEADER, *CELLS], delimiter=";", lineterminator="\r\n"),
    "utf-16 tsv": as_table([HEADER, *CELLS], delimiter="\t").encode("utf-16"),
    "old mac": TABLE.replace("\n", "\r"),
    "title": "[Export] Calls, June\n,,\n" + TABLE + ",,,\n\n",
    "header in words": as_table([[f" {name.replace('_', ' ').title()} " for name in HEADER], *CELLS]),
    "roles in capitals": TABLE.replace(",agent,", ", AGENT ,").replace(",customer,", ",User,"),
    "spreadsheet numbers": TABLE.replace(",881,", ",881.0,").replace(PHONE, PHONE[1:]),
    "joined exports": as_table([HEADER, *CELLS[:2]]) + "\ufeff" + as_table([HEADER, *CELLS[2:]]),
    "trailing commas": TABLE.replace("\n", ",,\n"),
    "trailing commas below the header": as_table([HEADER, *([*cells, ""] for cells in CELLS)]),
    "fenced": f"```csv\n{TABLE}```\n",
}


@pytest.mark.parametrize("variation", SAME)
def test_the_same_entries_however_the_file_was_saved(variation):
    content = SAME[variation]
    assert read(content) == CLEAN
    data = content.encode() if isinstance(content, str) else content
    pipe = Trickle(data[at : at + 5] for at in range(0, len(data), 5))
    assert list(read_entries(pipe, FormatSettings(), None, NOW)) == CLEAN


def test_mapped_columns_and_national_numbers():
    export = (
        TABLE.replace("conversation_id", "Ticket #")
        .replace("text,", "Said,", 1)
        .replace(PHONE, "(415) 555-0132")
    )
    assert read(f"Chats, June\n\n{export}") == [
        BadRow(3, "the table has no column for conversation_id, text: name yours in input.columns")
    ]
    columns = {"conversation_id": "ticket", "text": "said"}
    assert read(export, columns=columns, default_region="US") == CLEAN
    assert read(LINES, columns=columns) == CLEAN


def test_date_and_time_in_two_columns():
    (entry,) = read("Conversation,Date,Time,Speaker,Message\nc7,02.06.2026,10:00,Customer,Hi\n")
    assert (entry.timestamp, entry.role, entry.text) == (vendors.START, "customer", "Hi")


def test_quotes_in_text():
    head = "conversation_id\ttimestamp\trole\ttext\nc7\t2026-06-02\tuser\t"
    assert read(head + '"Free" is not free\n')[0].text == '"Free" is not free'
    assert read(head + '"two\r\nlines"\r\n')[0].text == "two\nlines"


@pytest.mark.parametrize("indent", [None, 2])
def test_a_bare_list_of_chat_messages(indent):
    messages = vendors.openai()[-1]["messages"]
    assert [(e.role, e.text) for e in read(json.dumps(messages, indent=indent))] == TURNS


BROKEN_LINES = {
    "not json": (b"hunter2", "not a JSON object"),
    "a log line": (b"[INFO] hunter2", "not a JSON object"),
    "cut in a string": (b'{"conversation_id": "c7", "text": "hunter2', "cut short"),
    "cut after a colon": (b'{"conversation_id":', "not valid JSON"),
    "cut after a comma": (b'{"conversation_id": "c7",', "not valid JSON"),
    "deep": (b'{"a":' * 50_000, "nested too deeply"),
    "deep arrays": (b"[" * 50_000, "nested too deeply"),
    "huge": (b'{"text": "' + b"x" * 3_000_000 + b'"}', "larger than 1 MiB"),
    "latin-1": (vendors.body(ROWS[0] | {"text": "caf?"}).replace(b"?", b"\xe9"), "input.encoding"),
    "no role": (vendors.body(ROWS[0] | {"role": None}), "role is missing"),
}


@pytest.mark.parametrize("position", [0, 2, 5])
@pytest.mark.parametrize("kind", BROKEN_LINES)
def test_a_broken_line_loses_nothing_else(kind, position):
    broken, cause = BROKEN_LINES[kind]
    good, bad = split(read(as_lines(ROWS[:position]) + broken + b"\n" + as_lines(ROWS[position:])))
    assert good == CLEAN
    ((line, reason),) = bad
    assert line == position + 1
    assert "hunter2" not in reason
    assert cause in reason or (position == 5 and "cut short" in reason)


@pytest.mark.parametrize(("indent", "line"), [(None, 1), (2, 26)])
@pytest.mark.parametrize(
    "damage", ['"seq": oops', '"seq": "' + "x" * 3_000_000 + '"'], ids=["syntax", "size"]
)
def test_a_broken_element_loses_nothing_else(indent, line, damage):
    good, bad = split(read(json.dumps(ROWS, indent=indent).replace('"seq": 2', damage)))
    assert (good, [number for number, _ in bad]) == (CLEAN[:2] + CLEAN[3:], [line])


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ('c7,9,9,2026-06-02,user,"hunter2,881,', "quote"),
        ("c7,9,9,2026-06-02,user,well, hunter2,881,+14155550132", "more cells"),
        ("c7,9,9,2026-06-02,user", "text is missing"),
        ("c7,9,9,03/04/2026,user,hunter2,,", "input.date_order"),
        ("c7,9,9,2026-06-02,user,hunter2,1.23457E+11,", "external_id was rounded"),
        ("c7,9,9,2026-06-02,user," + "x" * 200_000, "a cell is longer"),
        ("c7,9,9,2026-06-02,user," + "x" * 3_000_000, "larger than 1 MiB"),
    ],
    ids=lambda value: value[:45],
)
def test_a_broken_table_row_loses_nothing_else(broken, cause):
    good, ((line, reason),) = split(
        read(as_table([HEADER, *CELLS[:2]]) + broken + "\n" + as_table(CELLS[2:]))
    )
    assert (good, line) == (CLEAN, 4)
    assert cause in reason
    assert "hunter2" not in reason


COLUMNS = ["conversation_id", "timestamp", "role", "text", "customer_id"]
ORDERS = pytest.mark.parametrize("order", ["01234", "01243", "30124", "02314"])


def calls(order, *said, end=""):
    """Each text as it stands, by a caller of its own."""
    rows = [COLUMNS, *([f"c{who}", "2026-06-02", "customer", text, who] for who, text in said)]
    return "".join(",".join(row[int(at)] for at in order) + end + "\n" for row in rows)


def heard(content):
    good, bad = split(read(content))
    return [(entry.customer.external_id, entry.text) for entry in good], [line for line, _ in bad]


@ORDERS
@pytest.mark.parametrize("end", ["", ",,"])
@pytest.mark.parametrize("between", [[], [("B", "I have diabetes.")]])
def test_rows_between_two_stray_quotes_go_to_no_caller(order, end, between):
    said = ("A", '"Well, I have a dog.'), *between, ("C", 'My TV is 55"'), ("D", "Hi")
    assert heard(calls(order, *said, end=end)) == ([("D", "Hi")], [2])


def test_a_stray_quote_in_a_tsv_file_is_text():
    said = [("A", '"I have a dog.'), ("B", "Hi"), ("C", 'My TV is 55"')]
    assert heard(calls("01234", *said).replace(",", "\t")) == (said, [])


@ORDERS
@pytest.mark.parametrize(
    "text",
    [
        "Hello, you,\none, two, three, four, five\nsix, seven, eight, nine",
        "I paid:\nrent,2026-05-01,500,late,yes\ngas,2026-05-02,50,late",
        "Your log has\nc9,2026-05-01,customer,Hello,B\nin it",
    ],
)
def test_a_quoted_text_of_several_lines_is_read_whole(order, text):
    assert heard(calls(order, ("A", f'"{text}"'), ("B", "Hi"))) == ([("A", text), ("B", "Hi")], [])


@pytest.mark.parametrize(("header_end", "end"), [("", ""), (",", ","), ("", ",")])
@pytest.mark.parametrize(("above", "below"), [(0, 0), (0, 2), (2, 0), (20, 1)])
def test_an_unquoted_comma_makes_no_caller(header_end, end, above, below):
    said = [("A", "Hi")] * above + [("", "I have diabetes, thanks")] + [("A", "Hi")] * below
    export = calls("01234", *said, end=end).replace(f"{end}\n", f"{header_end}\n", 1)
    assert heard(export) == ([("A", "Hi")] * (above + below), [above + 2])


def test_a_column_of_names_is_not_taken_for_ids():
    export = "conversation_id,timestamp,role,text,customer\nc7,2026-06-02,user,Hi,A Smith\n"
    assert "input.columns" in read(export)[0].cause
    assert read(export, columns={"external_id": "Customer"})[0].customer.external_id == "A Smith"


def test_another_encoding_is_a_setting():
    export = "conversation_id,timestamp,role,text\nc7,2026-06-02,user,café\n".encode("cp1252")
    assert "input.encoding" in read(export)[0].cause
    assert read(export, encoding="cp1252")[0].text == "café"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(json.dumps(ROWS)[:-1], "never ends"), (gzip.compress(LINES.encode())[:-6], "gzip")],
)
def test_a_file_cut_short_keeps_its_rows_and_says_so(content, cause):
    good, ((_, reason),) = split(read(content))
    assert good == CLEAN
    assert cause in reason


def test_a_workbook_is_named_as_such():
    assert "save the sheet as CSV" in read(b"PK\x03\x04" + bytes(100))[0].cause


def test_an_empty_file_holds_nothing():
    assert read(b"") == read("\n\n") == read("[]") == read(as_table([HEADER])) == []


def test_an_array_on_one_line_can_be_longer_than_any_record():
    assert read(json.dumps(ROWS * 2_500)) == CLEAN * 2_500


@pytest.mark.parametrize(
    ("opening", "row"),
    [
        ("", LINES),
        ("[", json.dumps(ROWS[0]) + ","),
        ("[\n", json.dumps(ROWS[0], indent=1) + ",\n"),
        (TABLE, TABLE),
    ],
    ids=["lines", "array", "indented", "table"],
)
def test_an_endless_stream_is_read_as_it_comes(opening, row):
    pipe = Trickle(itertools.chain([(opening + row).encode()], itertools.repeat(row.encode())))
    assert next(read_entries(pipe, FormatSettings(), None, NOW)) == CLEAN[0]

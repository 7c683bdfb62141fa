"""CPU time to decode an entry, from each format and each kind of file: python -m benchmarks.connectors

The input is one call of five turns, repeated with another caller's number each time.
"""

import gzip
import io
import json
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from itertools import count
from urllib.parse import urlencode

from benchmarks.harness import print_table
from tests.formats import vendors
from tests.formats.registry import avro, fake_registry, frame
from tests.formats.test_webhooks import URL, slack_headers, twilio_headers
from tests.formats.vendors import NOW, PHONE, as_lines, as_table, body
from wespoke_connectors.files.reader import read_entries
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_connectors.formats.webhooks import receive_webhook
from wespoke_schemas.entry import Entry

CALLS = (2, 2000)
ROUNDS = 2
COLUMNS = ("conversation_id", "entry_id", "seq", "timestamp", "role", "text", "external_id", "phone")
SETTINGS = FormatSettings(date_order="mdy")

Decode = Callable[[], list[object]]
Case = Callable[[int], Decode]
"""Prepares the input of so many calls."""

_numbers = count(2_000_000)


def payloads(source: Callable[[], list], calls: int) -> list:
    """No cache has seen these callers."""
    one = json.dumps(source())
    return [p for _ in range(calls) for p in json.loads(one.replace(PHONE[-7:], str(next(_numbers))))]


def records(decoder: RecordDecoder, values: list[bytes]) -> Decode:
    return lambda: [entry for value in values for entry in decoder.decode(value, {}, NOW)]


def file(content: bytes) -> Decode:
    return lambda: list(read_entries(io.BytesIO(content), SETTINGS, None, NOW))


def from_topic(format: str, source: Callable[[], list], calls: int) -> Decode:
    return records(RecordDecoder(SETTINGS, format), list(map(body, payloads(source, calls))))


def from_file(save: Callable[[list], bytes], source: Callable[[], list], calls: int) -> Decode:
    return file(save(payloads(source, calls)))


def table(rows: list[dict], **dialect: str) -> str:
    return as_table([COLUMNS, *([(row | row["customer"])[c] for c in COLUMNS] for row in rows)], **dialect)


def spreadsheet(rows: list[dict]) -> bytes:
    def written(row: dict, minute: int) -> str:
        return (
            f"{datetime.fromisoformat(row['timestamp']):%m/%d/%Y} {minute // 60 % 12 + 1}:{minute % 60:02} AM"
        )

    dated = [row | {"timestamp": written(row, minute)} for minute, row in enumerate(rows)]
    return table(dated, delimiter=";", lineterminator="\r\n").encode("utf-8-sig")


FILES: dict[str, Callable[[list], bytes]] = {
    "JSON Lines, gzipped": lambda rows: gzip.compress(as_lines(rows)),
    "JSON array": lambda rows: json.dumps(rows).encode(),
    "JSON array, indented": lambda rows: json.dumps(rows, indent=2).encode(),
    "CSV": lambda rows: table(rows).encode(),
    "TSV in UTF-16": lambda rows: table(rows, delimiter="\t").encode("utf-16"),
    "CSV with times like `06/02/2026 3:04 AM`": spreadsheet,
}


def webhooks(format: str, calls: int) -> Decode:
    if format == "slack":
        requests = [
            (slack_headers(content), content) for content in map(body, payloads(vendors.slack, calls))
        ]
    else:
        sms = [
            {"MessageSid": "SM1", "From": PHONE, "To": vendors.BUSINESS, "Body": t} for _, t in vendors.TURNS
        ]
        requests = [
            (twilio_headers(URL, form), urlencode(form).encode()) for form in payloads(lambda: sms, calls)
        ]
    receive = partial(receive_webhook, format, URL, secrets=["token"], now=NOW, settings=SETTINGS)
    return lambda: [entry for headers, content in requests for entry in receive(headers, content).entries]


def microseconds(case: Case, calls: int) -> float:
    """For each message, so a vendor's partials and other events are part of its cost."""
    costs = []
    for _ in range(ROUNDS):
        decode = case(calls)
        began = time.process_time()
        entries = decode()
        spent = time.process_time() - began
        assert entries and all(isinstance(entry, Entry) for entry in entries)
        costs.append(spent / (calls * len(vendors.TURNS)) * 1e6)
    return min(costs)


def row(name: str, *cases: Case | None) -> list[str]:
    return [
        name,
        *(" / ".join(f"{microseconds(case, n):.0f}" for n in CALLS) if case else "" for case in cases),
    ]


def rows() -> Iterator[list[str]]:
    for name, (format, source) in vendors.SOURCES.items():
        yield row(name, partial(from_topic, format, source), partial(from_file, as_lines, source))
    with fake_registry() as registry:
        value = frame(1) + avro()
        yield row("Avro", lambda calls: records(registry.decoder, [value] * len(vendors.TURNS) * calls), None)
    for format in ("twilio", "slack"):
        yield row(f"{format} webhook, with its signature", partial(webhooks, format), None)
    for name, save in FILES.items():
        yield row(name, None, partial(from_file, save, vendors.native))


def main() -> None:
    turns = " / ".join(f"{calls * len(vendors.TURNS):,}" for calls in CALLS)
    print_table([f"µs a turn, of {turns}", "Record or request", "File"], rows())


if __name__ == "__main__":
    main()

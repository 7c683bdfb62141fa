"""Entries in, from a key's holder or from a vendor that signs them. Each is acknowledged once durable."""

import asyncio
import io
import time
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Annotated, Literal

from litestar import Response, Router, post
from litestar.concurrency import sync_to_thread
from litestar.openapi import ResponseSpec
from litestar.params import QueryParameter
from msgspec.structs import replace

from wespoke.access.writing import Pen
from wespoke.api.call import PUBLIC, Call
from wespoke.api.feeds.feed import Refusals
from wespoke.api.limits import MOST_ENTRIES, MOST_ENTRIES_BYTES
from wespoke.api.openapi import RawBody
from wespoke.refusals import Forbidden
from wespoke_connectors.files.json_values import json_values
from wespoke_connectors.files.lines import GZIP, BadRow, Lines
from wespoke_connectors.formats.base import MAX_RECORD, BadInput, Delivery, Format
from wespoke_connectors.formats.catalog import decode_value, format_named
from wespoke_connectors.formats.envelopes import TOO_LARGE, parse_body, unwrap
from wespoke_connectors.formats.fields import parse_json
from wespoke_connectors.formats.settings import Defaulted, FormatName
from wespoke_connectors.formats.webhooks import receive_webhook
from wespoke_schemas.api import Receipt, Rejection
from wespoke_schemas.entry import Entry

JSON_LINES = ("application/x-ndjson", "application/jsonl", "application/x-jsonlines")
SMALL_BYTES = 4096
"""Up to this size, decoding takes less than handing it to a thread."""

Default = Annotated[
    str | None, QueryParameter(max_length=256, description="For entries that lack their own.")
]
Record = list[Entry | BadInput]


@post(
    "/entries",
    status_code=200,
    request_max_body_size=MOST_ENTRIES_BYTES,
    operation_class=RawBody,
    responses={
        207: ResponseSpec(
            Receipt, generate_examples=False, description="Some were rejected, and the rest kept."
        ),
        422: ResponseSpec(Receipt, generate_examples=False, description="All were rejected."),
    },
)
async def send_entries(
    request: Call,
    format: Annotated[
        FormatName, QueryParameter(description="By default, told by each record's shape.")
    ] = "auto",
    conversation_id: Default = None,
    agent_id: Default = None,
    channel: Default = None,
) -> Response[Receipt]:
    """One record, a JSON array of them, or JSON Lines. Repeats count once, so a request can be sent again.

    Embedded, the entries are readable when the reply comes. On Kafka they are then in the entries topic.
    """
    pen, settings = Pen(request.store, request.grant), request.store.settings.input
    given: dict[Defaulted, str | None] = {
        "conversation_id": conversation_id,
        "agent_id": agent_id or request.grant.agent_id,
        "channel": channel,
        "space": request.grant.space,
    }
    defaults = settings.defaults | {field: value for field, value in given.items() if value}
    delivery = Delivery(replace(settings, defaults=defaults), datetime.now(UTC))
    body, lines = await request.body(), request.content_type[0] in JSON_LINES
    records = _records(body, lines, format_named(format), delivery)
    taken, rejected = (
        _sort(records, pen) if len(body) < SMALL_BYTES else await sync_to_thread(_sort, records, pen)
    )
    refused = await _keep(request, [entry for _, entry in taken])
    places = {id(entry): index for index, entry in taken}
    rejected += [Rejection(places[id(entry)], cause) for entry, cause in refused]
    receipt = Receipt(len(taken) - len(refused), sorted(rejected, key=lambda rejection: rejection.index))
    return Response(receipt, status_code=200 if not rejected else 207 if receipt.accepted else 422)


def _records(body: bytes, lines: bool, format: Format | None, delivery: Delivery) -> Iterator[Record]:
    if body.startswith(GZIP):
        raise BadInput("the body is gzipped: send it uncompressed")
    body = body.removeprefix(BOM_UTF8)
    if not lines:
        for value in _values(body, "the body"):
            for part in [value] if isinstance(value, BadInput) else unwrap(value, delivery):
                yield [part] if isinstance(part, BadInput) else decode_value(part[0], format, part[1])
        return
    for line in body.splitlines():
        try:
            if len(line) > MAX_RECORD:
                raise BadInput(TOO_LARGE)
            record: Record = []
            for value in _values(line, "the record") if line.strip() else ():
                record += [value] if isinstance(value, BadInput) else decode_value(value, format, delivery)
            yield record
        except BadInput as error:
            yield [error]


def _values(document: bytes, what: str) -> Iterable[object]:
    """With a `BadInput` in the place of each broken one, unless it is all there is."""
    if not document.lstrip().startswith((b"{", b"[")):
        return [parse_body(document)]
    try:
        return [parse_json(document, what)]
    except BadInput:
        # The reader of files is slower, but goes on after a broken record.
        rows = json_values(Lines(io.BytesIO(document), "utf-8"))
        first = list(islice(rows, 2))
        if len(first) < 2 and all(isinstance(row, BadRow) for row in first):
            raise
        return (BadInput(row.cause) if isinstance(row, BadRow) else row[1] for row in chain(first, rows))


def _sort(records: Iterator[Record], pen: Pen) -> tuple[list[tuple[int, Entry]], list[Rejection]]:
    entries, rejected = [], []
    for index, record in enumerate(records):
        for part in record:
            try:
                if isinstance(part, BadInput):
                    raise part
                pen.check(part)
                entries.append((index, part))
            except (BadInput, Forbidden) as error:
                rejected.append(Rejection(index, str(error)))
        if max(index + 1, len(entries) + len(rejected)) > MOST_ENTRIES:
            raise BadInput(f"a request holds at most {MOST_ENTRIES:,} entries, so none of these was kept")
    return entries, rejected


async def _keep(request: Call, entries: list[Entry]) -> Refusals:
    return await asyncio.wrap_future(request.service.feed.submit(entries)) if entries else []


@post("/webhooks/twilio", status_code=200, opt=PUBLIC, security=[{}], media_type="text/xml")
async def twilio_webhook(request: Call) -> Response[bytes]:
    """Messaging, Conversations and transcription events, signed with a token in `api.twilio.secrets`."""
    return await _webhook(request, "twilio")


@post("/webhooks/slack", status_code=200, opt=PUBLIC, security=[{}], media_type="text/plain")
async def slack_webhook(request: Call) -> Response[bytes]:
    """Events and slash commands, signed with a secret in `api.slack.secrets`."""
    return await _webhook(request, "slack")


async def _webhook(request: Call, vendor: Literal["twilio", "slack"]) -> Response[bytes]:
    settings, scope = request.store.settings, request.scope
    hook = settings.api.twilio if vendor == "twilio" else settings.api.slack
    base = settings.api.public_url or f"http://{request.headers.get('host', '')}"
    query = scope["query_string"].decode("latin-1")
    url = base.rstrip("/") + scope["raw_path"].decode("latin-1") + (f"?{query}" if query else "")
    accepted = receive_webhook(
        vendor, url, request.headers, await request.body(), hook.secrets, datetime.now(UTC), settings.input
    )
    # Only now, so that unsigned requests cannot use up the vendor's share.
    request.service.rate.take(vendor, time.monotonic())
    entries = [replace(e, space=hook.space, agent_id=e.agent_id or hook.agent_id) for e in accepted.entries]
    for _, cause in await _keep(request, entries):
        raise BadInput(cause)
    return Response(accepted.body, media_type=accepted.content_type)


router = Router("/", tags=["Entries"], route_handlers=[send_entries, twilio_webhook, slack_webhook])

"""What transports wrap around a payload: CloudEvents, EventBridge, Kinesis and plain batches."""

import base64
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

from msgspec.structs import replace

from wespoke_connectors.formats.base import MAX_RECORD, BadInput, Delivery, Payload
from wespoke_connectors.formats.fields import child, opaque_id, parse_json, prose, word
from wespoke_connectors.formats.times import parse_time

FORM = re.compile(r"[A-Za-z][\w.%]*=[^&\s]*&[\w.%]+=")
"""The start of a form-encoded webhook body."""

TOO_LARGE = f"the record is larger than {MAX_RECORD >> 20} MiB"

_BATCH_KEYS = ("Records", "records", "entries", "events", "items", "data")
_MARKS = frozenset({"specversion", "detail-type", "kinesis", "PartitionKey", *_BATCH_KEYS})
_MAX_DEPTH = 6


def parse_body(body: bytes) -> object:
    """The value of a JSON or form-encoded body."""
    if len(body) > MAX_RECORD:
        raise BadInput(TOO_LARGE)
    if body[:1] != b"{":
        body = body.removeprefix(b"\xef\xbb\xbf")
        if FORM.match(text := body.decode(errors="surrogateescape")):
            return dict(parse_form(text))
    return parse_json(body, "the record")


def parse_form(body: str) -> list[tuple[str, str]]:
    """The names and values of a form, in order."""
    try:
        return parse_qsl(body.strip(), keep_blank_values=True, errors="strict", max_num_fields=1000)
    except ValueError:
        raise BadInput("the form is not UTF-8, or has more than 1,000 fields") from None


def is_chat_message(value: object) -> bool:
    """Whether this is an OpenAI-style message, which means nothing apart from its list."""
    return isinstance(value, dict) and "role" in value and "content" in value and len(value) <= 3


def is_wrapped(value: object) -> bool:
    """Whether the value could be an envelope or a batch. Cheap, as it is asked of every record."""
    return not isinstance(value, dict) or not _MARKS.isdisjoint(value)


def cloud_event(attributes: Payload, delivery: Delivery) -> Delivery:
    """The delivery with the event's time and identity."""
    event_id = word(attributes, "id")
    source = ascii(prose(attributes, "source"))
    return replace(
        _sent(attributes.get("time"), delivery),
        event_id=opaque_id("ce", source, event_id) if event_id else None,
    )


def unwrap(
    value: object, delivery: Delivery, depth: int = 0
) -> Iterator[tuple[Payload, Delivery] | BadInput]:
    """Each payload inside the value, with what its envelopes said of it, or the reason it cannot be read."""
    try:
        if depth > _MAX_DEPTH:
            raise BadInput("the record is nested too deeply")
        if isinstance(value, list) and value and is_chat_message(value[0]):
            yield {"messages": value}, delivery
        elif isinstance(value, list):
            for position, item in enumerate(value):
                event_id = delivery.event_id and f"{delivery.event_id}-{position}"
                yield from unwrap(item, replace(delivery, event_id=event_id), depth + 1)
        elif not isinstance(value, dict):
            raise BadInput("the record is not a JSON object")
        elif inner := _open(value, delivery):
            yield from unwrap(*inner, depth + 1)
        else:
            yield value, delivery
    except BadInput as error:
        yield error


def _open(value: Payload, delivery: Delivery) -> tuple[object, Delivery] | None:
    """What one envelope holds; None if this is no envelope."""
    if "conversation_id" in value:
        return None
    if "specversion" in value:
        data = _base64_json(value, "data_base64") if "data_base64" in value else value.get("data")
        if isinstance(data, str):
            data = parse_json(data, "the CloudEvent's data")
        return [] if data is None else data, cloud_event(value, delivery)
    if "detail-type" in value:
        return child(value, "detail"), _sent(value.get("time"), delivery)
    if "kinesis" in value:
        record = child(value, "kinesis")
        return _base64_json(record, "data"), _sent(record.get("approximateArrivalTimestamp"), delivery)
    if "PartitionKey" in value and "Data" in value:
        return _base64_json(value, "Data"), _sent(value.get("ApproximateArrivalTimestamp"), delivery)
    for key in _BATCH_KEYS:
        if isinstance(value.get(key), list):
            return value[key], delivery
    return None


def _sent(time: object, delivery: Delivery) -> Delivery:
    if time is None:
        return delivery
    return replace(delivery, sent_at=parse_time(time, delivery.settings, "the envelope's time"))


def from_base64(parent: Payload, key: str) -> bytes:
    """The bytes under the key, in either Base64 alphabet, padded or not."""
    try:
        return base64.urlsafe_b64decode(prose(parent, key) + "==")
    except ValueError:
        raise BadInput(f"{key} is not Base64") from None


def _base64_json(parent: Payload, key: str) -> object:
    return parse_json(from_base64(parent, key), key)

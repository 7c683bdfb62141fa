"""Decodes input records, and sends each entry to the partition that holds its conversation."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec import json

from wespoke.conversation.batching.order import Position
from wespoke.deployment import Keyring
from wespoke.stage import Output
from wespoke.worker.transport import Fetch
from wespoke.worker.work.base import Work
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic

LOG_APPEND_TIME = 1
NONCE_BYTES = 12


def decoded(fetch: Fetch, decoder: RecordDecoder, work: Work) -> Iterator[tuple[Entry, Position]]:
    """The good entries. Bad records become dead letters."""
    now = datetime.now(UTC)
    for record in fetch.records:
        position = Position(*fetch.partition, record.offset)
        headers = {name: value or b"" for name, value in record.headers}
        by_broker = record.timestamp_type == LOG_APPEND_TIME
        try:
            entries = decoder.decode_stamped(record.value, headers, record.timestamp or 0, by_broker, now)
        except BadInput as error:
            work.refuse(position, str(error))
        else:
            yield from ((entry, position) for entry in entries)


class Envelope:
    """Entries on the rekeyed topic are still raw, so they are encrypted."""

    def __init__(self, keyring: Keyring) -> None:
        self._cipher = AESGCM(keyring.key_for("rekeyed"))

    def seal(self, entry: Entry) -> Output:
        nonce = os.urandom(NONCE_BYTES)
        sealed = nonce + self._cipher.encrypt(nonce, json.encode(entry), None)
        return Output(Topic.REKEYED, entry.conversation_id, sealed)

    def opened(self, fetch: Fetch, work: Work) -> Iterator[tuple[Entry, Position]]:
        for record in fetch.records:
            position, sealed = Position(*fetch.partition, record.offset), record.value or b""
            try:
                plain = self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)
            except (InvalidTag, ValueError):
                work.refuse(position, "not encrypted with this deployment's key")
            else:
                yield json.decode(plain, type=Entry), position


class IntakeWork(Work):
    """For topics in a vendor's format, which are partitioned in their own way."""

    def __init__(self, decoders: dict[str, RecordDecoder], envelope: Envelope) -> None:
        super().__init__()
        self._decoders, self._envelope = decoders, envelope

    def accept(self, fetch: Fetch, now: float) -> None:
        entries = decoded(fetch, self._decoders[fetch.partition.topic], self)
        self._outputs.extend([self._envelope.seal(entry) for entry, _ in entries])

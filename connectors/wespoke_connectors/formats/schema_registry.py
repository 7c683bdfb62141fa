"""Values framed for the Confluent Schema Registry. Fetching a schema is the only I/O among the formats."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from wespoke_connectors.formats.base import MAX_RECORD, BadInput
from wespoke_connectors.formats.envelopes import TOO_LARGE, parse_body
from wespoke_connectors.outage import Outage

_HEADER = "__value_schema_id"
_FRAME_LENGTHS = {0: 5, 1: 17}  # A magic byte, then a schema id or a GUID.
# Any other 404 comes from a wrong URL or a proxy, and says nothing about the record.
_SCHEMA_NOT_FOUND = 40403


def is_framed(value: bytes, headers: Mapping[str, bytes]) -> bool:
    """Whether the value names a schema, in its first bytes or in a header."""
    return value[0] in _FRAME_LENGTHS or _HEADER in headers


class FramedValues:
    """Parses framed JSON, which needs no registry, and Avro, which does."""

    def __init__(self, config: Mapping[str, str]) -> None:
        self._client: Any = None
        if config:
            from confluent_kafka.schema_registry import SchemaRegistryClient
            from confluent_kafka.schema_registry.avro import AvroDeserializer

            try:
                # The caller retries an outage, and must not be held up for long meanwhile.
                self._client = SchemaRegistryClient({**config, "timeout": 5, "max.retries": 0})
            except OSError as error:
                raise ValueError(f"input.schema_registry: an ssl file cannot be read: {error}") from None
            except (ValueError, TypeError) as error:
                raise ValueError(f"input.schema_registry: {error}") from None
            self._avro = AvroDeserializer(self._client)
        self._types: dict[bytes, str] = {}

    def parse(self, value: bytes, headers: Mapping[str, bytes]) -> object:
        """The value inside the frame. Raises `BadInput`, or `Outage` if the registry does not answer."""
        if len(value) > MAX_RECORD:
            raise BadInput(TOO_LARGE)
        header = headers.get(_HEADER)
        framed = header + value if header else value
        length = _FRAME_LENGTHS.get(framed[0])
        if length is None or len(framed) <= length or (header and len(header) != length):
            raise BadInput("the Schema Registry frame is malformed or cut short")
        frame, body = framed[:length], framed[length:]
        if self._client is None:
            if not body.lstrip().startswith((b"{", b"[")):
                raise BadInput(
                    "the record is framed but is not JSON: for Avro, set input.schema_registry.url"
                )
            return parse_body(body)
        if frame not in self._types:
            self._types[frame] = self._fetch_type(frame)
        if self._types[frame] == "JSON":
            return parse_body(body)
        if self._types[frame] != "AVRO":
            raise BadInput("the record's schema is neither JSON nor Avro")
        try:
            return self._avro(framed)
        except Exception:  # fastavro raises whatever the bytes happen to trip over, and may quote them.
            raise BadInput("the record does not match its Avro schema") from None

    def _fetch_type(self, frame: bytes) -> str:
        """Also fills the client's cache with the schema and those it refers to, so decoding does no I/O."""
        from confluent_kafka.schema_registry.error import SchemaRegistryError

        try:
            if frame[0] == 0:
                schema = self._client.get_schema(int.from_bytes(frame[1:]))
            else:
                schema = self._client.get_schema_by_guid(str(UUID(bytes=frame[1:])))
            references = list(schema.references or ())
            for reference in references:
                referred = self._client.get_version(reference.subject, reference.version, True).schema
                references.extend(one for one in referred.references or () if one not in references)
        except SchemaRegistryError as error:
            if error.error_code == _SCHEMA_NOT_FOUND:
                raise BadInput("the record names a schema that the registry does not have") from None
            raise Outage(f"the schema registry answered HTTP {error.http_status_code}") from None
        except Exception as error:  # The client's HTTP library, and so its errors, differ between versions.
            raise Outage(f"the schema registry cannot be reached ({type(error).__name__})") from None
        return str(schema.schema_type or "AVRO")

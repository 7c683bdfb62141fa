"""The `[input]` table of wespoke.toml."""

from typing import Literal

from msgspec import Struct

from wespoke_schemas.entry import Role

FormatName = Literal[
    "auto", "wespoke", "contact-lens", "twilio", "genesys", "vcon", "openai", "slack", "teams", "discord"
]

Column = Literal[
    "conversation_id",
    "timestamp",
    "role",
    "text",
    "type",
    "entry_id",
    "seq",
    "speaker",
    "external_id",
    "phone",
    "email",
    "agent_id",
    "channel",
    "space",
    "visibility",
    "source",
]

Defaulted = Literal[
    "conversation_id", "timestamp", "external_id", "phone", "email", "agent_id", "channel", "space", "source"
]


class FormatSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How to read what the source leaves open."""

    topics: dict[str, FormatName] = {}
    """Further Kafka topics to read, each with its format."""
    default_region: str | None = None
    """The country of phone numbers written without a country code, such as `US` or `GB`."""
    date_order: Literal["dmy", "mdy"] | None = None
    """How to read 03/04/2026. Unset, such a date is refused."""
    time_zone: str = "UTC"
    """The IANA zone of times written without an offset."""
    encoding: str | None = None
    """The encoding of files that are neither UTF-8 nor UTF-16, such as `cp1252`."""
    columns: dict[Column, str] = {}
    """Our field name -> the column or JSON key that holds it."""
    defaults: dict[Defaulted, str] = {}
    """Values for fields that the source lacks."""
    roles: dict[str, Role] = {}
    """The source's word for a role or an audio track -> our role."""
    authors: dict[str, Role] = {}
    """A shell-style pattern of authors -> their role. The first match wins."""
    customer_attribute: str = "customerId"
    """The Amazon Connect contact attribute that holds the external id."""
    public_channels: frozenset[str] = frozenset()
    """Ids of chat channels that are public although their events do not say so."""
    share_invocations: bool = False
    """Whether mentions, reactions and slash commands are `shared` wherever they occur."""
    schema_registry: dict[str, str] = {}
    """The Schema Registry client's configuration: `url`, and credentials if any."""

    def __post_init__(self) -> None:
        if self.default_region is not None:
            from phonenumbers import SUPPORTED_REGIONS

            if self.default_region.upper() not in SUPPORTED_REGIONS:
                raise ValueError("default_region must be a two-letter country code, such as US or GB")
        if self.time_zone != "UTC":
            from zoneinfo import ZoneInfo

            try:
                ZoneInfo(self.time_zone)
            except (KeyError, ValueError, OSError):
                raise ValueError("time_zone must be an IANA name, such as Europe/London") from None
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise ValueError("encoding must name a text encoding, such as cp1252") from None
        urls = self.schema_registry.get("url", "").split(",")
        if self.schema_registry and not all(url.strip().startswith(("http://", "https://")) for url in urls):
            raise ValueError("schema_registry needs a url that begins with http:// or https://")

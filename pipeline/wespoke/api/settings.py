"""The `[api]` table: where `wespoke serve` listens, its limits and its webhooks."""

from typing import Annotated

from msgspec import Meta, Struct, field

from wespoke_schemas.entry import DEFAULT


class WebhookSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    secrets: tuple[str, ...] = ()
    """Any one of them may sign a request, so that they can be rotated. With none, the webhook is off."""
    space: Annotated[str, Meta(pattern=r"^[^/]+$")] = DEFAULT
    agent_id: str | None = None
    """The agent of entries that name none."""


class ApiSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = 8000
    public_url: Annotated[str, Meta(pattern=r"^https?://")] | None = None
    """How the outside world reaches this server, if that is through a proxy. Twilio signs it."""
    requests_per_second: Annotated[float, Meta(ge=1)] = 10_000
    """For each key, on each server."""
    twilio: WebhookSettings = field(default_factory=WebhookSettings)
    slack: WebhookSettings = field(default_factory=WebhookSettings)

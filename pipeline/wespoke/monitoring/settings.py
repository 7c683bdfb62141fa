"""The `[monitoring]` table: where a worker answers probes, and how services log."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class MonitoringSettings(Struct, frozen=True, forbid_unknown_fields=True):
    host: str = "127.0.0.1"
    """Where a worker serves /metrics, /healthz and /readyz. They ask for no key."""
    port: Annotated[int, Meta(ge=0, le=65_535)] | None = None
    """By default the first free port from 9464 on, so that workers can share a machine."""
    interval_seconds: Annotated[float, Meta(ge=0.1)] = 5
    """How often the broker is asked for lag. Other providers are checked a third as often."""
    log_format: Literal["auto", "json", "text"] = "auto"
    """`auto` is text on a terminal, and JSON anywhere else."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """Of wespoke's own messages. Libraries log only warnings and errors."""

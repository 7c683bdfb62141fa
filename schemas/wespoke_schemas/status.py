"""How the pipeline is doing: what `wespoke status` and the API report. It holds nothing of any caller."""

from datetime import datetime
from typing import Literal

from msgspec import Struct


class Health(Struct, frozen=True):
    provider: str
    up: bool
    cause: str | None = None


class PartitionLag(Struct, frozen=True):
    topic: str
    partition: int
    records: int
    """Offsets that are not committed yet. The markers of transactions count too."""
    oldest_seconds: float
    """How long the oldest of those records has waited."""


class StageLag(Struct, frozen=True):
    stage: str
    workers: int
    records: int
    oldest_seconds: float
    partitions: list[PartitionLag]


class Sample(Struct, frozen=True):
    """The pipeline at one time, with its rates since the sample before."""

    at: datetime
    arrived_per_second: float
    processed_per_second: float
    lag_records: int
    freshness_seconds: float


class Copy(Struct, frozen=True):
    """A replay, or the namespace that one replaced. `as_of` is when it last caught up with the live store."""

    name: str
    as_of: datetime


class Status(Struct, frozen=True, kw_only=True):
    at: datetime
    mode: Literal["embedded", "kafka"]
    healthy: bool
    problems: list[str]
    """A sentence for each thing that needs an operator."""
    freshness_seconds: float | None
    """What arrived longer ago than this is in the profiles. Null while the broker cannot be asked."""
    arrived_per_second: float | None
    processed_per_second: float | None
    stages: list[StageLag]
    providers: list[Health]
    copies: list[Copy]

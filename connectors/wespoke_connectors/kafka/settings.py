"""The `[broker]` table: how to reach Kafka, and how new topics are made."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(gt=0)]
Hours = Annotated[float, Meta(gt=0, le=10_000_000)]


class BrokerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    namespace: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]+$")] = "wespoke"
    """The prefix of every topic, consumer group and transactional id."""
    partitions: Positive = 6
    """Partitions of each new topic, unless the entries topic exists already and so settles it."""
    replication: Positive | None = None
    """Replicas of each new topic. By default three, or as many as there are brokers."""
    retention_hours: Hours = 168
    """How long the expiring topics keep a record."""
    compaction_lag_hours: Hours = 24
    """How long a compacted topic may keep a replaced or erased value, and then its tombstone."""
    session_timeout_seconds: Annotated[float, Meta(ge=6)] = 15
    """How long a worker may be silent before its partitions go to another."""
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    sasl_username: str | None = None
    sasl_password: str | None = None
    ssl_ca_file: str | None = None
    ssl_certificate_file: str | None = None
    ssl_key_file: str | None = None
    ssl_key_password: str | None = None

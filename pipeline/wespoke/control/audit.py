"""Who changed or exported what. It holds no content, so it outlives an erasure."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, json

from wespoke.access.grant import Grant
from wespoke.store import Store
from wespoke_schemas.topics import Topic

Action = Literal[
    "add", "edit", "close", "delete", "link", "unlink", "export", "erase", "clear",
    "key-create", "key-revoke", "agent",
]  # fmt: skip


class AuditEntry(Struct, frozen=True):
    id: str
    """Sorts by time."""
    at: datetime
    actor: str
    """The id of an API key, or `cli`."""
    action: Action
    subject: str | None = None
    """A keyed hash of the individual's id: `subject_of` gives it."""
    pool: str | None = None
    agent_id: str | None = None
    key_id: str | None = None


def subject_of(store: Store, space: str, individual_id: str) -> str:
    return store.keyring.hash("audit", space, individual_id)


def record(
    store: Store, grant: Grant, action: Action, individual_id: str | None = None, **about: str | None
) -> None:
    at = datetime.now(UTC)
    subject = individual_id and subject_of(store, grant.space, individual_id)
    entry = AuditEntry(
        f"{at:%Y%m%dT%H%M%S%f}-{secrets.token_hex(4)}", at, grant.actor, action, subject, **about
    )
    store.put(Topic.AUDIT, f"{grant.space}/{entry.id}", entry)


def entries(store: Store, grant: Grant, after: str = "") -> Iterator[AuditEntry]:
    """Oldest first, from after the entry with that id."""
    grant.require("administer")
    store.catch_up(Topic.AUDIT)
    rows = store.tables.scan(Topic.AUDIT, f"{grant.space}/", after=f"{grant.space}/{after}")
    return (json.decode(value, type=AuditEntry) for _, value in rows)

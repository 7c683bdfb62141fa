"""API keys. The store keeps only a hash of each, on the control topic."""

import hmac
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import sha256

from msgspec import Struct, json
from msgspec.structs import replace

from wespoke.access.grant import Grant
from wespoke.control import audit
from wespoke.recall.reader import Reader
from wespoke.refusals import NotFound
from wespoke.store import Store
from wespoke_schemas.topics import Topic, handle_key

PREFIX = "key/"


class ApiKey(Struct, frozen=True):
    id: str
    name: str
    grant: Grant
    created_at: datetime


class _Stored(Struct, frozen=True):
    key: ApiKey
    digest: str


_stored = json.Decoder(_Stored)


def create_key(store: Store, by: Grant, name: str, grant: Grant) -> tuple[ApiKey, str]:
    """The key, in the creator's own space, and its token. The token cannot be had again."""
    by.require("administer")
    key_id = secrets.token_hex(6)
    token = f"wsp_{key_id}_{secrets.token_hex(24)}"
    key = ApiKey(key_id, name, replace(grant, space=by.space, actor=key_id), datetime.now(UTC))
    store.put(Topic.CONTROL, PREFIX + key_id, _Stored(key, _digest(token)))
    audit.record(store, by, "key-create", key_id=key_id)
    return key, token


def caller_keys(store: Store, by: Grant, callers: Iterable[str]) -> frozenset[str]:
    """A grant's `callers`, from their external ids, phone numbers or e-mail addresses."""
    by.require("administer")
    store.catch_up(Topic.HANDLES)
    reader = Reader(store.tables, store.settings)
    return frozenset(handle_key(by.space, reader.typed_handle(by.space, who)) for who in callers)


def list_keys(store: Store, by: Grant) -> list[ApiKey]:
    by.require("administer")
    keys = (_stored.decode(value).key for _, value in store.tables.scan(Topic.CONTROL, PREFIX))
    return sorted((key for key in keys if key.grant.space == by.space), key=lambda key: key.created_at)


def revoke_key(store: Store, by: Grant, key_id: str) -> None:
    if key_id not in {key.id for key in list_keys(store, by)}:
        raise NotFound("This space has no key with that id.")
    store.put(Topic.CONTROL, PREFIX + key_id, None)
    audit.record(store, by, "key-revoke", key_id=key_id)


def authenticate(store: Store, token: str) -> Grant | None:
    parts = token.split("_")
    record = (
        store.tables.get(Topic.CONTROL, PREFIX + parts[1]) if len(parts) == 3 and token.isascii() else None
    )
    if record is None:
        return None
    stored = _stored.decode(record)
    return stored.key.grant if hmac.compare_digest(stored.digest, _digest(token)) else None


def _digest(token: str) -> str:
    """A token is 192 random bits, so a fast hash is enough."""
    return sha256(token.encode()).hexdigest()

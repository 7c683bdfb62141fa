"""A typed client of `wespoke serve`."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from json import dumps
from typing import Any, Self, TypedDict, TypeVar, Unpack
from urllib.parse import quote

import httpx
from msgspec import DecodeError, json, to_builtins

from wespoke_connectors.outage import Outage
from wespoke_schemas.api import (
    Context,
    Done,
    Erased,
    Files,
    ItemChange,
    NewItem,
    NoteKind,
    Page,
    Problem,
    Receipt,
    Results,
    Saved,
)
from wespoke_schemas.entry import Entry
from wespoke_schemas.episode import Episode
from wespoke_schemas.export import Export, Message, Session
from wespoke_schemas.memory import MemoryKind
from wespoke_schemas.profile import Item, PastItem, Profile
from wespoke_schemas.search import Hit, Issue, Similar

T = TypeVar("T")
Sendable = Entry | Mapping[str, Any]

DEFAULT_URL = "http://127.0.0.1:8000"
SEND_WAITS = (0.5, 1, 2, 4)
"""The pauses before entries are sent again."""
WRITE_SECONDS = 120.0


class Refused(Exception):
    """The server will not do it, and trying again will not help."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.detail)
        self.status, self.code = problem.status, problem.code


class ContextChoices(TypedDict, total=False):
    query: str
    max_tokens: int
    history: int
    summary: bool
    topics: bool
    preferences: bool
    similar: int
    at: datetime


class Client:
    """Safe to share between threads. From asyncio, call it with `asyncio.to_thread`.

    `customer` is an external id, a phone number or an e-mail address. Any method may raise `Refused`, or
    `Outage` if the server cannot answer now. Only `send` tries again: a call should not wait for memory.
    """

    def __init__(self, url: str | None = None, key: str | None = None, timeout: float = 5) -> None:
        """By default from WESPOKE_URL and WESPOKE_API_KEY. `timeout` is in seconds, for reads in a call."""
        if not (key := (key or os.environ.get("WESPOKE_API_KEY", "")).strip()):
            raise ValueError("Give an API key, or set WESPOKE_API_KEY.")
        self._url = (url or os.environ.get("WESPOKE_URL") or DEFAULT_URL).rstrip("/")
        if not self._url.startswith(("http://", "https://")):
            raise ValueError(f"The server's URL must begin with http:// or https://, as {DEFAULT_URL} does.")
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._http, self._timeout = httpx.Client(headers=headers), timeout

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def context(self, customer: str | None, **choices: Unpack[ContextChoices]) -> str:
        """The block for a system prompt, also for a new or anonymous caller. Empty if memory is off."""
        return self._read(Context, "context", customer=customer or None, **choices).block

    def profile(self, customer: str, at: datetime | None = None, pool: str | None = None) -> Profile | None:
        """None if nothing is remembered."""
        try:
            return self._read(Profile, "profiles/find", customer=customer, at=at, pool=pool)
        except Refused as refusal:
            if refusal.code == "not_found":
                return None
            raise

    def search(
        self, customer: str, query: str, kinds: Sequence[MemoryKind] = (), limit: int = 10
    ) -> list[Hit]:
        """In one caller's memory and in shared memory."""
        asked = {"customer": customer or "", "query": query, "kinds": kinds, "limit": limit}
        return self._read(Results[Hit], "search", **asked).results

    def sessions(self, customer: str | None = None, conversation_id: str | None = None) -> list[Session]:
        return self._read(
            Results[Session], "sessions", customer=customer, conversation_id=conversation_id
        ).results

    def similar(self, query: str, customer: str | None = None, limit: int | None = None) -> list[Similar]:
        return self._read(Results[Similar], "similar", query=query, customer=customer, limit=limit).results

    def rising(self, hours: float = 24) -> list[Issue]:
        return self._request(Results[Issue], "GET", "rising", hours=hours).results

    def send(self, entries: Sendable | Iterable[Sendable]) -> Receipt:
        """Returns once the good ones are durable. Look at the receipt's `rejected` for the others."""
        body = [entries] if isinstance(entries, Entry | Mapping) else list(entries)
        for wait in SEND_WAITS:
            try:
                return self._request(Receipt, "POST", "entries", body)
            except Outage:
                time.sleep(wait)
        return self._request(Receipt, "POST", "entries", body)

    def save(self, customer: str, text: str, kind: NoteKind = "fact") -> Saved:
        """Keeps a few words, masked, in the caller's profile."""
        return self._request(Saved, "POST", "notes", {"customer": customer, "text": text, "kind": kind})

    def profiles(self, pool: str | None = None) -> Iterator[Profile]:
        return self._paged(Page[Profile], "profiles", pool=pool)

    def items(self, profile: Profile) -> Iterator[Item]:
        """All are fetched at once: a changed item has a new id, under which a later page could list it."""
        return iter(list(self._paged(Page[Item], _of(profile, "items"), pool=profile.pool)))

    def history(self, profile: Profile, key: str | None = None) -> Iterator[PastItem]:
        return self._paged(Page[PastItem], _of(profile, "history"), pool=profile.pool, key=key)

    def episodes(self, profile: Profile) -> Iterator[Episode]:
        return self._paged(Page[Episode], _of(profile, "episodes"), pool=profile.pool)

    def messages(self, profile: Profile, conversation_id: str | None = None) -> Iterator[Message]:
        path = _of(profile, "messages")
        return self._paged(Page[Message], path, pool=profile.pool, conversation_id=conversation_id)

    def shared_memory(self, pool: str | None = None) -> Iterator[Item]:
        return self._paged(Page[Item], "shared", pool=pool)

    def markdown(self, profile: Profile) -> dict[str, str]:
        """Each file's text by its relative path."""
        return self._request(Files, "GET", _of(profile, "markdown"), pool=profile.pool).files

    def export(self, profile: Profile) -> list[Export]:
        """All that is held on the individual, in every pool."""
        return self._request(Results[Export], "GET", _of(profile, "export")).results

    def add_item(self, profile: Profile, item: NewItem) -> bool:
        """Like every change, returns whether it has taken effect yet: on Kafka that needs a worker."""
        return self._change("POST", profile, ["items"], item)

    def change_item(self, profile: Profile, item_id: str, change: ItemChange) -> bool:
        return self._change("PATCH", profile, ["items", item_id], change)

    def close_item(self, profile: Profile, item_id: str) -> bool:
        return self._change("POST", profile, ["items", item_id, "close"])

    def delete_item(self, profile: Profile, item_id: str) -> bool:
        return self._change("DELETE", profile, ["items", item_id])

    def link(self, profile: Profile, customer: str) -> bool:
        return self._change("POST", profile, ["link"], {"customer": customer})

    def unlink(self, profile: Profile, customer: str) -> bool:
        return self._change("POST", profile, ["unlink"], {"customer": customer})

    def erase(self, customer: str) -> Erased:
        return self._request(Erased, "POST", "erase", {"customer": customer})

    def _change(self, method: str, profile: Profile, path: list[str], body: object = None) -> bool:
        return self._request(Done, method, _of(profile, *path), body, pool=profile.pool).done

    def _read(self, reply: type[T], path: str, **asked: object) -> T:
        return self._request(reply, "POST", path, asked, self._timeout)

    def _paged(self, reply: type[Page[T]], path: str, **query: Any) -> Iterator[T]:
        page = self._request(reply, "GET", path, **query)
        yield from page.items
        while page.next:
            page = self._request(reply, "GET", path, **query, after=page.next)
            yield from page.items

    def _request(
        self,
        reply: type[T],
        method: str,
        path: str,
        body: object = None,
        timeout: float = WRITE_SECONDS,
        **query: Any,
    ) -> T:
        try:
            response = self._http.request(
                method,
                f"{self._url}/v1/{path}",
                content=None if body is None else _encoded(body),
                params={name: value for name, value in query.items() if value is not None} or None,
                timeout=timeout,
            )
        except httpx.TransportError as error:
            raise Outage(f"wespoke at {self._url} does not answer ({type(error).__name__}).") from None
        answered = response.is_success or response.status_code == 422
        try:
            value: T | Problem = json.decode(response.content, type=reply if answered else Problem)
        except DecodeError:
            raise Outage(f"{self._url} answered {response.status_code}, but not as wespoke does.") from None
        if isinstance(value, Problem):
            raise Outage(value.detail) if value.status == 429 or value.status >= 500 else Refused(value)
        return value


def _encoded(body: object) -> bytes:
    try:
        return json.encode(body)
    except UnicodeEncodeError:
        # Half an emoji can be written as an escape, so that the server refuses only what holds it.
        return dumps(to_builtins(body, str_keys=True)).encode()


def _of(profile: Profile, *path: str) -> str:
    # A dot is escaped too, since ".." as an item's id would otherwise address the whole profile.
    parts = (quote(part, safe="").replace(".", "%2E") for part in (profile.individual_id, *path))
    return "/".join(["profiles", *parts])

"""Requests and replies that the HTTP API and its client share.

Handles and text travel only in bodies, never in a URL, so that no proxy's log holds them.
"""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from wespoke_schemas.claim import ItemKind, Polarity
from wespoke_schemas.memory import MemoryKind

T = TypeVar("T")

Name = Annotated[str, Meta(min_length=1, max_length=256)]
Who = Annotated[
    str,
    Meta(min_length=1, max_length=256, description="An external id, a phone number or an e-mail address."),
]
Text = Annotated[str, Meta(min_length=1, max_length=4000)]
Time = Annotated[datetime, Meta(description="A date alone is taken too, as its midnight in UTC.")]
NoteKind = Literal["fact", "preference", "open_item", "do_not"]

NOTE = "note"
"""The key of the items that agents save in their own words."""
MOST_NOTE_CHARACTERS = 300


class Problem(Struct, frozen=True):
    """Why a request was refused. It never repeats a handle or any text."""

    status: int
    code: str
    detail: str


class Page(Struct, Generic[T], frozen=True):
    items: list[T]
    next: str | None
    """Pass it as `after` for the next page. Null on the last one."""


class Done(Struct, frozen=True):
    done: bool
    """False, with status 202, if the change is stored in Kafka and still waits for a worker."""


class Body(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class CallerRequest(Body, frozen=True, kw_only=True):
    """Names a caller by `customer` or by `individual_id`."""

    customer: Who | None = None
    individual_id: Name | None = None
    pool: Name | None = None
    agent_id: Name | None = None
    """For a supervisor or an admin: read as this agent would."""
    at: Time | None = None
    """The time for decay and expiry. By default, now."""


class ContextRequest(CallerRequest, frozen=True, kw_only=True):
    """An option that is left out is the agent's own."""

    query: Annotated[str, Meta(max_length=4000)] = ""
    """What the call is about. What bears on it comes first, and similar conversations are added."""
    max_tokens: Annotated[int, Meta(ge=150, le=100_000)] | None = None
    history: Annotated[int, Meta(ge=0, le=20)] | None = None
    summary: bool | None = None
    topics: bool | None = None
    preferences: bool | None = None
    similar: Annotated[int, Meta(ge=0, le=20)] | None = None


class Context(Struct, frozen=True):
    block: str
    """For the system prompt. Empty if the agent's memory is switched off."""
    individual_id: str | None
    """Null for a caller of whom nothing is remembered."""


class SearchRequest(CallerRequest, frozen=True, kw_only=True):
    """Without a caller, a supervisor or an admin searches all callers, and any other key shared memory."""

    query: Text
    kinds: tuple[MemoryKind, ...] = ()
    limit: Annotated[int, Meta(ge=1, le=100)] = 10


class SimilarRequest(CallerRequest, frozen=True, kw_only=True):
    """The caller, if any, is the one whose own conversations are left out."""

    query: Text
    limit: Annotated[int, Meta(ge=1, le=20)] | None = None


class SessionRequest(CallerRequest, frozen=True, kw_only=True):
    """Names a caller, or else a conversation, whose caller need not be known yet."""

    conversation_id: Name | None = None


class Results(Struct, Generic[T], frozen=True):
    results: list[T]


class Note(Body, frozen=True, kw_only=True):
    """Something that an agent wants remembered about a caller, who may be new."""

    customer: Who
    text: Annotated[str, Meta(min_length=1, max_length=MOST_NOTE_CHARACTERS)]
    kind: NoteKind = "fact"


class Saved(Struct, frozen=True):
    text: str
    """As it is remembered: masked."""
    done: bool


class Rejection(Struct, frozen=True):
    index: int
    """The record's place in the request, from 0."""
    cause: str


class Receipt(Struct, frozen=True):
    accepted: int
    """Entries that are now durable, repeats included."""
    rejected: list[Rejection]


class NewItem(Body, frozen=True, kw_only=True):
    kind: ItemKind
    key: Name
    value: Text
    polarity: Polarity | None = None
    due_at: Time | None = None
    expires_at: Time | None = None


class ItemChange(Body, frozen=True, kw_only=True):
    """What is left out stays."""

    value: Text | None = None
    polarity: Polarity | None = None
    due_at: Time | None = None
    expires_at: Time | None = None


class Rewrite(Body, frozen=True, kw_only=True):
    """It stands until the caller's next conversation. An empty value brings back the automatic one."""

    summary: Annotated[str, Meta(max_length=4000)] | None = None
    topics: tuple[Name, ...] | None = None


class Handle(Body, frozen=True, kw_only=True):
    customer: Who


class EraseRequest(Body, frozen=True, kw_only=True):
    """Names a caller by `customer` or by `individual_id`."""

    customer: Who | None = None
    individual_id: Name | None = None


class Erased(Struct, frozen=True):
    known: bool
    """Anything was held on them. If not, what is still on its way is dropped all the same."""
    done: bool


class Files(Struct, frozen=True):
    files: dict[str, str]
    """Each file's text by its relative path."""

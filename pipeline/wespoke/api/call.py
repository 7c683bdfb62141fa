"""What a route's handler is given: the request, with its key checked."""

import re
import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any, TypeVar

from litestar import Request, Response
from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler
from litestar.params import QueryParameter
from msgspec import ValidationError, convert

from wespoke.access.grant import Grant
from wespoke.access.keys import authenticate
from wespoke.access.view import View
from wespoke.api.problems import Unauthenticated
from wespoke.api.service import Service
from wespoke.store import Store
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.api import Done, Page
from wespoke_schemas.profile import Profile

T = TypeVar("T")

PUBLIC = {"public": True}
"""As a route's `opt`, lets it be called without a key. Every other route needs one."""

Pool = Annotated[
    str | None,
    QueryParameter(
        max_length=256, description="By default the key's own, or the only one that knows the caller."
    ),
]
At = Annotated[
    str | None,
    QueryParameter(description="The time for decay and expiry: RFC 3339, or a date. By default, now."),
]
After = Annotated[str, QueryParameter(max_length=1024, description="The previous page's `next`.")]
Limit = Annotated[int, QueryParameter(ge=1, le=1000)]
PAGE = 100

_TIME_FIELDS = ("at", "due_at", "expires_at")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CURSOR = re.compile(r"(-?[0-9]{1,20})_([0-9]{1,9})")


class Call(Request[None, Grant, Any]):
    @property
    def service(self) -> Service:
        service: Service = self.app.state["service"]
        return service

    @property
    def store(self) -> Store:
        return self.service.store

    @property
    def grant(self) -> Grant:
        return self.auth

    async def json(self) -> Any:
        """Litestar reads bodies through this. A field of msgspec's cannot be both a date and a time."""
        body = await super().json()
        if not isinstance(body, dict):
            return body
        return body | {field: _with_clock(body[field]) for field in _TIME_FIELDS if field in body}

    def view(self, pool: str | None = None) -> View:
        return View(self.store, self.grant, pool)

    def caller(self, individual_id: str, pool: str | None, at: str | None = None) -> tuple[View, Profile]:
        view = self.view(pool)
        return view, view.profile(individual_id, moment(at))


async def admit(connection: ASGIConnection[Any, Any, Any, Any], handler: BaseRouteHandler) -> None:
    """Runs before every route, and before any of the body is read."""
    if handler.opt.get("public"):
        return
    service: Service = connection.app.state["service"]
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    grant = authenticate(service.store, token.strip()) if scheme.lower() == "bearer" else None
    if grant is None:
        raise Unauthenticated("Send a valid API key as `Authorization: Bearer KEY`.")
    service.rate.take(grant.actor, time.monotonic())
    service.require_ready()
    connection.scope["auth"] = grant


def _with_clock(at: object) -> object:
    return f"{at}T00:00:00Z" if isinstance(at, str) and _DATE.fullmatch(at) else at


def moment(at: datetime | str | None) -> datetime:
    """A time from a request, in UTC; now if there is none."""
    if at is None:
        return datetime.now(UTC)
    if isinstance(at, str):
        try:
            at = convert(_with_clock(at), datetime, strict=False)
        except ValidationError:
            raise BadInput(
                "at must be a date or a time, such as 2026-07-01 or 2026-07-01T09:30:00Z"
            ) from None
    if not 1970 <= at.year <= 2999:
        raise BadInput("a time must lie between the years 1970 and 2999")
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


def page(following: Iterable[T], limit: int, cursor: Callable[[T], str]) -> Page[T]:
    """`following` starts after the previous page."""
    items = list(islice(following, limit + 1))
    return Page(items[:limit], cursor(items[limit - 1]) if len(items) > limit else None)


def list_page(items: Iterable[T], after: str, limit: int, key: Callable[[T], int]) -> Page[T]:
    """Of one caller's list, in the order of `key`, so that removing items between pages skips none.

    Keys may be equal, so a cursor also says how many items with its key are still to come.
    """
    ordered, start = sorted(items, key=key), 0
    if after:
        if not (cursor := _CURSOR.fullmatch(after)):
            raise BadInput("after must be the `next` of the previous page")
        first, to_come = int(cursor[1]), int(cursor[2])
        start = max(bisect_left(ordered, first, key=key), bisect_right(ordered, first, key=key) - to_come)
    if (end := start + limit) >= len(ordered):
        return Page(ordered[start:], None)
    first = key(ordered[end])
    return Page(ordered[start:end], f"{first}_{bisect_right(ordered, first, key=key) - end}")


def microseconds(at: datetime) -> int:
    return round(at.timestamp() * 1e6)


def changed(done: bool) -> Response[Done]:
    return Response(Done(done), status_code=200 if done else 202)

"""What a route's handler is given: the request, with its key checked."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any, TypeVar

from litestar import Request, Response
from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler
from litestar.params import QueryParameter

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
At = Annotated[datetime | None, QueryParameter(description="The time for decay and expiry. By default, now.")]
After = Annotated[str, QueryParameter(max_length=1024, description="The previous page's `next`.")]
Limit = Annotated[int, QueryParameter(ge=1, le=1000)]
PAGE = 100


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

    def view(self, pool: str | None = None) -> View:
        return View(self.store, self.grant, pool)

    def caller(
        self, individual_id: str, pool: str | None, at: datetime | None = None
    ) -> tuple[View, Profile]:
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


def moment(at: datetime | None) -> datetime:
    """A time from a request, in UTC; now if there is none."""
    if at is None:
        return datetime.now(UTC)
    if not 1970 <= at.year <= 2999:
        raise BadInput("a time must lie between the years 1970 and 2999")
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


def page(following: Iterable[T], limit: int, cursor: Callable[[T], str]) -> Page[T]:
    """`following` starts after the previous page."""
    items = list(islice(following, limit + 1))
    return Page(items[:limit], cursor(items[limit - 1]) if len(items) > limit else None)


def list_page(items: list[T], after: str, limit: int) -> Page[T]:
    """Of one caller's list, by position."""
    if after and not (after.isascii() and after.isdigit()):
        raise BadInput("after must be the `next` of the previous page")
    start = int(after or 0)
    return Page(items[start : start + limit], str(start + limit) if len(items) > start + limit else None)


def changed(done: bool) -> Response[Done]:
    return Response(Done(done), status_code=200 if done else 202)

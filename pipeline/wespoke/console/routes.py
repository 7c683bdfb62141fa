"""The console's routes under /v1. Any client may use them, with the same keys as the rest."""

from datetime import datetime
from typing import Annotated

from litestar import Response, Router, get, post
from litestar.params import FromPath, JSONBody
from msgspec import Meta, Struct

from wespoke.api.call import Call, moment, page
from wespoke.api.naming import CALLER
from wespoke.console.directory import NAME_KEYS
from wespoke.console.sheets import Cell, holding_rows, sheet
from wespoke.console.trial import MOST_CONVERSATIONS, Trial, Turns, try_out
from wespoke.control import audit, exports
from wespoke_schemas.api import Body, Name
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.profile import Identities, Interaction, Profile

CSV = "text/csv"


class CallerQuery(Body, frozen=True, kw_only=True):
    query: Annotated[str, Meta(max_length=256)] = ""
    """Parts of a name or of a handle, in any order, case and accents. Each must be found."""
    pool: Name | None = None


class CallerPageQuery(CallerQuery, frozen=True, kw_only=True):
    after: Annotated[str, Meta(max_length=1024)] = ""
    limit: Annotated[int, Meta(ge=1, le=200)] = 25


class Caller(Struct, frozen=True):
    individual_id: str
    pool: str
    name: str | None
    identities: Identities
    summary: str
    topics: tuple[str, ...]
    conversations: int
    open_items: int
    last_contact: Interaction | None


class CallerPage(Struct, frozen=True):
    items: list[Caller]
    next: str | None
    """Pass it as `after` for the next page. Null on the last one."""


class Overview(Struct, frozen=True):
    callers: int
    """One for each individual and pool."""
    pools: list[str]
    agents: list[str]
    """Those that took one of these callers' recent conversations."""


class TrialRequest(Body, frozen=True, kw_only=True):
    conversations: Annotated[list[Turns], Meta(min_length=1, max_length=MOST_CONVERSATIONS)]


def _caller(profile: Profile) -> Caller:
    return Caller(
        individual_id=profile.individual_id,
        pool=profile.pool,
        name=next((fact.value for key in NAME_KEYS for fact in profile.facts if fact.key == key), None),
        identities=profile.identities,
        summary=profile.summary,
        topics=profile.topics,
        conversations=profile.interaction_count,
        open_items=len(profile.open_items),
        last_contact=next(iter(profile.recent_interactions), None),
    )


@post("/callers/list", status_code=200, sync_to_thread=True)
def list_callers(request: Call, data: JSONBody[CallerPageQuery]) -> CallerPage:
    """Newest contact first. A key finds callers only by the names and handles that it may see."""
    found = request.service.directory.find(request.view(data.pool), moment(None), data.query, data.after)
    listed = page(found, data.limit, lambda row: row.cursor)
    return CallerPage([_caller(row.profile) for row in listed.items], listed.next)


@get("/callers/overview", sync_to_thread=True)
def get_overview(request: Call) -> Overview:
    """How many callers this key sees, and in which pools."""
    view, directory = request.view(), request.service.directory
    pools, agents = directory.pools_and_agents(view)
    pools |= {view.viewer.pool} if view.viewer.pool else {DEFAULT, *request.store.settings.scope.pools}
    return Overview(directory.count(view), sorted(pools), sorted(agents))


@post("/callers/csv", status_code=200, sync_to_thread=True, media_type=CSV)
def download_callers(request: Call, data: JSONBody[CallerQuery]) -> Response[bytes]:
    """The whole list, for a spreadsheet. It is audited."""
    request.grant.require("export")
    view = request.view(data.pool)
    found = request.service.directory.find(view, moment(None), data.query)
    heading = "name external_id phone email pool summary topics conversations open_items last_contact_utc"
    body = sheet([heading.split(), *(_row(_caller(row.profile)) for row in found)])
    audit.record(request.store, request.grant, "export", pool=view.viewer.pool)
    return Response(body, media_type=CSV)


def _row(caller: Caller) -> tuple[Cell, ...]:
    handles = caller.identities
    at: datetime | None = caller.last_contact.at if caller.last_contact else None
    named = caller.name, *map(", ".join, (handles.external_id, handles.phone, handles.email)), caller.pool
    return *named, caller.summary, ", ".join(caller.topics), caller.conversations, caller.open_items, at


@get(f"{CALLER}/csv", sync_to_thread=True, media_type=CSV)
def download_caller(request: Call, individual_id: FromPath[str]) -> Response[bytes]:
    """All that is held on a caller, for a spreadsheet. It is audited."""
    held = exports.export_caller(request.store, request.grant, individual_id, moment(None))
    return Response(sheet(holding_rows(held)), media_type=CSV)


@post("/try", status_code=200, sync_to_thread=True)
def try_conversations(request: Call, data: JSONBody[TrialRequest]) -> Trial:
    """Shows what a new caller's conversations would leave. It stores nothing, and calls no LLM."""
    request.grant.require("read")
    return try_out(request.store, data.conversations, moment(None))


router = Router(
    "/",
    tags=["Console"],
    route_handlers=[list_callers, get_overview, download_callers, download_caller, try_conversations],
)

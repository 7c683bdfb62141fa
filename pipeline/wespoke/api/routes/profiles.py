"""Profiles, and what lies behind them."""

from typing import Annotated

from litestar import Response, Router, delete, get, patch, post
from litestar.params import FromPath, JSONBody, QueryParameter

from wespoke.api.call import (
    PAGE,
    After,
    At,
    Call,
    Limit,
    Pool,
    changed,
    list_page,
    microseconds,
    moment,
    page,
)
from wespoke.api.naming import CALLER, named_caller, view_for
from wespoke.control import audit, exports, people
from wespoke.control.edits import Editor
from wespoke.refusals import UnknownCaller
from wespoke_schemas.api import CallerRequest, Done, Files, Page, Results, Rewrite
from wespoke_schemas.episode import Episode
from wespoke_schemas.export import Export, Message
from wespoke_schemas.profile import Profile


def _cursor(profile: Profile) -> str:
    return f"{profile.pool}/{profile.individual_id}"


@get("/profiles", sync_to_thread=True)
def list_profiles(
    request: Call, after: After = "", limit: Limit = PAGE, pool: Pool = None, at: At = None
) -> Page[Profile]:
    """One for each individual and pool, in a stable order."""
    return page(request.view(pool).profiles(moment(at), after), limit, _cursor)


@post("/profiles/find", status_code=200)
async def find_profile(request: Call, data: JSONBody[CallerRequest]) -> Profile:
    """The profile of the caller with an external id, a phone number or an e-mail address."""
    view = view_for(request, data)
    return view.profile(named_caller(view, data), moment(data.at))


@get(CALLER)
async def get_profile(
    request: Call, individual_id: FromPath[str], pool: Pool = None, at: At = None
) -> Profile:
    return request.caller(individual_id, pool, at)[1]


@patch(CALLER, sync_to_thread=True)
def rewrite_profile(
    request: Call, individual_id: FromPath[str], data: JSONBody[Rewrite], pool: Pool = None
) -> Response[Done]:
    """Replaces the summary or the topics until the caller's next conversation."""
    request.grant.require("edit")
    return changed(Editor(*request.caller(individual_id, pool)).rewrite(data.summary, data.topics))


@delete(CALLER, status_code=200, sync_to_thread=True)
def delete_profile(request: Call, individual_id: FromPath[str], pool: Pool = None) -> Response[Done]:
    """Deletes what one pool holds on a caller. Unlike an erasure, it drops nothing that comes later."""
    request.grant.require("erase")
    return changed(people.delete_profile(*request.caller(individual_id, pool)))


@get(f"{CALLER}/pools")
async def list_pools(request: Call, individual_id: FromPath[str]) -> Results[str]:
    """The pools that have a profile of the caller."""
    if pools := request.view().pools(individual_id):
        return Results(pools)
    raise UnknownCaller


@get(f"{CALLER}/episodes", sync_to_thread=True)
def list_episodes(
    request: Call, individual_id: FromPath[str], after: After = "", limit: Limit = PAGE, pool: Pool = None
) -> Page[Episode]:
    """Oldest first."""
    view, profile = request.caller(individual_id, pool)
    return list_page(view.episodes(profile), after, limit, lambda episode: microseconds(episode.started_at))


@get(f"{CALLER}/messages", sync_to_thread=True)
def list_messages(
    request: Call,
    individual_id: FromPath[str],
    conversation_id: Annotated[str | None, QueryParameter(max_length=256)] = None,
    after: After = "",
    limit: Limit = PAGE,
    pool: Pool = None,
) -> Page[Message]:
    """Masked turns of both sides, oldest first."""
    view, profile = request.caller(individual_id, pool)
    messages = view.messages(profile, conversation_id)
    return list_page(messages, after, limit, lambda message: microseconds(message.at))


@get(f"{CALLER}/export", sync_to_thread=True)
def export_json(request: Call, individual_id: FromPath[str], at: At = None) -> Results[Export]:
    """All that is held on a caller, for each pool. It is audited."""
    return Results(exports.export_caller(request.store, request.grant, individual_id, moment(at)))


@get(f"{CALLER}/markdown", sync_to_thread=True)
def export_markdown(request: Call, individual_id: FromPath[str], pool: Pool = None, at: At = None) -> Files:
    """A caller's memory as Markdown files, for an agent's workspace. It is audited."""
    return Files(exports.export_markdown(request.view(pool), individual_id, moment(at)))


@get("/export", sync_to_thread=True)
def export_all(
    request: Call,
    after: After = "",
    limit: Limit = PAGE,
    messages: Annotated[bool, QueryParameter(description="Include the masked turns.")] = False,
    pool: Pool = None,
    at: At = None,
) -> Page[Export]:
    """Every caller, in the order of the profiles. Each page is audited."""
    request.grant.require("export")
    view = request.view(pool)
    profiles = page(view.profiles(moment(at), after), limit, _cursor)
    audit.record(request.store, request.grant, "export", pool=view.viewer.pool)
    return Page([view.holdings(profile, messages=messages) for profile in profiles.items], profiles.next)


router = Router(
    "/",
    tags=["Profiles"],
    route_handlers=[
        list_profiles,
        find_profile,
        get_profile,
        rewrite_profile,
        delete_profile,
        list_pools,
        list_episodes,
        list_messages,
        export_json,
        export_markdown,
        export_all,
    ],
)

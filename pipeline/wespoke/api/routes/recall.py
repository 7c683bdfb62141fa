"""What an agent asks for during a call."""

from typing import Annotated

from litestar import Router, get, post
from litestar.concurrency import sync_to_thread
from litestar.params import JSONBody, QueryParameter
from msgspec.structs import asdict

from wespoke.access.view import View
from wespoke.api.call import At, Call, Pool, moment
from wespoke.api.naming import known_caller, names_caller, view_for
from wespoke.control.notes import save_note
from wespoke.refusals import MemoryOff
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.api import (
    Context,
    ContextRequest,
    Note,
    Results,
    Saved,
    SearchRequest,
    SessionRequest,
    SimilarRequest,
)
from wespoke_schemas.export import Session
from wespoke_schemas.reading.context import similar_line
from wespoke_schemas.search import Hit, Issue, Similar

QUICK_CONVERSATIONS = 200
"""Up to this many, the block takes about a millisecond, and is not worth handing to a thread."""


def _similar(request: Call, view: View, query: str, besides: str | None, limit: int | None) -> list[Similar]:
    request.store.index.freshen()
    return view.similar(request.service.patterns, query, besides, limit)


@post("/context", status_code=200)
async def get_context(request: Call, data: JSONBody[ContextRequest]) -> Context:
    """The block for a system prompt. A caller of whom nothing is remembered gets one too."""
    try:
        view = view_for(request, data)
    except MemoryOff:
        return Context("", None)
    at, individual_id = moment(data.at), known_caller(view, data)
    profile = view.profile(individual_id, at) if individual_id else None
    options = view.agent.context.overridden(asdict(data))
    query = data.query.strip()

    def block() -> str:
        similar = _similar(request, view, query, individual_id, data.similar) if query else []
        return view.context(profile, at, options, query, list(map(similar_line, similar)))

    quick = not query and (profile is None or profile.interaction_count <= QUICK_CONVERSATIONS)
    return Context(block() if quick else await sync_to_thread(block), individual_id)


@post("/search", status_code=200, sync_to_thread=True)
def search(request: Call, data: JSONBody[SearchRequest]) -> Results[Hit]:
    """Messages, episodes and the items that hold, by meaning and by words. The best comes first."""
    view, searcher, at = view_for(request, data), request.service.searcher, moment(data.at)
    request.store.index.freshen()
    if names_caller(data):
        return Results(
            view.recall(searcher, data.query, known_caller(view, data), at, data.kinds, data.limit)
        )
    return Results(view.search(searcher, data.query, None, at, data.kinds, data.limit))


@post("/sessions", status_code=200, sync_to_thread=True)
def get_sessions(request: Call, data: JSONBody[SessionRequest]) -> Results[Session]:
    """The masked turns of a caller's live conversations on any channel, or of one conversation."""
    view, at = view_for(request, data), moment(data.at)
    if names_caller(data):
        individual_id = known_caller(view, data)
        sessions = view.sessions(individual_id, at) if individual_id else []
        return Results([s for s in sessions if data.conversation_id in (None, s.conversation_id)])
    if data.conversation_id is None:
        raise BadInput("give customer, individual_id or conversation_id")
    return Results(view.sessions_in(data.conversation_id, at))


@post("/notes", status_code=200, sync_to_thread=True)
def add_note(request: Call, data: JSONBody[Note]) -> Saved:
    """Masks a few words and keeps them as an item of the caller's profile, under the key `note`."""
    return save_note(request.store, request.grant, data)


@post("/similar", status_code=200, sync_to_thread=True)
def find_similar(request: Call, data: JSONBody[SimilarRequest]) -> Results[Similar]:
    """Other callers' conversations that are like the query. They name and quote nobody."""
    view = view_for(request, data)
    return Results(_similar(request, view, data.query, known_caller(view, data), data.limit))


@get("/rising", sync_to_thread=True)
def find_rising(
    request: Call,
    hours: Annotated[float, QueryParameter(ge=0.01, le=8784)] = 24,
    pool: Pool = None,
    at: At = None,
) -> Results[Issue]:
    """What many more callers raised in these hours than in each of the seven such windows before."""
    view = request.view(pool)
    request.store.index.freshen()
    return Results(view.rising(request.service.patterns, moment(at), hours))


router = Router(
    "/",
    tags=["Recall"],
    route_handlers=[get_context, search, get_sessions, add_note, find_similar, find_rising],
)

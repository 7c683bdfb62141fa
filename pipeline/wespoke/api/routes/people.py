"""Identity, erasure and clearing."""

from litestar import Response, Router, post
from litestar.params import FromPath, JSONBody

from wespoke.api.call import Call, changed
from wespoke.api.naming import CALLER
from wespoke.control import people
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.api import Body, Done, Erased, EraseRequest, Handle, Name


class Clearing(Body, frozen=True, kw_only=True):
    pool: Name | None = None
    agent_id: Name | None = None
    everything: bool = False
    """With neither a pool nor an agent, confirms that the whole space is meant."""


@post(f"{CALLER}/link", status_code=200, sync_to_thread=True)
def link(request: Call, individual_id: FromPath[str], data: JSONBody[Handle]) -> Response[Done]:
    """Gives the caller a handle. Another caller's external id, or only handle, merges the two."""
    return changed(people.link(request.store, request.grant, individual_id, data.customer))


@post(f"{CALLER}/unlink", status_code=200, sync_to_thread=True)
def unlink(request: Call, individual_id: FromPath[str], data: JSONBody[Handle]) -> Response[Done]:
    """Parts a handle from the caller. Conversations that showed only that handle go with it."""
    return changed(people.unlink(request.store, request.grant, individual_id, data.customer))


@post("/erase", status_code=200, sync_to_thread=True)
def erase(request: Call, data: JSONBody[EraseRequest]) -> Erased:
    """Erases one individual from every pool, topic and index. It holds against work in flight and replay."""
    request.grant.require("erase")
    if data.customer and not data.individual_id:
        return Erased(*people.erase(request.store, request.grant, data.customer))
    if data.individual_id and not data.customer:
        return Erased(True, people.erase_individual(request.store, request.grant, data.individual_id))
    raise BadInput("give either customer or individual_id")


@post("/clear", status_code=200, sync_to_thread=True)
def clear(request: Call, data: JSONBody[Clearing]) -> Response[Done]:
    """Deletes a pool's or an agent's conversations, and all that was learned from them; or the space's."""
    request.grant.require("administer")
    if data.everything == bool(data.pool or data.agent_id):
        raise BadInput("give a pool or an agent_id, or else set everything to true")
    return changed(people.clear(request.store, request.grant, data.pool, data.agent_id))


router = Router("/", tags=["People"], route_handlers=[link, unlink, erase, clear])

"""How a request names a caller: by id in its path, or by handle or id in its body."""

from wespoke.access.view import View
from wespoke.api.call import Call
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.api import CallerRequest

CALLER = "/profiles/{individual_id:str}"


def view_for(request: Call, asked: CallerRequest) -> View:
    return View(request.store, request.grant.as_agent(asked.agent_id), asked.pool)


def names_caller(asked: CallerRequest) -> bool:
    return bool(asked.customer or asked.individual_id)


def named_caller(view: View, asked: CallerRequest) -> str:
    if asked.customer and not asked.individual_id:
        return view.find(asked.customer)
    if asked.individual_id and not asked.customer:
        return asked.individual_id
    raise BadInput("give either customer or individual_id")


def known_caller(view: View, asked: CallerRequest) -> str | None:
    """None if the request names nobody, or somebody of whom the view sees nothing."""
    if asked.customer and not asked.individual_id:
        return view.known(asked.customer)
    return asked.individual_id if names_caller(asked) and view.pools(named_caller(view, asked)) else None

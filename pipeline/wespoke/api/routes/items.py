"""A caller's items and a pool's shared memory: reading and editing."""

from typing import Annotated

from litestar import Response, Router, delete, get, patch, post
from litestar.params import FromPath, JSONBody, QueryParameter

from wespoke.api.call import PAGE, After, At, Call, Limit, Pool, changed, list_page, microseconds, moment
from wespoke.api.naming import CALLER
from wespoke.control.edits import Editor
from wespoke_schemas.api import Done, ItemChange, NewItem, Page
from wespoke_schemas.profile import Item, PastItem

ITEM = f"{CALLER}/items/{{item_id:str}}"
Key = Annotated[str | None, QueryParameter(max_length=256, description="Only this key, such as `address`.")]


def _editor(request: Call, individual_id: str | None, pool: str | None) -> Editor:
    request.grant.require("edit")
    return Editor(*request.caller(individual_id, pool)) if individual_id else Editor(request.view(pool), None)


def _add(editor: Editor, new: NewItem) -> Response[Done]:
    due_at, expires_at = (at and moment(at) for at in (new.due_at, new.expires_at))
    return changed(editor.add(new.kind, new.key, new.value, new.polarity, due_at, expires_at))


def _change(editor: Editor, item_id: str, change: ItemChange) -> Response[Done]:
    due_at, expires_at = (at and moment(at) for at in (change.due_at, change.expires_at))
    return changed(editor.change(item_id, change.value, change.polarity, due_at, expires_at))


@get(f"{CALLER}/items", sync_to_thread=True)
def list_items(
    request: Call,
    individual_id: FromPath[str],
    key: Key = None,
    after: After = "",
    limit: Limit = PAGE,
    pool: Pool = None,
) -> Page[Item]:
    """By id, with all their evidence, and before decay: also the expired, the faded and the overflow."""
    view, profile = request.caller(individual_id, pool)
    items = (item for item in view.holdings(profile).items if key in (None, item.key))
    return list_page(items, after, limit, lambda item: int(item.id, 16))


@get(f"{CALLER}/history", sync_to_thread=True)
def list_history(
    request: Call,
    individual_id: FromPath[str],
    key: Key = None,
    after: After = "",
    limit: Limit = PAGE,
    pool: Pool = None,
) -> Page[PastItem]:
    """Items that were replaced or ended, oldest first."""
    view, profile = request.caller(individual_id, pool)
    history = (past for past in view.holdings(profile).history if key in (None, past.key))
    return list_page(history, after, limit, lambda past: microseconds(past.ended_at))


@post(f"{CALLER}/items", status_code=200, sync_to_thread=True)
def add_item(
    request: Call, individual_id: FromPath[str], data: JSONBody[NewItem], pool: Pool = None
) -> Response[Done]:
    """An edit is masked, survives a replay, and yields to the caller's later word."""
    return _add(_editor(request, individual_id, pool), data)


@patch(ITEM, sync_to_thread=True)
def change_item(
    request: Call,
    individual_id: FromPath[str],
    item_id: FromPath[str],
    data: JSONBody[ItemChange],
    pool: Pool = None,
) -> Response[Done]:
    """The old value goes to the history, and the new one has a new id."""
    return _change(_editor(request, individual_id, pool), item_id, data)


@post(f"{ITEM}/close", status_code=200, sync_to_thread=True)
def close_item(
    request: Call, individual_id: FromPath[str], item_id: FromPath[str], pool: Pool = None
) -> Response[Done]:
    """Moves an item, such as an open item that is done, to the history."""
    return changed(_editor(request, individual_id, pool).close(item_id))


@delete(ITEM, status_code=200, sync_to_thread=True)
def delete_item(
    request: Call, individual_id: FromPath[str], item_id: FromPath[str], pool: Pool = None
) -> Response[Done]:
    """Also the values that it replaced, and the messages that say it."""
    return changed(_editor(request, individual_id, pool).delete(item_id))


@get("/shared", sync_to_thread=True)
def list_shared(
    request: Call, after: After = "", limit: Limit = PAGE, pool: Pool = None, at: At = None
) -> Page[Item]:
    """Where the pool's resources are, the latest first."""
    items = request.view(pool).shared_memory(moment(at))
    return list_page(items, after, limit, lambda item: -microseconds(item.observed_at))


@post("/shared", status_code=200, sync_to_thread=True)
def add_shared(request: Call, data: JSONBody[NewItem], pool: Pool = None) -> Response[Done]:
    """The kind is `resource`, the key its name and the value its location."""
    return _add(_editor(request, None, pool), data)


@patch("/shared/{item_id:str}", sync_to_thread=True)
def change_shared(
    request: Call, item_id: FromPath[str], data: JSONBody[ItemChange], pool: Pool = None
) -> Response[Done]:
    return _change(_editor(request, None, pool), item_id, data)


@delete("/shared/{item_id:str}", status_code=200, sync_to_thread=True)
def delete_shared(request: Call, item_id: FromPath[str], pool: Pool = None) -> Response[Done]:
    return changed(_editor(request, None, pool).delete(item_id))


router = Router(
    "/",
    tags=["Items"],
    route_handlers=[
        list_items,
        list_history,
        add_item,
        change_item,
        close_item,
        delete_item,
        list_shared,
        add_shared,
        change_shared,
        delete_shared,
    ],
)

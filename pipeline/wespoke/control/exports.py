"""Exports of one caller. Each is audited."""

from datetime import datetime

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.control import audit
from wespoke.refusals import UnknownCaller
from wespoke.store import Store
from wespoke_schemas.export import Export
from wespoke_schemas.reading.markdown import markdown_files


def export_caller(
    store: Store, grant: Grant, individual_id: str, at: datetime, messages: bool = True
) -> list[Export]:
    """All that each pool holds on them."""
    grant.require("export")
    views = [View(store, grant, pool) for pool in View(store, grant).pools(individual_id)]
    if not views:
        raise UnknownCaller
    audit.record(store, grant, "export", individual_id)
    return [view.holdings(view.profile(individual_id, at), messages=messages) for view in views]


def export_markdown(view: View, individual_id: str, at: datetime, messages: bool = True) -> dict[str, str]:
    """It is for an agent's workspace and holds only what the view can read anyway, so reading is enough."""
    profile = view.profile(individual_id, at)
    audit.record(view.store, view.grant, "export", individual_id, pool=profile.pool)
    return markdown_files(view.holdings(profile, messages=messages))

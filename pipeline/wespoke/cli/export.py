"""`wespoke export`."""

from datetime import datetime

import click

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.cli.options import at_option, with_settings
from wespoke.cli.output import write_json
from wespoke.control.exports import export_caller
from wespoke.recall.reader import Reader
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.topics import Topic


@click.command()
@click.argument("who", required=False)
@click.option("--messages/--no-messages", default=None, help="Include masked turns. [default: only with WHO]")
@at_option
@click.option("--space", help="Only this tenant. [default: all of them; with WHO, the default one]")
@with_settings
def export(
    settings: Settings, who: str | None, messages: bool | None, at: datetime, space: str | None
) -> None:
    """Write a JSON line for each individual and pool, in a stable order.

    A line holds the profile, every episode, every item with all its evidence, and the items that were
    replaced or ended. With WHO, the lines hold all that is kept on that one person.
    """
    messages = who is not None if messages is None else messages
    with open_store(settings) as store:
        store.catch_up(Topic.HANDLES, Topic.PROFILES, Topic.LEDGER, *[Topic.MEMORIES] * messages)
        if who is not None:
            view = View(store, Grant(space=space or DEFAULT, role="admin"))
            for held in export_caller(store, view.grant, view.find(who), at, messages):
                write_json(held)
            return
        for name in [space] if space else Reader(store.tables, settings).spaces():
            view = View(store, Grant(space=name, role="admin"))
            for profile in view.profiles(at):
                write_json(view.holdings(profile, messages=messages))

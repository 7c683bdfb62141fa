"""`wespoke export`."""

from contextlib import closing
from datetime import datetime

import click

from wespoke.cli.options import at_option, with_settings
from wespoke.cli.output import write_json
from wespoke.recall.reader import Reader
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.topics import Topic


@click.command()
@click.argument("who", required=False)
@at_option
@click.option("--space", help="Only this tenant. [default: all of them; with WHO, the default one]")
@with_settings
def export(settings: Settings, who: str | None, at: datetime, space: str | None) -> None:
    """Write a JSON line for each individual and pool, in a stable order.

    A line holds the profile, every episode, every item with all its evidence, and the items that were
    replaced or ended. WHO limits it to one caller.
    """
    with closing(open_store(settings)) as store:
        store.catch_up(Topic.HANDLES, Topic.PROFILES, Topic.LEDGER)
        reader = Reader(store.tables, settings)
        if who is None:
            profiles = reader.profiles(at, f"{space}/" if space else "")
        else:
            space = space or DEFAULT
            _, individual_id = reader.find(space, who)
            pools = reader.pools(space, individual_id)
            profiles = filter(None, (reader.profile(space, pool, individual_id, at) for pool in pools))
        for profile in profiles:
            write_json(reader.export(profile))

"""`wespoke export`."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.cli.options import at_option, with_settings
from wespoke.cli.output import write_json
from wespoke.control import audit
from wespoke.control.exports import export_caller
from wespoke.recall.reader import Reader
from wespoke.settings import Settings
from wespoke.store import Store, open_store
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.export import Export
from wespoke_schemas.topics import Topic


@click.command()
@click.argument("who", required=False)
@click.option("--messages/--no-messages", default=None, help="Include masked turns. [default: only with WHO]")
@at_option
@click.option("--space", help="Only this tenant. [default: all of them; with WHO, the default one]")
@click.option("--parquet", type=Path, metavar="DIR", help="Write Parquet files to this folder instead.")
@with_settings
def export(
    settings: Settings,
    who: str | None,
    messages: bool | None,
    at: datetime,
    space: str | None,
    parquet: Path | None,
) -> None:
    """Write a JSON line for each individual and pool, in a stable order.

    A line holds the profile, every episode, every item with all its evidence, and the items that were
    replaced or ended. With WHO, the lines hold all that is kept on that one person.
    """
    messages = who is not None if messages is None else messages
    with open_store(settings) as store:
        store.catch_up(Topic.HANDLES, Topic.PROFILES, Topic.LEDGER, *[Topic.MEMORIES] * messages)
        exports = _exports(store, who, space, at, messages)
        if parquet:
            _write_parquet(exports, parquet, messages)
        else:
            for held in exports:
                write_json(held)


def _exports(
    store: Store, who: str | None, space: str | None, at: datetime, messages: bool
) -> Iterator[Export]:
    if who is not None:
        view = View(store, Grant(space=space or DEFAULT, role="admin"))
        yield from export_caller(store, view.grant, view.find(who), at, messages)
        return
    for name in [space] if space else Reader(store.tables, store.settings).spaces():
        view = View(store, Grant(space=name, role="admin"))
        audit.record(store, view.grant, "export")
        for profile in view.profiles(at):
            yield view.holdings(profile, messages=messages)


def _write_parquet(exports: Iterator[Export], folder: Path, messages: bool) -> None:
    try:
        from wespoke_connectors.parquet import write_parquet
    except ImportError:
        raise click.ClickException(
            "--parquet needs a further package: pip install 'wespoke[parquet]'"
        ) from None
    counts = write_parquet(exports, folder, messages=messages)
    click.echo(
        f"Wrote {', '.join(f'{rows:,} {name}' for name, rows in counts.items())} to {folder}.", err=True
    )

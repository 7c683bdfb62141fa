"""`wespoke dead-letters`."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from wespoke.cli.options import json_option, with_settings
from wespoke.cli.output import write_json, write_text
from wespoke.cluster.store import ClusterStore
from wespoke.monitoring import dead_letters as letters
from wespoke.settings import Settings
from wespoke_schemas.dead_letter import DeadLetter

places_argument = click.argument("places", metavar="[TOPIC/PARTITION/OFFSET]...", nargs=-1)
all_option = click.option("--all", "everything", is_flag=True, help="Every open dead letter.")


def on_cluster(command: Callable[..., None]) -> Callable[..., None]:
    @with_settings
    @wraps(command)
    def run(settings: Settings, **options: Any) -> None:
        if not settings.kafka:
            raise click.UsageError("Dead letters need --kafka. Embedded, a bad entry is refused at once.")
        with ClusterStore(settings, create=False) as store:
            command(store, **options)

    return run


@click.group("dead-letters")
def dead_letters() -> None:
    """List, re-drive and dismiss the records that workers refused."""


@dead_letters.command("list")
@json_option
@on_cluster
def list_(store: ClusterStore, as_json: bool) -> None:
    """Show where each refused record is, and why, oldest first. Nothing of the record is shown."""
    found = letters.open_letters(store.cluster)
    for letter in found:
        if as_json:
            write_json(letter)
        else:
            write_text(f"{letter.at:%Y-%m-%d %H:%M:%S}  {letter.key}  {letter.cause}")
    if not found:
        click.echo("There are no dead letters.", err=True)


@dead_letters.command()
@places_argument
@all_option
@on_cluster
def redrive(store: ClusterStore, places: tuple[str, ...], everything: bool) -> None:
    """Read refused records again with the present settings, and send on those that are now good.

    The others stay on the list, and the exit status is then 1.
    """
    done = failed = 0
    for letter, failure in letters.redrive(store, _chosen(store, places, everything)):
        if failure:
            click.echo(f"{letter.key}: {failure}", err=True)
        done, failed = done + (not failure), failed + bool(failure)
    click.echo(f"Re-drove {done:,}; {failed:,} still refused.", err=True)
    sys.exit(bool(failed))


@dead_letters.command()
@places_argument
@all_option
@on_cluster
def dismiss(store: ClusterStore, places: tuple[str, ...], everything: bool) -> None:
    """Take dead letters off the list. Their records stay where they are until they expire."""
    chosen = _chosen(store, places, everything)
    letters.dismiss(store, chosen)
    click.echo(f"Dismissed {len(chosen):,}.", err=True)


def _chosen(store: ClusterStore, places: tuple[str, ...], everything: bool) -> list[DeadLetter]:
    if bool(places) == everything:
        raise click.UsageError("Name dead letters as `dead-letters list` shows them, or give --all.")
    found = {letter.key: letter for letter in letters.open_letters(store.cluster)}
    if unknown := [place for place in places if place not in found]:
        raise click.ClickException(f"There is no open dead letter at {', '.join(unknown)}.")
    return [found[place] for place in dict.fromkeys(places or found)]

"""`wespoke items`: list and edit what is remembered."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, get_args

import click

from wespoke.access.view import View
from wespoke.cli.caller import find_profile, report, with_view
from wespoke.cli.options import at_option, json_option, time_or_none
from wespoke.cli.output import write_json, write_text
from wespoke.cli.profile import item_line
from wespoke.control.edits import Editor
from wespoke_schemas.claim import ItemKind
from wespoke_schemas.topics import Topic

SHARED_MEMORY = "-"


@click.group()
def items() -> None:
    """List and edit a caller's items. WHO is an external id, a phone number or an e-mail address, or - for
    the pool's shared memory.

    An edit survives a replay, and the caller's later word overrides it.
    """


def _editor(view: View, who: str) -> Editor:
    view.store.catch_up(Topic.LEDGER)
    if who == SHARED_MEMORY:
        return Editor(view, None)
    return Editor(view, find_profile(view, who, datetime.now(UTC)), who)


def _item_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--expires", "expires_at", metavar="TIME", callback=time_or_none, help="When it stops holding."
        ),
        click.option(
            "--due", "due_at", metavar="TIME", callback=time_or_none, help="When an open item is due."
        ),
        click.option("--polarity", type=click.Choice(["like", "dislike"]), help="For a preference."),
    ):
        command = option(command)
    return command


@items.command("list")
@click.argument("who")
@json_option
@at_option
@with_view
def list_items(view: View, who: str, as_json: bool, at: datetime) -> None:
    """List every item with its id, also those that have expired, faded or do not fit in the profile."""
    view.store.catch_up(Topic.LEDGER)
    found = (
        view.shared_memory(at) if who == SHARED_MEMORY else view.holdings(find_profile(view, who, at)).items
    )
    for item in found:
        if as_json:
            write_json(item)
        else:
            write_text(f"{item.id}  {item.kind:<10}  {item_line(item)}")


@items.command()
@click.argument("who")
@click.argument("key", required=False)
@json_option
@with_view
def history(view: View, who: str, key: str | None, as_json: bool) -> None:
    """Show the values that a key such as `address` has had, oldest first; without KEY, of every key."""
    holdings = view.holdings(find_profile(view, who, datetime.now(UTC)))
    ends = [f"{past.ended_by} {past.ended_at:%Y-%m-%d}" for past in holdings.history]
    ends += ["current"] * len(holdings.items)
    for item, end in zip([*holdings.history, *holdings.items], ends, strict=True):
        if key not in (None, item.key):
            continue
        if as_json:
            write_json(item)
        else:
            write_text(f"{end:<19}  {item_line(item)}")


@items.command()
@click.argument("who")
@click.argument("kind", type=click.Choice(get_args(ItemKind)))
@click.argument("key")
@click.argument("value")
@_item_options
@with_view
def add(view: View, who: str, **item: Any) -> None:
    """Add an item: wespoke items add crm-881 fact language Welsh"""
    report(_editor(view, who).add(**item), "Added")


@items.command()
@click.argument("who")
@click.argument("item_id")
@click.argument("value", required=False)
@_item_options
@with_view
def edit(view: View, who: str, **changes: Any) -> None:
    """Change an item. Its old value goes to the history."""
    report(_editor(view, who).change(**changes), "Changed")


@items.command()
@click.argument("who")
@click.argument("item_id")
@with_view
def close(view: View, who: str, item_id: str) -> None:
    """Move an item to the history, such as an open item that is done."""
    report(_editor(view, who).close(item_id), "Closed")


@items.command()
@click.argument("who")
@click.argument("item_id")
@with_view
def delete(view: View, who: str, item_id: str) -> None:
    """Delete an item, the values that it replaced, and the messages that say it."""
    report(_editor(view, who).delete(item_id), "Deleted")


@items.command()
@click.argument("who")
@click.option("--summary", help="The new summary; empty for the automatic one.")
@click.option("--topics", help="The new topics, separated by commas; empty for the automatic ones.")
@with_view
def rewrite(view: View, who: str, summary: str | None, topics: str | None) -> None:
    """Replace the profile's summary or topics until the caller's next conversation."""
    if summary is None and topics is None:
        raise click.UsageError("Give --summary or --topics.")
    listed = None if topics is None else [topic for topic in topics.split(",") if topic.strip()]
    report(_editor(view, who).rewrite(summary, listed), "Rewritten")

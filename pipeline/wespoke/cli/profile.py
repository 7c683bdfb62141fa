"""`wespoke profile` and `wespoke callers`."""

import textwrap
from collections.abc import Iterator
from datetime import datetime

import click

from wespoke.access.view import View
from wespoke.cli.caller import find_profile, with_view
from wespoke.cli.options import at_option, json_option
from wespoke.cli.output import write_json, write_text
from wespoke_schemas.profile import PART_OF, Item, Profile
from wespoke_schemas.topics import Topic


@click.command()
@click.argument("who")
@json_option
@at_option
@with_view
def profile(view: View, who: str, as_json: bool, at: datetime) -> None:
    """Show what is remembered about a caller. WHO is an external id, a phone number or an e-mail address."""
    found = find_profile(view, who, at)
    if as_json:
        write_json(found)
    else:
        write_text("\n".join(_lines(found)))


@click.command()
@json_option
@at_option
@with_view
def callers(view: View, as_json: bool, at: datetime) -> None:
    """List the callers of a space, a line for each individual and pool."""
    view.store.catch_up(Topic.PROFILES)
    for found in view.profiles(at):
        if as_json:
            write_json(found)
        else:
            write_text(f"{', '.join(found.identities.all())}\t{found.pool}\t{found.summary}")


def _lines(profile: Profile) -> Iterator[str]:
    yield ", ".join(profile.identities.all())
    yield textwrap.fill(profile.summary, 100)
    for part in PART_OF.values():
        if items := getattr(profile, part):
            yield f"\n{part.replace('_', ' ').capitalize()}"
            yield from (f"  {item_line(item)}" for item in items)
    yield f"\nConversations ({profile.interaction_count})"
    for recent in profile.recent_interactions:
        where = " ".join(filter(None, (recent.channel, f"with {recent.agent_id}")))
        yield f"  {recent.at:%Y-%m-%d %H:%M}  {where}: {recent.outcome.replace('_', ' ')}"


def item_line(item: Item) -> str:
    notes = [
        item.polarity == "dislike" and "disliked",
        item.source == "inferred" and "inferred",
        item.due_at and f"due {item.due_at:%Y-%m-%d}",
        item.expires_at and f"until {item.expires_at:%Y-%m-%d}",
        f"confidence {item.confidence:.2f}",
        f"said {item.observed_at:%Y-%m-%d}",
    ]
    details = ", ".join(note for note in notes if isinstance(note, str))
    return f"{item.key.replace('_', ' ')}: {item.value}  ({details})"

"""`wespoke replay` and `diff`."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import get_args

import click
from rich.console import Console
from rich.progress import Progress

from wespoke.cli.options import at_option, json_option, time_or_none, with_settings
from wespoke.cli.output import write_json, write_text
from wespoke.cli.profile import item_line
from wespoke.replay import copies, runs
from wespoke.replay.diff import ProfileDiff, compare
from wespoke.replay.plan import Offsets, Plan, Source
from wespoke.replay.replayer import Report
from wespoke.replay.stamps import Treatment
from wespoke.settings import Settings
from wespoke.store import open_store

TREATMENTS: dict[Treatment, str] = {
    "input": "read again from the input",
    "messages": "read again from their masked messages",
    "outside": "copied, being outside the range",
    "corrected": "copied, because an operator's correction rests on them",
    "unavailable": "copied, because not all of their turns are kept",
}


def _offsets(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> tuple[Offsets, ...]:
    ranges = []
    for text in texts:
        found = re.fullmatch(r"([\w.-]+)/(\d{1,9})/(\d{1,18})-(\d{1,18})?", text, re.ASCII)
        if not found or (found[4] and int(found[4]) < int(found[3])):
            raise click.BadParameter("use a range such as wespoke.entries/0/1200-1800, or 1200- for the rest")
        ranges.append(Offsets(found[1], int(found[2]), int(found[3]), int(found[4]) if found[4] else None))
    return tuple(ranges)


@click.command()
@click.argument("name")
@click.option(
    "--since", metavar="TIME", callback=time_or_none, help="Conversations with entries from then on."
)
@click.option(
    "--until", metavar="TIME", callback=time_or_none, help="Conversations with entries before then."
)
@click.option(
    "--offsets",
    metavar="TOPIC/PARTITION/FIRST-LAST",
    multiple=True,
    callback=_offsets,
    help="Conversations with entries at these offsets. May be repeated.",
)
@click.option(
    "--from",
    "source",
    type=click.Choice(get_args(Source)),
    help="Where to read turns. [default: auto, the input while it has them and else the masked messages]",
)
@click.option(
    "--partitions", type=click.IntRange(1, 1000), help="Of a new namespace. [default: as many as now]"
)
@click.option("--switch", is_flag=True, help="Catch the replay up one last time, and make it the live store.")
@click.option("--discard", is_flag=True, help="Delete a replay, or the store that one replaced.")
@with_settings
def replay(
    settings: Settings,
    name: str,
    since: datetime | None,
    until: datetime | None,
    offsets: tuple[Offsets, ...],
    source: Source | None,
    partitions: int | None,
    switch: bool,
    discard: bool,
) -> None:
    """Learn from past conversations again, with the present settings, in a separate store.

    NAME is a new namespace with --kafka, and else a new folder. It becomes a whole copy of the live store,
    in which the conversations of the range are read again; by default, all of them. Erasures and operators'
    edits hold. Run it again to catch up with the live store, and see `wespoke diff NAME` for the result.
    """
    plan = Plan(source or "auto", since, until, offsets) if source or since or until or offsets else None
    if switch + discard + bool(plan or partitions) > 1:
        raise click.UsageError("--switch and --discard take no range, and do not go together.")
    if since and until and since >= until:
        raise click.UsageError("--since must be before --until.")
    with open_store(settings) as live:
        if discard:
            kept = copies.discard(live, name)
            click.echo(f"Discarded {name}.", err=True)
            for topic in kept:
                click.echo(
                    f"Kept {topic}, with its raw entries, since the workers read it. Delete it once no "
                    "producer writes to it.",
                    err=True,
                )
            return
        with _progress() as report:
            done = (
                runs.switch(live, name, report)
                if switch
                else runs.replay(live, name, plan, report, partitions)
            )
    _summarise(done)
    if switch:
        where = f"broker.namespace = {name!r}" if settings.kafka else f"--data {name}"
        click.echo(f"{name} is live. Run everything with {where}, and with the replay's settings.", err=True)


@contextmanager
def _progress() -> Iterator[Report]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Replaying", total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def _summarise(done: Counter[Treatment]) -> None:
    click.echo(f"The replay has {done.total():,} episodes.", err=True)
    for treatment, meaning in TREATMENTS.items():
        if done[treatment]:
            click.echo(f"{done[treatment]:>9,} {meaning}", err=True)


@click.command()
@click.argument("name")
@json_option
@at_option
@with_settings
def diff(settings: Settings, name: str, as_json: bool, at: datetime) -> None:
    """Show what switching to the replay NAME would change, in which profiles.

    With --json there is a line for each profile that differs.
    """
    profiles = differing = outdated = 0
    with open_store(settings) as live, copies.open_copy(live, name) as other:
        for found, stale in compare(live, other, at):
            profiles, differing, outdated = profiles + (not stale), differing + bool(found), outdated + stale
            if found and as_json:
                write_json(found)
            elif found:
                write_text("\n".join(_lines(found)) + "\n")
    click.echo(f"{differing:,} of {profiles:,} profiles would change.", err=True)
    if outdated:
        click.echo(
            f"{outdated:,} more have changed since the replay: run it again to compare them.", err=True
        )


def _lines(found: ProfileDiff) -> Iterator[str]:
    yield f"{', '.join(found.identities.all())}  ({found.space}/{found.pool}/{found.individual_id})"
    yield from (f"- {item_line(item)}" for item in found.removed)
    yield from (f"+ {item_line(item)}" for item in found.added)
    for change in found.changed:
        yield from (f"- {item_line(change.before)}", f"+ {item_line(change.after)}")
    if found.summary:
        yield from (f"- summary: {found.summary.before}", f"+ summary: {found.summary.after}")
    if found.topics:
        yield from (
            f"- topics: {', '.join(found.topics.before)}",
            f"+ topics: {', '.join(found.topics.after)}",
        )
    for conversation_id, outcome in found.outcomes.items():
        yield f"~ {conversation_id}: {outcome.before or 'not listed'}, then {outcome.after or 'not listed'}"

"""`wespoke patterns`."""

from collections.abc import Iterator
from datetime import datetime

import click

from wespoke.cli.indexing import catch_up_for_search
from wespoke.cli.options import at_option, json_option, space_option, with_settings
from wespoke.cli.output import write_json, write_text
from wespoke.recall.patterns.finder import MOST_SIMILAR, Patterns
from wespoke.recall.reader import Reader
from wespoke.recall.viewer import Viewer
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_schemas.search import Issue, Similar


@click.command()
@click.argument("text", required=False)
@click.option("--hours", type=float, default=24, show_default=True, help="The length of the recent window.")
@click.option("--customer", metavar="WHO", help="With TEXT: leave out this caller's own conversations.")
@click.option(
    "--limit",
    type=click.IntRange(1, MOST_SIMILAR),
    default=3,
    show_default=True,
    help="Similar conversations.",
)
@click.option("--pool", help="Only this pool of agents. [default: all of them]")
@json_option
@at_option
@space_option
@with_settings
def patterns(
    settings: Settings,
    text: str | None,
    hours: float,
    customer: str | None,
    limit: int,
    pool: str | None,
    as_json: bool,
    at: datetime,
    space: str,
) -> None:
    """Show the issues that many more callers raise than usual, in the hours up to --at.

    With TEXT, show how similar conversations ended, and how many callers raised the same in those hours.
    No caller is named or quoted.
    """
    viewer = Viewer(space, pool, operator=True)
    with open_store(settings) as store:
        catch_up_for_search(store)
        finder = Patterns(store, store.models.embedder)
        if text is None:
            issues = finder.rising(viewer, at, hours)
            found: dict[str, object] = {"rising": issues}
            lines = [line for issue in issues for line in _issue(issue, hours)] or ["No issue is rising."]
        else:
            own = None if customer is None else Reader(store.tables, settings).find(space, customer)[1]
            similar = finder.similar(viewer, text, own, limit)
            callers = finder.reporting(viewer, text, at, hours, own)
            found = {"similar": similar, "recent_callers": callers}
            lines = [f"Callers who raised this in {hours:g} hours: {callers:,}"]
            lines += [_similar(conversation) for conversation in similar] or ["No conversation is similar."]
    if as_json:
        write_json(found)
    else:
        write_text("\n".join(lines))


def _issue(issue: Issue, hours: float) -> Iterator[str]:
    count = f"{'About ' * issue.estimated}{issue.callers:,} callers in {hours:g} hours"
    yield f"{count} (usually {issue.usual:g}): {', '.join(issue.topics) or 'no named topic'}"
    if issue.words:
        yield f"  words: {', '.join(issue.words)}"
    yield "  outcomes: " + ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in issue.outcomes.items())
    yield "  earlier windows: " + " ".join(map(str, issue.history))


def _similar(similar: Similar) -> str:
    parts = (", ".join(similar.topics), similar.outcome.replace("_", " "), *similar.actions)
    return f"{similar.similarity:5.2f}  {similar.day}  {'; '.join(filter(None, parts))}"

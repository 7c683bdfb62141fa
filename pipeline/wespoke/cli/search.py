"""`wespoke search`."""

import sys
from collections.abc import Callable
from datetime import datetime
from typing import BinaryIO

import click
import msgspec
from msgspec import Struct

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.cli.indexing import catch_up_for_search
from wespoke.cli.options import at_option, json_option, space_option, with_settings
from wespoke.cli.output import write_json, write_text
from wespoke.recall.search.searcher import KINDS, MOST_HITS, Searcher
from wespoke.refusals import UnknownCaller
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_connectors.files.json_values import json_values
from wespoke_connectors.files.lines import BadRow, Lines
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.memory import MemoryKind
from wespoke_schemas.search import Hit


class Request(Struct, frozen=True):
    """A line of a batch. What it leaves out comes from the command's options."""

    query: str
    customer: str | int | None = None
    kind: str | list[str] | None = None
    limit: int | None = None


@click.command()
@click.argument("query", required=False)
@click.option("--customer", metavar="WHO", help="Only this caller. [default: every caller of the space]")
@click.option(
    "--kind", "kinds", type=click.Choice(KINDS), multiple=True, help="May be repeated. [default: all]"
)
@click.option("--limit", type=click.IntRange(1, MOST_HITS), default=10, show_default=True)
@click.option("--batch", type=click.File("rb"), help="Answer each line of this file; - is standard input.")
@click.option("--agent", metavar="ID", help="Find only what this agent may read. [default: an operator]")
@click.option("--pool", help="Only this pool of agents. [default: all of them]")
@json_option
@at_option
@space_option
@with_settings
def search(
    settings: Settings,
    query: str | None,
    customer: str | None,
    kinds: tuple[MemoryKind, ...],
    limit: int,
    batch: BinaryIO | None,
    agent: str | None,
    pool: str | None,
    as_json: bool,
    at: datetime,
    space: str,
) -> None:
    """Search messages, episodes and the items that hold, by meaning and by words.

    A query may name a time ("in March", "last week", "last call") or a speaker. WHO is an external id, a
    phone number or an e-mail address.

    With --batch, each line of {"query", "customer", "kind", "limit"} gets a line of {"results": [...]}.
    A bad line gets an "error" too, and the exit status is then 1.
    """
    if (query is None) == (batch is None):
        raise click.UsageError("Give either QUERY or --batch FILE.")
    grant = Grant(space=space, role="admin" if agent is None else "reader", agent_id=agent)
    with open_store(settings) as store:
        # The model loads first, so that a running server is without the index only briefly.
        view, searcher = View(store, grant, pool), Searcher(store, store.models.embedder)
        catch_up_for_search(store)

        def answer(request: Request) -> list[Hit]:
            who = customer if request.customer is None else str(request.customer)
            individual_id = None if who is None else view.find(who)
            most = limit if request.limit is None else request.limit
            return view.search(searcher, request.query, individual_id, at, _kinds(request) or kinds, most)

        if batch:
            sys.exit(_answer_batch(batch, answer))
        hits = answer(Request(query or ""))
        if as_json:
            write_json({"results": hits})
        elif hits:
            write_text("\n".join(_described(hit, whose=customer is None) for hit in hits))
        else:
            click.echo("Nothing was found.", err=True)


def _kinds(request: Request) -> list[MemoryKind]:
    named = [request.kind] if isinstance(request.kind, str) else request.kind or []
    asked = {name.strip().lower() for name in named} - {""}
    if not asked <= set(KINDS):
        raise BadInput(f"kind must be one of {', '.join(KINDS)}")
    return [kind for kind in KINDS if kind in asked]


def _answer_batch(file: BinaryIO, answer: Callable[[Request], list[Hit]]) -> int:
    """Returns the exit status. An unknown caller is no fault of the file: nothing is remembered of them."""
    status = 0
    for row in json_values(Lines(file, None)):
        line = row.line if isinstance(row, BadRow) else row[0]
        try:
            if isinstance(row, BadRow):
                raise BadInput(row.cause)
            write_json({"results": answer(msgspec.convert(row[1], Request, strict=False))})
        except (BadInput, msgspec.ValidationError, UnknownCaller, UnicodeError) as error:
            cause = "the line is not valid Unicode" if isinstance(error, UnicodeError) else str(error)
            write_json({"results": [], "error": cause})
            click.echo(f"line {line}: {cause}", err=True)
            status |= not isinstance(error, UnknownCaller)
        sys.stdout.buffer.flush()
    return status


def _described(hit: Hit, *, whose: bool) -> str:
    what = hit.kind.replace("_", " ") + (f" from {hit.speaker or hit.role}" if hit.role else "")
    place = " ".join(filter(None, (hit.conversation_id, hit.entry_id)))
    owner = f", individual {hit.individual_id}" if whose and hit.individual_id else ""
    text = " ".join(hit.text.split())
    return f"{hit.score:5.2f}  {hit.at:%Y-%m-%d}  {what} ({place}{owner})\n       {text}"

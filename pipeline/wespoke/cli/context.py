"""`wespoke context`."""

from datetime import datetime
from typing import Any

import click

from wespoke.access.view import View
from wespoke.cli.caller import find_profile, with_view
from wespoke.cli.options import at_option
from wespoke.cli.output import write_text


@click.command()
@click.argument("who")
@click.option("--agent", help="As this agent sees it: its pool, its own episodes and its options.")
@click.option("--query", default="", help="Put what bears on this first.")
@click.option("--max-tokens", type=click.IntRange(150), help="The block's budget. [default: 1500]")
@click.option("--history", type=click.IntRange(0, 20), help="How many conversations to list. [default: 5]")
@click.option("--summary/--no-summary", default=None, help="Include the summary.")
@click.option("--topics/--no-topics", default=None, help="Include the topics.")
@click.option("--preferences/--no-preferences", default=None, help="Include the preferences.")
@at_option
@with_view
def context(view: View, who: str, agent: str | None, query: str, at: datetime, **options: Any) -> None:
    """Write the block for an agent's system prompt. WHO is an external id, a phone number or an address."""
    view = view.as_agent(agent)
    chosen = view.agent.context.overridden(options)
    write_text(view.context(find_profile(view, who, at), at, chosen, query))

"""`wespoke demo`."""

import shlex
import sys
from datetime import UTC, datetime
from itertools import groupby

import click

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.cli.options import expected_errors
from wespoke.cli.output import write_text
from wespoke.demo.calls import sample_entries
from wespoke.settings import Settings
from wespoke.store import open_store

CALLER = "+14155550132"


@click.command()
@click.option("--data", metavar="DIR", default="wespoke-demo", show_default=True, help="The demo's store.")
def demo(data: str) -> None:
    """Run sample conversations through the pipeline, and show what an agent is told on the next call.

    It reads no settings, so it never touches your own store or cluster.
    """
    now = datetime.now(UTC)
    with expected_errors(), open_store(Settings(data=data), create=True) as store:
        store.ingest(sample_entries(now))
        view = View(store, Grant(role="admin"))
        profile = view.profile(view.find(CALLER), now)
        click.secho(f"Three conversations with {CALLER}, as they are stored:", bold=True)
        for _, messages in groupby(view.messages(profile), key=lambda message: message.conversation_id):
            for number, message in enumerate(messages):
                if number == 0:
                    click.secho(f"\n  {message.at:%d %B %Y}, with {message.agent_id}", dim=True)
                write_text(f"  {message.role:>8}: {message.text}")
        click.secho("\nWhen they call again, the agent is told:\n", bold=True)
        write_text(view.context(profile, now))
    command, option = shlex.quote(sys.argv[0]), f"--data {shlex.quote(data)}"
    click.secho("\nLook further:", bold=True)
    click.echo(f"  {command} search 'charged twice' {option}")
    click.echo(f"  {command} serve {option}    # the console, at http://127.0.0.1:8000")

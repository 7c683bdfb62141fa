"""`wespoke demo`."""

import os
import shlex
import sys
from datetime import UTC, datetime
from itertools import groupby

import click

from wespoke.access import keys
from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.cli.options import expected_errors
from wespoke.cli.output import write_text
from wespoke.demo.calls import sample_entries
from wespoke.settings import DEFAULT_FILE, PREFIX, Settings
from wespoke.store import Store, open_store

CALLER = "+14155550132"
KEY_NAME = "demo"
ADMIN = Grant(role="admin")


@click.command()
@click.option("--data", metavar="DIR", default="wespoke-demo", show_default=True, help="The demo's store.")
def demo(data: str) -> None:
    """Run sample conversations through the pipeline, and show what an agent is told on the next call.

    It reads no settings, so it never touches your own store or cluster.
    """
    now, settings = datetime.now(UTC), Settings(data=data)
    with expected_errors(), open_store(settings, create=True) as store:
        store.ingest(sample_entries(now))
        view = View(store, ADMIN)
        profile = view.profile(view.find(CALLER), now)
        click.secho(f"Three conversations with {CALLER}, as they are stored:", bold=True)
        for _, messages in groupby(view.messages(profile), key=lambda message: message.conversation_id):
            for number, message in enumerate(messages):
                if number == 0:
                    click.secho(f"\n  {message.at:%d %B %Y}, with {message.agent_id}", dim=True)
                write_text(f"  {message.role:>8}: {message.text}")
        click.secho("\nWhen they call again, the agent is told:\n", bold=True)
        write_text(view.context(profile, now))
        token = _new_key(store)
    command, options = _command(), f"--data {shlex.quote(data)}"
    if DEFAULT_FILE.exists():
        options += f" --config {os.devnull}"
    click.secho("\nTo search what was remembered:", bold=True)
    click.echo(f"  {command} search 'charged twice' {options}")
    click.secho("\nTo open the console, run", bold=True)
    click.echo(f"  {command} serve {options}")
    click.secho(
        f"then go to http://{settings.api.host}:{settings.api.port} and sign in with this key:", bold=True
    )
    click.echo(f"  {token}")


def _new_key(store: Store) -> str:
    """An admin's token. That of an earlier run stops working."""
    for key in keys.list_keys(store, ADMIN):
        if key.name == KEY_NAME:
            keys.revoke_key(store, ADMIN, key.id)
    return keys.create_key(store, ADMIN, KEY_NAME, ADMIN)[1]


def _command() -> str:
    """This program as it was started, less any variable that would point it at another store."""
    program = [sys.executable, "-m", "wespoke"] if sys.argv[0].endswith("__main__.py") else [sys.argv[0]]
    unset = [word for name in sorted(os.environ) if name.startswith(PREFIX) for word in ("-u", name)]
    return shlex.join(["env", *unset, *program] if unset else program)

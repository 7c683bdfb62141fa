"""`wespoke markdown`."""

import os
from datetime import datetime
from pathlib import Path

import click

from wespoke.access.view import View
from wespoke.cli.caller import with_view
from wespoke.cli.options import at_option
from wespoke.control.exports import export_markdown
from wespoke.refusals import UnknownCaller
from wespoke_schemas.topics import Topic

WRITTEN = ".wespoke-files"
"""Lists what the last export wrote, which is all that the next may replace or remove."""


@click.command()
@click.argument("who")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--agent", help="Only what this agent may read.")
@click.option("--messages/--no-messages", default=True, show_default=True, help="Include masked turns.")
@at_option
@with_view
def markdown(view: View, who: str, folder: Path, agent: str | None, messages: bool, at: datetime) -> None:
    """Write a caller's memory as Markdown files, for an agent that keeps its memory in a workspace.

    Run again, it replaces its own files and removes those that no longer apply, such as after an erasure.
    It touches no other file.
    """
    view.store.catch_up(Topic.HANDLES, Topic.PROFILES, Topic.LEDGER, *[Topic.MEMORIES] * messages)
    view = view.as_agent(agent)
    individual_id = view.known(who)
    if individual_id is None:
        _replace(folder, {})
        raise UnknownCaller
    files = export_markdown(view, individual_id, at, messages)
    _replace(folder, files)
    click.echo(f"Wrote {len(files):,} files to {folder}.", err=True)


def _replace(folder: Path, files: dict[str, str]) -> None:
    listing = folder / WRITTEN
    ours = set(listing.read_text().split()) if listing.exists() else set()
    for name in files.keys() - ours:
        if os.path.lexists(folder / name):
            raise click.ClickException(f"{folder / name} exists, and wespoke did not write it.")
    # The agent can write in its workspace, so neither the listing nor a link there is trusted.
    for name in {WRITTEN, *ours, *files}:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise click.ClickException(f"{folder / name} leads out of {folder}.")
    if not files and not ours:
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ours - files.keys():
        (folder / name).unlink(missing_ok=True)
    listing.write_text("".join(f"{name}\n" for name in files))
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")

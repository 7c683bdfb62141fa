"""`wespoke link`, `unlink`, `erase` and `clear`."""

import time
from datetime import UTC, datetime

import click

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.cli.caller import find_profile, report, with_view
from wespoke.cli.options import space_option, with_settings
from wespoke.control import people
from wespoke.replay.standing import copies
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_schemas.topics import Topic

yes_option = click.option("--yes", is_flag=True, help="Do not ask for confirmation.")


@click.command()
@click.argument("who")
@click.argument("handle")
@with_view
def link(view: View, who: str, handle: str) -> None:
    """Give a handle to the caller WHO. Another caller's external id, or only handle, merges the two."""
    view.store.catch_up(Topic.HANDLES)
    report(people.link(view.store, view.grant, view.find(who), handle), "Linked")


@click.command()
@click.argument("who")
@click.argument("handle")
@with_view
def unlink(view: View, who: str, handle: str) -> None:
    """Part a handle from the caller WHO. Conversations that showed only that handle go with it."""
    view.store.catch_up(Topic.HANDLES, Topic.LEDGER)
    individual_id = view.find(who)
    theirs = view.known(handle) == individual_id
    done = people.unlink(view.store, view.grant, individual_id, handle)
    report(done, "Unlinked" if theirs else "That handle was not theirs, and will be kept apart")


@click.command()
@click.argument("who")
@yes_option
@space_option
@with_settings
def erase(settings: Settings, who: str, yes: bool, space: str) -> None:
    """Erase one individual everywhere, under all their handles. It cannot be undone.

    Whatever they said before now stays out, also when it is replayed or is still on its way. A later call
    starts a fresh memory.
    """
    if not yes:
        click.confirm("Erase this caller for good?", abort=True, err=True)
    with open_store(settings) as store:
        erasure = people.erase(store, Grant(space=space, role="admin"), who)
        # The next call must start later than the erasure, also by a clock that counts whole seconds.
        time.sleep(1 - time.time() % 1)
        for copy in copies(store.tables) if settings.kafka else ():
            click.echo(f"The copy {copy.name} holds their data until a worker has been through it.", err=True)
    if not erasure.known:
        click.echo(
            "Nothing is held under that handle. Earlier calls that arrive with it will be dropped.", err=True
        )
        if who.isdecimal() and not settings.input.default_region:
            click.echo("If it is a phone number, write it with + and its country code.", err=True)
    else:
        report(erasure.done, "Erased")


@click.command()
@click.argument("who", required=False)
@click.option("--agent", help="Everything learned in this agent's conversations.")
@click.option("--all", "everything", is_flag=True, help="Everything in the space.")
@yes_option
@with_view
def clear(view: View, who: str | None, agent: str | None, everything: bool, yes: bool) -> None:
    """Delete one caller's profile, an agent's memories, a pool (--pool) or a space. It cannot be undone.

    The same entries are not learned again. To honour a person's request to be forgotten, use `erase`.
    """
    pool = view.viewer.pool
    if not (who or agent or pool or everything) or (who and agent) or (everything and (who or agent or pool)):
        raise click.UsageError("Give one of WHO, --agent, --pool or --all.")
    profile = find_profile(view, who, datetime.now(UTC)) if who else None
    if not (who or everything or any(people.clearable(view.store, view.grant, pool, agent))):
        click.echo("Nothing is held for that agent or pool.", err=True)
        return
    if not yes:
        click.confirm("Delete these memories for good?", abort=True, err=True)
    done = (
        people.delete_profile(view, profile) if profile else people.clear(view.store, view.grant, pool, agent)
    )
    report(done, "Cleared")

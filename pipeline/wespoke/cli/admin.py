"""`wespoke keys`, `agents` and `audit`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click
from msgspec import DecodeError, json

from wespoke.access.grant import Grant, Role
from wespoke.access.keys import caller_keys, create_key, list_keys, revoke_key
from wespoke.cli.options import space_option, with_settings
from wespoke.cli.output import write_json
from wespoke.control import audit as audit_log
from wespoke.control.agents import Overrides, merged
from wespoke.control.switches import set_switches
from wespoke.settings import Settings
from wespoke.store import Store, open_store
from wespoke_schemas.memory import MemoryKind


def as_admin(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command the store, which is created if need be, and a grant to administer the space."""

    @space_option
    @with_settings
    @wraps(command)
    def run(settings: Settings, space: str, **options: Any) -> None:
        with open_store(settings, create=True) as store:
            command(store, Grant(space=space, role="admin"), **options)

    return run


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command()
@click.argument("name")
@click.option("--role", type=click.Choice(get_args(Role)), default="agent", show_default=True)
@click.option("--agent", help="Bind it to this agent's pool, episodes and switches.")
@click.option(
    "--kind", "kinds", multiple=True, type=click.Choice(get_args(MemoryKind)), help="See only these."
)
@click.option("--field", "fields", multiple=True, help="See only these fields, and no free text.")
@click.option("--hide-field", "hidden", multiple=True, help="See all fields but these, and no free text.")
@click.option("--caller", "callers", multiple=True, metavar="WHO", help="See only these callers.")
@as_admin
def create(store: Store, admin: Grant, name: str, role: Role, agent: str | None, **limits: Any) -> None:
    """Create a key and write its token, which is shown only this once. Options that limit it may repeat."""
    grant = Grant(
        role=role,
        agent_id=agent,
        kinds=frozenset(limits["kinds"]) or None,
        fields=frozenset(limits["fields"]) or None,
        hidden_fields=frozenset(limits["hidden"]),
        callers=caller_keys(store, admin, limits["callers"]) or None,
    )
    key, token = create_key(store, admin, name, grant)
    click.echo(f"Created the key {key.id}.", err=True)
    click.echo(token)


@keys.command("list")
@as_admin
def list_(store: Store, admin: Grant) -> None:
    """Write a JSON line for each key."""
    for key in list_keys(store, admin):
        write_json(key)


@keys.command()
@click.argument("key_id")
@as_admin
def revoke(store: Store, admin: Grant, key_id: str) -> None:
    """Revoke a key. Running servers refuse it within a moment."""
    revoke_key(store, admin, key_id)


@click.command()
@click.argument("agent", required=False)
@click.argument("changes", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--reset", is_flag=True, help="Go back to the settings file.")
@as_admin
def agents(store: Store, admin: Grant, agent: str | None, changes: tuple[str, ...], reset: bool) -> None:
    """Show or change an agent's switches. Running workers and servers follow without a restart.

    \b
    wespoke agents billing-bot memory=false
    wespoke agents billing-bot context.history=3 never_store='["health"]'
    """
    if agent and (changes or reset):
        set_switches(store, admin, agent, None if reset else _overrides(changes))
    for agent_id in [agent] if agent else sorted(store.agents.overrides(admin.space)):
        write_json({"agent_id": agent_id, "settings": store.agents.of(admin.space, agent_id)})


def _overrides(changes: tuple[str, ...]) -> Overrides:
    overrides: Overrides = {}
    for change in changes:
        name, _, text = change.partition("=")
        try:
            value = json.decode(text)
        except DecodeError:
            raise click.BadParameter(f'give {name} a JSON value, such as false, 3 or ["health"]') from None
        for part in reversed(name.split(".")):
            value = {part: value}
        overrides = merged(overrides, value)
    return overrides


@click.command()
@as_admin
def audit(store: Store, admin: Grant) -> None:
    """Write the audit log as JSON Lines, oldest first. It holds no content and no handle."""
    for entry in audit_log.entries(store, admin):
        write_json(entry)

"""Opens the store as the command line's operator, who sees everything in a space."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any

import click

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.cli.options import pool_option, space_option, with_settings
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_schemas.profile import Profile
from wespoke_schemas.topics import Topic


def with_view(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command a `View` as its first argument."""

    @space_option
    @pool_option
    @with_settings
    @wraps(command)
    def run(settings: Settings, space: str, pool: str | None, **options: Any) -> None:
        with open_store(settings) as store:
            command(View(store, Grant(space=space, role="admin"), pool), **options)

    return run


def find_profile(view: View, who: str, at: datetime) -> Profile:
    view.store.catch_up(Topic.HANDLES, Topic.PROFILES, Topic.LEDGER)
    return view.profile(view.find(who), at)


def report(done: bool, what: str) -> None:
    click.echo(f"{what}." if done else "Queued: it takes effect as soon as a worker gets to it.", err=True)

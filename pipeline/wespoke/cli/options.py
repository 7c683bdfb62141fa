"""Options and error handling that the commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any

import click

from wespoke.refusals import NotFound
from wespoke.settings import BadSettings, load_settings
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.entry import DEFAULT

EXPECTED_ERRORS = (BadInput, BadSettings, Outage, StoreRefused, NotFound)


@contextmanager
def expected_errors() -> Iterator[None]:
    """Shows them as one line, with exit status 1."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (*EXPECTED_ERRORS, OSError) as error:
        raise click.ClickException(str(error)) from None


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command its `Settings` as the first argument."""

    @click.option(
        "--data", metavar="DIR", help="The embedded store, or local state. [default: ./wespoke-data]"
    )
    @click.option("--kafka", metavar="HOST:PORT", help="Work on this Kafka cluster instead of embedded.")
    @click.option("--config", type=Path, metavar="FILE", help="The settings file. [default: ./wespoke.toml]")
    @wraps(command)
    def run(data: str | None, kafka: str | None, config: Path | None, **options: Any) -> None:
        with expected_errors():
            command(load_settings(config, data=data, kafka=kafka), **options)

    return run


def time_or_none(context: click.Context, parameter: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        at = datetime.fromisoformat(text)
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter("use ISO 8601, such as 2026-07-01 or 2026-07-01T09:30:00Z") from None


def _time(context: click.Context, parameter: click.Parameter, text: str | None) -> datetime:
    return time_or_none(context, parameter, text) or datetime.now(UTC)


def _space(context: click.Context, parameter: click.Parameter, name: str) -> str:
    if not name or "/" in name:
        raise click.BadParameter("a space has a name without /")
    return name


at_option = click.option(
    "--at", metavar="TIME", callback=_time, help="Apply decay and expiry as at this time. [default: now]"
)
space_option = click.option(
    "--space", default=DEFAULT, show_default=True, callback=_space, help="The tenant."
)
pool_option = click.option("--pool", help="The pool of agents. [default: the only one that knows the caller]")
json_option = click.option("--json", "as_json", is_flag=True, help="Write JSON instead of text.")

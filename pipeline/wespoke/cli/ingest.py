"""`wespoke ingest`."""

import sys
import time
from typing import get_args

import click
from msgspec.structs import replace

from wespoke.cli.files import InputFiles, file_type, format_option
from wespoke.cli.options import with_settings
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_connectors.formats.settings import Defaulted


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=file_type)
@format_option
@click.option(
    "--default",
    "defaults",
    type=(click.Choice(get_args(Defaulted)), str),
    multiple=True,
    metavar="FIELD VALUE",
    help="A value for a field that the files lack, such as conversation_id or external_id.",
)
@with_settings
def ingest(
    settings: Settings,
    files: tuple[str, ...],
    format_: str | None,
    defaults: tuple[tuple[Defaulted, str], ...],
) -> None:
    """Take in conversations from files; - is standard input.

    Embedded, everything is readable when the command returns. With --kafka, the entries are produced for a
    worker. Entries that were taken before are skipped, so a file can safely be given again.

    Bad rows are reported by line and cause, good rows are kept, and the exit status is then 1.
    """
    started = time.monotonic()
    reading = replace(settings.input, defaults=settings.input.defaults | dict(defaults))
    with open_store(settings, create=True) as store, InputFiles(files, format_, reading) as entries:
        store.ingest(entries)
    verb = "Produced" if settings.kafka else "Ingested"
    refused = f"; {entries.bad:,} refused" if entries.bad else ""
    click.echo(f"{verb} {entries.good:,} entries in {time.monotonic() - started:.1f} s{refused}.", err=True)
    sys.exit(1 if entries.bad else 0)

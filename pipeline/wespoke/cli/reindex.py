"""`wespoke reindex`."""

import time

import click

from wespoke.cli.indexing import progress_bar
from wespoke.cli.options import with_settings
from wespoke.recall.indexing import reindex as reindexing
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_schemas.topics import Topic


@click.command()
@click.option("--embed", is_flag=True, help="Embed every memory again, even if the model's name is the same.")
@with_settings
def reindex(settings: Settings, embed: bool) -> None:
    """Build the search index anew from the stored memories.

    If embedding.model has changed, every memory is first embedded with the new model. Stop the workers and
    `wespoke serve` for that. With --kafka and a Qdrant server, the workers must be stopped in any case.
    """
    started = time.monotonic()
    with open_store(settings) as store:
        embed = embed or reindexing.has_new_model(store)
        store.catch_up(Topic.MEMORIES)
        count = store.tables.count(Topic.MEMORIES)
        with progress_bar("Reindexing", count * (1 + embed)) as report:
            reindexing.reindex(store, report, embed=embed)
    done = f"Embedded with {settings.embedding.model} and indexed" if embed else "Indexed"
    click.echo(f"{done} {count:,} memories in {time.monotonic() - started:.1f} s.", err=True)

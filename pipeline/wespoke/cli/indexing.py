"""What the commands that use the search index share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import Progress

from wespoke.recall.indexing.index import Report
from wespoke.store import Store
from wespoke_schemas.topics import Topic


@contextmanager
def progress_bar(title: str, total: int | None) -> Iterator[Report]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        yield partial(progress.advance, progress.add_task(title, total=total))


def catch_up_for_search(store: Store) -> None:
    """Brings the tables that a search reads up to date, and then the index."""
    store.deployment.check_model(store.settings)
    store.catch_up(Topic.HANDLES, Topic.LEDGER, Topic.MEMORIES)
    with progress_bar("Indexing", None) as report:
        store.index.update(report)

"""A progress bar for work on the search index."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import Progress

from wespoke.recall.indexing.index import Report
from wespoke.store import Store


@contextmanager
def progress_bar(title: str, total: int | None) -> Iterator[Report]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        yield partial(progress.advance, progress.add_task(title, total=total))


def update_index(store: Store) -> None:
    with progress_bar("Indexing", None) as report:
        store.index.update(report)

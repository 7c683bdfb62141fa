"""Keeps a view of Kafka apart from the other stores in its data folder, whose callers must not mix."""

import fcntl
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

from wespoke.embedded.store import FILE
from wespoke_connectors.tables import StoreRefused, Tables

_OWN_INDEX = "own index"


def claim(folder: Path, namespace: str) -> IO[bytes]:
    """A lock that lasts until it is closed. Any number of processes may hold it for the same namespace."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    own = folder / f"{namespace}.namespace"
    held = own.open("ab")
    fcntl.flock(held, fcntl.LOCK_SH)
    for other in set(folder.glob("*.namespace")) - {own}:
        with other.open("ab") as probe:
            try:
                fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                held.close()
                raise StoreRefused(
                    f"{folder} is in use for the namespace {other.stem}. Stop that process, or give this one "
                    "another --data."
                ) from None
    return held


def drop_shared_index(view: Tables) -> None:
    """Earlier releases put a view's index where an embedded store has its own, and erasures now miss that."""
    shared, earlier = view.path.with_name("index"), not view.note(_OWN_INDEX)
    if shared.exists() and ((earlier and view.note("index")) or not view.path.with_name(FILE).exists()):
        from wespoke_connectors.qdrant.handover import Handover

        turn = Handover(shared, lambda: None)
        try:
            with turn.use(), suppress(FileNotFoundError):
                shutil.rmtree(shared)
        finally:
            turn.release()
    if earlier:
        view.set_note(_OWN_INDEX, b"yes")

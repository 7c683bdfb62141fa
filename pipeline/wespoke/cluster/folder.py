"""Keeps two namespaces from being loaded into one data folder at once, which would mix their callers."""

import fcntl
from pathlib import Path
from typing import IO

from wespoke_connectors.tables import StoreRefused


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

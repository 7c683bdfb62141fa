"""An Edge index beside a stamp that vouches for its files, so that damage is found before it is read."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path

from msgspec import DecodeError, Struct, json

from wespoke_connectors.qdrant.edge import EdgeIndex
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.topics import FORMAT_VERSION


class Progress(Struct, frozen=True):
    """How far an index has come. The tables keep a copy, so that an index is known to be theirs."""

    collection: str = ""
    build: str = ""
    """Changes whenever the index is begun anew."""
    writes: int = 0


class _Stamp(Struct, frozen=True):
    format_version: int
    progress: Progress
    files: str


class _Version(Struct):
    format_version: int


class EdgeFolder:
    """For one thread of one process at a time."""

    def __init__(self, path: Path) -> None:
        self._path, self._shard, self._stamp = path, path / "shard", path / "stamp.json"
        self.index: EdgeIndex | None = None
        self.progress = Progress()
        self._changed_at: float | None = None

    def open(self) -> None:
        """Leaves `index` unset if the folder is missing, was cut short in a write, or has changed since."""
        try:
            record = self._stamp.read_bytes()
            if (version := json.decode(record, type=_Version).format_version) > FORMAT_VERSION:
                raise StoreRefused(
                    f"{self._path} has format {version}, from a newer release. Upgrade wespoke."
                )
            stamp = json.decode(record, type=_Stamp)
        except (FileNotFoundError, DecodeError):
            return
        if stamp.format_version != FORMAT_VERSION or stamp.files != self._files():
            return
        try:
            self.index = EdgeIndex(self._shard)
        except Exception:  # Edge has no error type of its own.
            return
        self.progress = stamp.progress
        if stamp.files != self._files():
            self._vouch()

    def begin(self, progress: Progress) -> None:
        """Replaces whatever was there with an empty index."""
        self.remove()
        self._path.mkdir(mode=0o700)
        self.index, self.progress = EdgeIndex(self._shard), progress
        self._vouch()

    @contextmanager
    def changing(self, progress: Progress) -> Iterator[EdgeIndex]:
        """Nothing vouches for the files from now until `settle`, nor ever again if the change fails."""
        assert self.index is not None
        if self._changed_at is None:
            self._write_stamp(b"")
        self._changed_at = time.monotonic()
        try:
            yield self.index
        except BaseException:
            self.close()
            raise
        self.progress = progress

    @property
    def quiet_seconds(self) -> float:
        """Since the latest change that awaits `settle`; 0 if there is none. Any thread may ask."""
        changed_at = self._changed_at
        return 0 if changed_at is None else time.monotonic() - changed_at

    def settle(self) -> None:
        """Flushes any changes, and vouches for them."""
        if self.index and self._changed_at is not None:
            self.index.flush()
            self._vouch()
            self._changed_at = None

    def put_away(self) -> None:
        """Leaves the folder for another process to open."""
        try:
            if self.exists():
                self.settle()
        finally:
            self.close()

    def _vouch(self) -> None:
        self._write_stamp(json.encode(_Stamp(FORMAT_VERSION, self.progress, self._files())))

    def _write_stamp(self, record: bytes) -> None:
        with self._stamp.open("wb") as file:
            file.write(record)
            file.flush()
            os.fsync(file.fileno())

    def _files(self) -> str:
        """A digest of names and sizes. Edge maps its files, so a short one would crash the process."""
        root = len(str(self._shard))
        sizes = (
            f"{folder[root:]}/{name} {os.stat(os.path.join(folder, name)).st_size}"
            for folder, _, names in os.walk(self._shard)
            for name in names
        )
        return blake2b("\n".join(sorted(sizes)).encode(), digest_size=16).hexdigest()

    def exists(self) -> bool:
        return self._path.exists()

    def remove(self) -> None:
        self.close()
        if self._path.exists():
            shutil.rmtree(self._path)

    def close(self) -> None:
        index, self.index, self._changed_at = self.index, None, None
        if index:
            index.close()

"""An Edge index beside a stamp that vouches for its files, so that damage is found before it is read."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import blake2b
from pathlib import Path

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from wespoke_connectors.qdrant.edge import EdgeIndex
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.topics import FORMAT_VERSION

_STAMP_BYTES = 512
_LISTED_CHANGES = 8
"""An empty segment gains a file with its first point, which comes soon. A listing takes milliseconds."""
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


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
    cuts: int = 0
    boot: str = ""
    """The rest holds only until the machine stops, since it counts on what the system has yet to write."""
    mark: int = 0
    unflushed: bool = False


class _Version(Struct):
    format_version: int


@cache
def _this_boot() -> str:
    """Empty where the system does not tell."""
    return _BOOT_ID.read_text() if _BOOT_ID.exists() else ""


class EdgeFolder:
    """For one thread of one process at a time.

    The stamp is blank while Edge writes. Between writes it tells the progress at the last flush, so after
    a kill only the queue has to be applied again.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._shard, self._stamp = path, path / "shard", path / "stamp.json"
        self.index: EdgeIndex | None = None
        self.progress, self.mark = Progress(), 0
        """`mark` is how far into its queue the index is."""
        self.cuts = 0
        """The `writes` that the tables are known to have reached."""
        self._vouched: _Stamp | None = None
        self._changed_at: float | None = None
        self._changes = 0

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
        same_boot = bool(stamp.boot) and stamp.boot == _this_boot()
        if stamp.unflushed and not same_boot:
            return
        try:
            self.index = EdgeIndex(self._shard)
        except Exception:  # Edge has no error type of its own.
            return
        self.progress, self.mark = stamp.progress, stamp.mark if same_boot else 0
        self.cuts, self._vouched = stamp.cuts, stamp
        if stamp.unflushed:
            with self.changing(self.progress, self.mark) as index:
                index.drop_strays()
        elif stamp.files != self._files():
            self._vouch()

    def begin(self, progress: Progress) -> None:
        """Replaces whatever was there with an empty index."""
        self.remove()
        self._path.mkdir(mode=0o700)
        self.index, self.progress, self.mark, self.cuts = EdgeIndex(self._shard), progress, 0, 0
        self._vouch()

    @contextmanager
    def changing(self, progress: Progress, mark: int) -> Iterator[EdgeIndex]:
        """The change is durable after `settle`. If it fails, nothing ever vouches for the files again."""
        assert self.index and self._vouched
        self._changes = 1 if self._changed_at is None else self._changes + 1
        self._write_stamp(None, durable=self._changes == 1)
        self._changed_at = time.monotonic()
        try:
            yield self.index
        except BaseException:
            self.close()
            raise
        self.progress, self.mark = progress, mark
        if self.index.reshaped:
            self.settle()
        else:
            files = self._files() if self._changes <= _LISTED_CHANGES else self._vouched.files
            self._vouched = replace(self._vouched, files=files, boot=_this_boot(), mark=0, unflushed=True)
            self._write_stamp(self._vouched, durable=False)

    @property
    def quiet_seconds(self) -> float:
        """Since the latest change that awaits `settle`; 0 if there is none. Any thread may ask."""
        changed_at = self._changed_at
        return 0 if changed_at is None else time.monotonic() - changed_at

    def settle(self) -> None:
        """Flushes any changes, and vouches for them."""
        if self.index and self._changed_at is not None:
            self._write_stamp(None, durable=False)
            self.index.flush()
            self._vouch()
            self._changed_at = None

    def note_cut(self, progress: Progress) -> None:
        """Told once the tables have that progress, so that a backup of them from before is known as one."""
        if self.index and progress.build == self.progress.build:
            self.cuts = max(self.cuts, progress.writes)
            if self._changed_at is None:
                self._vouch()

    def put_away(self) -> None:
        """Leaves the folder for another process to open."""
        try:
            if self.exists():
                self.settle()
        finally:
            self.close()

    def _vouch(self) -> None:
        self._vouched = _Stamp(
            FORMAT_VERSION, self.progress, self._files(), self.cuts, _this_boot(), self.mark
        )
        self._write_stamp(self._vouched, durable=True)

    def _write_stamp(self, stamp: _Stamp | None, *, durable: bool) -> None:
        # Truncating a file makes some file systems write it out, so it is padded to one length instead.
        record = (json.encode(stamp) if stamp else b"").ljust(_STAMP_BYTES)
        with open(os.open(self._stamp, os.O_WRONLY | os.O_CREAT, 0o600), "wb", 0) as file:
            file.write(record)
            if durable:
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

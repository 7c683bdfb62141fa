"""Brings an Edge folder into the system's cache.

Edge drops its files from the cache whenever it closes or seals them, and reads them back a page at a time.
Reading them in order is several times quicker.
"""

import os
import threading
from contextlib import suppress
from pathlib import Path

_CHUNK_BYTES = 1 << 20
_BLOCK_BYTES = 512


class ReadAhead:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()

    def start(self, *, wait: bool) -> None:
        """Reads the files on a thread, unless that was done since the last `reset`."""
        if self._thread is None:
            self._stop.clear()
            self._thread = threading.Thread(target=self._read, name="read-ahead", daemon=True)
            self._thread.start()
        if wait:
            self._thread.join()

    def reset(self) -> None:
        if self._thread:
            self._stop.set()
            self._thread.join()
            self._thread = None

    def _read(self) -> None:
        chunk = bytearray(_CHUNK_BYTES)
        for folder, _, names in os.walk(self._folder):
            for name in names:
                # Edge may replace a segment meanwhile.
                with suppress(FileNotFoundError), open(os.path.join(folder, name), "rb", 0) as file:
                    # An open segment's files are large and sparse, and are filled from the start.
                    left = os.fstat(file.fileno()).st_blocks * _BLOCK_BYTES
                    while left > 0 and not self._stop.is_set():
                        left -= file.readinto(memoryview(chunk)[:left]) or left
                if self._stop.is_set():
                    return

"""From a stream of bytes to numbered lines of bounded length."""

import gzip
import io
import json
from collections import deque
from collections.abc import Iterable
from typing import Any, BinaryIO, cast

from msgspec import Struct

from wespoke_connectors.formats.base import MAX_RECORD, BadInput

GZIP = b"\x1f\x8b"
_OTHER_FILES = {
    b"PK\x03\x04": "a ZIP archive or an Excel workbook: unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook: save the sheet as CSV",
    b"PAR1": "Parquet: export it as JSON Lines or CSV",
    b"Obj\x01": "an Avro container: export it as JSON Lines",
}


class BadRow(Struct, frozen=True):
    """A part of a file that was left out. The cause never quotes the file."""

    line: int
    cause: str


class Lines:
    """A file's lines, with every kind of line end as a newline. Readers may put lines back.

    A line past the record limit comes in pieces, of which only the last ends in a newline.
    Bytes that are not of the encoding come as lone surrogates, so that only their own row is refused.
    """

    def __init__(self, stream: BinaryIO, encoding: str | None) -> None:
        # A second buffer would wait until it was full, and so hold back the lines of a live pipe.
        raw = stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(cast(Any, stream))
        body = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP) else raw
        head = body.peek(4)[:4]
        if head in _OTHER_FILES:
            raise BadInput(f"the file is {_OTHER_FILES[head]}")
        self._text = io.TextIOWrapper(body, encoding or json.detect_encoding(head), "surrogateescape")
        self._returned: deque[str] = deque()
        self.number = 1
        """The number of the line that `read` gives next."""

    def read(self) -> str:
        """The next line; empty at the end of the file."""
        line = self._returned.popleft() if self._returned else self._text.readline(MAX_RECORD + 1)
        self.number += line[-1:] == "\n"
        return line

    def put_back(self, lines: Iterable[str]) -> None:
        """Makes the lines last read the next to be read."""
        for line in reversed(list(lines)):
            self._returned.appendleft(line)
            self.number -= line[-1:] == "\n"

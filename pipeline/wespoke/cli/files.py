"""Reads the files that a command names, with a progress bar and a line for each bad row."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, get_args

import click
from rich.console import Console
from rich.progress import Progress

from wespoke_connectors.files.reader import LAYOUTS, BadRow, read_entries
from wespoke_connectors.formats.settings import FormatName, FormatSettings
from wespoke_schemas.entry import Entry

file_type = click.Path(exists=True, dir_okay=False, allow_dash=True)
format_option = click.option(
    "--format",
    "format_",
    type=click.Choice([*get_args(FormatName), *LAYOUTS]),
    help="The files' format. [default: recognised by shape]",
)


class InputFiles:
    """A context in which the files' entries can be iterated."""

    def __init__(self, names: Sequence[str], format_: str | None, settings: FormatSettings) -> None:
        self._names, self._format, self._settings = names, format_, settings
        console = Console(stderr=True, soft_wrap=True)
        self._progress = Progress(
            console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
        )
        self.good = self.bad = 0

    def __enter__(self) -> "InputFiles":
        self._progress.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._progress.stop()

    def __iter__(self) -> Iterator[Entry]:
        size = sum(Path(name).stat().st_size for name in self._names if name != "-")
        task, done = self._progress.add_task("Reading", total=size or None), 0
        for name in self._names:
            with ExitStack() as stack:
                stream: BinaryIO = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))
                measurable = name != "-" and stream.seekable()
                for row in read_entries(stream, self._settings, self._format, datetime.now(UTC)):
                    if isinstance(row, BadRow):
                        self.bad += 1
                        self._progress.console.out(f"{name}: line {row.line}: {row.cause}", highlight=False)
                        continue
                    self.good += 1
                    if measurable and self.good % 500 == 0:
                        self._progress.update(task, completed=done + stream.tell())
                    yield row
                done += Path(name).stat().st_size if measurable else 0
        self._progress.update(task, description="Finishing", total=None)

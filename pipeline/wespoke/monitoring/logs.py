"""Logs of the worker and the server: a line for each event, and never anything of a record.

A library may log whatever it holds, and an exception may quote it. So only what is known to be safe is shown.
"""

import logging
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from msgspec import json

from wespoke.monitoring.settings import MonitoringSettings
from wespoke.refusals import Forbidden, NotFound
from wespoke.settings import BadSettings
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused

OURS = ("wespoke", "wespoke_connectors")
_NEVER_HOLD_TEXT = (*OURS, "aiokafka", "faust", "mode", "librdkafka")
"""Loggers whose strings are names and addresses. The Kafka libraries hold records only as bytes."""
_FAUST_IN_OURS = ("wespoke.worker.agent", "wespoke.worker.transport")
"""Faust logs under the module of our subclasses."""
REPEAT_SECONDS = 30
_EXPECTED = (BadInput, BadSettings, Forbidden, NotFound, Outage, StoreRefused, OSError)
_TRANSPORTS = ("aiokafka", "sqlite3")
"""Packages whose errors tell of connections and files."""

log = logging.getLogger(__name__)


class _Shown:
    """Stands in for an argument, under %s and %r alike."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


def _described(error: BaseException) -> str:
    kind = type(error)
    safe = isinstance(error, _EXPECTED) or kind.__module__.partition(".")[0] in _TRANSPORTS
    return f"{kind.__name__}: {error}" if safe else kind.__name__


def _safe(argument: object, strings: bool) -> object:
    if argument is None or isinstance(argument, int | float) or (strings and isinstance(argument, str)):
        return argument
    if isinstance(argument, BaseException):
        return _Shown(_described(argument))
    if isinstance(argument, list | tuple | set | frozenset):
        return [_safe(part, strings) for part in argument]
    return _Shown(f"<{type(argument).__name__}>")


def _message(record: logging.LogRecord) -> str:
    package = record.name.partition(".")[0]
    strings = package in _NEVER_HOLD_TEXT
    if not isinstance(record.msg, str):
        return str(_safe(record.msg, strings))
    # asyncio follows its first line with the task and its exception, and uvicorn with a whole traceback.
    template = record.msg if strings else record.msg.partition("\n")[0]
    if not record.args:
        return template
    given = (record.args,) if isinstance(record.args, Mapping) else record.args
    try:
        return template % tuple(_safe(argument, strings) for argument in given)
    except (TypeError, ValueError):
        return template


def _trace(error: BaseException, seen: tuple[BaseException, ...] = ()) -> list[str]:
    """Where it was raised, followed by its causes."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [_described(error), *(f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)]
    causes = [error.__cause__ or (None if error.__suppress_context__ else error.__context__)]
    causes += error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for cause in causes:
        if cause and cause not in seen:
            lines += _trace(cause, (*seen, error))
    return lines


class Unrepeated(logging.Filter):
    """Lets a library say the same thing once in a while: through an outage, each would at every attempt."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[tuple[str, int, str]] = set()
        self._since = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.partition(".")[0] in OURS and record.name not in _FAUST_IN_OURS:
            return True
        if record.created > self._since + REPEAT_SECONDS:
            self._said, self._since = set(), record.created
        said = record.name, record.lineno, record.msg[:40] if isinstance(record.msg, str) else ""
        new = said not in self._said
        self._said.add(said)
        return new


class Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message, trace = _message(record), _trace(error) if error else []
        if not self._as_json:
            return "\n".join([f"{at} {record.levelname} {message}", *trace])
        line = {
            "time": at,
            "level": record.levelname.lower(),
            "logger": record.name,
            "thread": record.threadName,
            "message": message.encode(errors="replace").decode(),
        }
        return json.encode(line | ({"traceback": trace} if trace else {})).decode()


@contextmanager
def service_logs(settings: MonitoringSettings) -> Iterator[None]:
    """Takes over the process's logging for good. A failure inside is logged, and exits with status 1."""
    handler = logging.StreamHandler(sys.stderr)
    as_json = settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty())
    handler.setFormatter(Formatter(as_json=as_json))
    handler.addFilter(Unrepeated())
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    for name in OURS:
        logging.getLogger(name).setLevel(level)
    for name in _FAUST_IN_OURS:
        logging.getLogger(name).setLevel(max(level, logging.WARNING))
    threading.excepthook = lambda failed: log.error("A thread failed.", exc_info=failed.exc_value)
    sys.unraisablehook = lambda failed: log.error("An error was ignored.", exc_info=failed.exc_value)
    warnings.showwarning = _warn
    try:
        yield
    except _EXPECTED as error:
        log.error("%s", str(error))
        sys.exit(1)
    except Exception:
        log.exception("Stopped by an unexpected error.")
        sys.exit(1)


def _warn(
    message: object, category: type[Warning], filename: str, lineno: int, file: Any = None, line: Any = None
) -> None:
    log.warning("%s at %s:%d", category.__name__, filename, lineno)

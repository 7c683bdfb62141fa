"""Results on stdout."""

import re
import sys

from msgspec import json

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def write_json(value: object) -> None:
    sys.stdout.buffer.write(json.encode(value) + b"\n")


def write_text(text: str) -> None:
    """Callers' words must not reach a terminal as escape sequences."""
    print(_CONTROLS.sub("\ufffd", text))

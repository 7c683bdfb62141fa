"""Turns the sample calls into entries, dated back from now."""

import tomllib
from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.resources import files

import msgspec

from wespoke_schemas.entry import Entry


def sample_entries(now: datetime) -> Iterator[Entry]:
    calls = tomllib.loads(files(__package__).joinpath("calls.toml").read_text(encoding="utf-8"))["call"]
    for number, call in enumerate(calls, 1):
        start = now.replace(microsecond=0) - timedelta(days=call.pop("days_ago"))
        for seq, turn in enumerate(call.pop("turns")):
            fields = {
                "conversation_id": f"demo-{number}",
                "entry_id": f"demo-{number}-{seq}",
                "seq": seq,
                "timestamp": start + timedelta(seconds=10 * seq),
                "role": "customer" if turn.startswith("C:") else "agent",
                "text": turn[3:],
            }
            yield msgspec.convert(call | fields, Entry)

"""Writes exports as Parquet: a file each of profiles, items, episodes and messages."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from msgspec.structs import asdict
from pyarrow.parquet import ParquetWriter

from wespoke_schemas.export import Export
from wespoke_schemas.topics import FORMAT_VERSION

ROWS_A_GROUP = 50_000

_TEXT, _TEXTS, _TIME = pa.string(), pa.list_(pa.string()), pa.timestamp("us", tz="UTC")
_WHOSE = dict.fromkeys(("space", "pool", "individual_id"), _TEXT)
COLUMNS: dict[str, dict[str, Any]] = {
    "profiles": {
        **dict.fromkeys(("external_id", "phone", "email", "topics"), _TEXTS),
        "summary": _TEXT,
        "interaction_count": pa.int64(),
    },
    "items": {
        **dict.fromkeys(("id", "kind", "key", "value", "source", "polarity"), _TEXT),
        "confidence": pa.float64(),
        "in_profile": pa.bool_(),
        **dict.fromkeys(("observed_at", "expires_at", "due_at", "ended_at"), _TIME),
        "ended_by": _TEXT,
        "evidence": pa.list_(pa.struct({"conversation_id": _TEXT, "entry_id": _TEXT})),
    },
    "episodes": {
        **dict.fromkeys(("conversation_id", "agent_id", "channel", "outcome", "summary"), _TEXT),
        **dict.fromkeys(("started_at", "ended_at"), _TIME),
        **dict.fromkeys(("topics", "decisions", "actions", "turning_points"), _TEXTS),
    },
    "messages": {
        **dict.fromkeys(("conversation_id", "entry_id", "agent_id", "role", "speaker", "text"), _TEXT),
        "at": _TIME,
    },
}


def write_parquet(exports: Iterable[Export], folder: Path, *, messages: bool) -> dict[str, int]:
    """Returns each file's number of rows. An earlier export there is replaced, once this one is whole."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    waiting: dict[str, list[dict[str, Any]]] = {
        name: [] for name in COLUMNS if messages or name != "messages"
    }
    counts = dict.fromkeys(waiting, 0)
    with TemporaryDirectory(dir=folder, prefix=".") as unfinished:
        with ExitStack() as stack:
            writers = {
                name: stack.enter_context(
                    ParquetWriter(Path(unfinished, name), _schema(name), compression="zstd")
                )
                for name in waiting
            }

            def flush(least: int) -> None:
                for name, rows in waiting.items():
                    if len(rows) >= least:
                        writers[name].write_table(pa.Table.from_pylist(rows, writers[name].schema))
                        counts[name] += len(rows)
                        rows.clear()

            for export in exports:
                whose = {name: getattr(export.profile, name) for name in _WHOSE}
                for name, rows in _rows(export).items():
                    waiting.get(name, []).extend(row | whose for row in rows)
                flush(ROWS_A_GROUP)
            flush(1)
        for name in COLUMNS:
            if name in waiting:
                os.replace(Path(unfinished, name), folder / f"{name}.parquet")
            else:
                (folder / f"{name}.parquet").unlink(missing_ok=True)
    return counts


def _schema(name: str) -> Any:
    return pa.schema(_WHOSE | COLUMNS[name], metadata={"wespoke.format_version": str(FORMAT_VERSION)})


def _rows(export: Export) -> dict[str, list[dict[str, Any]]]:
    profile = export.profile
    shown = {item.id for item in profile.items()}
    items = [(item, item.id in shown) for item in export.items] + [(item, False) for item in export.history]
    return {
        "profiles": [asdict(profile) | asdict(profile.identities)],
        "items": [
            asdict(item) | {"in_profile": in_profile, "evidence": list(map(asdict, item.evidence))}
            for item, in_profile in items
        ],
        "episodes": list(map(asdict, export.episodes)),
        "messages": list(map(asdict, export.messages or ())),
    }

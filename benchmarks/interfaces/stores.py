"""Embedded stores of any size, made in little time.

Some of the project's own conversations go through `wespoke ingest`. Every further caller gets a copy of what
one of those left, with their own name, handles, time and slightly different vectors. Copies have no state in
the conversation and identity stages, so whatever changes a caller is timed on an original.
"""

import random
import secrets
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle, groupby, islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import json
from msgspec.structs import replace

from benchmarks.harness import Entries, own_entries, run, save
from tests.support.calls import call
from tests.support.product import Wespoke
from wespoke.memory.ledger import ledger_prefix
from wespoke.memory.stage import MemoryStage
from wespoke.stage import Step
from wespoke.store import Store, open_store
from wespoke_connectors.embedding.packing import pack
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import Handles
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.episode import Episode
from wespoke_schemas.memory import Memory, claim_key, episode_key
from wespoke_schemas.profile import HandleOwner
from wespoke_schemas.topics import Topic, handle_key

ORIGINALS = 200
FREQUENT, FREQUENT_CALLS = "frequent", 100
"""The external id of a caller who has called all through the store's life, and how often."""
DAYS = 30
AGENT = "support"
NOISE = 0.3
"""The length of what is added to a copy's unit vectors."""
CALLERS_A_STEP = 1000

_SYLLABLES = "an bé chi do el fa gus ha ir jo ka lin mü no ro sa"
_NAMES = ["".join(parts).title() for parts in product(_SYLLABLES.split(), repeat=3)]


class Caller(NamedTuple):
    external_id: str
    name: str
    phone: str
    email: str

    @classmethod
    def numbered(cls, number: int) -> "Caller":
        name = " ".join(random.Random(number).choices(_NAMES, k=2))
        return cls(f"copy-{number}", name, f"+1415{2_000_000 + number}", f"caller{number}@example.com")

    def handles(self) -> tuple[str, ...]:
        return f"email:{self.email}", f"external_id:{self.external_id}", f"phone:{self.phone}"


class Sample:
    """A store, and what a benchmark may ask of it."""

    def __init__(self, folder: Path, callers: int) -> None:
        """Makes the store, unless the folder has it from an earlier run."""
        self.wespoke, self.callers, self.rng = Wespoke(folder), callers, random.Random(0)
        by_call = groupby(own_entries(), key=lambda entry: entry["conversation_id"])
        calls = [list(entries) for _, entries in islice(by_call, 4 * ORIGINALS)]
        entries = [entry for turns in calls[:ORIGINALS] for entry in turns]
        self._unseen = cycle([entry for turns in calls[ORIGINALS:] for entry in turns])
        openings = (next((e["text"] for e in turns if e["role"] == "customer"), "") for turns in calls)
        self._openings = [text for text in openings if len(text) > 20]
        if not self.wespoke.data.exists():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                unfinished = Wespoke(scratch)
                run(unfinished, "ingest", save(entries, unfinished.folder / "originals.jsonl"))
                with open_store(unfinished.settings) as store:
                    _add_copies(store, callers - ORIGINALS - 1)
                unfinished.data.rename(self.wespoke.data)

    @property
    def large(self) -> bool:
        """Every deletion rewrites the store's file in the same way, so a large one times only erasure."""
        return self.callers > 10_000

    def anyone(self) -> Caller:
        return Caller.numbered(self.rng.randrange(self.callers - ORIGINALS - 1))

    def new_call(self) -> Entries:
        """A new caller's, which leaves several items."""
        turns = "C: My name is Ann Lee.", "C: I live in Leeds.", "C: I prefer email for updates."
        return call(name := f"new-{secrets.token_hex(6)}", *turns, who=name, at=_now())

    def new_turns(self, count: int) -> Entries:
        """Of new callers, ten to a conversation. Their text is not that of the originals."""
        turns = [f"{entry['role'][0].upper()}: {entry['text']}" for entry in islice(self._unseen, count)]
        calls = ((f"new-{secrets.token_hex(6)}", turns[start : start + 10]) for start in range(0, count, 10))
        return [entry for name, said in calls for entry in call(name, *said, who=name, at=_now())]

    def note(self) -> str:
        return f"Keeps a hen that is called {self.rng.choice(_NAMES)}"

    def query(self) -> str:
        """What a caller first said, with a number so that no cache has it. Some of them are in the store."""
        return f"{self.rng.choice(self._openings)} {self.rng.randrange(10**6)}"


def _now() -> str:
    return datetime.now(UTC).isoformat()


class _Original(NamedTuple):
    episode: Episode
    claims: dict[str, Claim]
    memories: dict[str, Memory]
    """Like the claims, by the part of their keys that follows the episode's."""
    vectors: np.ndarray


def _originals(store: Store) -> Iterator[_Original]:
    rows = store.tables.scan(Topic.MEMORIES)
    for key, group in groupby(rows, key=lambda row: row[0].partition("/")[0]):
        memories = {name.removeprefix(key): json.decode(value, type=Memory) for name, value in group}
        prefix = ledger_prefix(DEFAULT, memories[episode_key("")].owner) + key
        ledger = {name.removeprefix(prefix): value for name, value in store.tables.scan(Topic.LEDGER, prefix)}
        episode = json.decode(ledger.pop(episode_key("")), type=Episode)
        claims = {name: json.decode(value, type=Claim) for name, value in ledger.items()}
        vectors = np.array([np.frombuffer(m.vector, np.int8) for m in memories.values()], np.float32)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
        yield _Original(episode, claims, memories, vectors)


def _add_copies(store: Store, count: int) -> None:
    originals = sorted(_originals(store), key=lambda original: original.episode.conversation_id)
    rng, now, tables = np.random.default_rng(0), datetime.now(UTC), store.tables
    dimensions = originals[0].vectors.shape[1]
    noise = rng.standard_normal((10_000, dimensions), np.float32) * (NOISE / dimensions**0.5)

    def copy(caller: Caller, owner: str) -> None:
        age = timedelta(days=DAYS * rng.random())
        # One issue rises on the last day.
        original = originals[0 if age.days == 0 and rng.random() < 0.05 else rng.integers(len(originals))]
        key, ledger = f"{rng.bytes(12).hex()}.0.0", ledger_prefix(DEFAULT, owner)
        conversation_id, at = f"call-{key[:12]}", now - age
        name = Claim(kind="fact", key="name", value=caller.name, observed_at=at, evidence=("0",), single=True)
        rows = {key + part: replace(claim, observed_at=at) for part, claim in original.claims.items()} | {
            claim_key(key, 999): name,
            episode_key(key): replace(
                original.episode, conversation_id=conversation_id, started_at=at, ended_at=at
            ),
        }
        tables.write(Topic.LEDGER, [(ledger + row, json.encode(value)) for row, value in rows.items()])
        vectors = pack(original.vectors + noise[rng.integers(len(noise), size=len(original.vectors))])
        own = {"episode": key, "conversation_id": conversation_id, "at": at}
        tables.write(
            Topic.MEMORIES,
            [
                (key + part, json.encode(replace(m, **own, vector=vector, owner=m.owner and owner)))
                for (part, m), vector in zip(original.memories.items(), vectors, strict=True)
            ],
        )

    frequent = Caller.numbered(count)._replace(external_id=FREQUENT)
    owners = [(Caller.numbered(number), rng.bytes(12).hex()) for number in range(count)]
    for number in range(FREQUENT_CALLS):
        owners.insert(number * len(owners) // FREQUENT_CALLS, (frequent, FREQUENT))
    for start in range(0, len(owners), CALLERS_A_STEP):
        some = owners[start : start + CALLERS_A_STEP]
        with tables.transaction():
            step = Step(tables, Topic.LEDGER, now)
            for caller, owner in some:
                copy(caller, owner)
                for handle in caller.handles():
                    step.publish(Topic.HANDLES, handle_key(DEFAULT, handle), HandleOwner(owner))
            MemoryStage(store.settings).apply(
                [Handles(DEFAULT, owner, c.handles()) for c, owner in some], step
            )
            step.write_state()
            for topic, key, value in step.outputs:
                tables.write(topic, [(key, value)])

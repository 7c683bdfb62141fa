"""Runs typed conversations through the real stages, on tables that exist only in memory, for one request."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, json
from msgspec.structs import replace

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.deployment import Deployment
from wespoke.embedded.driver import Driver
from wespoke.models import Models
from wespoke.monitoring.totals import Totals
from wespoke.store import Store
from wespoke_connectors.llm.settings import LlmSettings
from wespoke_connectors.qdrant.settings import QdrantSettings
from wespoke_connectors.tables import Tables
from wespoke_schemas.api import Body, Text
from wespoke_schemas.commands import Command
from wespoke_schemas.entry import Customer, Entry, Role
from wespoke_schemas.export import Export
from wespoke_schemas.topics import Topic

CALLER = "trial"
MOST_CONVERSATIONS, MOST_TURNS = 5, 100
TURN_SECONDS = 10


class TrialTurn(Body, frozen=True, kw_only=True):
    role: Role
    text: Text


Turns = Annotated[list[TrialTurn], Meta(min_length=1, max_length=MOST_TURNS)]


class Trial(Struct, frozen=True):
    memory: Export | None
    """What would be held, with the masked turns. Null if the settings for all agents keep nothing."""
    context: str
    """What an agent would be told on the next call."""


class _Scratch(Store):
    """It has a store's rules and loaded models, and none of its data, servers or metrics. For one thread."""

    def __init__(self, real: Store) -> None:
        settings = replace(real.settings, kafka=None, llm=LlmSettings(), qdrant=QdrantSettings(), agents={})
        super().__init__(settings, Tables(Path(":memory:")))
        self._adopt(json.encode(Deployment.new(settings)))
        self.models = Models(settings)
        for name in ("masker", "embedder", "extractor"):
            setattr(self.models, name, getattr(real.models, name))
        self._driver = Driver(self, Totals())

    def catch_up(self, *topics: Topic) -> None:
        """The tables are the record."""

    def ingest(self, entries: Iterable[Entry]) -> None:
        self._driver.ingest(entries)

    def send(self, *commands: Command) -> bool:
        self._driver.step([], commands)
        return True

    def put(self, topic: Topic, key: str, value: object | None) -> None:
        self.tables.write(topic, [(key, None if value is None else json.encode(value))])


def try_out(store: Store, conversations: Sequence[Turns], now: datetime) -> Trial:
    """The conversations are one new caller's, a day apart, and the last has just ended."""
    with _Scratch(store) as scratch:
        scratch.ingest(_entries(conversations, now))
        view = View(scratch, Grant(role="admin"))
        if (individual_id := view.known(CALLER)) is None:
            return Trial(None, "")
        profile = view.profile(individual_id, now)
        return Trial(view.holdings(profile, messages=True), view.context(profile, now))


def _entries(conversations: Sequence[Turns], now: datetime) -> Iterator[Entry]:
    for number, turns in enumerate(conversations, 1):
        end = now - timedelta(days=len(conversations) - number)
        for seq, turn in enumerate(turns):
            yield Entry(
                conversation_id=f"trial-{number}",
                entry_id=f"{number}-{seq}",
                seq=seq,
                timestamp=end - timedelta(seconds=TURN_SECONDS * (len(turns) - seq)),
                role=turn.role,
                text=turn.text,
                customer=Customer(external_id=CALLER),
                channel="chat",
            )

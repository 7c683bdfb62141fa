"""What a replay reads again, and under which settings."""

from datetime import datetime
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from msgspec import Struct, json
from msgspec.structs import replace

from wespoke.extraction.local.settings import GRAPH, SHIPPED
from wespoke.identity.settings import ScopeSettings
from wespoke.memory.settings import MemorySettings
from wespoke.replay.standing import PREFIX
from wespoke.settings import Settings
from wespoke_connectors.tables import Tables
from wespoke_schemas.episode import Episode
from wespoke_schemas.topics import Topic

ORIGIN_KEY = f"{PREFIX}origin"

Source = Literal["auto", "input", "messages"]
"""`auto` is the input where it still has a whole conversation, and else the masked messages."""


class Offsets(Struct, frozen=True):
    topic: str
    partition: int
    first: int
    last: int | None


class Plan(Struct, frozen=True):
    source: Source = "auto"
    since: datetime | None = None
    until: datetime | None = None
    offsets: tuple[Offsets, ...] = ()

    def covers(self, episode: Episode) -> bool:
        """By the entries' own timestamps."""
        too_early = self.since is not None and episode.ended_at < self.since
        return not too_early and (self.until is None or episode.started_at < self.until)


class Origin(Struct, frozen=True):
    """A replay's record of how it was made."""

    deployment_id: str
    plan: Plan
    settings: str
    memory: MemorySettings
    scope: ScopeSettings
    """With `memory`, what a profile is rebuilt under when an erasure reaches the replay."""


def origin(tables: Tables) -> Origin | None:
    record = tables.get(Topic.CONTROL, ORIGIN_KEY)
    return json.decode(record, type=Origin) if record else None


def digest(value: object) -> str:
    return blake2b(json.encode(value, order="deterministic"), digest_size=12).hexdigest()


def settings_digest(settings: Settings) -> str:
    """Of all that can change what is remembered, and of no credential."""
    llm = settings.llm
    graph = Path(settings.tagger.folder or SHIPPED) / GRAPH
    weights = blake2b(graph.read_bytes() if graph.is_file() else b"")
    return digest(
        [
            version("wespoke"),
            weights.hexdigest(),
            replace(settings.input, schema_registry={}),
            [llm.model, llm.parameters, llm.max_entries],
            [settings.masking, settings.memory, settings.scope, settings.agent, settings.agents],
        ]
    )

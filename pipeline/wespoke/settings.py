"""Every setting, from wespoke.toml and WESPOKE_* variables. Each table is defined beside its user."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct, field

from wespoke.api.settings import ApiSettings
from wespoke.control.agents import AgentSettings, Overrides, merged
from wespoke.conversation.settings import CadenceSettings
from wespoke.extraction.local.settings import TaggerSettings
from wespoke.identity.settings import ScopeSettings
from wespoke.masking.settings import MaskingSettings
from wespoke.memory.settings import MemorySettings
from wespoke.monitoring.settings import MonitoringSettings
from wespoke.recall.patterns.settings import PatternSettings
from wespoke_connectors.embedding.settings import EmbeddingSettings
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_connectors.kafka.settings import BrokerSettings
from wespoke_connectors.llm.settings import LlmSettings
from wespoke_connectors.qdrant.settings import QdrantSettings
from wespoke_connectors.redis.settings import RedisSettings

PREFIX = "WESPOKE_"
DEFAULT_FILE = Path("wespoke.toml")
LARGEST = 1_000_000_000
"""For any number. Clocks, timers and Kafka's own settings overflow not far beyond it."""

_PATHS = (
    ("data",),
    ("broker", "ssl_ca_file"),
    ("broker", "ssl_certificate_file"),
    ("broker", "ssl_key_file"),
    ("embedding", "folder"),
    ("tagger", "folder"),
    ("masking", "ner_model"),
    ("input", "schema_registry", "ssl.ca.location"),
    ("input", "schema_registry", "ssl.certificate.location"),
    ("input", "schema_registry", "ssl.key.location"),
)
_EXAMPLES = {
    "agents": '{"billing": {"memory": false}}',
    "masking.policy": '{"EMAIL": "mask"}',
    "input.defaults": '{"space": "acme"}',
    "scope.pools": '{"care": ["billing"]}',
}


class BadSettings(ValueError):
    """The message names the setting, and never its value: it may be a password."""


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    data: str = "wespoke-data"
    """The embedded store; with Kafka, this process's local and rebuildable state."""
    kafka: str | None = None
    """Bootstrap servers, as HOST:PORT. Unset, wespoke runs embedded."""
    secret: str | None = None
    """The hash key. Unset, one is generated and kept in the store."""
    threads: Annotated[int, msgspec.Meta(ge=1)] = 2
    """How many threads run the models."""
    broker: BrokerSettings = field(default_factory=BrokerSettings)
    input: FormatSettings = field(default_factory=FormatSettings)
    cadence: CadenceSettings = field(default_factory=CadenceSettings)
    masking: MaskingSettings = field(default_factory=MaskingSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    tagger: TaggerSettings = field(default_factory=TaggerSettings)
    llm: LlmSettings = field(default_factory=LlmSettings)
    memory: MemorySettings = field(default_factory=MemorySettings)
    scope: ScopeSettings = field(default_factory=ScopeSettings)
    agent: AgentSettings = field(default_factory=AgentSettings)
    agents: dict[str, Overrides] = field(default_factory=dict)
    """For single agents, by id, what differs from `agent`."""
    patterns: PatternSettings = field(default_factory=PatternSettings)
    qdrant: QdrantSettings = field(default_factory=QdrantSettings)
    monitoring: MonitoringSettings = field(default_factory=MonitoringSettings)
    redis: RedisSettings = field(default_factory=RedisSettings)
    api: ApiSettings = field(default_factory=ApiSettings)

    def __post_init__(self) -> None:
        for agent_id, overrides in self.agents.items():
            try:
                self.agent.overridden(overrides)
            except msgspec.ValidationError as error:
                raise ValueError(f"agents.{agent_id}: {error}") from None

    def __repr__(self) -> str:
        return f"Settings(data={self.data!r}, kafka={self.kafka!r})"


def load_settings(
    file: Path | None = None, environment: Mapping[str, str] = os.environ, **overrides: Any
) -> Settings:
    """Overrides win over variables, and variables over the file. An override of None is no override."""
    named = file or environment.get(f"{PREFIX}CONFIG")
    path = Path(_from_home(str(named or DEFAULT_FILE)))
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig")) if named or path.exists() else {}
    except (OSError, ValueError) as error:
        raise BadSettings(f"{path}: {error}") from None

    variables = {name.replace("__", "_"): text for name, text in environment.items() if text}
    _refuse_parts(variables)
    for place, default in _places(Settings):
        if (name := _variable(place)) in variables:
            text = variables[name]
            values = merged(values, _at(place, _structured(name, text) if _is_structured(default) else text))
    values = merged(values, {name: value for name, value in overrides.items() if value is not None})
    for place in _PATHS:
        given: Any = values
        for part in place:
            given = given.get(part) if isinstance(given, dict) else None
        if isinstance(given, str):
            values = merged(values, _at(place, _from_home(given)))
    try:
        settings = msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise BadSettings(f"Bad setting: {str(error).replace('$.', '')}") from None
    for place, _ in _places(Settings):
        number = reduce(getattr, place, settings)
        if isinstance(number, int | float) and not number <= LARGEST:
            raise BadSettings(f"Bad setting: {'.'.join(place)} must be a number up to {LARGEST:,}")
    return settings


def _places(table: type[Struct]) -> Iterator[tuple[tuple[str, ...], object]]:
    """The path of each setting, and its default."""
    for setting in msgspec.structs.fields(table):
        default = setting.default_factory() if callable(setting.default_factory) else setting.default
        if isinstance(default, Struct):
            yield from (((setting.name, *place), nested) for place, nested in _places(type(default)))
        else:
            yield (setting.name,), default


def _variable(place: tuple[str, ...]) -> str:
    return PREFIX + "_".join(place).upper()


def _at(place: tuple[str, ...], value: Any) -> dict[str, Any]:
    return {place[0]: _at(place[1:], value) if place[1:] else value}


def _from_home(path: str) -> str:
    """A folder that really is named `~` may hold a store, so it is still found."""
    return path if os.path.exists(path) else os.path.expanduser(path)


def _refuse_parts(variables: Mapping[str, str]) -> None:
    """A variable cannot set one key of a table, because its name loses the key's case and punctuation.

    Other unknown variables are left alone: clients have their own, and Kubernetes makes some.
    """
    places = dict(_places(Settings))
    unknown = sorted(variables.keys() - set(map(_variable, places)))
    for place, default in places.items():
        whole, setting = _variable(place), ".".join(place)
        for name in unknown:
            if name.startswith(f"{whole}_") and _is_structured(default):
                example = _EXAMPLES.get(setting, '{"a": "b"}' if isinstance(default, dict) else '["a", "b"]')
                raise BadSettings(f"Bad setting: {name}: give all of {setting} as JSON: {whole}='{example}'")


def _is_structured(default: object) -> bool:
    return isinstance(default, dict | list | tuple | set | frozenset)


def _structured(name: str, text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        raise BadSettings(f'{name} must be JSON, such as ["a", "b"] or {{"a": "b"}}') from None

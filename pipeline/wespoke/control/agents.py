"""Each agent's switches: `[agent]`, then `[agents.NAME]`, then whatever an operator set in the store."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta, Struct, field, json
from msgspec.structs import force_setattr

from wespoke_connectors.tables import Tables
from wespoke_schemas.claim import Claim
from wespoke_schemas.memory import MemoryKind, field_name
from wespoke_schemas.reading.context import ContextOptions
from wespoke_schemas.topics import Topic

Overrides = dict[str, Any]
"""Some of `AgentSettings`, by name."""
_SINGULAR = {f"{kind}s": kind for kind in get_args(MemoryKind)} | {"entities": "entity"}


class AgentSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    memory: bool = True
    """Off, the agent's conversations are not remembered and it recalls nothing. Nothing is deleted."""
    never_write: frozenset[str] = frozenset({"ticket", "trigger", "anonymous"})
    """Entries with one of these as their `source` are not remembered."""
    never_store: frozenset[str] = frozenset()
    """Kinds of memory (`message`, `preference`) and fields (`health`) that are not kept at all."""
    retention_days: Annotated[float, Meta(gt=0, le=36_500)] | None = None
    """How long after its last entry arrived a conversation, and all that was learned from it, is kept."""
    context: ContextOptions = field(default_factory=ContextOptions)
    similar: Annotated[int, Meta(ge=0, le=20)] = 3
    """How many similar conversations of other callers to show."""
    similar_threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    """How alike they must be. By default, the threshold calibrated for the default embedding model."""

    def __post_init__(self) -> None:
        names = map(field_name, self.never_store)
        force_setattr(self, "never_store", frozenset(_SINGULAR.get(name, name) for name in names))

    def stores(self, claim: Claim) -> bool:
        return self.never_store.isdisjoint((claim.kind, claim.key))

    def overridden(self, overrides: Overrides) -> "AgentSettings":
        """Raises `msgspec.ValidationError` for an unknown name or a bad value."""
        return msgspec.convert(merged(msgspec.to_builtins(self), overrides), AgentSettings, strict=False)


def merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are merged, and any other value from above wins."""
    result = dict(below)
    for name, value in above.items():
        both_tables = isinstance(value, dict) and isinstance(below.get(name), dict)
        result[name] = merged(below[name], value) if both_tables else value
    return result


def agent_key(space: str, agent_id: str) -> str:
    return f"agent/{space}/{agent_id}"


class Agents:
    """Reads the control table on each call, so a change needs no restart."""

    def __init__(self, defaults: AgentSettings, configured: Mapping[str, Overrides], tables: Tables) -> None:
        self._defaults, self._configured, self._tables = defaults, configured, tables
        self._resolved = lru_cache(maxsize=4096)(self._resolve)

    def of(self, space: str, agent_id: str) -> AgentSettings:
        stored = self._tables.get(Topic.CONTROL, agent_key(space, agent_id))
        return self._resolved(agent_id, stored) if stored or agent_id in self._configured else self._defaults

    def _resolve(self, agent_id: str, stored: bytes | None) -> AgentSettings:
        configured = self._defaults.overridden(self._configured.get(agent_id, {}))
        return configured.overridden(json.decode(stored)) if stored else configured

    def overrides(self, space: str) -> dict[str, Overrides]:
        """What operators have set, for each agent that the store or the settings name."""
        prefix = agent_key(space, "")
        stored = {
            key.removeprefix(prefix): json.decode(v) for key, v in self._tables.scan(Topic.CONTROL, prefix)
        }
        return {agent_id: {} for agent_id in self._configured} | stored

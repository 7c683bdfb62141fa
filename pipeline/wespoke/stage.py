"""What a stage is. Both drivers, embedded and Faust, run stages through this and nothing else."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol, TypeVar

from msgspec import json
from msgspec.structs import replace

from wespoke.monitoring.metrics import Tally
from wespoke_connectors.tables import Tables
from wespoke_schemas import commands
from wespoke_schemas.topics import Topic

T = TypeVar("T")

_TRACED = commands.Seen | commands.Assign | commands.Observation


class Output(NamedTuple):
    topic: Topic
    key: str
    value: bytes | None


def addressed(command: commands.Command) -> Output:
    """A command, with the topic and key that bring it to the right stage and partition."""
    value = json.encode(command)
    if isinstance(command, commands.IdentityCommand):
        return Output(Topic.IDENTITY_COMMANDS, command.space, value)
    if isinstance(command, commands.ConversationCommand):
        return Output(Topic.CONVERSATION_COMMANDS, command.conversation_id, value)
    if isinstance(command, commands.LlmCommand):
        return Output(Topic.LLM_COMMANDS, command.conversation_id, value)
    assert isinstance(command, commands.MemoryCommand)
    return Output(Topic.OBSERVATIONS, f"{command.space}/{command.individual_id}", value)


class Step:
    """A stage's state and outputs during one step. The driver commits all of it, or none."""

    def __init__(self, tables: Tables, state: Topic, now: datetime) -> None:
        self._tables, self._state = tables, state
        self.now = now
        self.changed: dict[str, bytes | None] = {}
        self._unwritten: dict[str, bytes | None] = {}
        self.outputs: list[Output] = []
        self.tally = Tally()
        self.arrived: dict[str, float] = {}
        """By conversation id, when the entries behind this step arrived. The driver says, if it knows."""

    def get(self, key: str, model: type[T]) -> T | None:
        value = self.changed[key] if key in self.changed else self._tables.get(self._state, key)
        return None if value is None else json.decode(value, type=model)

    def rows(self, prefix: str, until: str | None = None) -> Iterator[tuple[str, bytes]]:
        self.write_state()
        return self._tables.scan(self._state, prefix, until=until)

    def scan(self, prefix: str, model: type[T]) -> Iterator[tuple[str, T]]:
        return ((key, json.decode(value, type=model)) for key, value in self.rows(prefix))

    def put(self, key: str, value: object) -> None:
        self._change(key, json.encode(value))

    def delete(self, key: str) -> None:
        self._change(key, None)

    def delete_all(self, prefix: str) -> None:
        for key, _ in self.rows(prefix):
            self.delete(key)

    def _change(self, key: str, value: bytes | None) -> None:
        self.changed[key] = self._unwritten[key] = value

    def write_state(self) -> None:
        """Puts the changes so far into the tables. The driver calls it last, inside its transaction."""
        if self._unwritten:
            self._tables.write(self._state, self._unwritten.items())
            self._unwritten = {}

    def publish(self, topic: Topic, key: str, value: object | None) -> None:
        """Writes to a topic that readers follow. None is a tombstone."""
        self.outputs.append(Output(topic, key, None if value is None else json.encode(value)))

    def send(self, command: commands.Command) -> None:
        if isinstance(command, _TRACED) and (arrived := self.arrived.get(command.conversation_id)):
            command = replace(command, arrived=arrived)
        self.outputs.append(addressed(command))

    def trace(self, taken: Sequence[commands.Command]) -> None:
        """Passes these commands' times of arrival on to those that they cause, and at last to the tally."""
        for command in taken:
            if isinstance(command, _TRACED) and command.arrived:
                self.arrived.setdefault(command.conversation_id, command.arrived)
                if isinstance(command, commands.Observation):
                    self.tally.made_readable.append(command.arrived)


class Stage(Protocol):
    """Pure logic: state, commands and a time in; new state and outputs out."""

    name: str
    inbox: Topic
    state: Topic
    decoder: json.Decoder[Any]
    """Decodes the commands on `inbox`."""

    def apply(self, commands: Sequence[Any], step: Step) -> None:
        """Also called with no commands from time to time, so that a stage can act on `step.now`."""
        ...

"""Finds a conversation's masked turns in the memories table, where each batch puts them. No policy here."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import json

from wespoke.store import Store
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.export import Message, Session
from wespoke_schemas.memory import Memory
from wespoke_schemas.topics import Topic

MOST_TURNS = 200

_memory = json.Decoder(Memory)


class Spoken(NamedTuple):
    """The turns of one episode, in time order."""

    leg: str
    owner: str | None
    messages: list[Message]


def episode_messages(store: Store, key: str, agent_id: str) -> list[Message]:
    rows = store.tables.scan(Topic.MEMORIES, f"{key}/m/")
    return _messages([_memory.decode(record) for _, record in rows], agent_id)


def spoken_in(store: Store, space: str, conversation_id: str) -> list[Spoken]:
    """Also where nobody owns the conversation yet."""
    from wespoke.conversation.admission.legs import conversation_key

    turns, owners = defaultdict(list), {}
    for _, record in store.tables.scan(
        Topic.MEMORIES, conversation_key(store.keyring, space, conversation_id) + "."
    ):
        memory = _memory.decode(record)
        if memory.kind == "message":
            turns[memory.episode].append(memory)
        elif memory.kind == "episode":
            owners[memory.episode] = memory.owner
    # Turns from before any agent was named are the first named agent's, so the last turn says whose they are.
    return [
        Spoken(key.split(".")[1], owners.get(key), _messages(turns[key], _agent_of(turns[key])))
        for key in sorted({*turns, *owners})
    ]


def session_of(messages: Sequence[Message], at: datetime, lifetime: timedelta) -> Session | None:
    """The turns since the last silence of a `lifetime`, as a text thread may go on for years."""
    if not messages or messages[-1].at + lifetime <= at:
        return None
    start = len(messages) - 1
    while (
        start > max(len(messages) - MOST_TURNS, 0) and messages[start].at - messages[start - 1].at < lifetime
    ):
        start -= 1
    last = messages[-1]
    return Session(last.conversation_id, last.agent_id, last.at + lifetime, list(messages[start:]))


def _agent_of(turns: list[Memory]) -> str:
    return (turns and turns[-1].agent_id) or DEFAULT


def _messages(turns: list[Memory], agent_id: str) -> list[Message]:
    found = (Message(m.conversation_id, m.entry_id, agent_id, m.role, m.speaker, m.at, m.text) for m in turns)
    return sorted(found, key=lambda message: message.at)

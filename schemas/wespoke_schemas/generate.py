"""Writes the JSON Schema and AsyncAPI files: `python -m wespoke_schemas.generate FOLDER`."""

import sys
from pathlib import Path
from typing import Any

from msgspec import json

from wespoke_schemas.dead_letter import DeadLetter
from wespoke_schemas.entry import Entry
from wespoke_schemas.episode import Episode
from wespoke_schemas.memory import Memory
from wespoke_schemas.profile import HandleOwner, Profile
from wespoke_schemas.topics import FORMAT_VERSION, TOPICS, Topic

PUBLIC: dict[Topic, type] = {
    Topic.ENTRIES: Entry,
    Topic.PROFILES: Profile,
    Topic.HANDLES: HandleOwner,
    Topic.MEMORIES: Memory,
    Topic.DEAD_LETTERS: DeadLetter,
}
"""The topics that other programs write or read. The rest are the pipeline's own."""

FILES: dict[str, type] = {
    "entry": Entry,
    "profile": Profile,
    "episode": Episode,
    "handle": HandleOwner,
    "memory": Memory,
    "dead-letter": DeadLetter,
}


def _widen_entry(entry: dict[str, Any]) -> None:
    """The model is an entry after decoding. A producer may use the aliases, and a message needs its text."""
    entry["properties"]["role"] = {"enum": ["customer", "agent", "system", "tool", "user", "assistant", None]}
    entry["if"] = {"properties": {"type": {"const": "message"}}}
    entry["then"] = {"required": ["role", "text"]}


def json_schema(model: type) -> dict[str, Any]:
    schema = json.schema(model)
    if model is Entry:
        _widen_entry(schema["$defs"]["Entry"])
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def asyncapi() -> dict[str, Any]:
    payloads, schemas = json.schema_components(PUBLIC.values(), ref_template="#/components/schemas/{name}")
    _widen_entry(schemas["Entry"])
    channels, operations = {}, {}
    for (topic, model), payload in zip(PUBLIC.items(), payloads, strict=True):
        spec = TOPICS[topic]
        key = {"type": "string", "description": spec.key}
        policy = ["compact" if spec.compacted else "delete"]
        channels[topic.value] = {
            "address": f"wespoke.{topic}",
            "description": spec.holds + (" A null value deletes its key." if spec.compacted else ""),
            "messages": {model.__name__: {"payload": payload, "bindings": {"kafka": {"key": key}}}},
            "bindings": {"kafka": {"topicConfiguration": {"cleanup.policy": policy}}},
        }
        action = "receive" if topic is Topic.ENTRIES else "send"
        operations[f"{action}-{topic}"] = {"action": action, "channel": {"$ref": f"#/channels/{topic}"}}
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "wespoke", "version": str(FORMAT_VERSION)},
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": operations,
        "components": {"schemas": schemas},
    }


def documents() -> dict[str, bytes]:
    """Each file's path within the folder, and its content."""
    made = {f"json/{name}.json": json_schema(model) for name, model in FILES.items()}
    made["asyncapi.json"] = asyncapi()
    return {name: json.format(json.encode(document), indent=2) + b"\n" for name, document in made.items()}


if __name__ == "__main__":
    for name, content in documents().items():
        path = Path(sys.argv[1]) / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)

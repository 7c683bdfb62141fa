"""Every topic, with its key and its retention. The embedded store has a table for each compacted one."""

from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

FORMAT_VERSION = 1
"""The version of everything stored: topics, tables and indexes."""


class Topic(StrEnum):
    """A topic's name after its namespace: `wespoke.entries`."""

    ENTRIES = "entries"
    REKEYED = "rekeyed"
    DEAD_LETTERS = "dead-letters"
    CONVERSATION_COMMANDS = "conversation-commands"
    IDENTITY_COMMANDS = "identity-commands"
    LLM_COMMANDS = "llm-commands"
    OBSERVATIONS = "observations"
    CONVERSATIONS = "conversations"
    IDENTITIES = "identities"
    LLM = "llm"
    LEDGER = "ledger"
    MEMORIES = "memories"
    HANDLES = "handles"
    PROFILES = "profiles"
    CONTROL = "control"
    AUDIT = "audit"


class TopicSpec(NamedTuple):
    compacted: bool
    """Compacted with one key for each item, or else expiring. Either way an erasure reaches it."""
    key: str
    holds: str


TOPICS = {
    Topic.ENTRIES: TopicSpec(False, "conversation_id", "Raw entries, as contact centres send them."),
    Topic.REKEYED: TopicSpec(False, "conversation_id", "Encrypted entries that came on another partition."),
    Topic.DEAD_LETTERS: TopicSpec(False, "topic/partition/offset", "Where each bad record is, and why."),
    Topic.CONVERSATION_COMMANDS: TopicSpec(False, "conversation_id", "Orders to the conversation stage."),
    Topic.IDENTITY_COMMANDS: TopicSpec(False, "space", "Handles seen together, links and erasures."),
    Topic.LLM_COMMANDS: TopicSpec(False, "conversation_id", "Masked turns for the LLM extractor, if any."),
    Topic.OBSERVATIONS: TopicSpec(False, "space/individual_id", "Claims and episodes for their owner."),
    Topic.CONVERSATIONS: TopicSpec(True, "opaque", "State of the conversation stage."),
    Topic.IDENTITIES: TopicSpec(True, "opaque", "State of the identity stage."),
    Topic.LLM: TopicSpec(True, "opaque", "State of the LLM stage: the turns that await a call."),
    Topic.LEDGER: TopicSpec(True, "space/individual_id/…", "Every claim and episode of each individual."),
    Topic.MEMORIES: TopicSpec(True, "opaque", "Masked messages, claims and episodes, with their vectors."),
    Topic.HANDLES: TopicSpec(True, "space/SHA-256 of kind:value", "The individual that a handle names."),
    Topic.PROFILES: TopicSpec(True, "space/pool/individual_id", "The profile of each individual and pool."),
    Topic.CONTROL: TopicSpec(True, "name", "The deployment's format version, hash key and settings."),
    Topic.AUDIT: TopicSpec(True, "space/time/id", "Who changed or exported what, without any content."),
}


def profile_key(space: str, pool: str, individual_id: str) -> str:
    return f"{space}/{pool}/{individual_id}"


def handle_key(space: str, handle: str) -> str:
    """The key of a `kind:value` handle. It is hashed so that its tombstone does not spell the handle."""
    return f"{space}/{sha256(handle.encode()).hexdigest()}"

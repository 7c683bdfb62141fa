"""Records of the memories topic with made-up vectors, for tests that need no model."""

from datetime import UTC, datetime
from zlib import crc32

import numpy as np
from msgspec import json

from wespoke_connectors.embedding.packing import pack
from wespoke_schemas.memory import Memory, message_key

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)


def vector(text, dimensions=384):
    """The same for the same text, and unrelated to any other text's."""
    return np.random.default_rng(crc32(text.encode())).normal(size=dimensions).astype(np.float32)


def record(episode, number, text, *, kind="message", space="default", at=NOON, dimensions=384):
    memory = Memory(
        kind=kind,
        space=space,
        episode=episode,
        conversation_id="conversation-7",
        text=text,
        at=at,
        vector=pack(vector(text, dimensions)[np.newaxis])[0],
        speaker="Marguerite",
    )
    return message_key(episode, number), json.encode(memory)

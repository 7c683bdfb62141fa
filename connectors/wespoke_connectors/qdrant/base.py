"""What search asks of an index. An index answers with keys: the text stays in the memories table."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b
from typing import NamedTuple, Protocol

from wespoke_connectors.tables import Row
from wespoke_schemas.memory import MemoryKind
from wespoke_schemas.topics import FORMAT_VERSION

Scores = dict[str, float]
"""Keys of the memories topic with their scores, best first."""


class Scope(NamedTuple):
    """The points that a question to the index is about."""

    space: str
    kinds: Sequence[MemoryKind] | None
    """None is all that the episodes have, and is the quickest. It needs `episodes`."""
    episodes: Sequence[str] | None = None
    """Episode keys. None is every episode of the space."""
    since: datetime | None = None
    before: datetime | None = None


class Matches(NamedTuple):
    meaning: Scores
    """Cosines with the query's vector."""
    words: list[Scores]
    """BM25 scores for each of the query's terms, with the term's rarity taken within the scope."""


class Index(Protocol):
    def write(self, rows: Sequence[Row]) -> None:
        """Applies records and tombstones of the memories topic in order. Returns once they are durable."""
        ...

    def search(self, scope: Scope, vector: Sequence[float], text: str, limit: int) -> Matches:
        """At most `limit` keys for the vector, and as many for each term of the text."""
        ...

    def sample(self, scope: Scope, limit: int) -> list[str]:
        """Every key in the scope, or an even and repeatable sample if there are more than `limit`."""
        ...

    def count(self, scope: Scope) -> int: ...

    def close(self) -> None: ...


def collection_prefix(deployment_id: str) -> str:
    return f"wespoke-{deployment_id}-"


def collection_name(deployment_id: str, embedding_model: str) -> str:
    """Another deployment, model or format has another name, so their points can never mix."""
    model = blake2b(embedding_model.encode(), digest_size=4).hexdigest()
    return f"{collection_prefix(deployment_id)}{model}-v{FORMAT_VERSION}"

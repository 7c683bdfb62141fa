"""What the conversation stage asks of an extractor."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from wespoke_schemas.claim import Claim
from wespoke_schemas.episode import Story
from wespoke_schemas.turn import Turn


class Batch(NamedTuple):
    """The next turns of one conversation with one agent, in order. Never holds `system` turns."""

    turns: Sequence[Turn]
    state: bytes | None = None
    """What the previous batch's extraction returned; None for the first."""
    shared: bool = False
    """The conversation's visibility is `shared`, so it may give `resource` claims."""


class Extraction(NamedTuple):
    claims: list[Claim]
    """New claims only, in the order in which they were said."""
    story: Story
    """The whole conversation so far."""
    state: bytes
    """JSON of bounded size. It is stored with every batch, so keep it small."""
    acts: Sequence[frozenset[str]] = ()
    """Each turn's acts, if the extractor tags them. They show the episode and an LLM which turns matter."""


class Extractor(Protocol):
    def extract(self, batches: Sequence[Batch]) -> list[Extraction]:
        """One extraction for each batch. May be called from several threads at once.

        A turn's result depends only on it and the turns before it: neither on where batches are cut,
        nor on the other batches. The stage embeds the same turns' texts right after this call.
        """
        ...

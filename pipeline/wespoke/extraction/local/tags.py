"""What the tagger finds in one turn. training/LABELS.md defines the labels and acts."""

from typing import NamedTuple


class Span(NamedTuple):
    """A labelled stretch of the turn's text, in code points, end exclusive."""

    start: int
    end: int
    label: str
    modifier: str = ""
    """`-` no longer true, `~` short-lived, `?` only proposed, or empty."""
    confidence: float = 1.0


class Tags(NamedTuple):
    acts: frozenset[str] = frozenset()
    spans: tuple[Span, ...] = ()
    gists: tuple[tuple[int, int], ...] = ()
    """Start and end of the clauses that a summary would keep."""

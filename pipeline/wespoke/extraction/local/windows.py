"""What the tagger reads: a stretch of one turn, after the end of the turns before it.

Training and tagging both go through this module, so that they see the same input.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from wespoke_connectors.embedding.onnx import KEPT_PIECES, Ids, OnnxEmbedder

CONTEXT_TURNS = 3
CONTEXT_CHARACTERS = 160
CONTEXT_PIECES = 34
MAX_CHARACTERS = 8000
"""Only this much of a turn is tagged."""
SHAPES = 3
MARKS = 4 * SHAPES
"""A piece's mark tells its speaker, whether it is context, and its letter case."""

_WINDOW_PIECES = KEPT_PIECES
_OVERLAP_PIECES = 16
_CONTEXT_PIECES_A_TURN = 18
_SENTENCE_ENDS = frozenset(".!?\n")


class Said(NamedTuple):
    by_caller: bool
    text: str
    vector: bytes = b""
    """The whole turn's embedding, packed. The next turn's windows carry it."""


class Pieces(NamedTuple):
    """A text as word pieces."""

    ids: Ids
    shapes: tuple[int, ...]
    offsets: tuple[tuple[int, int], ...]
    starts_word: tuple[bool, ...]


class Window(NamedTuple):
    """The pieces to tag, and what came before them. The encoder reads only the first."""

    ids: Ids
    marks: tuple[int, ...]
    """Has one more at each end, for the encoder's opening and closing."""
    context: Ids
    context_marks: tuple[int, ...]
    previous: bytes
    """The vector of the turn before, or nothing."""

    def shape(self) -> tuple[int, int]:
        return len(self.ids), len(self.context)


def _shape(word: str) -> int:
    if not word[:1].isupper():
        return 0
    return 2 if len(word) > 1 and word.isupper() else 1


def _context_budget(by_caller: bool, pieces: int) -> int:
    """The shorter a turn, the more it leans on what came before. An agent's lines seldom do."""
    if by_caller:
        return max(8, CONTEXT_PIECES - pieces)
    return 14 if pieces <= 7 else 0


class Windower:
    """Cuts turns into windows. Safe to call from threads."""

    def __init__(self, encoder: OnnxEmbedder) -> None:
        self._encoder = encoder
        self._pieces = lru_cache(2048)(self._split)

    def cut(self, turn: Said, before: Sequence[Said]) -> tuple[Pieces, list[Window]]:
        """The turn's pieces, and windows that cover them in order. Nearly always there is one."""
        text = turn.text[:MAX_CHARACTERS]
        pieces = self._pieces(text) if len(text) <= 4 * CONTEXT_CHARACTERS else self._split(text)
        ids, marks = self._context(before, _context_budget(turn.by_caller, len(pieces.ids)))
        previous = before[-1].vector if ids else b""
        as_context = turn.by_caller * SHAPES
        as_turn = as_context + 2 * SHAPES
        windows: list[Window] = []
        start = 0
        while start < len(pieces.ids) or not windows:
            end = _window_end(text, pieces, start)
            own_marks = (as_turn, *[as_turn + shape for shape in pieces.shapes[start:end]], as_turn)
            windows.append(Window(pieces.ids[start:end], own_marks, tuple(ids), tuple(marks), previous))
            overlap = slice(max(0, end - _OVERLAP_PIECES), end)
            ids, marks = list(pieces.ids[overlap]), [as_context + shape for shape in pieces.shapes[overlap]]
            start, previous = end, b""
        return pieces, windows

    def _context(self, before: Sequence[Said], budget: int) -> tuple[list[int], list[int]]:
        ids: list[int] = []
        marks: list[int] = []
        for said in reversed(before[-CONTEXT_TURNS:]):
            room = min(budget - len(ids), _CONTEXT_PIECES_A_TURN)
            if room < 4:
                break
            pieces = self._pieces(said.text[-CONTEXT_CHARACTERS:])
            ids[:0] = pieces.ids[-room:]
            marks[:0] = [said.by_caller * SHAPES + shape for shape in pieces.shapes[-room:]]
        return ids, marks

    def _split(self, text: str) -> Pieces:
        encoding = self._encoder.split(text)
        offsets, words = encoding.offsets, encoding.word_ids
        return Pieces(
            tuple(encoding.ids),
            tuple([_shape(text[start:end]) for start, end in offsets]),
            tuple(offsets),
            tuple([word != previous for word, previous in zip(words, [None, *words], strict=False)]),
        )


def _window_end(text: str, pieces: Pieces, start: int) -> int:
    """Where a window stops: after a sentence if one ends in its second half, else between words."""
    limit = start + _WINDOW_PIECES
    if len(pieces.ids) <= limit:
        return len(pieces.ids)
    ends = [end for end in range(limit, limit - _WINDOW_PIECES // 2, -1) if pieces.starts_word[end]]
    for end in ends:
        if not _SENTENCE_ENDS.isdisjoint(text[pieces.offsets[end - 1][0] : pieces.offsets[end][0]]):
            return end
    return ends[0] if ends else limit

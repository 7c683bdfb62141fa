"""Masks one turn, given what the turns before it left open."""

import re

from msgspec import Struct

from wespoke.masking.settings import MaskingSettings
from wespoke.masking.state import MaskState
from wespoke_schemas.entry import Role
from wespoke_schemas.turn import MaskedText

_SECRET = re.compile(r"(?P<EMAIL>(?<!\S)[^\s@]+@\S+\w)|(?P<NUMBER>\d(?:[ .-]?\d){6,})")


class Span(Struct, frozen=True):
    """Code-point offsets in the original text, replaced by `<type>`."""

    start: int
    end: int
    type: str


class Masked(Struct, frozen=True):
    text: MaskedText
    spans: tuple[Span, ...] = ()


class Masker:
    """Pure and thread-safe."""

    def __init__(self, settings: MaskingSettings) -> None:
        self._settings = settings

    def mask(
        self, state: MaskState, role: Role, text: str, *, after_gap: bool = False
    ) -> tuple[Masked, MaskState]:
        spans = tuple(Span(m.start(), m.end(), str(m.lastgroup)) for m in _SECRET.finditer(text))
        return Masked(MaskedText(_SECRET.sub(lambda m: f"<{m.lastgroup}>", text)), spans), state

"""Masks one turn, given what the turns before it left open."""

from msgspec import Struct

from wespoke.masking import kinds
from wespoke.masking.allowed import AllowList
from wespoke.masking.dialogue.carry import across_gap
from wespoke.masking.learned.spotter import spotter
from wespoke.masking.presidio.recognizers import Recognizers
from wespoke.masking.search import TurnSearch
from wespoke.masking.settings import MaskingSettings
from wespoke.masking.state import MaskState
from wespoke.masking.text.markup import may_hold_markup, readings
from wespoke.masking.text.tokens import Tokens
from wespoke_schemas.entry import Role
from wespoke_schemas.turn import MaskedText

_WITHIN_A_VALUE = ("", " ", ",", ", ", ". ", "-", " - ")


class Span(Struct, frozen=True):
    """Code-point offsets in the original text, replaced by `<type>`."""

    start: int
    end: int
    type: str


class Masked(Struct, frozen=True):
    text: MaskedText
    spans: tuple[Span, ...] = ()
    """In order, and not overlapping."""


class MaskingError(Exception):
    """Masking failed, so the text must go nowhere. Neither this error nor its causes hold any of it."""


class Masker:
    """Pure and thread-safe. Time is linear in the length of a text."""

    def __init__(self, settings: MaskingSettings) -> None:
        self._masked = settings.masked_types()
        self._allowed = AllowList(settings)
        self._recognizers = Recognizers(settings)
        # Loaded now, so that threads share one copy.
        spotter()
        self._has_patterns = bool(settings.patterns)
        self._needs_model = not self._masked.isdisjoint((kinds.NAME, kinds.ADDRESS))
        if self._has_patterns or self._needs_model:
            # A model that cannot be loaded stops the start, rather than the first turn.
            self._recognizers.load()

    def load(self) -> None:
        """Loads Presidio now. Otherwise the first value that needs a recogniser waits a second for it."""
        self._recognizers.load()

    def mask(
        self, state: MaskState, role: Role, text: str, *, after_gap: bool = False
    ) -> tuple[Masked, MaskState]:
        """The masked turn, and the state for the conversation's next turn. Raises only `MaskingError`.

        `after_gap` says that the turn before is missing or that this one is late. What it answers is then
        unknown, so every run of digits is masked. A `tool` entry neither reads the state nor changes it.
        """
        known = MaskState() if role == "tool" else across_gap(state) if after_gap else state
        masked, following = self._fail_closed(known, text, role == "customer", after_gap, wary=False)
        return masked, state if role == "tool" else following

    def mask_note(self, text: str) -> MaskedText:
        """Masks words that were taken out of a conversation. Raises only `MaskingError`.

        The question that they answered is unknown, so whatever is written like a password is masked.
        """
        return self._fail_closed(MaskState(), text, caller=True, after_gap=False, wary=True)[0].text

    def _fail_closed(
        self, state: MaskState, text: str, caller: bool, after_gap: bool, wary: bool
    ) -> tuple[Masked, MaskState]:
        try:
            search = self._search_readings if may_hold_markup(text) else self._search
            spans, following = search(state, text, caller, after_gap, wary)
            return _replace(text, spans) if spans else Masked(MaskedText(text)), following
        except Exception as error:
            failure = type(error).__name__
        # Raised out here so that the first error, which may quote the text, is not attached.
        raise MaskingError(f"masking failed with {failure}")

    def _search_readings(
        self, state: MaskState, text: str, caller: bool, after_gap: bool, wary: bool
    ) -> tuple[list[Span], MaskState]:
        """What any reading finds is masked, and the plainest gives the state."""
        ways = readings(text)
        results = [self._search(state, reading.text, caller, after_gap, wary) for reading in ways]
        spans = [
            Span(*reading.in_original(span.start, span.end), span.type)
            for reading, (found, _) in zip(ways, results, strict=True)
            for span in found
        ]
        return _joined(text, spans), results[0][1]

    def _search(
        self, state: MaskState, text: str, caller: bool, after_gap: bool, wary: bool
    ) -> tuple[list[Span], MaskState]:
        tokens = Tokens(text)
        search = TurnSearch(tokens, state, caller, self._recognizers)
        search.written()
        search.worded(wary=wary)
        search.numbers(self._masked, self._allowed, every_run=after_gap)
        search.spelled()
        search.spotted(self._allowed)
        if self._has_patterns:
            search.custom()
        if self._needs_model:
            search.names_and_addresses()
        following = search.following_state()
        if not search.found:
            return [], following
        masked = self._masked | {kinds.NUMBER} if after_gap else self._masked
        found = self._allowed.filter(tokens, [value for value in search.found if value.kind in masked])
        spans = [Span(*tokens.in_original(value.start, value.end), value.kind) for value in found]
        return _joined(text, spans), following


def _joined(text: str, values: list[Span]) -> list[Span]:
    """Where values overlap, one span covers them all, with the type of the first."""
    spans: list[Span] = []
    for value in sorted(values, key=lambda value: (value.start, -value.end)):
        last = spans[-1] if spans else None
        if last and (
            value.start < last.end
            or (last.type == value.type and text[last.end : value.start] in _WITHIN_A_VALUE)
        ):
            spans[-1] = Span(last.start, max(value.end, last.end), last.type)
        else:
            spans.append(value)
    return spans


def _replace(text: str, spans: list[Span]) -> Masked:
    parts: list[str] = []
    done = 0
    for span in spans:
        parts += (text[done : span.start], f"<{span.type}>")
        done = span.end
    return Masked(MaskedText("".join((*parts, text[done:]))), tuple(spans))

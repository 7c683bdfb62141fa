"""Masks one turn, given what the turns before it left open."""

import re
from collections.abc import Iterator

from msgspec import Struct

from wespoke.masking import kinds
from wespoke.masking.allowed import AllowList
from wespoke.masking.cues import Cue, find_cues
from wespoke.masking.dialogue import advance
from wespoke.masking.emails import find_emails
from wespoke.masking.extent import extent_of
from wespoke.masking.numbers import NumberReader
from wespoke.masking.pieces import STARTERS, Form
from wespoke.masking.places import find_addresses, find_given
from wespoke.masking.recognizers import Recognizers
from wespoke.masking.runs import find_runs, is_letter
from wespoke.masking.settings import MaskingSettings
from wespoke.masking.state import Dictation, MaskState, Subject, Weight
from wespoke.masking.talk import FILLERS
from wespoke.masking.tokens import Found, Tokens
from wespoke.masking.worded import WordReader
from wespoke.masking.written import find_ibans, find_keys
from wespoke_schemas.entry import Role
from wespoke_schemas.turn import MaskedText

_FIGURE = re.compile("[0-9]")
_KEY_MARK = re.compile("[_=]|://|[a-z][A-Z]{2}|A[KS]IA")
_WITHIN_A_VALUE = ("", " ", ", ", ". ", "-", " - ", ",")
_UNKNOWN_QUESTION = MaskState((Subject(kinds.PASSWORD, Weight.NAMED),))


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
        self._has_patterns = bool(settings.patterns)
        self._needs_model = not self._masked.isdisjoint((kinds.NAME, kinds.ADDRESS))
        if self._has_patterns or self._needs_model:
            # A model that cannot be loaded stops the start, rather than the first turn.
            self._recognizers.load()

    def mask(
        self, state: MaskState, role: Role, text: str, *, after_gap: bool = False
    ) -> tuple[Masked, MaskState]:
        """The masked turn, and the state for the conversation's next turn.

        `after_gap` says that the turn before is missing or that this one is late. What it answers is then
        unknown, so every run of digits is masked. A `tool` entry neither reads the state nor changes it.
        """
        try:
            known = _UNKNOWN_QUESTION if after_gap else MaskState() if role == "tool" else state
            tokens = Tokens(text)
            found, following = self._find(known, tokens, role == "customer", after_gap)
            return _replace(text, tokens, found), state if role == "tool" else following
        except Exception as error:
            failure = type(error).__name__
        # Raised out here so that the first error, which may quote the text, is not attached.
        raise MaskingError(f"masking failed with {failure}")

    def _find(
        self, state: MaskState, tokens: Tokens, caller: bool, after_gap: bool
    ) -> tuple[list[Found], MaskState]:
        context = frozenset(subject.kind for subject in state.subjects)
        has_figures = _FIGURE.search(tokens.text) is not None
        found = list(find_emails(tokens, expected=kinds.EMAIL in context))
        if has_figures:
            found += find_ibans(tokens, self._recognizers)
        if has_figures or _KEY_MARK.search(tokens.text):
            found += find_keys(tokens, self._recognizers)
        dictation = _dictation_of(tokens, found[-1]) if found else None
        taken = _words_of(tokens, found)

        cues = find_cues(tokens, context, taken)
        for cue in cues:
            cue.answered = any(value.kind == cue.kind for value in found[:3])
        if not kinds.WORDED.isdisjoint(context) or any(cue.kind in kinds.WORDED for cue in cues):
            reader = WordReader(tokens, cues, taken, state, caller)
            worded = list(reader.read())
            found += worded
            taken |= _words_of(tokens, worded)
            dictation = dictation or reader.dictation

        spelling = state.dictation is not None or bool(context)
        if has_figures or not STARTERS.isdisjoint(tokens.words) or (spelling and len(tokens.words) < 9):
            taken.update(index for cue in cues for index in range(cue.first, cue.last + 1))
            numbers = NumberReader(tokens, cues, state, self._recognizers, caller)
            found += self._find_numbers(numbers, tokens, taken, after_gap)
            if numbers.dictation is not state.dictation:
                dictation = numbers.dictation
        if not found and (kind := _spelled_kind(tokens, state)):
            letters = [index for index in range(len(tokens.words)) if _is_spelled(tokens, index)]
            found.append(tokens.found(letters[0], letters[-1], kind))
            dictation = Dictation(kind)
        found += self._find_configured(state, tokens, cues, caller)

        found = [
            value
            for value in found
            if value.kind in self._masked or (after_gap and value.kind == kinds.NUMBER)
        ]
        if after_gap and dictation is None and found:
            dictation = Dictation(kinds.NUMBER)
        return self._allowed.filter(tokens, found), advance(state, tokens, cues, caller, dictation)

    def _find_numbers(
        self, numbers: NumberReader, tokens: Tokens, taken: set[int], after_gap: bool
    ) -> Iterator[Found]:
        runs = find_runs(tokens, taken)
        allowed = self._allowed.words(tokens) if runs else set()
        for run in runs:
            is_allowed = self._allowed.has_number(run.chain) or {run.first, run.last} <= allowed
            kind = numbers.read(run, allowed=is_allowed)
            if after_gap and kind not in self._masked:
                in_a_sentence = run.form is Form.MEASURE or len(tokens.words) > 3
                lone_word = run.first == run.last and not tokens.words[run.first].isdigit()
                kind = kind if lone_word and in_a_sentence and len(run.chain) < 3 else kinds.NUMBER
            if kind in kinds.MASKED_BY_DEFAULT:
                first, last = extent_of(tokens, run, kind, taken)
                start, end = tokens.start(first), tokens.end(last)
                if kind != kinds.CARD and tokens.gaps[first].endswith(("+", "(")):
                    start -= tokens.gaps[first][-1] == "+" or ")" in tokens.text[start:end]
                yield Found(start, end, kind)
            elif kind in self._masked:
                yield tokens.found(run.first, run.last, kind)

    def _find_configured(
        self, state: MaskState, tokens: Tokens, cues: list[Cue], caller: bool
    ) -> Iterator[Found]:
        if self._has_patterns:
            yield from self._recognizers.search(tokens.text, kinds.CUSTOM)
        if self._needs_model and tokens.words:
            yield from self._recognizers.search(tokens.text, kinds.NAME)
            yield from find_given(tokens, cues, state, caller)
            yield from find_addresses(tokens)


def _words_of(tokens: Tokens, found: list[Found]) -> set[int]:
    return {index for value in found for index in tokens.within(value.start, value.end)}


def _dictation_of(tokens: Tokens, value: Found) -> Dictation:
    lengths = tuple(min(len(tokens.words[index]), 99) for index in tokens.within(value.start, value.end)[:6])
    return Dictation(value.kind, lengths=lengths, finished=True)


def _is_spelled(tokens: Tokens, index: int) -> bool:
    return is_letter(tokens, index) and tokens.words[index] != "k" and tokens.written(index) != "OK"


def _spelled_kind(tokens: Tokens, state: MaskState) -> str | None:
    """The type of the id that a turn of nothing but letters spells a part of."""
    if not (state.subjects and 0 < len(tokens.words) < 24):
        return None
    open_kinds = [subject.kind for subject in state.subjects if subject.weight is Weight.ASKED]
    if not open_kinds and state.dictation and state.dictation.age <= 2:
        open_kinds = [state.dictation.kind]
    kind = next((kind for kind in open_kinds if kind in kinds.LETTERED - kinds.WORDED), None)
    if kind is None:
        return None
    spelled = [_is_spelled(tokens, index) for index in range(len(tokens.words))]
    rest = [word for word, is_one in zip(tokens.words, spelled, strict=True) if not is_one]
    return kind if any(spelled) and (FILLERS | {"for", "letter", "with", "starts"}).issuperset(rest) else None


def _replace(text: str, tokens: Tokens, found: list[Found]) -> Masked:
    """Where values overlap, one span covers them all, with the type of the first."""
    if not found:
        return Masked(MaskedText(text))
    spans: list[Span] = []
    for value in sorted(found, key=lambda value: (value.start, -value.end)):
        start, end = tokens.in_original(value.start, value.end)
        last = spans[-1] if spans else None
        if last and (
            start < last.end or (last.type == value.kind and text[last.end : start] in _WITHIN_A_VALUE)
        ):
            spans[-1] = Span(last.start, max(end, last.end), last.type)
        else:
            spans.append(Span(start, end, value.kind))
    parts, done = [], 0
    for span in spans:
        parts += (text[done : span.start], f"<{span.type}>")
        done = span.end
    return Masked(MaskedText("".join((*parts, text[done:]))), tuple(spans))

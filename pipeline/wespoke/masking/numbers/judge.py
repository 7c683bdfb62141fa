"""Decides what each number of a turn is, from the words beside it, the turns before it, and its shape."""

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.figures.number import Number
from wespoke.masking.figures.pieces import Form
from wespoke.masking.figures.runs import Run
from wespoke.masking.kinds import SECRETS
from wespoke.masking.numbers.by_card import by_card_nearby, by_missing_code, gave_card
from wespoke.masking.numbers.by_cue import TurnCues
from wespoke.masking.numbers.by_last_value import by_correction, by_dictation
from wespoke.masking.numbers.by_manner import as_misformatted_code, by_manner
from wespoke.masking.numbers.by_neighbour import by_neighbour
from wespoke.masking.numbers.by_question import by_question, by_subject
from wespoke.masking.numbers.by_shape import (
    by_shape,
    is_national_insurance,
    is_shipment,
    is_valid_card,
    is_written_ssn,
)
from wespoke.masking.numbers.context import Context
from wespoke.masking.presidio.recognizers import Recognizers
from wespoke.masking.state import MaskState
from wespoke.masking.text.tokens import Tokens

_MAY_BE_KEPT = SECRETS - kinds.ALWAYS_MASKED


class NumberJudge:
    """Judges the runs of one turn in order. `context.dictation` is then what the turn leaves open.

    `wary` says that locks or logins are the subject, or that the question gave no hint of its answer.
    """

    def __init__(
        self,
        tokens: Tokens,
        cues: list[Cue],
        state: MaskState,
        recognizers: Recognizers,
        caller: bool,
        *,
        wary: bool,
    ) -> None:
        self._tokens, self._recognizers, self._caller = tokens, recognizers, caller
        self._cues = TurnCues(tokens, cues)
        self.context = Context(state, self._cues, caller, wary=wary)
        self._previous: Number | None = None
        self._previous_kind: str | None = None

    def kind_of(self, run: Run, *, allowed: bool) -> str | None:
        """The type of the run, secret or not. None if it is nothing in particular.

        A run that the operator has `allowed` is a secret only if it is plainly one that no policy keeps.
        """
        if run.form is Form.MEASURE:
            return (
                as_misformatted_code(self.context, Number(self._tokens, run)) if self.context.asked else None
            )
        number = Number(self._tokens, run)
        kind = self._explained(number)
        if allowed and kind not in kinds.ALWAYS_MASKED:
            kind = kinds.PRODUCT
        if kind is None:
            shape = by_shape(number, self._recognizers)
            kind = shape if shape in SECRETS else by_manner(self.context, number) or shape
        if kind != kinds.CARD and is_valid_card(number, self._recognizers):
            kind = kinds.CARD
        elif kind in _MAY_BE_KEPT and is_written_ssn(number):
            kind = kinds.SSN
        self._previous, self._previous_kind = number, kind
        if kind:
            self.context.note(number, kind)
        elif not self._caller and number.names_day() and not number.slight:
            # The caller's next date picks among those on offer.
            self.context.note(number, kinds.SCHEDULE)
        return kind

    def _explained(self, number: Number) -> str | None:
        """Weighs the evidence, strongest first."""
        context, cue = self.context, self._cues.beside(number)
        if number.is_partly_hidden():
            return cue.kind if cue and cue.kind in SECRETS else kinds.CARD
        is_unclaimed = not cue or cue.kind == kinds.SCHEDULE
        if is_unclaimed and gave_card(context) and number.may_be_expiry() and number.before != "at":
            return kinds.EXPIRY
        if (
            cue
            and cue.kind not in SECRETS
            and context.awaited(number) == kinds.DATE_OF_BIRTH
            and number.is_long_ago()
        ):
            return kinds.DATE_OF_BIRTH
        if cue:
            return cue.kind
        if number.street_end():
            return kinds.ADDRESS
        if self._previous and (kind := by_neighbour(context, number, self._previous, self._previous_kind)):
            return kind
        if cue := self._cues.earlier(
            number, harmless=not (context.awaited(number) or number.looks_personal())
        ):
            return cue.kind
        if self._previous and self._ends_a_range(number, self._previous):
            return None
        if is_shipment(number) and context.awaited(number) is None:
            return kinds.REFERENCE
        return self._by_conversation(number) or self._cues.later(number)

    def _by_conversation(self, number: Number) -> str | None:
        context = self.context
        kind = (
            by_card_nearby(context, number) or by_correction(context, number) or by_question(context, number)
        )
        is_answer = kind is not None
        kind = (
            kind
            or by_dictation(context, number)
            or by_subject(context, number)
            or by_missing_code(context, number)
        )
        if kind is None or kind in SECRETS:
            return kind
        # What was spoken of earlier must not vouch for a number that its own turn makes suspect.
        hints = [cue for cue in self._cues.around(number) if cue.kind in kinds.NUMERIC and not cue.answered]
        if context.wary and not is_answer and number.size in (4, 6):
            return None
        is_hinted = any(not is_answer or 0 < number.run.first - cue.last <= 2 for cue in hints)
        if (is_hinted and len(number.written()) >= 6) or is_national_insurance(number):
            return None
        if number.size < kinds.LONG_NUMBER or not self._caller:
            return kind
        repeats = context.dictation is not None and context.dictation.digits == number.size
        return kind if number.before != "plus" and (is_answer or repeats or number.is_bare()) else None

    def _ends_a_range(self, number: Number, before: Number) -> bool:
        """Whether it goes with a harmless number before it: "between two and four"."""
        alike = number.run.follows and number.size < 5 and number.form is before.form
        is_list = number.size == before.size and before.run.digits < number.run.digits
        return alike and self._previous_kind is None and (is_list or not (before.alone or before.slight))

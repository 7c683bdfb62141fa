"""Decides what each number of a turn is, from the words beside it, the turns before it, and its shape."""

from wespoke.masking import kinds
from wespoke.masking.card_details import after_card, by_card_nearby, by_missing_code, gave_card
from wespoke.masking.context import Context
from wespoke.masking.continuation import by_correction, by_dictation, corrects_harmless
from wespoke.masking.cues import Cue
from wespoke.masking.explain import TurnCues
from wespoke.masking.kinds import MASKED_BY_DEFAULT as SECRETS
from wespoke.masking.number import DATED, Number
from wespoke.masking.number_words import word_set
from wespoke.masking.pieces import Form
from wespoke.masking.recognizers import Recognizers
from wespoke.masking.runs import Run
from wespoke.masking.shapes import (
    LONG_NUMBER,
    by_shape,
    is_national_insurance,
    is_shipment,
    is_valid_card,
    is_written_ssn,
)
from wespoke.masking.state import MaskState
from wespoke.masking.talk import COPULAS, FUNCTION_WORDS, TALK
from wespoke.masking.tokens import Tokens

_MAY_BE_KEPT = SECRETS - kinds.ALWAYS_MASKED
_NUMERIC = SECRETS - kinds.WORDED
_BY_LAST_FOUR = (kinds.CARD, kinds.SSN, kinds.ACCOUNT_NUMBER, kinds.PHONE)
_WHOSE = word_set("mine his hers theirs 's brother sister son daughter wife husband")
_KEYING = word_set("""
    type typed typing enter entered entering punch punched keyed keying door gate lock safe lockbox voicemail
    press pressed unlock unlocks atm digits sms authenticator
""")


class NumberReader:
    """Reads the runs of one turn in order. `context.dictation` is then what the turn leaves open."""

    def __init__(
        self, tokens: Tokens, cues: list[Cue], state: MaskState, recognizers: Recognizers, caller: bool
    ) -> None:
        self._tokens, self._recognizers, self._caller = tokens, recognizers, caller
        self._cues = TurnCues(tokens, cues)
        self.context = Context(state, self._cues, caller)
        self._previous: Number | None = None
        self._previous_kind: str | None = None

    def read(self, run: Run, *, allowed: bool) -> str | None:
        """The type of the run, secret or not. None if it is nothing in particular.

        A run that the operator has `allowed` is a secret only if it is plainly one that no policy keeps.
        """
        if run.form is Form.MEASURE:
            return None
        number = Number(self._tokens, run)
        kind = self._explained(number)
        if allowed and kind not in kinds.ALWAYS_MASKED:
            kind = kinds.PRODUCT
        kind = kind or by_shape(number, self._recognizers) or self._unannounced(number)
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
        if cue:
            return cue.kind
        if number.street_end():
            return kinds.ADDRESS
        if self._previous and (kind := self._by_number_before(number, self._previous)):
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
            by_card_nearby(context, number) or by_correction(context, number) or context.by_question(number)
        )
        is_answer = kind is not None
        kind = (
            kind
            or by_dictation(context, number)
            or context.by_subject(number)
            or by_missing_code(context, number)
        )
        if kind is None or kind in SECRETS:
            return kind
        # What was spoken of earlier must not vouch for a number that its own turn makes suspect.
        hints = [cue for cue in self._cues.around(number) if cue.kind in _NUMERIC and not cue.answered]
        is_hinted = any(not is_answer or 0 < number.run.first - cue.last <= 2 for cue in hints)
        if (is_hinted and len(number.written()) >= 6) or is_national_insurance(number):
            return None
        if number.size < LONG_NUMBER or not self._caller:
            return kind
        repeats = context.dictation is not None and context.dictation.digits == number.size
        return kind if number.before != "plus" and (is_answer or repeats or number.is_bare()) else None

    def _ends_a_range(self, number: Number, before: Number) -> bool:
        """Whether it goes with a harmless number before it: "between two and four"."""
        alike = number.run.follows and number.size < 5 and number.form is before.form
        is_list = number.size == before.size and before.run.digits < number.run.digits
        return alike and self._previous_kind is None and (is_list or not (before.alone or before.slight))

    def _by_number_before(self, number: Number, before: Number) -> str | None:
        """A piece of the same number, or what a caller adds in the same breath."""
        run, kind = number.run, self._previous_kind
        is_alike = (number.form, number.size) == (before.form, before.size)
        if kind in SECRETS and number.before == "to" and run.first - before.run.last == 2:
            # "From 4821 to 9930."
            return kind if is_alike else None
        if kind in SECRETS and is_alike and self._is_in_parallel(number, before):
            return kind
        if kind == kinds.DATE_OF_BIRTH and before.is_year and number.names_day():
            # "Born in 1984, on the third of May."
            return kind if run.first - before.run.last <= 3 else None
        if not (run.follows and kind):
            return None
        digits, one_number = len(run.digits), run.chain is before.run.chain
        for other in self.context.waiting():
            # The second of two answers.
            is_last_four = digits == 4 and other in _BY_LAST_FOUR and len(before.run.digits) > 4
            if kind not in SECRETS and (is_last_four or digits in kinds.USUAL_DIGITS.get(other, ())):
                return other
            is_label = (
                digits in (5, 6)
                or (kind == kinds.PHONE and run.chain is not before.run.chain and digits in (7, 8))
                or (run.form is Form.CODE and kind not in kinds.LETTERED)
            )
            if kind in SECRETS and other not in SECRETS and len(before.run.digits) >= 4 and is_label:
                return other
        if kind not in SECRETS:
            alike = digits == len(before.run.digits) or (one_number and digits < LONG_NUMBER)
            return kind if alike and not number.looks_personal() else None
        if (kind == kinds.CARD and not one_number) or (kind == kinds.EXPIRY and digits == 3):
            kind = after_card(self.context, number)
        return kind if self._adds_to_secret(number, before, kind) else None

    def _is_in_parallel(self, number: Number, before: Number) -> bool:
        """As in "hers ends in 3362 and mine in 3370"."""
        between = range(before.run.last + 1, number.run.first)
        if not 0 < len(between) <= 5 or any(cue.first in between for cue in self._cues.before(number, 1)):
            return False
        if number.form is Form.DATE:
            # A card's start and end, or a second person's birth.
            is_another = number.size >= 4 and number.before in _WHOSE
            return is_another or (number.is_month_and_year() and before.is_month_and_year())
        is_plain = (
            number.form is Form.DIGITS and number.size >= 4 and not (number.is_round() or number.is_price())
        )
        return is_plain and len(between) > 1 and number.closes and not number.is_labelled()

    def _adds_to_secret(self, number: Number, before: Number, kind: str) -> bool:
        run = number.run
        if number.looks_personal() and not (kind == kinds.PHONE or run.chain is before.run.chain):
            return False
        if number.slight and not (
            number.alone and (kind in DATED or self._tokens.opens_clause(run.last + 1))
        ):
            return False
        if run.form is Form.CODE and kind not in (kinds.IBAN, kinds.GOVERNMENT_ID, kinds.CARD):
            # Typed in a hurry, the last group may touch the next word.
            return before.form is Form.CODE or len(self._tokens.words[run.first]) == len(run.digits) >= 3
        if kind == kinds.DATE_OF_BIRTH and (len(run.digits) == 5 or number.is_lately()):
            return False
        if (
            before.is_whole(kind)
            and len(run.digits) < 3
            and number.before == "and"
            and kind not in kinds.LETTERED
        ):
            return kind in DATED
        adjoins = run.first == before.run.last + 1 and run.form is not Form.DATE and kind != kinds.PHONE
        return number.fits(kind, surely=kind in DATED or adjoins) and (number.alone or len(run.digits) >= 3)

    def _is_among_identity_details(self, number: Number) -> bool:
        """Whether a whole date, however recent, is listed with a government id."""
        is_listed = not self.context.given.isdisjoint((kinds.SSN, kinds.GOVERNMENT_ID)) and not number.before
        return self._caller and is_listed and number.size >= 4 and number.run.last - number.run.first >= 2

    def _may_be_a_code(self, number: Number) -> bool:
        """Whether it has the length of a PIN or a one-time code, and is given for its own sake."""
        if number.size not in (4, 6) or len(number.run.digits) < 3 or number.is_round() or number.is_price():
            return False
        stands_apart = number.closes or self._tokens.word(number.run.last + 1) == "in"
        if not (number.alone or (number.size == 6 and stands_apart and not number.is_used())):
            return False
        is_reply = bool(self.context.asked) and (number.size == 4 or self.context.asked != [kinds.OTHER])
        if is_reply or self.context.speaks_of_something_else(number):
            return False
        is_time = number.size == 4 and number.run.chain < "2360" and number.run.chain[-1] in "05"
        return not is_time and not corrects_harmless(self.context, number)

    def _unannounced(self, number: Number) -> str | None:
        """A short number that nothing explains is masked if it is dictated, keyed in, or all of a turn."""
        words, run = self._tokens.words, number.run
        if number.form is Form.DATE and self._is_among_identity_details(number):
            return kinds.DATE_OF_BIRTH
        if number.form is not Form.DIGITS or not self._caller:
            return None
        # Letters beside a few digits make a reference or a postcode of them.
        is_labelled = number.is_labelled() or number.is_lettered()
        if number.size in (4, 6) and not (is_labelled or number.placed or number.run.digits.endswith("00")):
            keyed = not _KEYING.isdisjoint(number.lead()) and (
                number.alone or number.dictated or number.before in _KEYING
            )
            if keyed and not (number.is_year and not number.dictated and number.before not in COPULAS):
                return kinds.PIN
        least = 3 if number.alone and number.fills_turn() and not self.context.asked else 4
        stands_apart = number.closes or self._tokens.word(run.last + 1) in TALK
        may_be_a_zip = number.size == 5 and (
            bool(self.context.asked) or not number.is_bare() or number.placed
        )
        if (
            number.dictated
            and number.size >= least
            and not may_be_a_zip
            and stands_apart
            and not (is_labelled or corrects_harmless(self.context, number))
        ):
            return kinds.NUMBER
        if not is_labelled and self._may_be_a_code(number):
            return kinds.NUMBER
        if self.context.asked or len(words) > 20:
            return None
        is_time = number.size == 4 and run.chain < "2360" and run.chain[-1] in "05"
        is_all = number.alone and FUNCTION_WORDS.issuperset(words[: run.first] + words[run.last + 1 :])
        return kinds.NUMBER if is_all and number.size >= 4 and not (is_time or number.is_year) else None

"""Explains a number by what the turns before it asked for, spoke of, or left unfinished."""

from wespoke.masking import kinds
from wespoke.masking.explain import TurnCues
from wespoke.masking.kinds import MASKED_BY_DEFAULT as SECRETS
from wespoke.masking.number import DATED, Number
from wespoke.masking.number_words import MONTHS
from wespoke.masking.pieces import Form
from wespoke.masking.shapes import LONG_NUMBER
from wespoke.masking.state import MOST_LENGTHS, Dictation, MaskState, Subject, Weight
from wespoke.masking.talk import CORRECTIONS, TALK

_BANK_PAIRS = {(kinds.ACCOUNT_NUMBER, 6): kinds.BANK_CODE, (kinds.BANK_CODE, 8): kinds.ACCOUNT_NUMBER}
"""A sort code and an account number come together, in either order."""
_OPEN_FOR_TURNS = 4
_FRESH_FOR_TURNS = 2
_NEARBY_WORDS = 6


class Context:
    """The conversation as it stands at one number of a turn. Each `by_` method gives a type or None."""

    def __init__(self, state: MaskState, cues: TurnCues, caller: bool) -> None:
        self._subjects, self._cues, self._caller = state.subjects, cues, caller
        self.asked = [subject.kind for subject in state.subjects if subject.weight is Weight.ASKED]
        self.dictation = state.dictation
        self._given: set[str] = set()

    def note(self, number: Number, kind: str) -> None:
        """Moves past a number."""
        last, size = self.dictation, min(len(number.run.digits), 99)
        finished = self._cues.is_fragment(number)
        if last and last.kind == kind:
            digits = min(last.digits + size, 99) if self._caller else last.digits
            self.dictation = Dictation(kind, digits, (*last.lengths, size)[-MOST_LENGTHS:], finished=finished)
        elif kind in SECRETS or kind in kinds.IDENTIFIERS or self._given.isdisjoint(SECRETS):
            self.dictation = Dictation(kind, size, (size,), finished=finished)
        self._given.add(kind)

    def waiting(self) -> list[str]:
        """What was asked for, and has not come in this turn."""
        return [kind for kind in self.asked if kind not in self._given]

    def awaited(self, number: Number) -> str | None:
        """The secret that was asked for, of which this has the usual length."""
        return next((kind for kind in self.waiting() if kind in SECRETS and number.is_whole(kind)), None)

    def after_card(self, number: Number) -> str:
        """An expiry date and a security code follow a whole card number without being named."""
        last = self.dictation
        if number.is_month_and_year():
            return kinds.EXPIRY
        if last and self._caller and (last.kind == kinds.EXPIRY or last.digits >= 15) and number.size == 3:
            return kinds.CVV
        return last.kind if last and number.size <= 4 and number.form is not Form.DATE else kinds.CARD

    def by_card_nearby(self, number: Number) -> str | None:
        """A month and year, while a card is the subject, is its expiry however it was asked for."""
        if number.picks_one() and self._speaks_of_a_card(number):
            return kinds.CARD
        if number.placed or not number.is_month_and_year() or self._speaks_of_something_else(number):
            return None
        last, run = self.dictation, number.run
        may_be_a_day = len(run.digits) == 2 and number.tokens.words[run.first] in MONTHS
        just_gave_card = last is not None and last.kind == kinds.CARD and last.age <= 1
        if may_be_a_day or (kinds.SCHEDULE in self.asked and not just_gave_card):
            return None
        return kinds.EXPIRY if self._speaks_of_a_card(number) else None

    def _speaks_of_a_card(self, number: Number) -> bool:
        spoken_of = {subject.kind for subject in self._subjects if subject.age <= _OPEN_FOR_TURNS}
        spoken_of.update(cue.kind for cue in self._cues.before(number, 3))
        return not spoken_of.isdisjoint(kinds.OF_A_CARD)

    def by_correction(self, number: Number) -> str | None:
        """With "no, it's 0163" a caller puts the last value right, though the next question has come."""
        last = self.dictation
        if not (last and last.kind in SECRETS and last.age <= 1 and number.alone and self._caller):
            return None
        if CORRECTIONS.isdisjoint(number.lead()) or self._given - {last.kind} or self.awaited(number):
            return None
        is_at_once = last.age == 0 and not number.slight
        return last.kind if number.fits(last.kind) and (is_at_once or _repeats(number, last)) else None

    def by_question(self, number: Number) -> str | None:
        waiting, awaited = self.waiting() or self.asked, self.awaited(number)
        if awaited and (number.alone or self._caller) and (not number.placed or number.form is Form.DATE):
            # Asked for an order number and then a phone number, a caller gives them in that order.
            is_first_of_two = waiting[0] in kinds.IDENTIFIERS and number.size > len(number.run.digits)
            return waiting[0] if is_first_of_two and not number.looks_personal() else awaited
        if number.slight and not (number.alone and self._caller and number.before not in ("that", "no")):
            return None
        for kind in waiting:
            if kind in (kinds.EMAIL, kinds.OTHER, kinds.NAME):
                continue
            if kind in SECRETS:
                if self._answers(number, kind) and not (kinds.ADDRESS in waiting and number.size == 5):
                    return kind
            elif number.fits(kind) and (number.alone or number.fills_turn() or number.size < LONG_NUMBER):
                is_personal = number.looks_personal() or (kind != kinds.SCHEDULE and number.is_birth_date())
                if not is_personal or (kind in kinds.IDENTIFIERS and _is_plain_answer(number)):
                    return kind
        return None

    def _answers(self, number: Number, kind: str) -> bool:
        if number.alone:
            return number.fits(kind, surely=self._caller)
        is_model = (
            number.size <= 4 and number.before not in TALK and not (number.dictated or number.run.follows)
        )
        is_piece = number.size >= 3 and not number.placed and not is_model
        is_piece = is_piece or (
            kind == kinds.DATE_OF_BIRTH and (number.is_year or number.fills_turn()) and not number.is_age
        )
        return (
            self._caller and (is_piece or (kind in DATED and number.form is Form.DATE)) and number.fits(kind)
        )

    def by_dictation(self, number: Number) -> str | None:
        """More of the last value, a correction of it, or its read-back."""
        last = self.dictation
        if not last or last.age >= _OPEN_FOR_TURNS or last.kind in kinds.WORDED:
            return None
        moved_on = self._caller and bool(self.asked) and last.kind not in self.asked
        if last.kind not in SECRETS:
            return last.kind if self._continues_harmless(number, last, moved_on) else None
        if (partner := _BANK_PAIRS.get((last.kind, number.size))) and last.digits >= 6 and not moved_on:
            return partner if number.fits(partner, surely=number.alone) else None
        after_card = last.kind in (kinds.CARD, kinds.EXPIRY) and not _repeats(number, last)
        kind = self.after_card(number) if after_card else last.kind
        is_all = number.alone and number.fills_turn()
        if (number.slight and (not is_all or number.before in ("that", "no"))) or not number.fits(
            kind, surely=is_all
        ):
            return None
        if self._speaks_of_something_else(number) or (number.looks_personal() and kind != kinds.PHONE):
            return None
        unfinished = not last.finished and last.digits < kinds.USUAL_DIGITS.get(last.kind, (0,))[0]
        if moved_on:
            continues = unfinished and number.alone and number.size >= 3 and not number.is_year
        elif number.form is Form.DATE:
            possible = number.is_month_and_year() if kind == kinds.EXPIRY else not number.is_lately()
            continues = possible and number.alone and number.is_bare()
        elif number.form is Form.CODE and number.size < 4:
            continues = number.alone and kind in (kinds.IBAN, kinds.GOVERNMENT_ID)
        else:
            continues = (number.dictated and number.before not in ("from", "between")) or (
                self._adds_to(number) if unfinished else self._echoes(number, kind, last)
            )
        return kind if continues else None

    def _continues_harmless(self, number: Number, last: Dictation, moved_on: bool) -> bool:
        if number.looks_personal() or any(_is_named_secret(s) and s.age < last.age for s in self._subjects):
            return False
        is_piece = number.alone and number.form is Form.DIGITS
        if last.kind not in kinds.IDENTIFIERS:
            return is_piece and number.size < LONG_NUMBER and not self.asked
        repeats = _repeats(number, last)
        if moved_on:
            # A second meter reading, or the like.
            return repeats and number.alone and self.asked == [kinds.OTHER] and last.kind == kinds.PRODUCT
        return (is_piece and number.size < 9) or (repeats and (number.alone or not self._caller))

    def _adds_to(self, number: Number) -> bool:
        """Whether the number is part of a secret that is still unfinished."""
        run, tokens = number.run, number.tokens
        if number.alone or not number.closes:
            return number.alone
        if not self._caller and not self._given and len(tokens.words) - run.last < 4:
            # "You cut out after the nine."
            return number.before != "at" and (number.is_bare() or len(run.pieces) == number.size > 1)
        if number.size < 2 or number.placed or not run.is_spoken(tokens):
            return False
        return len(run.pieces) == len(run.digits) or (self._caller and not number.is_used())

    def _echoes(self, number: Number, kind: str, last: Dictation) -> bool:
        """Whether the number repeats or corrects a secret that was given whole."""
        if _repeats(number, last) and (number.alone or not (self._given or number.is_used())):
            return True
        awaits_code = kinds.CARD in self._given and kinds.CVV not in self._given and not last.finished
        if awaits_code and self._caller and number.size in (3, 4):
            # What follows a whole card in the same breath is its expiry or its code, under whatever name.
            is_amount = number.is_used() or number.run.digits.endswith("0")
            if not is_amount:
                return True
        is_round = number.run.digits.endswith("0") and not number.fills_turn()
        is_new = not self._given or (self._given == {kind} and not CORRECTIONS.isdisjoint(number.lead()))
        is_bare = number.is_bare() and is_new and not is_round
        return number.alone and (is_bare or number.is_whole(kind))

    def _speaks_of_something_else(self, number: Number) -> bool:
        """Whether an order, an amount or the like was named shortly before, or asked of the agent."""
        if self._subjects and not self._caller and number.size < LONG_NUMBER:
            latest = self._subjects[0]
            if latest.kind not in SECRETS and latest.weight is Weight.NAMED and latest.age == 0:
                return True
        return not number.dictated and any(
            cue.kind not in SECRETS and number.run.first - cue.last <= _NEARBY_WORDS
            for cue in self._cues.before(number, 1)
        )

    def by_subject(self, number: Number) -> str | None:
        """The value of something that was spoken of, or asked for, some turns ago."""
        if not (number.alone or number.dictated) or number.size < 3 or self._speaks_of_something_else(number):
            return None
        may_be_harmless = not number.looks_personal()
        for subject in self._subjects:
            if subject.kind in kinds.WORDED or not number.fits(subject.kind):
                continue
            if subject.kind in SECRETS:
                if self._returns_to(number, subject):
                    return subject.kind
            elif subject.kind in kinds.IDENTIFIERS and subject.age <= _FRESH_FOR_TURNS and may_be_harmless:
                return subject.kind
        return None

    def _returns_to(self, number: Number, subject: Subject) -> bool:
        fresh_for = _OPEN_FOR_TURNS if number.dictated else _FRESH_FOR_TURNS
        is_fresh = subject.age <= fresh_for and kinds.OTHER not in self.asked
        is_bare, named = number.dictated or number.is_bare(), subject.weight > Weight.HINTED
        is_round = number.is_year or number.run.digits.endswith("00")
        if named and number.is_whole(subject.kind) and (is_fresh or (is_bare and not is_round)):
            return True
        starts = is_fresh and is_bare and self._caller and number.form is Form.DIGITS and not number.is_year
        return starts and (named or number.dictated or subject.kind in (kinds.CARD, kinds.ONE_TIME_CODE))


def _repeats(number: Number, last: Dictation) -> bool:
    return number.size >= 3 and (number.size == last.digits or number.size in last.lengths)


def _is_plain_answer(number: Number) -> bool:
    """Whether ten digits are all of the reply, though they are grouped like a phone number."""
    is_reply = number.alone and number.fills_turn() and CORRECTIONS.isdisjoint(number.lead())
    return is_reply and number.size == 10 and number.written()[0] in "123456789"


def _is_named_secret(subject: Subject) -> bool:
    return subject.kind in SECRETS and subject.weight > Weight.HINTED

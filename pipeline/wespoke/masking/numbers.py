"""Decides what each number of a turn is, from the words beside it, the turns before it, and its shape."""

from wespoke.masking import kinds
from wespoke.masking.cues import Cue
from wespoke.masking.explain import TurnCues
from wespoke.masking.kinds import MASKED_BY_DEFAULT as SECRETS
from wespoke.masking.number import DATED, Number
from wespoke.masking.pieces import STARTERS, Form
from wespoke.masking.recognizers import Recognizers
from wespoke.masking.runs import Run, is_letter
from wespoke.masking.shapes import LONG_NUMBER, by_shape, certain_card
from wespoke.masking.state import MOST_LENGTHS, Dictation, MaskState, Weight
from wespoke.masking.talk import CORRECTIONS, FUNCTION_WORDS, TALK
from wespoke.masking.tokens import Tokens

_OPEN_FOR_TURNS = 4
_FRESH_FOR_TURNS = 2
_LOOK_BACK = 6


class NumberReader:
    """Reads the runs of one turn in order. `dictation` is then the value that the turn leaves open."""

    def __init__(
        self, tokens: Tokens, cues: list[Cue], state: MaskState, recognizers: Recognizers, caller: bool
    ) -> None:
        self._tokens, self._recognizers, self._caller = tokens, recognizers, caller
        self._cues = TurnCues(tokens, cues)
        self._subjects = state.subjects
        self._asked = [subject.kind for subject in state.subjects if subject.weight is Weight.ASKED]
        self._previous: tuple[Number, str | None] | None = None
        self._given: set[str] = set()
        self.dictation = state.dictation

    def read(self, run: Run, *, allowed: bool) -> str | None:
        """The type of the run, secret or not. None if it is nothing in particular.

        A run that the operator has `allowed` is a secret only if it is plainly one that no policy keeps.
        """
        if run.form is Form.MEASURE:
            return None
        number = Number(self._tokens, run)
        kind = certain_card(number, self._recognizers) or self._explained(number)
        if allowed and kind not in kinds.ALWAYS_MASKED:
            kind = kinds.PRODUCT
        kind = kind or by_shape(number, self._recognizers) or self._unannounced(number)
        self._previous = number, kind
        if kind:
            self._note(len(run.digits), kind)
        return kind

    def _explained(self, number: Number) -> str | None:
        """The evidence, strongest first."""
        cue = self._cues.beside(number)
        if number.is_partly_hidden():
            return cue.kind if cue and cue.kind in SECRETS else kinds.CARD
        if cue:
            return cue.kind
        if number.street_end():
            return kinds.ADDRESS
        if kind := self._by_run_before(number):
            return kind
        may_be_harmless = not (self._awaited(number) or number.looks_personal())
        if cue := self._cues.earlier(number, harmless=may_be_harmless):
            return cue.kind
        if self._ends_a_list(number):
            return None
        return (
            self._by_correction(number)
            or self._by_question(number)
            or self._by_dictation(number)
            or self._by_subject(number)
        )

    def _ends_a_list(self, number: Number) -> bool:
        """Whether it goes with a harmless number before it: "between two and four"."""
        if not (self._previous and number.run.follows and number.size < 5):
            return False
        before, kind = self._previous
        return kind is None and before.form is number.form and not (before.alone or before.slight)

    def _note(self, size: int, kind: str) -> None:
        last, size = self.dictation, min(size, 99)
        if last and last.kind == kind:
            lengths = (*last.lengths, size)[-MOST_LENGTHS:]
            self.dictation = Dictation(kind, min(last.digits + size * self._caller, 99), lengths)
        elif kind in SECRETS or kind in kinds.IDENTIFIERS or self._given.isdisjoint(SECRETS):
            self.dictation = Dictation(kind, size, (size,))
        self._given.add(kind)

    def _waiting(self) -> list[str]:
        return [kind for kind in self._asked if kind not in self._given]

    def _awaited(self, number: Number) -> str | None:
        """The secret that was asked for, of which this has the usual length."""
        return next((kind for kind in self._waiting() if kind in SECRETS and number.is_whole(kind)), None)

    def _lead(self, number: Number) -> list[str]:
        return self._tokens.words[max(0, number.run.first - _LOOK_BACK) : number.run.first]

    def _is_bare(self, number: Number) -> bool:
        """Whether nothing but small talk and other numbers lead up to it."""
        first = number.run.first
        return all(
            word in TALK or word in STARTERS or word.isdigit() or is_letter(self._tokens, index)
            for index, word in enumerate(self._lead(number), max(0, first - _LOOK_BACK))
        )

    def _by_run_before(self, number: Number) -> str | None:
        """A piece of the same number, or what a caller adds in the same breath."""
        run = number.run
        before, kind = self._previous or (None, None)
        if kind == kinds.EXPIRY and number.before == "to" and number.form is Form.DATE:
            return kind
        if not (run.follows and before and kind):
            return None
        one_number = run.chain is before.run.chain
        if kind not in SECRETS:
            alike = len(run.digits) == len(before.run.digits) or (
                one_number and len(run.digits) < LONG_NUMBER
            )
            if awaited := next(
                (k for k in self._waiting() if len(run.digits) in kinds.USUAL_DIGITS.get(k, ())), None
            ):
                return awaited
            return kind if alike and not number.looks_personal() else None
        for other in self._waiting():
            if other not in SECRETS and before.size >= 4 and len(run.digits) >= 5 > len(run.digits) - 2:
                return other
        if number.slight and not (
            number.alone and (kind in DATED or self._tokens.opens_clause(run.last + 1))
        ):
            return None
        if kind == kinds.CARD and not one_number:
            kind = self._after_card(number)
        if run.form is Form.CODE and kind not in (kinds.IBAN, kinds.GOVERNMENT_ID, kinds.CARD):
            return kind if before.form is Form.CODE else None
        if kind == kinds.DATE_OF_BIRTH and (len(run.digits) == 5 or number.is_lately()):
            return None
        adjoins = run.first == before.run.last + 1 and run.form is not Form.DATE and kind != kinds.PHONE
        fits = number.fits(kind, surely=kind in DATED or adjoins)
        return kind if fits and (number.alone or len(run.digits) >= 3) else None

    def _after_card(self, number: Number) -> str:
        """An expiry date and a security code follow a whole card number without being named."""
        last = self.dictation
        if number.form is Form.DATE and number.size <= 6:
            return kinds.EXPIRY
        if last and (last.kind == kinds.EXPIRY or last.digits >= 15) and number.size == 3:
            return kinds.CVV
        return last.kind if last and number.size <= 4 else kinds.CARD

    def _by_correction(self, number: Number) -> str | None:
        """ "No, it's 0163" puts the last value right, though the agent has gone on to the next question."""
        last = self.dictation
        if not (last and last.kind in SECRETS and last.age <= 1 and number.alone and self._caller):
            return None
        lead = self._lead(number)
        if (
            CORRECTIONS.isdisjoint(lead)
            or self._given - {last.kind}
            or self._awaited(number)
            or number.slight
        ):
            return None
        same_length = number.size in last.lengths or number.size == last.digits
        return last.kind if number.fits(last.kind) and (last.age == 0 or same_length) else None

    def _by_question(self, number: Number) -> str | None:
        waiting, awaited = self._waiting() or self._asked, self._awaited(number)
        if awaited and (number.alone or self._caller) and (not number.placed or number.form is Form.DATE):
            # Asked for an order number and then a phone number, a caller gives them in that order.
            in_turn = waiting[0] in kinds.IDENTIFIERS and awaited in (kinds.PHONE, kinds.ACCOUNT_NUMBER)
            if in_turn and not number.looks_personal() and number.size > len(number.run.digits):
                return waiting[0]
            if not (in_turn and awaited == kinds.PHONE) or number.looks_personal():
                return awaited
            return self._recognizers.identify(number.run.chain, (kinds.PHONE,)) or waiting[0]
        if number.slight and not (number.alone and self._caller and number.before not in ("that", "no")):
            return None
        for kind in waiting:
            if kind in SECRETS and kind != kinds.EMAIL:
                is_date = kind in DATED and number.form is Form.DATE
                given = number.alone or (
                    self._caller and (is_date or (number.size >= 3 and not number.placed))
                )
                is_zip = kinds.ADDRESS in waiting and number.size == 5
                if given and not is_zip and number.fits(kind, surely=number.alone and self._caller):
                    return kind
            elif kind not in (kinds.EMAIL, kinds.OTHER, kinds.NAME) and number.fits(kind):
                doubtful = number.looks_personal() or (kind != kinds.SCHEDULE and number.is_birth_date())
                if (number.alone or number.size < LONG_NUMBER) and not doubtful:
                    return kind
        return None

    def _by_dictation(self, number: Number) -> str | None:
        """More of the last value, a correction of it, or its read-back."""
        last, size = self.dictation, number.size
        if not last or last.age >= _OPEN_FOR_TURNS or last.kind in kinds.WORDED:
            return None
        repeats = size >= 3 and (size == last.digits or size in last.lengths)
        moved_on = self._caller and bool(self._asked) and last.kind not in self._asked
        if last.kind not in SECRETS:
            if last.kind not in kinds.IDENTIFIERS:
                return last.kind if number.alone and size < LONG_NUMBER and not self._asked else None
            goes_on = (number.alone and size < 9 and number.form is Form.DIGITS) or (
                repeats and (number.alone or not self._caller)
            )
            asked_another = moved_on and not (
                self._asked == [kinds.OTHER] and last.kind == kinds.PRODUCT and repeats
            )
            return last.kind if goes_on and not asked_another and not number.looks_personal() else None

        kind = (
            self._after_card(number) if last.kind in (kinds.CARD, kinds.EXPIRY) and not repeats else last.kind
        )
        short_turn = len(self._tokens.words) <= number.run.last - number.run.first + 4
        if (number.slight and not (number.alone and short_turn)) or self._names_something_else(number):
            return None
        if not number.fits(kind, surely=number.alone and short_turn):
            return None
        unfinished = last.digits < kinds.USUAL_DIGITS.get(last.kind, (0,))[0]
        if moved_on:
            return kind if unfinished and number.alone and size >= 3 and not number.is_year else None
        if number.form is Form.DATE:
            possible = kind == kinds.EXPIRY or not number.is_lately()
            return kind if possible and number.alone and self._is_bare(number) else None
        if number.form is Form.CODE and size < 4 and kind not in (kinds.IBAN, kinds.GOVERNMENT_ID):
            return None
        if number.alone and (unfinished or number.is_whole(kind) or self._is_bare(number)):
            return kind
        is_used = number.placed or number.is_year or number.before in ("the", "a")
        pieces = len(number.run.pieces)
        is_part = unfinished and pieces > 1 and number.closes
        return (
            kind
            if number.dictated or (is_part and pieces == size) or ((repeats or is_part) and not is_used)
            else None
        )

    def _names_something_else(self, number: Number) -> bool:
        """Whether an order, an amount or the like was spoken of shortly before, or asked of the agent."""
        if self._subjects and not self._caller and number.size < LONG_NUMBER:
            latest = self._subjects[0]
            if latest.kind not in SECRETS and latest.weight is Weight.NAMED and latest.age == 0:
                return True
        return any(
            cue.kind not in SECRETS and number.run.first - cue.last <= _LOOK_BACK and not number.dictated
            for cue in self._cues.before(number, 1)
        )

    def _by_subject(self, number: Number) -> str | None:
        """The value of something that was spoken of, or asked for, some turns ago."""
        if not number.alone or number.size < 3 or self._names_something_else(number):
            return None
        for subject in self._subjects:
            kind, named = subject.kind, subject.weight > Weight.HINTED
            if kind in kinds.WORDED or not number.fits(kind):
                continue
            if kind not in SECRETS:
                is_fresh = subject.age <= _FRESH_FOR_TURNS and self._caller
                if is_fresh and kind in kinds.IDENTIFIERS and not number.looks_personal():
                    return kind
                continue
            is_fresh = subject.age <= _FRESH_FOR_TURNS and kinds.OTHER not in self._asked
            is_round = number.is_year or number.run.digits.endswith("00")
            is_bare = self._is_bare(number)
            if named and number.is_whole(kind) and (is_fresh or (is_bare and not is_round)):
                return kind
            starts = number.form is Form.DIGITS and is_bare and not number.is_year and self._caller
            if (
                is_fresh
                and starts
                and (named or kind in (kinds.CARD, kinds.ONE_TIME_CODE) or number.dictated)
            ):
                return kind
        return None

    def _unannounced(self, number: Number) -> str | None:
        """Digits that are all of a turn, and answer nothing, may be the first group of a card."""
        words, run = self._tokens.words, number.run
        if (
            number.form is not Form.DIGITS
            or number.size < 4
            or number.is_year
            or self._asked
            or len(words) > 20
        ):
            return None
        is_time = number.size == 4 and run.chain < "2360" and run.chain[-1] in "05"
        bare = FUNCTION_WORDS.issuperset(words[: run.first] + words[run.last + 1 :])
        return kinds.NUMBER if bare and self._caller and number.alone and not is_time else None

"""Decides what each number of a turn is, from the words beside it, the turns before it, and its shape."""

import re
from bisect import bisect_left

from wespoke.masking import kinds
from wespoke.masking.cues import Cue
from wespoke.masking.kinds import LETTERED, MOST_DIGITS, USUAL_DIGITS, WORDED
from wespoke.masking.kinds import MASKED_BY_DEFAULT as SECRETS
from wespoke.masking.number_words import word_set
from wespoke.masking.pieces import Form
from wespoke.masking.runs import Run, stands_alone, street_end
from wespoke.masking.shapes import Shapes
from wespoke.masking.state import Dictation, MaskState, Weight
from wespoke.masking.talk import COPULAS, CORRECTIONS, FUNCTION_WORDS, PREPOSITIONS, TALK
from wespoke.masking.tokens import Tokens

_LINKS = FUNCTION_WORDS | word_set("came come comes given gave sent received changed change set file")
_PERSONAL = re.compile(r"\+.*|\(\d{2,5}\).*|\d{3}[-.]\d{2,3}[-.]\d{4}|07\d{3} ?\d{3} ?\d{3}")
_DATED = (kinds.DATE_OF_BIRTH, kinds.EXPIRY, kinds.SECURITY_ANSWER)
_OPEN_FOR_TURNS = 4
_MOST_LENGTHS = 6


class NumberReader:
    """Reads the runs of one turn in order. `dictation` is then the value that the turn leaves open."""

    def __init__(
        self, tokens: Tokens, cues: list[Cue], state: MaskState, shapes: Shapes, caller: bool
    ) -> None:
        self._tokens, self._cues, self._shapes, self._caller = tokens, cues, shapes, caller
        self._cue_starts = [cue.first for cue in cues]
        self._subjects = state.subjects
        self._asked = [subject.kind for subject in state.subjects if subject.weight is Weight.ASKED]
        self._previous: Run | None = None
        self._previous_kind: str | None = None
        self._answered: set[str] = set()
        self.dictation = state.dictation

    def read(self, run: Run, *, allowed: bool) -> str | None:
        """The type of the run, secret or not. None if it is nothing in particular.

        A run that the operator has `allowed` is a secret only if it is plainly one that no policy keeps.
        """
        if run.form is Form.MEASURE:
            return None
        alone = stands_alone(self._tokens, run)
        kind = (
            self._shapes.certain_card(self._tokens, run)
            or self._by_cue_beside(run, alone)
            or (kinds.ADDRESS if street_end(self._tokens, run) else None)
            or self._by_run_before(run, alone)
            or self._by_cue_earlier(run, alone)
            or self._by_correction(run, alone)
            or self._by_question(run, alone)
            or self._by_dictation(run, alone)
            or self._by_subject(run, alone)
        )
        if allowed and kind not in kinds.ALWAYS_MASKED:
            kind = kinds.PRODUCT
        kind = kind or self._shapes.unexplained(self._tokens, run) or self._by_default(run)
        self._previous, self._previous_kind = run, kind
        if kind:
            self._note(run, kind)
        return kind

    def _note(self, run: Run, kind: str) -> None:
        size, before = len(run.digits), self.dictation
        if before and before.kind == kind:
            lengths = (*before.lengths, size)[-_MOST_LENGTHS:]
            self.dictation = Dictation(kind, min(before.digits + size * self._caller, 99), lengths)
        elif kind in SECRETS or kind in (kinds.REFERENCE, kinds.PRODUCT) or not self._answered & SECRETS:
            self.dictation = Dictation(kind, min(size, 99), (size,))
        self._answered.add(kind)

    def _fits(self, kind: str, run: Run, *, surely: bool = False) -> bool:
        """Whether the run could be such a value. `surely` allows for a speech recogniser's formatting."""
        size = len(run.digits)
        if kind not in SECRETS:
            zip_plus_four = kind == kinds.ADDRESS and (size, run.last - run.first) == (9, 1)
            return len(run.chain) <= MOST_DIGITS.get(kind, 40) or run.form is not Form.DIGITS or zip_plus_four
        if size > MOST_DIGITS.get(kind, size):
            return False
        if run.form is Form.DATE:
            return kind in _DATED or (surely and not run.names_month(self._tokens))
        if run.form is Form.CODE:
            return kind in LETTERED or size >= 6 or self._shapes.is_starred(self._tokens, run)
        if kind == kinds.DATE_OF_BIRTH and size == 5 and len(run.pieces) == 1:
            return surely and kinds.ADDRESS not in self._asked
        return surely or run.form is Form.DIGITS

    def _is_whole(self, kind: str, run: Run) -> bool:
        if run.form is Form.DATE:
            return kind in _DATED and len(run.digits) >= 3 and not self._shapes.is_lately(run)
        return run.form is not Form.AMOUNT and len(run.chain) in USUAL_DIGITS.get(kind, ())

    def _is_placed(self, run: Run) -> bool:
        """Whether a preposition makes a time or an amount of it."""
        before = self._tokens.word(run.first - 1)
        placed = before in PREPOSITIONS and run.pieces[0].first == run.first
        return placed and len(run.chain) < 7 and not self._tokens.opens_clause(run.first)

    def _is_slight(self, run: Run) -> bool:
        """Whether it is a lone "one", "first" or "may", which is seldom a number."""
        slight = self._tokens.words[run.first] == "one" or (run.form is Form.DATE and len(run.digits) < 2)
        return slight and run.first == run.last and len(run.chain) < 2 and len(run.pieces) == 1

    def _looks_personal(self, run: Run) -> bool:
        return len(run.digits) >= 9 and bool(_PERSONAL.fullmatch(self._shapes.as_written(self._tokens, run)))

    def _by_cue_beside(self, run: Run, alone: bool) -> str | None:
        tokens, place = self._tokens, bisect_left(self._cue_starts, run.first)
        nearby = self._cues[max(0, place - 2) : place][::-1]
        if len(nearby) == 2 and nearby[1].names and self._qualifies(nearby[1], nearby[0]):
            # "The PIN for my card is": the card only says which PIN.
            nearby[1].last = nearby[0].last
            nearby.reverse()
        after = self._cues[place] if place < len(self._cues) else None
        if after and after.kind in SECRETS and after.first - run.last <= 4:
            between = tokens.words[run.last + 1 : after.first]
            is_named = bool(between) and between[0] in COPULAS and _LINKS.issuperset(between)
            goes_on = tokens.word(after.last + 1) in COPULAS or tokens.word(after.last + 1).isdigit()
            if is_named and not goes_on and len(run.chain) >= 3 and self._fits(after.kind, run):
                after.answered = True
                return after.kind
        for cue in nearby[:1]:
            between = tokens.words[cue.last + 1 : run.first] if run.first - cue.last <= 7 else ["..."]
            if not cue.answered and _LINKS.issuperset(between) and self._explains(cue, run, between, alone):
                cue.answered = True
                return cue.kind
        return None

    def _qualifies(self, cue: Cue, later: Cue) -> bool:
        between = self._tokens.words[cue.last + 1 : min(later.first, cue.last + 5)]
        leads = bool(between) and between[0] in ("on", "for", "of", "from", "with", "de", "del")
        return leads and len(between) < 4 and not cue.answered and not later.names

    def _explains(self, cue: Cue, run: Run, between: list[str], alone: bool) -> bool:
        tokens, kind, size = self._tokens, cue.kind, len(run.chain)
        if self._is_slight(run) and not (cue.names and alone and run.last == len(tokens.words) - 1):
            return kind == kinds.DATE_OF_BIRTH and tokens.words[run.first] != "one" and cue.names
        if kind not in SECRETS:
            if between and size >= 7 and (between[-1] in ("to", "on", "at") or self._looks_personal(run)):
                return cue.names and COPULAS.issuperset(between)
            near = size >= 5 or not any(map(tokens.opens_sentence, range(cue.last + 2, run.first + 1)))
            return near and kind != kinds.NAME and self._fits(kind, run)
        if kind in _DATED[:2]:
            short_date = run.form is Form.DATE and size in (3, 4, 6) and not run.names_month(tokens)
            if kind == kinds.EXPIRY and not cue.names:
                return short_date and run.last - run.first == 1
            at_a_time = between[-1:] in (["at"], ["for"], ["by"]) or (run.form is Form.DIGITS and size < 3)
            return self._fits(kind, run, surely=True) and (alone or not at_a_time)
        if self._is_placed(run) and between and between[-1] != "for":
            return False
        if cue.fragment:
            dated = not cue.names and (run.is_year() or size < 3)
            return not dated and size >= 2 and self._fits(kind, run, surely=cue.names)
        if cue.names:
            direct = not between or between[-1] in COPULAS
            return self._fits(kind, run, surely=direct and alone) and (size >= 3 or (direct and alone))
        dictated = len(run.pieces) >= 3 and alone
        if kind in WORDED or not self._fits(kind, run) or (run.form is Form.CODE and size < 5):
            return kind == kinds.ONE_TIME_CODE and dictated
        least = 7 if kind == kinds.PHONE else 5 if kind == kinds.GOVERNMENT_ID else 4
        if kind == kinds.ONE_TIME_CODE and size == 3:
            return (
                alone
                and any(subject.kind in (kinds.CARD, kinds.EXPIRY) for subject in self._subjects)
                or (kinds.CARD in self._answered)
            )
        return dictated or size >= 7 or (size >= least and (alone or not between) and not run.is_year())

    def _by_run_before(self, run: Run, alone: bool) -> str | None:
        before, kind = self._previous, self._previous_kind
        if not (run.follows and before and kind):
            return None
        one_number = run.chain is before.chain
        if kind not in SECRETS:
            alike = len(run.digits) == len(before.digits) or (one_number and len(run.digits) < 7)
            return kind if alike and not self._waiting_secret(run) else None
        if kind == kinds.CARD and not one_number:
            kind = self._after_card(run)
        others = [asked for asked in self._asked if asked not in self._answered and asked not in SECRETS]
        if others and self._is_whole(kind, before) and not self._is_whole(kind, run):
            return None
        if others and len(before.digits) >= 4 and len(run.digits) >= 5 and self._fits(others[0], run):
            return None
        if (
            run.form is Form.CODE
            and kind not in (kinds.IBAN, kinds.GOVERNMENT_ID)
            and before.form is not run.form
        ):
            return None
        adjoins = run.first == before.last + 1 and run.form is not Form.DATE
        surely = kind in _DATED or (adjoins and kind != kinds.PHONE)
        if self._is_slight(run) and not (alone and self._tokens.opens_clause(run.last + 1)):
            return None
        return kind if (alone or len(run.digits) >= 3) and self._fits(kind, run, surely=surely) else None

    def _waiting_secret(self, run: Run) -> bool:
        return any(k in SECRETS and k not in self._answered and self._is_whole(k, run) for k in self._asked)

    def _after_card(self, run: Run) -> str:
        """An expiry date and a security code follow a whole card number without being named."""
        whole = self.dictation and (self.dictation.kind == kinds.EXPIRY or self.dictation.digits >= 15)
        if run.form is Form.DATE and len(run.digits) <= 6:
            return kinds.EXPIRY
        return kinds.CVV if whole and len(run.digits) == 3 else kinds.CARD

    def _by_cue_earlier(self, run: Run, alone: bool) -> str | None:
        place = bisect_left(self._cue_starts, run.first)
        if self._is_placed(run) or len(run.chain) < 3:
            return None
        for cue in self._cues[max(0, place - 4) : place][::-1]:
            if cue.answered or not self._fits(cue.kind, run):
                continue
            if cue.kind in SECRETS:
                whole = self._is_whole(cue.kind, run) and not run.is_year()
                if cue.kind in WORDED and not (alone and cue.names):
                    continue
                dictated = alone and len(run.pieces) >= 3
                if (cue.names and (alone or whole)) or (alone and whole) or dictated:
                    cue.answered = True
                    return cue.kind
            elif cue.kind in (kinds.REFERENCE, kinds.PRODUCT):
                claimed = self._waiting_secret(run) or self._looks_personal(run)
                introduced = self._tokens.word(run.first - 1) in COPULAS | {"number"}
                if alone and not claimed and (cue.names or introduced):
                    cue.answered = True
                    return cue.kind
        return None

    def _by_correction(self, run: Run, alone: bool) -> str | None:
        """ "No, it's 0163" puts the last value right, though the agent has gone on to the next question."""
        last = self.dictation
        if not (last and last.kind in SECRETS and last.age == 0 and alone and self._caller):
            return None
        corrects = not CORRECTIONS.isdisjoint(self._tokens.words[max(0, run.first - 5) : run.first])
        is_new = self._answered - {last.kind} or self._waiting_secret(run) or self._is_slight(run)
        return last.kind if corrects and not is_new and self._fits(last.kind, run) else None

    def _by_question(self, run: Run, alone: bool) -> str | None:
        waiting = [kind for kind in self._asked if kind not in self._answered] or self._asked
        whole = [kind for kind in waiting if kind in SECRETS and self._is_whole(kind, run)]
        if whole and (alone or self._caller) and not (self._is_placed(run) and run.form is not Form.DATE):
            takes_its_turn = waiting[0] == kinds.REFERENCE and not self._looks_personal(run)
            if not (takes_its_turn and whole[0] == kinds.PHONE and not run.is_spoken(self._tokens)):
                return whole[0]
            return self._shapes.phone(run) or kinds.REFERENCE
        if self._is_slight(run) and not (alone and self._is_bare(run) and self._caller):
            return None
        for kind in waiting:
            if kind in SECRETS:
                given = alone or (self._caller and len(run.chain) >= 3 and not self._is_placed(run))
                given = given or (self._caller and kind in _DATED and run.form is Form.DATE)
                if given and kind != kinds.EMAIL and self._fits(kind, run, surely=alone and self._caller):
                    return kind
            elif kind == kinds.OTHER:
                continue
            elif self._fits(kind, run) and (alone or len(run.chain) < 7) and not self._looks_personal(run):
                births = kind != kinds.SCHEDULE and self._shapes.is_birth_date(self._tokens, run)
                return None if births else kind
        return None

    def _is_bare(self, run: Run) -> bool:
        around = self._tokens.words[max(0, run.first - 4) : run.first]
        return TALK.issuperset(around) and around[-1:] not in (["that"], ["this"], ["no"], ["the"])

    def _by_dictation(self, run: Run, alone: bool) -> str | None:
        last, size = self.dictation, len(run.chain)
        if not last or last.age >= _OPEN_FOR_TURNS:
            return None
        repeats = size >= 3 and (size == last.digits or size in last.lengths)
        moved_on = self._caller and bool(self._asked) and last.kind not in self._asked
        if last.kind not in SECRETS:
            if moved_on or self._looks_personal(run) or last.kind not in (kinds.REFERENCE, kinds.PRODUCT):
                return last.kind if alone and size < 7 and not moved_on and not self._asked else None
            return last.kind if (repeats and (alone or not self._caller)) or (alone and size < 9) else None
        kind = self._after_card(run) if last.kind in (kinds.CARD, kinds.EXPIRY) and not repeats else last.kind
        if self._is_slight(run) and not (alone and len(self._tokens.words) <= 2):
            return None
        if kind in WORDED or not self._fits(kind, run, surely=alone and len(self._tokens.words) <= 5):
            return None
        if moved_on and not (alone and size >= 3 and last.digits < USUAL_DIGITS.get(last.kind, (0,))[0]):
            return None
        if run.form is Form.DATE:
            plain_talk = len(self._tokens.words) < 30 and TALK.issuperset(self._tokens.words[: run.first])
            return (
                kind
                if alone and plain_talk and (kind == kinds.EXPIRY or not self._shapes.is_lately(run))
                else None
            )
        if run.form is Form.CODE and size < 4 and kind not in (kinds.IBAN, kinds.GOVERNMENT_ID):
            return None
        dictated = len(run.pieces) >= 3 and all(len(piece.digits) == 1 for piece in run.pieces[:3])
        if alone or ((repeats or dictated) and not self._is_placed(run) and not run.is_year()):
            return kind
        return None

    def _by_subject(self, run: Run, alone: bool) -> str | None:
        if not alone or len(run.chain) < 3:
            return None
        for subject in self._subjects:
            kind = subject.kind
            if kind in WORDED or kind == kinds.OTHER or not self._fits(kind, run):
                continue
            fresh = subject.age <= 2 and kinds.OTHER not in self._asked
            if kind not in SECRETS:
                explains = subject.age <= 2 and kind in (kinds.REFERENCE, kinds.PRODUCT) and self._caller
                if explains and not self._looks_personal(run) and not self._waiting_secret(run):
                    return kind
                continue
            is_round = run.is_year() or run.digits.endswith("00")
            if subject.weight > Weight.HINTED and self._is_whole(kind, run) and (fresh or not is_round):
                return kind
            bare = run.form is Form.DIGITS and self._is_bare(run) and not run.is_year()
            if fresh and bare and self._caller and (subject.weight > Weight.HINTED or kind == kinds.CARD):
                return kind
        return None

    def _by_default(self, run: Run) -> str | None:
        """Digits that are all of a turn, and answer nothing, may be the first group of a card."""
        words = self._tokens.words
        if run.form is not Form.DIGITS or len(run.chain) < 4 or run.is_year() or self._asked:
            return None
        bare = len(words) < 20 and FUNCTION_WORDS.issuperset(words[: run.first] + words[run.last + 1 :])
        return kinds.NUMBER if bare and self._caller and stands_alone(self._tokens, run) else None

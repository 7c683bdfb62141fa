"""Explains a number by the cues of its own turn."""

from bisect import bisect_left

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.figures.number import Number
from wespoke.masking.figures.pieces import Form
from wespoke.masking.kinds import SECRETS
from wespoke.masking.numbers.by_shape import looks_secret
from wespoke.masking.text.everyday_words import COPULAS, FUNCTION_WORDS
from wespoke.masking.text.letters import is_letter
from wespoke.masking.text.number_words import VALUES
from wespoke.masking.text.tokens import Tokens, word_set

_LINKS = FUNCTION_WORDS | word_set(
    "came come comes given sent received changed change set file texted listed going registered next"
)
_NAMING_LINKS = COPULAS | word_set("it number numbers no nr num id ref the um uh er so under es numero el")
_OWNING = word_set("on for of from with de del")
_PLURALS = word_set("numbers nos codes orders tickets references ids")
_LONGEST_LINK = 7
_LEAST_AFTER_A_HINT = {kinds.PHONE: 7, kinds.GOVERNMENT_ID: 5, kinds.CVV: 3, kinds.BANK_CODE: 3}


class TurnCues:
    """Each method gives the cue that explains the number, and marks it as answered."""

    def __init__(self, tokens: Tokens, cues: list[Cue]) -> None:
        self._tokens, self._cues = tokens, cues
        self._starts = [cue.first for cue in cues]

    def before(self, number: Number, most: int) -> list[Cue]:
        """The nearest first."""
        place = bisect_left(self._starts, number.run.first)
        return self._cues[max(0, place - most) : place][::-1]

    def around(self, number: Number) -> list[Cue]:
        """The few before it, and the next."""
        place = bisect_left(self._starts, number.run.first)
        return self._cues[max(0, place - 3) : place + 1]

    def beside(self, number: Number) -> Cue | None:
        """A cue that only small words part from the number."""
        after, before = self._just_after(number), self._just_before(number)
        # In "the card ending 9903 was billed", the number is not an amount.
        is_secret = before is not None and before.kind in SECRETS
        cue = before if is_secret and not (after and after.kind in SECRETS) else after or before
        if cue:
            cue.answered = True
        return cue

    def _just_after(self, number: Number) -> Cue | None:
        """As in "4821 is my PIN" and "the 4242 card"."""
        tokens, run = self._tokens, number.run
        place = bisect_left(self._starts, run.first)
        if place == len(self._cues) or self._starts[place] - run.last > 4 or number.size < 3:
            return None
        cue = self._cues[place]
        between, following = tokens.words[run.last + 1 : cue.first], tokens.word(cue.last + 1)
        if tokens.opens_clause(run.last + 1) or following in COPULAS or following.isdigit():
            return None
        if not between:
            if cue.names and cue.kind in SECRETS and tokens.opens_clause(cue.last + 1) and not number.before:
                return (
                    cue
                    if _is_whole_or_last_four(cue, number) and not tokens.gaps[cue.last + 1].strip()
                    else None
                )
            is_card = cue.kind in (kinds.CARD, kinds.ACCOUNT_NUMBER) and number.before in (
                "the",
                "my",
                "your",
            )
            return cue if is_card and number.size == 4 and number.form is Form.DIGITS else None
        names_it = between[0] in COPULAS and _LINKS.issuperset(between) and cue.kind != kinds.NAME
        return cue if names_it and between[-1] not in _OWNING and number.fits(cue.kind) else None

    def _just_before(self, number: Number) -> Cue | None:
        tokens, nearby = self._tokens, self.before(number, 2)
        if not nearby or number.run.first - nearby[0].last > _LONGEST_LINK:
            return None
        cue = nearby[0]
        between = [
            tokens.words[i] for i in range(cue.last + 1, number.run.first) if not _is_prefix(tokens, i)
        ]
        if len(nearby) == 2 and nearby[1].names and not cue.names and not nearby[1].answered:
            # In "the PIN for my card is", the card only says which PIN.
            link = tokens.words[nearby[1].last + 1 : cue.first][:4]
            if 0 < len(link) < 4 and link[0] in _OWNING and (between or cue.kind in SECRETS):
                cue = nearby[1]
        if cue.answered or not _LINKS.issuperset(between):
            return None
        if number.slight:
            ends_turn = number.run.last == len(tokens.words) - 1 and number.alone
            is_month = (
                cue.kind in (kinds.DATE_OF_BIRTH, kinds.EXPIRY) and number.names_month() and not number.size
            )
            return cue if cue.names and (ends_turn or is_month) else None
        if cue.kind not in SECRETS:
            return cue if self._explains_harmless(cue, number, between) else None
        explains = _explains_date if cue.kind in (kinds.DATE_OF_BIRTH, kinds.EXPIRY) else _explains_secret
        return cue if explains(cue, number, between) else None

    def _explains_harmless(self, cue: Cue, number: Number, between: list[str]) -> bool:
        if number.size >= 7 and between and (between[-1] in ("to", "on", "at") or number.looks_personal()):
            return cue.names and COPULAS.issuperset(between)
        if cue.kind == kinds.QUANTITY and (number.picks_one() or looks_secret(number)):
            return False
        if number.size >= 9 and not cue.names and not _NAMING_LINKS.issuperset(between):
            # "Order" and "claim" are verbs too.
            return False
        opened = range(cue.last + 1, number.run.first)
        is_apart = "," in self._tokens.gaps[number.run.first] or any(map(self._tokens.opens_clause, opened))
        if is_apart and not cue.names and cue.kind not in kinds.IDENTIFIERS and number.size >= 4:
            return False
        if number.size < 5 and any(
            map(self._tokens.opens_sentence, range(cue.last + 2, number.run.first + 1))
        ):
            return False
        is_birth_date = cue.kind != kinds.SCHEDULE and number.is_birth_date()
        return cue.kind != kinds.NAME and number.fits(cue.kind) and not is_birth_date

    def is_fragment(self, number: Number) -> bool:
        """Whether the number is given as the end of a longer one."""
        nearest = self.before(number, 1)
        if not (nearest and nearest[0].fragment and number.run.first - nearest[0].last < 4):
            return False
        return self._tokens.words[nearest[0].first].startswith(
            ("end", "last", "fin", "termin", "acab", "ultim")
        )

    def later(self, number: Number) -> str | None:
        """What is named just after a number: "I put in 4821 as my PIN", "4412098, that's the order"."""
        place = bisect_left(self._starts, number.run.first)
        if "a" in number.lead()[-2:] or "an" in number.lead()[-2:]:
            return None
        if place < len(self._cues) and self._labels(self._cues[place], number):
            return self._cues[place].kind
        for cue in self._cues[place : place + 2]:
            is_near = (
                cue.first - number.run.last <= _LONGEST_LINK and cue.kind in SECRETS and not cue.answered
            )
            is_given = number.dictated or (
                number.closes and not number.is_year and not number.run.digits.endswith("00")
            )
            if (
                is_near
                and cue.names
                and is_given
                and (number.form is Form.DIGITS or (cue.kind == kinds.ONE_TIME_CODE and number.size == 6))
                and _is_whole_or_last_four(cue, number)
            ):
                return cue.kind
        return None

    def _labels(self, cue: Cue, number: Number) -> bool:
        """Whether the cue stands in apposition: "4412098, my sofa order", not "4412098 and my order"."""
        tokens, last = self._tokens, number.run.last
        if cue.kind not in kinds.IDENTIFIERS or cue.first - last > 6 or number.size >= 9:
            return False
        between = [word for word in tokens.words[last + 1 : cue.first] if word not in ("that", "which", "it")]
        between = between[1:] if between[:1] and between[0] in COPULAS else between
        is_noun_phrase = between[:1] in (["the"], ["my"], ["your"]) and FUNCTION_WORDS.isdisjoint(between[1:])
        following = tokens.word(cue.last + 1)
        has_own_value = following in COPULAS or following.isdigit() or following in VALUES
        return is_noun_phrase and not has_own_value and not number.looks_personal() and number.size >= 4

    def earlier(self, number: Number, *, harmless: bool) -> Cue | None:
        """A cue further back in the turn that has had no value yet. `harmless` lets it be an order's."""
        if number.placed or number.size < 3 or (number.before in ("a", "an") and not number.dictated):
            return None
        cues = self.before(number, 4)
        if any(c.kind in SECRETS and c.names and not c.answered and number.is_whole(c.kind) for c in cues):
            harmless = False
        for cue in cues:
            # A passing "order" does not reach over a secret to vouch for what follows it.
            harmless = harmless and not (cue.kind in SECRETS and cue.answered and number.size < 7)
            is_plural = self._tokens.words[cue.last] in _PLURALS
            if (cue.answered and not (is_plural and number.run.follows)) or not number.fits(cue.kind):
                continue
            if cue.kind in kinds.WORDED:
                explains = number.alone and cue.names and (cue.kind != kinds.API_KEY or number.size >= 6)
            elif cue.kind in SECRETS:
                whole = number.is_whole(cue.kind) and not number.is_year
                whole = whole and (cue.names or number.form is not Form.CODE or number.size >= 5)
                explains = (
                    (number.alone or whole or number.dictated)
                    if cue.names
                    else (number.alone and whole) or number.dictated
                )
            else:
                introduced = cue.names or is_plural or number.before in COPULAS or number.before == "number"
                is_aside = (
                    not number.before and number.run.first - cue.last <= 5 and number.size in (7, 8, 12, 13)
                )
                introduced = introduced or is_aside
                explains = harmless and cue.kind in kinds.IDENTIFIERS and number.alone and introduced
            if explains:
                cue.answered = True
                return cue
        return None


def _is_prefix(tokens: Tokens, index: int) -> bool:
    """Whether the word is letters that belong to the number, as in "claim MC 4410982"."""
    return tokens.words[index] not in FUNCTION_WORDS and is_letter(tokens, index)


def _is_whole_or_last_four(cue: Cue, number: Number) -> bool:
    is_last_four = number.size == 4 and cue.kind in (kinds.CARD, kinds.SSN, kinds.ACCOUNT_NUMBER)
    return not number.is_year and (
        number.is_whole(cue.kind) or (is_last_four and not number.run.digits.endswith("00"))
    )


def _explains_date(cue: Cue, number: Number, between: list[str]) -> bool:
    if cue.kind == kinds.EXPIRY and not cue.names:
        # With no card in sight, only the forms 09/28 and "oh nine twenty eight" are a card's.
        written = number.written()
        if number.form is Form.DIGITS:
            return not between and number.may_be_expiry()
        return (
            number.form is Form.DATE and len(written) <= 5 and written[-3:-2] == "/" and written[-2:] > "24"
        )
    if cue.kind == kinds.EXPIRY and number.names_day():
        return False
    doubtful = between[-1:] in (["at"], ["for"], ["by"]) or (
        number.form is Form.DIGITS and number.size < 3 and not (cue.names and between[-1:] in ([], ["in"]))
    )
    return number.fits(cue.kind, surely=True) and (number.alone or not doubtful)


def _explains_secret(cue: Cue, number: Number, between: list[str]) -> bool:
    is_whole = (cue.names or cue.fragment) and _is_whole_or_last_four(cue, number)
    if (
        number.placed
        and between
        and between[-1] != "for"
        and not (is_whole and between[-1] in ("from", "of", "in"))
    ):
        return False
    if cue.fragment:
        doubtful = not cue.names and (number.is_year or number.size < 3)
        return number.size >= 2 and not doubtful and number.fits(cue.kind, surely=cue.names)
    if cue.names:
        direct = (not between or between[-1] in COPULAS) and number.closes
        return number.fits(cue.kind, surely=direct) and (number.size >= 3 or direct)
    if cue.kind == kinds.BANK_CODE and number.size == 6 and not between:
        # However its pairs are parted.
        return True
    if cue.kind in kinds.WORDED or not number.fits(cue.kind):
        # "The token is 602918."
        return cue.kind == kinds.API_KEY and number.form is Form.DIGITS and number.size >= 6
    if number.form is Form.CODE and cue.kind == kinds.PHONE:
        return False
    if number.form is Form.CODE:
        is_short_code = cue.kind == kinds.ONE_TIME_CODE and len(number.written()) > number.size + 2
        return (
            number.size >= (4 if cue.kind in (kinds.CARD, kinds.ACCOUNT_NUMBER) else 5) and not is_short_code
        )
    given = number.alone or not between
    least = _LEAST_AFTER_A_HINT.get(cue.kind, 4)
    if cue.kind == kinds.ACCOUNT_NUMBER and not _NAMING_LINKS.issuperset(between):
        # "My account shows 12450."
        least = 6
    return number.size >= 7 or (given and (number.dictated or (number.size >= least and not number.is_year)))

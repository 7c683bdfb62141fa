"""The last resort: a short number that nothing explains is masked if it is given as a code would be."""

import re

from wespoke.masking import kinds
from wespoke.masking.cues.access import CHANGING, HANDING, KEYING, LOCKS
from wespoke.masking.figures.number import Number
from wespoke.masking.figures.pieces import Form
from wespoke.masking.figures.runs import is_year
from wespoke.masking.numbers.by_last_value import corrects_harmless
from wespoke.masking.numbers.context import Context
from wespoke.masking.state import Weight
from wespoke.masking.text.everyday_words import FUNCTION_WORDS, TALK
from wespoke.masking.text.number_words import CURRENCY_SIGNS

_SHORT_CODES = (kinds.CVV, kinds.EXPIRY, kinds.PIN, kinds.ONE_TIME_CODE)
_IT_IS = (["it", "'s"], ["it", "is"], ["it", "was"], ["'s", "now"], ["is", "now"])
_LABELLED_CODE = re.compile(r"[A-Z]+(?:-[A-Z]*)?\d+")
"""How vouchers, models and errors are written: SUMMER15, E-4012."""


def as_misformatted_code(context: Context, number: Number) -> str | None:
    """A speech recogniser may write the code that was just asked for as a price: "$4.17"."""
    subject, sign = next(iter(context.subjects), None), number.tokens.gaps[number.run.first]
    if not (subject and subject.weight is Weight.ASKED and subject.age == 0 and subject.kind in _SHORT_CODES):
        return None
    is_reply = context.caller and number.alone and number.fills_turn() and sign.endswith(CURRENCY_SIGNS)
    return subject.kind if is_reply and len(number.run.digits) in kinds.USUAL_DIGITS[subject.kind] else None


def by_manner(context: Context, number: Number) -> str | None:
    """What could be a code is masked unless there is a reason to leave it."""
    if context.caller and _may_be_a_birth_date(context, number):
        return kinds.DATE_OF_BIRTH
    if number.form not in (Form.DIGITS, Form.CODE) or corrects_harmless(context, number):
        return None
    if context.wary and _may_open_something(context, number):
        return kinds.PIN
    if not context.caller or number.form is Form.CODE or _is_labelled(number):
        return None
    return kinds.NUMBER if _is_dictated(context, number) or _may_be_a_code(context, number) else None


def _may_be_a_birth_date(context: Context, number: Number) -> bool:
    """Three numbers that make a date of long ago, or any whole date that is listed with a government id."""
    run = number.run
    if number.form is Form.DATE:
        is_listed = not context.given.isdisjoint((kinds.SSN, kinds.GOVERNMENT_ID)) and not number.before
        return is_listed and number.size >= 4 and run.last - run.first >= 2
    if number.form is not Form.DIGITS or len(run.pieces) != 3 or not number.closes or number.placed:
        return False
    *day_and_month, year = (piece.digits.zfill(2) for piece in run.pieces)
    low, high = sorted(day_and_month)
    is_date = len(low + high) == 4 and "01" <= low <= "12" and high <= "31"
    is_past = is_year(year) or (len(year) == 2 and year > "40")
    return (
        is_date
        and is_past
        and run.pieces[0].form is Form.DIGITS
        and not (context.asked or number.before == "are")
    )


def _may_open_something(context: Context, number: Number) -> bool:
    """While locks or logins are the subject, more lengths and forms count, and so do the agent's numbers."""
    lead = number.lead()
    verb = lead[-2] if number.before == "in" and len(lead) > 1 else number.before
    is_keyed = (context.caller and verb in KEYING) or _is_set(number)
    is_given = number.alone and (number.fills_turn() or not LOCKS.isdisjoint(lead[-5:]))
    if number.form is Form.CODE:
        is_reference = _LABELLED_CODE.fullmatch(number.as_typed())
        return context.caller and len(number.written()) >= 6 and (is_keyed or is_given) and not is_reference
    if not 3 <= number.size <= 6 or number.is_price() or context.names_something_else(number):
        return False
    is_given = is_given or (number.alone and lead[-2:] in _IT_IS)
    is_given = is_given and (number.run.digits[0] == "0" or not number.run.digits.endswith("00"))
    if not context.caller:
        return number.size >= 4 and (is_keyed or is_given) and not number.is_year
    if number.size == 3 and not number.dictated:
        return is_given and number.before != "was"
    # A code that the turn speaks of, and has not given, outweighs any noun before the number.
    is_sought = any(
        cue.kind in _SHORT_CODES and cue.names and not cue.answered for cue in context.cues.around(number)
    )
    is_free = (_is_unused(number) and number.before != "on") or (is_sought and number.closes)
    return is_keyed or is_given or (is_free and not (number.is_round() or number.placed))


def _is_set(number: Number) -> bool:
    """As in "change it from 4821 to 9035"."""
    is_old = number.before == "from" and number.tokens.word(number.run.last + 1) == "to"
    first = number.run.first
    lead = number.tokens.words[max(0, first - 10) : first]
    return (number.before == "to" or is_old) and not CHANGING.isdisjoint(lead)


def _is_labelled(number: Number) -> bool:
    """Whether a noun says what it numbers. A lock does not, unless it is a place: "at door 2207"."""
    is_a_place = number.tokens.word(number.run.first - 2) in ("at", "to", "from")
    is_a_noun = number.before not in HANDING and (number.before not in LOCKS or is_a_place)
    return (number.is_labelled() and is_a_noun) or number.is_lettered()


def _is_unused(number: Number) -> bool:
    """Whether no noun, preposition or article puts it to use."""
    if _is_labelled(number) or number.placed or number.before in ("a", "an", "to"):
        return False
    return number.closes or number.tokens.word(number.run.last + 1) == "in"


def _is_dictated(context: Context, number: Number) -> bool:
    least = 3 if number.alone and number.fills_turn() and not context.asked else 4
    stands_apart = number.closes or number.tokens.word(number.run.last + 1) in TALK
    may_be_a_zip = number.size == 5 and (bool(context.asked) or not number.is_bare() or number.placed)
    return number.dictated and number.size >= least and stands_apart and not may_be_a_zip


def _may_be_a_code(context: Context, number: Number) -> bool:
    """Whether it is all of a turn, or has the length of a PIN or a one-time code and no other use."""
    words, run = number.tokens.words, number.run
    is_a_time = number.size == 4 and run.chain < "2360" and run.chain[-1] in "05"
    if number.size < 4 or number.is_year or is_a_time:
        return False
    is_all = (
        number.alone
        and len(words) <= 20
        and FUNCTION_WORDS.issuperset(words[: run.first] + words[run.last + 1 :])
    )
    if is_all and not context.asked and number.size < kinds.LONG_NUMBER:
        return True
    if number.size not in (4, 6) or len(run.digits) < 3 or number.is_round() or number.is_price():
        return False
    is_reply = bool(context.asked) and (number.size == 4 or context.asked != [kinds.OTHER])
    if is_reply or context.speaks_of_something_else(number) or context.names_something_else(number):
        return False
    is_object = (number.size == 6 or number.before in HANDING) and _is_unused(number) and not number.is_used()
    return number.alone or is_object or _is_set(number)

"""The last resort: judges a short number that nothing explains by the way in which it is given."""

from wespoke.masking import kinds
from wespoke.masking.figures.number import Number
from wespoke.masking.figures.pieces import Form
from wespoke.masking.numbers.by_last_value import corrects_harmless
from wespoke.masking.numbers.context import Context
from wespoke.masking.state import Weight
from wespoke.masking.text.everyday_words import COPULAS, FUNCTION_WORDS, TALK
from wespoke.masking.text.number_words import CURRENCY_SIGNS
from wespoke.masking.text.tokens import word_set

_SHORT_CODES = (kinds.CVV, kinds.EXPIRY, kinds.PIN, kinds.ONE_TIME_CODE)
_KEYING_VERBS = word_set(
    "type typed typing enter entered entering punch punched keyed keying press pressed dial putting"
)
_KEYING = _KEYING_VERBS | word_set(
    "door gate lock safe lockbox voicemail unlock unlocks atm digits sms authenticator"
)


def as_misformatted_code(context: Context, number: Number) -> str | None:
    """A speech recogniser may write the code that was just asked for as a price: "$4.17"."""
    subject, sign = next(iter(context.subjects), None), number.tokens.gaps[number.run.first]
    if not (subject and subject.weight is Weight.ASKED and subject.age == 0 and subject.kind in _SHORT_CODES):
        return None
    is_reply = context.caller and number.alone and number.fills_turn() and sign.endswith(CURRENCY_SIGNS)
    return subject.kind if is_reply and len(number.run.digits) in kinds.USUAL_DIGITS[subject.kind] else None


def by_manner(context: Context, number: Number) -> str | None:
    """A short number that nothing explains is masked if it is dictated, keyed in, or all of a turn."""
    words, run = number.tokens.words, number.run
    if number.form is Form.DATE and _is_among_identity_details(context, number):
        return kinds.DATE_OF_BIRTH
    if number.form is not Form.DIGITS or not context.caller:
        return None
    # Letters beside a few digits make a reference or a postcode of them.
    is_labelled = (number.is_labelled() and number.before not in _KEYING_VERBS) or number.is_lettered()
    if number.size in (4, 6) and not (is_labelled or number.placed or number.run.digits.endswith("00")):
        keyed = not _KEYING.isdisjoint(number.lead()) and (
            number.alone or number.dictated or number.before in _KEYING
        )
        if keyed and not (number.is_year and not number.dictated and number.before not in COPULAS):
            return kinds.PIN
    least = 3 if number.alone and number.fills_turn() and not context.asked else 4
    stands_apart = number.closes or number.tokens.word(run.last + 1) in TALK
    may_be_a_zip = number.size == 5 and (bool(context.asked) or not number.is_bare() or number.placed)
    if (
        number.dictated
        and number.size >= least
        and not may_be_a_zip
        and stands_apart
        and not (is_labelled or corrects_harmless(context, number))
    ):
        return kinds.NUMBER
    if not is_labelled and _may_be_a_code(context, number):
        return kinds.NUMBER
    if context.asked or len(words) > 20:
        return None
    is_all = number.alone and FUNCTION_WORDS.issuperset(words[: run.first] + words[run.last + 1 :])
    return (
        kinds.NUMBER
        if is_all and number.size >= 4 and not (_may_be_a_time(number) or number.is_year)
        else None
    )


def _is_among_identity_details(context: Context, number: Number) -> bool:
    """Whether a whole date, however recent, is listed with a government id."""
    is_listed = not context.given.isdisjoint((kinds.SSN, kinds.GOVERNMENT_ID)) and not number.before
    return context.caller and is_listed and number.size >= 4 and number.run.last - number.run.first >= 2


def _may_be_a_code(context: Context, number: Number) -> bool:
    """Whether it has the length of a PIN or a one-time code, and is given for its own sake."""
    if number.size not in (4, 6) or len(number.run.digits) < 3 or number.is_round() or number.is_price():
        return False
    stands_apart = number.closes or number.tokens.word(number.run.last + 1) == "in"
    if not (number.alone or (number.size == 6 and stands_apart and not number.is_used())):
        return False
    is_reply = bool(context.asked) and (number.size == 4 or context.asked != [kinds.OTHER])
    if is_reply or context.speaks_of_something_else(number):
        return False
    return not _may_be_a_time(number) and not corrects_harmless(context, number)


def _may_be_a_time(number: Number) -> bool:
    return number.size == 4 and number.run.chain < "2360" and number.run.chain[-1] in "05"

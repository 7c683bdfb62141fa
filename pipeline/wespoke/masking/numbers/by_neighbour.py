"""Explains a number by the one before it in the same turn."""

from wespoke.masking import kinds
from wespoke.masking.figures.number import DATED, Number
from wespoke.masking.figures.pieces import Form
from wespoke.masking.kinds import SECRETS
from wespoke.masking.numbers.by_card import after_card
from wespoke.masking.numbers.context import Context
from wespoke.masking.text.tokens import word_set

_BY_LAST_FOUR = (kinds.CARD, kinds.SSN, kinds.ACCOUNT_NUMBER, kinds.PHONE)
_WHOSE = word_set("mine his hers theirs 's brother sister son daughter wife husband")


def by_neighbour(context: Context, number: Number, before: Number, kind: str | None) -> str | None:
    """A piece of the same number, or what a caller adds in the same breath. `kind` is `before`'s."""
    run = number.run
    is_alike = (number.form, number.size) == (before.form, before.size)
    if kind in SECRETS and number.before == "to" and run.first - before.run.last == 2:
        # "From 4821 to 9930."
        return kind if is_alike else None
    if kind in SECRETS and is_alike and _is_in_parallel(context, number, before):
        return kind
    if kind == kinds.DATE_OF_BIRTH and before.is_year and number.names_day():
        # "Born in 1984, on the third of May."
        return kind if run.first - before.run.last <= 3 else None
    if not (run.follows and kind):
        return None
    digits, one_number = len(run.digits), run.chain is before.run.chain
    for other in context.waiting():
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
        alike = digits == len(before.run.digits) or (one_number and digits < kinds.LONG_NUMBER)
        return kind if alike and not number.looks_personal() else None
    if (kind == kinds.CARD and not one_number) or (kind == kinds.EXPIRY and digits == 3):
        kind = after_card(context, number)
    return kind if _adds_to_secret(number, before, kind) else None


def _is_in_parallel(context: Context, number: Number, before: Number) -> bool:
    """As in "hers ends in 3362 and mine in 3370"."""
    between = range(before.run.last + 1, number.run.first)
    if not 0 < len(between) <= 5 or any(cue.first in between for cue in context.cues.before(number, 1)):
        return False
    if number.form is Form.DATE:
        # A card's start and end, or a second person's birth.
        is_another = number.size >= 4 and number.before in _WHOSE
        return is_another or (number.is_month_and_year() and before.is_month_and_year())
    is_plain = (
        number.form is Form.DIGITS and number.size >= 4 and not (number.is_round() or number.is_price())
    )
    return is_plain and len(between) > 1 and number.closes and not number.is_labelled()


def _adds_to_secret(number: Number, before: Number, kind: str) -> bool:
    run = number.run
    if number.looks_personal() and not (kind == kinds.PHONE or run.chain is before.run.chain):
        return False
    if number.slight and not (number.alone and (kind in DATED or number.tokens.opens_clause(run.last + 1))):
        return False
    if run.form is Form.CODE and kind not in (kinds.IBAN, kinds.GOVERNMENT_ID, kinds.CARD):
        # Typed in a hurry, the last group may touch the next word.
        return before.form is Form.CODE or len(number.tokens.words[run.first]) == len(run.digits) >= 3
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

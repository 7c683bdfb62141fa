"""Tells whether a number continues, corrects or reads back the last value."""

from wespoke.masking import kinds
from wespoke.masking.figures.number import Number
from wespoke.masking.figures.pieces import Form
from wespoke.masking.kinds import SECRETS
from wespoke.masking.numbers.by_card import after_card
from wespoke.masking.numbers.by_shape import looks_secret
from wespoke.masking.numbers.context import OPEN_FOR_TURNS, Context
from wespoke.masking.state import Dictation, Subject, Weight
from wespoke.masking.text.everyday_words import CORRECTIONS, TALK

_BANK_PAIRS = {(kinds.ACCOUNT_NUMBER, 6): kinds.BANK_CODE, (kinds.BANK_CODE, 8): kinds.ACCOUNT_NUMBER}
"""A sort code and an account number come together, in either order."""
_PHONE_SIZES = kinds.USUAL_DIGITS[kinds.PHONE]
_CORRECTING = CORRECTIONS | {"but", "should", "instead", "rather"}


def by_correction(context: Context, number: Number) -> str | None:
    """With "no, it's 0163" a caller puts the last value right, though the next question has come."""
    last = context.dictation
    if not (last and last.kind in SECRETS and last.age <= 1 and number.alone and context.caller):
        return None
    if CORRECTIONS.isdisjoint(number.lead()) or context.given - {last.kind} or context.awaited(number):
        return None
    is_at_once = last.age == 0 and not number.slight
    return last.kind if number.fits(last.kind) and (is_at_once or _repeats(number, last)) else None


def corrects_harmless(context: Context, number: Number) -> bool:
    last = context.dictation
    is_recent = last is not None and last.kind not in SECRETS and last.age <= 1
    return is_recent and not CORRECTIONS.isdisjoint(number.tokens.words[: min(number.run.first, 3)])


def by_dictation(context: Context, number: Number) -> str | None:
    """More of the last value, a correction of it, or its read-back."""
    last = context.dictation
    if not last or last.kind in kinds.WORDED or number.is_age:
        return None
    if last.age >= OPEN_FOR_TURNS and not (number.dictated and last.is_unfinished()):
        return None
    moved_on = context.caller and context.asked_since(last) and last.kind not in context.asked
    if last.kind not in SECRETS:
        return last.kind if _continues_harmless(context, number, last, moved_on) else None
    if (partner := _BANK_PAIRS.get((last.kind, number.size))) and last.digits >= 6 and not moved_on:
        return partner if number.fits(partner, surely=number.alone and "," not in number.written()) else None
    follows_card = last.kind in (kinds.CARD, kinds.EXPIRY) and not _repeats(number, last)
    kind = after_card(context, number) if follows_card else last.kind
    is_all = (
        number.alone
        and number.fills_turn()
        and (context.caller or _repeats(number, last) or not number.is_price())
    )
    if (number.slight and (not is_all or number.before in ("that", "no"))) or not number.fits(
        kind, surely=is_all
    ):
        return None
    if context.speaks_of_something_else(number) or (number.looks_personal() and kind != kinds.PHONE):
        return None
    unfinished = last.is_unfinished()
    if not unfinished and any(
        s.kind in kinds.IDENTIFIERS and s.weight and s.age < last.age for s in context.subjects
    ):
        return None
    if moved_on:
        is_alike = number.dictated or number.size in last.lengths
        continues = unfinished and number.alone and number.size >= 3 and not number.is_year and is_alike
    elif number.form is Form.DATE:
        possible = number.is_month_and_year() if kind == kinds.EXPIRY else not number.is_lately()
        continues = possible and number.alone and number.is_bare()
    elif number.form is Form.CODE and (number.size < 4 or not (number.is_bare() or _repeats(number, last))):
        continues = number.alone and number.is_bare() and kind in (kinds.IBAN, kinds.GOVERNMENT_ID)
    else:
        is_other = number.before in ("from", "between") or (
            not unfinished and _is_in_other_talk(number, last)
        )
        continues = (number.dictated and not is_other) or (
            _adds_to(context, number, last) if unfinished else _echoes(context, number, kind, last)
        )
    return kind if continues else None


def _continues_harmless(context: Context, number: Number, last: Dictation, moved_on: bool) -> bool:
    if looks_secret(number) or any(_may_come_next(s) and s.age < last.age for s in context.subjects):
        return False
    is_piece = number.alone and number.form is Form.DIGITS
    if last.kind not in kinds.IDENTIFIERS:
        return is_piece and number.size < kinds.LONG_NUMBER and not context.asked
    repeats = _repeats(number, last)
    if (
        number.before
        and not repeats
        and any(s.weight and s.kind in SECRETS and number.is_whole(s.kind) for s in context.subjects)
    ):
        return False
    if moved_on:
        # A second meter reading, or the like.
        is_another = last.kind == kinds.PRODUCT or (last.age == 0 and number.size not in _PHONE_SIZES)
        return repeats and number.alone and context.asked == [kinds.OTHER] and is_another
    if context.given and number.size in _PHONE_SIZES and number.before == "number":
        return False
    return (is_piece and number.size < 9) or (
        repeats and (number.alone or number.fills_turn() or not context.caller)
    )


def _adds_to(context: Context, number: Number, last: Dictation) -> bool:
    """Whether the number is part of a secret that is still unfinished."""
    run, tokens = number.run, number.tokens
    is_brief = (
        number.fills_turn()
        and number.size >= 2
        and run.is_spoken(tokens)
        and not (number.is_used() or number.is_labelled())
    )
    if number.alone or (context.caller and is_brief):
        return number.size > 2 or (run.follows and bool(context.given)) or number.is_bare()
    if not number.closes:
        return False
    if context.caller and number.size >= 3 and not number.is_round():
        # Whatever leads up to it, it is one more group of the same size, or just what was missing.
        is_next_group = last.kind in context.given and number.size in last.lengths and number.before in TALK
        completes = not context.given and last.digits + number.size in kinds.USUAL_DIGITS[last.kind]
        if is_next_group or completes:
            return True
    if not context.caller and not context.given and len(tokens.words) - run.last < 4:
        # "You cut out after the nine."
        return number.before != "at" and (number.is_bare() or len(run.pieces) == number.size > 1)
    if number.size < 2 or number.placed or not run.is_spoken(tokens):
        return False
    return len(run.pieces) == len(run.digits) or (context.caller and not number.is_used())


def _echoes(context: Context, number: Number, kind: str, last: Dictation) -> bool:
    """Whether the number repeats or corrects a secret that was given whole."""
    if not context.caller and number.is_price() and not _repeats(number, last):
        return False
    if number.is_labelled() and not (number.dictated and _repeats(number, last)):
        return False
    if number.size <= 4 and number.run.digits.endswith("00") and not (number.is_bare() or number.dictated):
        return False
    if _repeats(number, last) and (number.alone or not (context.given or number.is_used())):
        return True
    awaits_code = (
        not context.given.isdisjoint((kinds.CARD, kinds.EXPIRY))
        and kinds.CVV not in context.given
        and not last.finished
    )
    if awaits_code and context.caller and number.size in (3, 4):
        # What follows a whole card in the same breath is its expiry or its code, under whatever name.
        is_amount = number.is_used() or number.run.digits.endswith("0")
        if not is_amount:
            return True
    is_round = number.run.digits.endswith("0") and not number.fills_turn()
    corrects = not _CORRECTING.isdisjoint(number.lead()[-4:]) and (number.size >= 2 or number.is_bare())
    is_new = not context.given or (context.given == {kind} and corrects)
    may_add = number.is_bare() and (
        not (last.finished and last.age) or not context.caller or last.kind == kinds.CARD
    )
    is_bare = (may_add or corrects) and is_new and not is_round
    return number.alone and (is_bare or (number.is_whole(kind) and not (is_round and number.size <= 4)))


def _is_in_other_talk(number: Number, last: Dictation) -> bool:
    return number.is_labelled() or not (number.alone or number.is_bare() or _repeats(number, last))


def _repeats(number: Number, last: Dictation) -> bool:
    return number.size >= 3 and (number.size == last.digits or number.size in last.lengths)


def _may_come_next(subject: Subject) -> bool:
    return subject.kind in SECRETS and (subject.weight > Weight.HINTED or subject.kind not in kinds.WORDED)

"""Knows the parts of a card that follow its number, or its mention, without being named."""

from wespoke.masking import kinds
from wespoke.masking.figures.number import PICKING, Number
from wespoke.masking.figures.pieces import Form
from wespoke.masking.numbers.context import OPEN_FOR_TURNS, Context
from wespoke.masking.text.number_words import MONTHS, PERIODS


def after_card(context: Context, number: Number) -> str:
    """An expiry date and a security code follow a whole card number without being named."""
    last = context.dictation
    if number.is_month_and_year():
        return kinds.EXPIRY
    if last and context.caller and (last.kind == kinds.EXPIRY or last.digits >= 15) and number.size == 3:
        return kinds.CVV
    return last.kind if last and number.size <= 4 and number.form is not Form.DATE else kinds.CARD


def gave_card(context: Context) -> bool:
    """Whether a whole card number has come in this turn, and no expiry yet."""
    last = context.dictation
    is_whole = last is not None and last.kind == kinds.CARD and last.digits >= 13
    return is_whole and kinds.CARD in context.given and kinds.EXPIRY not in context.given


def by_card_nearby(context: Context, number: Number) -> str | None:
    """While a card is the subject, its last four digits and its expiry need no name."""
    if number.size < 2:
        return None
    if (number.picks_one() or _may_be_last_four(context, number)) and _speaks_of_a_card(
        context, number, within=3
    ):
        return kinds.CARD
    last, run = context.dictation, number.run
    just_gave_card = last is not None and last.kind == kinds.CARD and last.age <= 1
    is_due = bool(last and just_gave_card and last.digits >= 15 and context.caller) or (
        any(s.kind == kinds.EXPIRY and not s.age for s in context.subjects) and not context.asked
    )
    if is_due and number.may_be_expiry() and not number.names_month() and number.fills_turn():
        return kinds.EXPIRY
    if number.before in ("ends", "ending") and number.tokens.word(number.run.first - 2) in PERIODS:
        return None
    if number.before == "on" and not number.names_month():
        # The day of a charge.
        return None
    if number.placed or not number.is_month_and_year() or context.speaks_of_something_else(number):
        return None
    may_be_a_day = len(run.digits) == 2 and number.tokens.words[run.first] in MONTHS
    if just_gave_card and last and last.digits >= 13 and context.caller and number.fills_turn():
        return None if may_be_a_day and kinds.SCHEDULE in context.asked else kinds.EXPIRY
    if may_be_a_day or (kinds.SCHEDULE in context.asked and not just_gave_card):
        return None
    return kinds.EXPIRY if _speaks_of_a_card(context, number, within=OPEN_FOR_TURNS) else None


def _may_be_last_four(context: Context, number: Number) -> bool:
    """As in "which card, the 4412 or the 9921?"."""
    run, tokens = number.run, number.tokens
    if number.size != 4 or number.form is not Form.DIGITS or number.is_round() or not number.closes:
        return False
    if not (number.dictated or len(run.pieces) == 1) or context.speaks_of_something_else(number):
        return False
    if any(kind != kinds.CARD for kind in context.asked) or not context.given <= {kinds.CARD}:
        return False
    in_this_turn = bool(context.cues.before(number, 1)) and not context.given
    # "The Citi 9921", "my Sapphire 4412".
    is_branded = tokens.word(run.first - 2) in ("the", "my") and number.is_labelled()
    picked = number.before in PICKING or (in_this_turn and not number.before) or is_branded
    return picked and tokens.word(run.last + 1) not in ("on", "from", "to")


def _speaks_of_a_card(context: Context, number: Number, within: int) -> bool:
    spoken_of = {subject.kind for subject in context.subjects if subject.age <= within}
    spoken_of.update(cue.kind for cue in context.cues.around(number))
    return not spoken_of.isdisjoint(kinds.OF_A_CARD)


def by_missing_code(context: Context, number: Number) -> str | None:
    """Three bare digits are the security code that a card payment has not yet had."""
    last = context.dictation
    if not (
        last
        and context.caller
        and (last.kind == kinds.EXPIRY or (last.kind == kinds.CARD and last.digits >= 13))
    ):
        return None
    had_code = any(subject.kind == kinds.CVV and subject.weight for subject in context.subjects)
    is_code = number.size == 3 and number.form is Form.DIGITS and number.alone and number.fills_turn()
    return (
        kinds.CVV if is_code and not had_code and (number.dictated or number.run.digits[-1] != "0") else None
    )

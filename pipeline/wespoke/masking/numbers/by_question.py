"""Explains a number by what the turns before it asked for or spoke of."""

from wespoke.masking import kinds
from wespoke.masking.figures.number import DATED, Number
from wespoke.masking.figures.pieces import Form
from wespoke.masking.kinds import SECRETS
from wespoke.masking.numbers.by_shape import looks_secret
from wespoke.masking.numbers.context import OPEN_FOR_TURNS, Context
from wespoke.masking.state import Subject, Weight
from wespoke.masking.text.everyday_words import COPULAS, CORRECTIONS
from wespoke.masking.text.number_words import MONTHS

_FRESH_FOR_TURNS = 2
_BRIEF_REPLY = 8


def by_question(context: Context, number: Number) -> str | None:
    """The answer to a question that is still open."""
    waiting, awaited = context.waiting() or context.asked, context.awaited(number)
    if (
        awaited
        and (number.alone or context.caller)
        and (_is_offered_date(context, number) if number.form is Form.DATE else not number.placed)
    ):
        # Asked for an order number and then a phone number, a caller gives them in that order.
        is_first_of_two = waiting[0] in kinds.IDENTIFIERS and number.size > len(number.run.digits)
        return waiting[0] if is_first_of_two and not number.looks_personal() else awaited
    if len(waiting) > 1 and len(number.run.pieces) > 1 and number.size == 9 and waiting[0] == kinds.ADDRESS:
        # A postcode and the last four digits of something, run together.
        return next((kind for kind in waiting if kind in SECRETS), None)
    is_month = number.tokens.words[number.run.first] in MONTHS and len(number.tokens.words) <= _BRIEF_REPLY
    if (
        is_month
        and context.caller
        and waiting[:1] == [kinds.EXPIRY]
        and number.before in ("this", "next", "end", "in")
    ):
        return kinds.EXPIRY
    is_given = number.alone and context.caller and number.before not in ("that", "no")
    if number.slight and not (is_given and (number.fills_turn() or not number.is_followed_by_talk())):
        return None
    last = context.dictation
    # The caller has gone on to dictate a secret that nobody asked for.
    overtaken = (
        last
        and last.is_unfinished()
        and not (context.asked_since(last) or context.given or last.kind == kinds.DATE_OF_BIRTH)
    )
    for kind in waiting:
        if kind in (kinds.EMAIL, kinds.OTHER, kinds.NAME) or (overtaken and kind not in SECRETS):
            continue
        if kind in SECRETS:
            is_postcode = number.size == 5 or (number.size <= 3 and number.is_lettered())
            if _answers(context, number, kind) and not (kinds.ADDRESS in waiting and is_postcode):
                return kind
        elif instead := _offered_instead(context, number, kind):
            return instead
        elif number.fits(kind) and (number.alone or number.fills_turn() or number.size < kinds.LONG_NUMBER):
            is_personal = number.looks_personal() or (kind != kinds.SCHEDULE and number.is_birth_date())
            if not is_personal or (kind in kinds.IDENTIFIERS and _is_plain_answer(number)):
                return kind
    return None


def _offered_instead(context: Context, number: Number, asked: str) -> str | None:
    """A secret spoken of since a harmless question: "can you use my phone instead?"."""
    age = next(subject.age for subject in context.subjects if subject.kind == asked)
    since = (s.kind for s in context.subjects if s.age < age and s.kind in SECRETS)
    is_long = context.caller and number.form is Form.DIGITS and number.size >= kinds.LONG_NUMBER
    return next((kind for kind in since if is_long and number.is_whole(kind)), None)


def _is_offered_date(context: Context, number: Number) -> bool:
    """False for the date of something else: "why was I billed on 02/20"."""
    is_other = (number.placed or number.before == "on") and any(
        cue.kind not in SECRETS for cue in context.cues.before(number, 1)
    )
    return number.form is Form.DATE and not is_other


def _answers(context: Context, number: Number, kind: str) -> bool:
    if number.alone:
        return number.fits(kind, surely=context.caller)
    if number.form is Form.DATE and kind in DATED and not _is_offered_date(context, number):
        return False
    if kind == kinds.PIN and context.caller and number.size == 1 and number.before in COPULAS:
        # "The first is four and the last is nine."
        return True
    is_model = number.size <= 4 and number.is_labelled() and not number.dictated
    if kind == kinds.CARD and number.size == 4 and number.fills_turn() and not number.is_round():
        # "Which card?" "Barclays 4412."
        is_model = False
    is_piece = number.size >= (2 if number.fills_turn() else 3) and not (number.placed or is_model)
    is_piece = is_piece or (
        kind == kinds.DATE_OF_BIRTH and (number.is_year or number.fills_turn()) and not number.is_age
    )
    is_date = kind in DATED and _is_offered_date(context, number)
    return context.caller and (is_piece or is_date) and number.fits(kind)


def by_subject(context: Context, number: Number) -> str | None:
    """The value of something that was spoken of, or asked for, some turns ago."""
    is_short = number.size < 3 and not (number.form is Form.CODE and number.is_whole(kinds.ONE_TIME_CODE))
    is_other = (not context.caller and number.is_price()) or (
        number.is_labelled() and not (number.dictated and context.caller)
    )
    if (
        not (number.alone or number.dictated)
        or is_short
        or is_other
        or context.speaks_of_something_else(number)
    ):
        return None
    may_be_harmless = not looks_secret(number) and context.given.isdisjoint(SECRETS)
    newest_secret = min((s.age for s in context.subjects if s.kind in SECRETS), default=OPEN_FOR_TURNS)
    for subject in context.subjects:
        if subject.kind in kinds.WORDED or not number.fits(subject.kind):
            continue
        if subject.kind in SECRETS:
            if _returns_to(context, number, subject):
                return subject.kind
        elif (
            subject.kind in kinds.IDENTIFIERS
            and subject.age <= min(_FRESH_FOR_TURNS, newest_secret)
            and may_be_harmless
        ):
            return subject.kind
    return None


def _returns_to(context: Context, number: Number, subject: Subject) -> bool:
    fresh_for = OPEN_FOR_TURNS if number.dictated else _FRESH_FOR_TURNS
    is_fresh = subject.age <= fresh_for and kinds.OTHER not in context.asked
    is_bare, named = number.dictated or number.is_bare(), subject.weight > Weight.HINTED
    may_be_round = is_fresh and (number.fills_turn() or number.dictated or number.size > 4)
    is_whole = number.is_whole(subject.kind) and (may_be_round or not number.is_round())
    if named and is_whole and (is_fresh or is_bare):
        return True
    starts = is_fresh and is_bare and context.caller and number.form is Form.DIGITS and not number.is_year
    return starts and (named or number.dictated or subject.kind in (kinds.CARD, kinds.ONE_TIME_CODE))


def _is_plain_answer(number: Number) -> bool:
    """Whether ten digits are all of the reply, though they are grouped like a phone number."""
    is_reply = number.alone and number.fills_turn() and CORRECTIONS.isdisjoint(number.lead())
    return is_reply and number.size == 10 and number.written()[0] in "123456789"

"""Tells the numbers that a currency, a unit or a list puts to use, and that are so never secrets."""

from wespoke.masking.figures.pieces import Form, Piece
from wespoke.masking.text.number_words import CLOCK, CURRENCIES, CURRENCY_SIGNS, MONTHS, SCALES, UNITS
from wespoke.masking.text.tokens import Tokens

MONEY_OR_CLOCK = CURRENCIES | CLOCK
_UNITS = MONEY_OR_CLOCK | UNITS


def is_measure(tokens: Tokens, piece: Piece, group: list[Piece]) -> bool:
    """`group` holds the pieces that it would otherwise join."""
    if piece.form not in (Form.DIGITS, Form.AMOUNT) or len(piece.digits) > 11:
        return False
    if _numbers_a_list(tokens, piece):
        return True
    gap_before, gap_after = tokens.gaps[piece.first].rstrip(), tokens.gaps[piece.last + 1]
    if (
        (gap_before.endswith("@") and len(piece.digits) < 7)
        or gap_before.endswith(CURRENCY_SIGNS)
        or gap_after.lstrip().startswith(("%", "€", "°"))
        or (gap_after.strip() in ("$", "£") and piece.last == len(tokens.words) - 1)
    ):
        return True
    before, after = tokens.word(piece.first - 1), tokens.word(piece.last + 1)
    if before in CURRENCIES and gap_before in ("", "."):
        return len(piece.digits) <= (7 if len(before) <= 3 else 2)
    if after == "a" and tokens.word(piece.last + 2) in ("day", "night", "week", "month", "year"):
        return len(piece.digits) > 1 or not group
    if tokens.words[piece.last + 1 : piece.last + 3] in (["a", "m"], ["p", "m"]):
        return len(group) <= 1 and len(piece.digits) <= 4
    if (
        after not in _UNITS
        or gap_after not in (" ", "-")
        or (before in MONTHS and after in ("sec", "second"))
    ):
        return False
    if after in CURRENCIES or piece.form is Form.AMOUNT or _is_in_thousands(tokens, piece):
        return True
    if len(group) >= 2 and after in ("second", "time", "more", "am", "business", "working", "numbers"):
        # The last digit of a dictated number, unless it is the "one second" that interrupts it.
        return piece.digits == "1" and after in ("second", "more") and len(group) != 3
    return len(piece.digits) <= (2 if group else 3) or tokens.words[piece.last] in SCALES


def _is_in_thousands(tokens: Tokens, piece: Piece) -> bool:
    groups = range(piece.first + 1, piece.last + 1)
    return bool(groups) and all(tokens.gaps[at] == "," and len(tokens.words[at]) == 3 for at in groups)


def _numbers_a_list(tokens: Tokens, piece: Piece) -> bool:
    """As in "1) order number 2) phone number"."""
    word, before, after = tokens.words[piece.first], tokens.gaps[piece.first], tokens.gaps[piece.first + 1]
    if len(word) > 1 or piece.last > piece.first:
        return False
    if after.startswith(") "):
        return word in "123456" and not before.endswith(("(", "+"))
    starts_line = "\n" in before or (piece.first == 0 and word == "1")
    return after == ". " and starts_line and len(tokens.word(piece.first + 1)) > 1

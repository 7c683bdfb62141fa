"""Tells a number by its shape and checksum, once speech has been turned into figures."""

import re

from wespoke.masking import kinds
from wespoke.masking.figures.number import Number
from wespoke.masking.figures.pieces import Form
from wespoke.masking.presidio.recognizers import Recognizers
from wespoke.masking.text.everyday_words import TALK
from wespoke.masking.text.letters import is_letter

_MAJOR_ISSUERS = re.compile(r"(?:4\d|5[1-5]|2[2-7]|6[0-5]|35|8[12])\d{14}|3[47]\d{13}|3[068]\d{12}")
_SHIPMENT = re.compile(
    r"1z[\da-z]{16}|[a-z]{2}\d{9}[a-z]{2}|(?:tba|jj?d)\d{9,20}|\d{3}-\d{7}-\d{7}|9[2-5](?: ?\d){20}"
    r"|89(?: ?\d){17,18}"
)
_PREFIXED = re.compile(
    r"[a-z]{2,6}[-_][\da-z_-]+|[a-z]{4,6}\d+|(?:ord|inv|ref|inc|tkt|req|po|rma|clm|pol|txn|sn|kb|0x)[\da-f]+"
)
_ZIP_PLUS_FOUR = re.compile(r"\d{5}-\d{4}")
_LONG = re.compile(r"\d(?:-?\d){6}")
_NINO = re.compile(r"[a-z]{2}\d{6}[a-d]")
_SORT_CODE = re.compile(r"\d\d-\d\d-\d\d")
_NHS = re.compile(r"\d{3} \d{3} \d{4}")
_SSN = re.compile(r"\d{3}[-. ]\d\d[-. ]\d{4}")


def is_valid_card(number: Number, recognizers: Recognizers) -> bool:
    """A valid number of a major issuer is a card, even when it is given as an order number."""
    return 14 <= number.size <= 64 and any(
        _MAJOR_ISSUERS.fullmatch(digits) and recognizers.identify(digits, (kinds.CARD,))
        for digits in {number.run.chain, number.run.digits, *(piece.digits for piece in number.run.pieces)}
    )


def is_written_ssn(number: Number) -> bool:
    return number.size == 9 and bool(_SSN.fullmatch(number.written()))


def is_shipment(number: Number) -> bool:
    return number.size >= 9 and bool(_SHIPMENT.fullmatch(number.written()))


def looks_secret(number: Number) -> bool:
    """Whether its shape outweighs a passing mention of an order or the like."""
    if number.form is Form.DIGITS and number.size == 6:
        return bool(_SORT_CODE.fullmatch(number.written()))
    has_trunk_prefix = number.form is Form.DIGITS and number.size in (10, 11) and number.run.chain[0] == "0"
    return has_trunk_prefix or number.looks_personal() or number.is_birth_date()


def by_shape(number: Number, recognizers: Recognizers) -> str | None:
    """The type of a number that no word explains."""
    size, digits = number.size, number.run.chain
    if number.form is Form.DATE:
        if number.is_birth_date():
            return kinds.DATE_OF_BIRTH
        is_sort_code = (
            size == 6 and _SORT_CODE.fullmatch(number.written()) and not "15" <= digits[-2:] <= "35"
        )
        return kinds.BANK_CODE if is_sort_code and not "24" <= digits[:2] <= "29" else None
    if is_national_insurance(number):
        return kinds.GOVERNMENT_ID
    if size == 6 and number.form is Form.DIGITS and _SORT_CODE.fullmatch(number.written()):
        return kinds.BANK_CODE
    if number.form is Form.DIGITS and size <= 8 and len(number.run.pieces) == 1 and digits.endswith("0000"):
        return None
    if number.form is Form.AMOUNT or size < (4 if number.form is Form.CODE else kinds.LONG_NUMBER):
        return None
    written = number.written()
    if number.form is Form.CODE:
        return _lettered(written, size, recognizers)
    if written.startswith("+") or number.before == "plus":
        return kinds.PHONE if size <= 15 else kinds.NUMBER
    if 13 <= size <= 19:
        # A mistyped card fails its checksum, and is a card all the same.
        mistyped = size in (15, 16) and digits[0] in "23456"
        return kinds.CARD if mistyped else recognizers.identify(digits, (kinds.CARD,)) or kinds.NUMBER
    if _ZIP_PLUS_FOUR.fullmatch(written):
        return kinds.ADDRESS
    if number.tokens.gaps[number.run.first].endswith("#") and not number.looks_personal() and size < 13:
        return kinds.REFERENCE
    if not 9 <= size <= 12:
        return kinds.NUMBER
    if number.looks_personal() and not _NHS.fullmatch(written):
        return kinds.PHONE
    return recognizers.identify(digits, (kinds.GOVERNMENT_ID, kinds.PHONE)) or kinds.NUMBER


def is_national_insurance(number: Number) -> bool:
    """Two letters, six digits and a letter from A to D."""
    if number.size != 6 or number.form is Form.CODE:
        return number.size == 6 and bool(_NINO.fullmatch(number.written()))
    tokens, first, last = number.tokens, number.run.first, number.run.last
    prefix = tokens.word(first - 1)
    two_letters = (len(prefix) == 2 and prefix not in TALK) or (
        len(prefix) == 1 and is_letter(tokens, first - 2)
    )
    return two_letters and tokens.word(last + 1) in ("a", "b", "c", "d") and number.form is Form.DIGITS


def _lettered(written: str, size: int, recognizers: Recognizers) -> str | None:
    if _PREFIXED.fullmatch(written) and size < 13:
        return kinds.REFERENCE
    compact = written.replace("-", "").lstrip("+(")
    if 8 <= len(compact) <= 18 and (kind := recognizers.identify(compact, (kinds.GOVERNMENT_ID,))):
        return kind
    return kinds.NUMBER if size >= 12 or _LONG.search(written) else None

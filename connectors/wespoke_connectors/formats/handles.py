"""Handles in the one spelling under which a caller is found again.

A value that identifies nobody becomes None. Kept, it would unite every caller who withheld a number.
"""

import re
import unicodedata
from functools import lru_cache

from wespoke_connectors.formats.base import BadInput

_PLACEHOLDERS = frozenset(
    {"", "anon", "anonymous", "anonymoususer", "blocked", "guest", "na", "nan", "nil", "none", "notavailable"}
    | {"notprovided", "null", "private", "restricted", "unavailable", "undefined", "unknown", "withheld"}
    | {"false", "notset", "objectobject", "tbd"}
)
# What databases, spreadsheets and pandas write for no value. The spelling counts: N, Nat and Blank are names.
_NULL = re.compile(
    r"-1|\\N|NaT|#[A-Z][A-Z/0]+[!?]|Err:\d{3}|\((?i:blank|empty)\)|\{?0{8}(-?0{4}){3}-?0{12}\}?"
)
_SCHEME = re.compile(r"^(?:tel|sips?|sms|whatsapp|rcs|client|mailto|phone|email):", re.IGNORECASE)
# Plain digits, with or without a dash, are as often an id.
_WRITTEN_AS_PHONE = re.compile(
    r"(?:(?:tel|sips?|sms|whatsapp|rcs|phone):|\+)(?=[\s(+]*\d)[\d\s().+-]+"
    r"|(?=(?:\D*\d){7})(?:[\d.-]*[\s(][\d\s().+-]+|(?:1[.-])?\d{3}[.-]\d{3}[.-]\d{4})",
    re.IGNORECASE,
)
_NO_MAILBOX = frozenset(
    {"anonymous", "donotreply", "na", "noemail", "nomail", "none", "noreply", "null", "unknown"}
)
# Carriers spell ANONYMOUS, UNAVAILABLE, UNKNOWN, BLOCKED and RESTRICTED on the keypad.
_WITHHELD_DIGITS = frozenset({"266696687", "86282452253", "8656696", "2562533", "7378742833"})
_FILLER_DIGITS = re.compile(r"\d{0,2}(\d)\1{8,}|(\d)\2+|[01]?1234567890?")
_PUNCTUATION = re.compile(r"[\W_]+")
_PHONE = re.compile(
    r"""['="]*(?:(?:tel|sips?|sms|whatsapp|rcs):)?\s*
        (?P<number>\(?\+?[\d\s().\-/\u2010-\u2015\u2212]+)
        (?:(?:x|ext\.?|\#)\s*\d+|[@;].*|")?""",
    re.VERBOSE | re.IGNORECASE,
)
_EMAIL = re.compile(r"(?:[^<>]*<)?(?:mailto:)?(?P<mailbox>[^\s@<>,;]+)@(?P<domain>[^\s@<>,;]+)>?")


def normal_external_id(value: str) -> str | None:
    """The id as written, less the `="…"` that keeps Excel from changing it; None for a placeholder."""
    value = value.strip()
    if value.startswith('="') and value.endswith('"'):
        value = value[2:-1].strip()
    return None if _names_nobody(value) else unicodedata.normalize("NFC", value)


def _names_nobody(value: str) -> bool:
    """Whether it is a placeholder of any kind: a word, a null, an address or a withheld number."""
    if "@" in value and (address := _EMAIL.fullmatch(value.lower())):
        mailbox = address["mailbox"]
        return _names_nobody(mailbox) if _SCHEME.match(mailbox) else _is_no_mailbox(mailbox)
    bare = _PUNCTUATION.sub("", _SCHEME.sub("", value) if ":" in value else value).lower()
    if bare.isdecimal() and _is_no_number(bare) and _WRITTEN_AS_PHONE.fullmatch(value):
        return True
    return bare in _PLACEHOLDERS or bool(_NULL.fullmatch(value))


def _is_no_mailbox(mailbox: str) -> bool:
    return _PUNCTUATION.sub("", mailbox) in _NO_MAILBOX


def _is_no_number(digits: str) -> bool:
    return digits in _WITHHELD_DIGITS or bool(_FILLER_DIGITS.fullmatch(digits))


def normal_email(value: str) -> str | None:
    """The bare address in lower case, or None for a placeholder or anything that is no address."""
    match = _EMAIL.fullmatch(unicodedata.normalize("NFKC", value).strip().lower())
    if not match or _is_no_mailbox(match["mailbox"]):
        return None
    return f"{match['mailbox']}@{match['domain']}"


@lru_cache(maxsize=4096)
def normal_phone(value: str, default_region: str | None) -> str | None:
    """The number in E.164, or None if it is withheld, a filler, a short code, a card number or no number.

    Raises `BadInput` for a number whose country cannot be told.
    """
    visible = "".join(c for c in unicodedata.normalize("NFKC", value) if c.isprintable())
    match = _PHONE.fullmatch(visible.strip())
    if not match:
        return None
    digits = "".join(str(int(c)) for c in match["number"] if c.isdecimal())
    if not 7 <= len(digits) <= 18 or _is_no_number(digits):
        return None
    has_plus = "+" in match["number"]
    if _passes_as_card(digits):
        international = _e164("+" + digits, None, assigned=True)
        # One in ten real numbers of this length passes the Luhn check, so a plus and a numbering plan decide.
        if international and not has_plus:
            raise BadInput("phone could be a card number: write it with + and its country code")
        return international
    if has_plus:
        well_formed = digits[0] != "0" and len(digits) <= 15
        return _e164("+" + digits, None, assigned=False) or ("+" + digits if well_formed else None)
    return _without_plus(digits, default_region)


def _without_plus(digits: str, default_region: str | None) -> str | None:
    region = default_region.upper() if default_region else None
    if region and (national := _e164(digits, region, assigned=True)):
        return national
    # Spreadsheets drop the plus. Ten digits are too often a national number to be read that way.
    if len(digits) > 10 and (international := _e164("+" + digits, None, assigned=True)):
        return international
    if digits.startswith("00") and (dialled := _e164("+" + digits[2:], None, assigned=False)):
        return dialled
    if len(digits) > 15:
        return None
    if region is None:
        raise BadInput("phone has no country code: add one, or set input.default_region")
    if fictional := _e164(digits, region, assigned=False):
        return fictional
    raise BadInput("phone is not a whole number of input.default_region: write it with its country code")


def _e164(number: str, region: str | None, *, assigned: bool) -> str | None:
    """E.164 if the number has a possible length and, when `assigned`, lies in a range that is in use."""
    import phonenumbers  # A look-up by id or e-mail need not wait for it.

    try:
        parsed = phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return None
    if phonenumbers.is_possible_number_with_reason(parsed) != phonenumbers.ValidationResult.IS_POSSIBLE:
        return None
    if assigned and not phonenumbers.is_valid_number(parsed):
        return None
    formatted = phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164)
    return formatted if len(formatted) <= 16 else None


def _passes_as_card(digits: str) -> bool:
    if len(digits) < 13 or digits[0] not in "23456":
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def address_handles(address: str) -> dict[str, str]:
    """A vendor's address field, which holds a phone number, an e-mail address or a login, by its kind."""
    if address.lower().startswith(("+", "tel:", "sip:", "sips:", "whatsapp:+", "rcs:+")):
        return {"phone": address}
    return {"email" if "@" in address else "external_id": address}


def candidate_handles(who: str, default_region: str | None) -> list[str]:
    """The `kind:value` handles that a typed id, number or address could mean, external id first.

    A prefix such as `phone:` settles the kind, unless an external id begins with it.
    """
    named, value = _prefixed(who)
    written = [who] if normal_external_id(who) else []
    if named == "external_id" and value:
        written.append(value)  # Even a placeholder, since an older store may hold it.
    ids = [f"external_id:{unicodedata.normalize('NFC', text.strip())}" for text in written]
    return list(dict.fromkeys(ids + _readings(value, default_region, named)))


def new_handle(who: str, default_region: str | None) -> str:
    """The handle of a caller who is not known yet: a phone or an address, if it can be one.

    Raises `BadInput` for a placeholder, and for a number whose country cannot be told.
    """
    named, value = _prefixed(who)
    readings = _readings(value, default_region, named)
    if surer := [handle for handle in readings if not handle.startswith("external_id:")]:
        return surer[0]
    if named == "phone" or (readings and not named and _WRITTEN_AS_PHONE.fullmatch(value)):
        normal_phone(value, default_region)  # Raises the more exact cause, if there is one.
    elif readings:
        return readings[0]
    raise BadInput("That names nobody. Give an external id, a phone number or an e-mail address.")


def _prefixed(who: str) -> tuple[str | None, str]:
    """The kind that is named in front of a value, if any, and the value."""
    named, colon, value = who.strip().partition(":")
    return (named, value) if colon and named in ("external_id", "phone", "email") else (None, who.strip())


def _readings(value: str, default_region: str | None, named: str | None) -> list[str]:
    if not (external_id := normal_external_id(value)):
        return []
    email = normal_email(value)
    try:
        # A mailbox may be all digits.
        is_address = email and named != "phone" and not _SCHEME.match(email)
        phone = None if is_address else normal_phone(value, default_region)
    except BadInput:
        phone = None
    kinds = (("external_id", external_id), ("phone", phone), ("email", email))
    return [f"{kind}:{read}" for kind, read in kinds if read and named in (None, kind)]

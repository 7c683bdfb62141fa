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
    """The id as written, or None for a placeholder."""
    value = value.strip()
    if value == "-1" or _PUNCTUATION.sub("", value).lower() in _PLACEHOLDERS:
        return None
    return unicodedata.normalize("NFC", value)


def normal_email(value: str) -> str | None:
    """The bare address in lower case, or None for a placeholder or anything that is no address."""
    match = _EMAIL.fullmatch(unicodedata.normalize("NFKC", value).strip().lower())
    if not match or _PUNCTUATION.sub("", match["mailbox"]) in _NO_MAILBOX:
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
    if not 7 <= len(digits) <= 18 or digits in _WITHHELD_DIGITS or _FILLER_DIGITS.fullmatch(digits):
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
    named, _, value = who.partition(":")
    meant = _readings(value, default_region) if named in ("external_id", "phone", "email") else []
    return _readings(who, default_region) + [handle for handle in meant if handle.startswith(f"{named}:")]


def _readings(who: str, default_region: str | None) -> list[str]:
    try:
        phone = normal_phone(who, default_region)
    except BadInput:
        phone = None
    kinds = (("external_id", normal_external_id(who)), ("phone", phone), ("email", normal_email(who)))
    return [f"{kind}:{value}" for kind, value in kinds if value]

"""Gives a cue with several meanings the one that its surroundings call for."""

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.cues.vocabulary import FRAGMENT, GENERIC
from wespoke.masking.kinds import SECRETS
from wespoke.masking.text.everyday_words import FUNCTION_WORDS, NEGATIONS, TALK
from wespoke.masking.text.number_words import ORDINALS, PERIODS, UNITS
from wespoke.masking.text.places import STREETS
from wespoke.masking.text.tokens import Tokens, word_set

_POSTAL = STREETS - TALK | word_set("address delivery deliver area city postal locality district shipping")
_CREDENTIALS = frozenset({kinds.SECURITY_ANSWER, kinds.PIN, kinds.PASSWORD})
_ASKING = word_set("asks asked asking")
_ASIDE = word_set("good great quick any another")
_NETWORKS = word_set("wifi wi wireless router network")
_VERIFYING = word_set("security verify verification verifying identity prompt recovery seguridad verificar")
_RELATIVE = word_set("that which number it is 's the one que")
TEXTED = word_set("text texted sms sent send email emailed received phone mobile app login llego")
_DISPLAYS = word_set("display machine screen flashing blinking showing boiler printer panel")
_PAYING = word_set("payment transfer transaction upi neft imps rtgs approved prior return insurance insurer")
_PLACE_QUESTIONS = word_set("where city town place hospital country donde ciudad")
_NOT_DIGITS = UNITS - {"digits", "numbers", "digitos", "characters"}
_AUTHORISATIONS = word_set("utr auth authorization authorisation")
_HARMLESS_EXPIRY = (kinds.REFERENCE, kinds.GOVERNMENT_ID, kinds.ONE_TIME_CODE, kinds.PASSWORD)


def settle(cue: Cue, tokens: Tokens, earlier: list[Cue], context: frozenset[str]) -> bool:
    """May change the cue's kind. False if it has no meaning here.

    `earlier` holds the turn's last few cues, and `context` the kinds that the last few turns spoke of.
    """
    before = earlier[-1] if earlier and cue.first - earlier[-1].last <= 8 else None
    if cue.kind == FRAGMENT:
        return _settle_fragment(cue, tokens, earlier, before, context)
    if tokens.words[cue.last] == "gate" and _has_a_code(cue, tokens):
        cue.kind = kinds.PIN
    if cue.kind not in SECRETS:
        # "How about" offers a time, unless a code is to be chosen.
        is_choice = tokens.words[cue.last] == "about" and not context.isdisjoint((kinds.PIN, kinds.NUMBER))
        return cue.kind != GENERIC and not is_choice
    if tokens.words[cue.first : cue.last + 1] in (["a", "c"], ["s", "c"]):
        return tokens.gaps[cue.last] in ("/", ".", "\\")
    if _is_part_of_a_name(cue, tokens):
        return False
    word, around = tokens.words[cue.first], tokens.words[max(0, cue.first - 12) : cue.last + 9]
    spoken_of = context | {other.kind for other in earlier}
    after_a_card = not spoken_of.isdisjoint(kinds.OF_A_CARD)
    if word in _AUTHORISATIONS and "token" not in around:
        # Banks and insurers call their own references so.
        is_paying = (after_a_card and word != "utr") or not _PAYING.isdisjoint(around)
        if is_paying and TEXTED.isdisjoint(around) and "tax" not in around:
            cue.kind = kinds.REFERENCE
        return True
    match cue.kind:
        case kinds.CARD if tokens.words[cue.last] == "one" and kinds.REFERENCE in context:
            # "The long one" of the numbers on a receipt.
            return after_a_card
        case kinds.NUMBER:
            # "The six digits" are those of whatever else is spoken of.
            is_qualified = tokens.word(cue.last + 1) in ("of", "on", "from", "at", "in")
            return spoken_of.isdisjoint(SECRETS) and not is_qualified
        case kinds.EXPIRY:
            _settle_expiry(cue, earlier, before, spoken_of)
        case kinds.BANK_CODE if not cue.names:
            return tokens.word(cue.last + 1).isdigit()
        case kinds.CVV if not cue.names:
            return after_a_card and tokens.word(cue.first - 1) in ("the", "and", "")
        case kinds.PIN if _is_postcode(cue, tokens, around, spoken_of):
            cue.kind = kinds.ADDRESS
        case kinds.ONE_TIME_CODE if not cue.names:
            return _settle_code(cue, tokens, before, around)
        case kinds.DATE_OF_BIRTH if word in ("born", "nacio"):
            if not _PLACE_QUESTIONS.isdisjoint(tokens.words[max(0, cue.first - 5) : cue.first]):
                cue.kind = kinds.SECURITY_ANSWER
        case kinds.SECURITY_ANSWER if word in ("word", "phrase"):
            # Hardly any word but a secret one is somebody's, or is agreed on.
            cue.names = _is_a_thing(cue, tokens)
            return cue.names
        case kinds.SECURITY_ANSWER if tokens.words[cue.last] in ("hint", "clue"):
            return NEGATIONS.isdisjoint(around) and "haven't" not in around
        case kinds.API_KEY if word == "key" and not _NETWORKS.isdisjoint(around):
            cue.kind, cue.names = kinds.PASSWORD, True
        case kinds.SECURITY_ANSWER if not cue.names:
            # Pets and first cars are what memory is for, except while an identity is being checked.
            is_checking = kinds.SECURITY_ANSWER in spoken_of or not context.isdisjoint(_CREDENTIALS)
            is_checking = is_checking or (word == "pet" and kinds.PIN in spoken_of)
            is_quizzed = "question" in around and word != "answer" and _ASIDE.isdisjoint(around)
            is_asked = tokens.word(cue.first - 1) == "my" and not _ASKING.isdisjoint(around)
            return is_checking or is_quizzed or is_asked or not _VERIFYING.isdisjoint(around)
    return True


def _is_a_thing(cue: Cue, tokens: Tokens) -> bool:
    """As in "your duress word" and "the phrase we agreed", but not "one word" or "a word with him"."""
    lead, after = tokens.words[max(0, cue.first - 2) : cue.first], tokens.word(cue.last + 1)
    is_owned = not {"your", "my", "our"}.isdisjoint(lead)
    is_agreed = lead[-1:] in (["the"], ["a"]) and after in ("you", "we", "i", "or")
    is_qualified = lead[:1] == ["the"] and lead[-1] not in FUNCTION_WORDS and lead[-1] not in ORDINALS
    ends = tokens.opens_clause(cue.last + 1) or after in ("on", "is", "please")
    return is_agreed or ((is_owned or is_qualified) and ends)


def _settle_fragment(
    cue: Cue, tokens: Tokens, earlier: list[Cue], before: Cue | None, context: frozenset[str]
) -> bool:
    """The words "ending in" speak of whatever was named before them, else of a card."""
    if tokens.word(cue.last + 1) in _NOT_DIGITS or tokens.word(cue.first - 1) in PERIODS:
        return False
    owners = [other for other in earlier if other.kind in SECRETS and other.kind != kinds.EXPIRY]
    if before and before.kind in (*kinds.IDENTIFIERS, kinds.ADDRESS):
        owners += [before] if _RELATIVE.issuperset(tokens.words[before.last + 1 : cue.first]) else []
    starts = tokens.words[cue.first].startswith(("start", "begin"))
    unowned = kinds.REFERENCE if starts and context - {kinds.OTHER} == {kinds.REFERENCE} else kinds.CARD
    cue.kind, cue.fragment = owners[-1].kind if owners else unowned, True
    cue.names = (
        bool(owners)
        or tokens.word(cue.first - 1) in ("number", "one")
        or not context.isdisjoint((*kinds.OF_A_CARD, kinds.PHONE, kinds.ACCOUNT_NUMBER))
    )
    return True


def _settle_expiry(cue: Cue, earlier: list[Cue], before: Cue | None, spoken_of: frozenset[str]) -> None:
    """Only a card's expiry is a secret, not a passport's or a policy's."""
    if before and not before.answered and before.kind in _HARMLESS_EXPIRY:
        if all(other.kind != kinds.CARD for other in earlier):
            cue.kind = kinds.SCHEDULE
    elif not spoken_of.isdisjoint(kinds.OF_A_CARD):
        cue.names = True
    elif kinds.GOVERNMENT_ID in spoken_of or (kinds.REFERENCE in spoken_of and not cue.names):
        cue.kind = kinds.SCHEDULE


def _is_postcode(cue: Cue, tokens: Tokens, around: list[str], spoken_of: frozenset[str]) -> bool:
    """In India a PIN code is a postcode."""
    if tokens.words[cue.first] not in ("pin", "pincode") or "card" in around:
        return False
    says_code = tokens.words[cue.last] in ("code", "pincode")
    postal = not _POSTAL.isdisjoint(around) or (kinds.ADDRESS in spoken_of and says_code)
    value = next((word for word in tokens.words[cue.last + 1 : cue.last + 9] if word.isdigit()), "")
    six_digits = len(value) == 6 and (postal or tokens.words[cue.first] == "pincode")
    return six_digits or (postal and says_code and not value)


def _settle_code(cue: Cue, tokens: Tokens, before: Cue | None, around: list[str]) -> bool:
    """A bare "code" may be a product's, a booking's, or one that a machine displays."""
    if before and before.kind == kinds.PRODUCT:
        cue.kind = kinds.PRODUCT
    elif TEXTED.isdisjoint(around):
        is_numeric = _has_a_code(cue, tokens)
        if tokens.words[cue.first] == "confirmation" and not is_numeric:
            cue.kind, cue.names = kinds.REFERENCE, True
        return is_numeric or _DISPLAYS.isdisjoint(around)
    return True


def _is_part_of_a_name(cue: Cue, tokens: Tokens) -> bool:
    """As in "1Password", "a 12 pin connector", "pet-friendly" and the path of a link."""
    gap, before = tokens.gaps[cue.first], tokens.word(cue.first - 1)
    if cue.kind == kinds.SECURITY_ANSWER and not cue.names:
        return tokens.gaps[cue.last + 1] == "-"
    if cue.kind in (kinds.PIN, kinds.PASSWORD) and len(before) <= 2 and before.isdigit():
        if tokens.words[cue.first] in ("st", "nd", "rd", "th"):
            return False
        return gap in ("", "-") or tokens.word(cue.first - 2) in ("a", "an", "the")
    return gap == "/" and tokens.gaps[cue.first - 1] == "." and cue.kind == kinds.PASSWORD


def _has_a_code(cue: Cue, tokens: Tokens) -> bool:
    return any(word.isdigit() and len(word) >= 4 for word in tokens.words[cue.last : cue.last + 4])

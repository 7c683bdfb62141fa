"""Works out what an agent's turn asks for: by name, or else by what the question is about."""

import re
from itertools import pairwise

from wespoke.masking import kinds
from wespoke.masking.cues.ambiguity import TEXTED, VERIFYING
from wespoke.masking.cues.cue import Cue
from wespoke.masking.dialogue.requests import is_request
from wespoke.masking.kinds import SECRETS
from wespoke.masking.state import MaskState
from wespoke.masking.text.everyday_words import FUNCTION_WORDS, NEGATIONS, QUESTION_WORDS, TALK
from wespoke.masking.text.number_words import ORDINALS, VALUES
from wespoke.masking.text.tokens import Tokens, word_set

_WHICH = word_set("what whats which where que cual donde")
_THANKS = word_set("thanks thank you ok okay great lovely perfect right so um uh now gracias vale")
_OPENINGS = frozenset(
    {"and the", "and your", "and a", "can i", "could i", "may i", "do you", "have you", "y su", "y el"}
    | {"can you", "could you", "is there", "me da", "me dice", "y la", "y los", "y un"}
)
_NOT_ASKING = word_set("with for about use like want send got was this that")
_PARTS_OF_A_DATE = word_set("day month year dia mes ano")
_MOVING_ON = word_set("help else today assist ayudar ayudarle")
_RETRIES = word_set(
    "again repeat match matching matches wrong incorrect not isn't doesn't didn't repetir otra"
)
_NOTHING_NEW = TALK | frozenset(VALUES)
_CHARACTERS = frozenset(ORDINALS) | word_set("last letter character digit")
_NUMBERS = word_set("number numbers digits figures numero numeros digitos cifras")
_READING = _NUMBERS | word_set("read printed")
_IT = word_set("it that this one cuando")
_CALLING = word_set("call ring text reach phone contact whatsapp llamar llamamos llamarle llamo localizarle")
_MAILING = word_set("email mail correo")
_SENT_BY_MAIL = word_set("receipt link confirmation invoice quote estimate tickets pdf invite copy")
_PAPERS = word_set("""
    label sticker box packaging packet letter notice receipt slip tag barcode paperwork form bottle
    underneath bottom dial meter etiqueta caja
""")
_PERSONAL = word_set("""
    first kid child childhood young little grew growing born meet met honeymoon wedding infancia mother
    mothers mum mom father fathers dad sibling brother sister cousin grandmother grandfather
""")
_NAMED_THINGS = word_set("name called street road town city school friend teacher hero nickname live lived")
_POLITE_REQUEST = re.compile(
    r"\b(?=[crtgdm])(?:(?:can|could) you|read (?:me|out|it)|tell me|give me|digame|me lo dice)\b"
)
_CHECKING = re.compile(
    r"\b(?:for (?:security|verification)|(?:it's|it is|that's) (?:really )?you\b|your identity"
    r"|(?:confirm|check|verify) who you are|por seguridad"
    r"|data protection|before (?:i|we) (?:can )?(?:discuss|access|go into))"
)
_CHILDHOOD = re.compile(r"as a (?:kid|child)|you were (?:a kid|a child|young|little)|childhood|growing up")


def asked_for(state: MaskState, tokens: Tokens, cues: list[Cue]) -> list[str]:
    """The kinds, in the order in which they should be answered. `cues` are those that had no value."""
    if not QUESTION_WORDS.isdisjoint(tokens.words) and _is_about_childhood(tokens):
        return [kinds.SECURITY_ANSWER]
    asked = _next_part(state, tokens) or (_by_name(tokens, cues) if cues else [])
    return asked or _unnamed(state, tokens, cues)


def _next_part(state: MaskState, tokens: Tokens) -> list[str]:
    """As in "and the year?" and "and the sixth?"."""
    last = state.dictation
    if not last or last.age > 1 or len(tokens.words) >= 8:
        return []
    if last.kind in (kinds.DATE_OF_BIRTH, kinds.EXPIRY) and last.digits < 6:
        parts = _PARTS_OF_A_DATE
    elif last.kind in (kinds.PASSWORD, kinds.SECURITY_ANSWER, kinds.PIN):
        parts = _CHARACTERS
    else:
        return []
    asks = not parts.isdisjoint(tokens.words) and FUNCTION_WORDS.issuperset(set(tokens.words) - parts)
    return [last.kind] if asks else []


def _by_name(tokens: Tokens, cues: list[Cue]) -> list[str]:
    requests: list[Cue] = []
    for before, cue in zip([None, *cues], cues, strict=False):
        link = tokens.words[before.last + 1 : cue.first] if before and cue.first - before.last < 6 else ["."]
        if before and requests and requests[-1] is before:
            if before.fragment and link[:1] in (["of"], ["de"], ["on"], []):
                # "The last four of your social".
                requests[-1] = Cue(before.first, cue.last, cue.kind, names=True)
                continue
            if link[:1] in (["of"], ["on"], ["for"], ["with"], ["de"], ["del"]):
                continue
        if is_request(tokens, cue) or (requests and requests[-1] is before and link in ([], ["and"], ["or"])):
            requests.append(cue)
    if requests and tokens.words[requests[0].first] in QUESTION_WORDS and (dated := _dated(tokens, cues)):
        return [dated]
    named = [cue for cue in requests if cue.names or cue.fragment]
    # A hint asks only as a noun, alone or in a list: "and your account?", "your Aadhaar and PAN".
    starts = {cue.first for cue in named}
    hinted = [
        cue
        for cue in requests
        if cue not in named
        and (cue.last + 1 not in starts or tokens.opens_clause(cue.last + 1))
        and _is_object(tokens, cue, bool(named))
    ]
    return [cue.kind for cue in requests if cue in named or cue in hinted]


def _dated(tokens: Tokens, cues: list[Cue]) -> str | None:
    """The secret that "when" or "what year" asks about: "when was your son born"."""
    for before, cue in pairwise(cues):
        if before.kind in (kinds.SCHEDULE, kinds.QUANTITY) and cue.first - before.last <= 5:
            is_expiry = cue.kind == kinds.EXPIRY and (cue.names or tokens.word(cue.first - 1) in _IT)
            if is_expiry or cue.kind == kinds.DATE_OF_BIRTH:
                return cue.kind
    return None


def _is_object(tokens: Tokens, cue: Cue, beside_names: bool) -> bool:
    if cue.kind == kinds.SECURITY_ANSWER:
        return True
    lead = tokens.words[max(0, cue.first - 3) : cue.first]
    if cue.kind in (kinds.PASSWORD, kinds.API_KEY) or (
        beside_names
        and {"and", "or"}.isdisjoint((*lead, tokens.word(cue.last + 1)))
        and "," not in tokens.gaps[cue.last + 1]
    ):
        return False
    if cue.kind == kinds.PHONE and lead[-1:] in (["what"], ["which"]):
        # That asks for a make and a model.
        return False
    # "Shall I email it?" and "phone or email?" ask for no address.
    is_noun = (
        not {"an", "and", "your", "spell", "confirm", "repeat", "give", "take"}.isdisjoint(lead)
        or lead[-2:] == ["'s", "the"]
        or (not lead and (len(tokens.words) <= 2 or beside_names))
    )
    if not _NOT_ASKING.isdisjoint(lead) or (cue.kind == kinds.EMAIL and not is_noun):
        return False
    return tokens.opens_clause(cue.last + 1) or tokens.word(cue.last + 1) in TALK


def _unnamed(state: MaskState, tokens: Tokens, cues: list[Cue]) -> list[str]:
    """The same again, something spoken of just before the question, or whatever it is about."""
    words, last = tokens.words, state.dictation
    new_words = not _NOTHING_NEW.issuperset(words)
    if last and last.kind in SECRETS and last.age == 0 and not new_words and not _RETRIES.isdisjoint(words):
        return [last.kind]
    if QUESTION_WORDS.isdisjoint(words) and not _is_question(tokens):
        return []
    wh_question = not QUESTION_WORDS.isdisjoint(words) and _MOVING_ON.isdisjoint(words)
    named = [cue for cue in cues if cue.names and cue.kind in SECRETS]
    if wh_question and _checks_identity(state, tokens, cues):
        return [kinds.SECURITY_ANSWER]
    if named and (named[-1].kind not in kinds.WORDED or (wh_question and _refers_to(tokens, named[-1]))):
        # "I've sent you a code. What is it?"
        return [named[-1].kind]
    if topic := _topic(tokens, cues):
        return [topic]
    if hinted := [cue.kind for cue in cues if cue.kind in kinds.NUMERIC]:
        # After "what's wrong with the card?", the hint only stays the subject.
        return hinted[:1] if not _READING.isdisjoint(words) else []
    if not cues and _CHECKING.search(tokens.lower):
        return [kinds.NUMBER if _PERSONAL.isdisjoint(words) or "name" not in words else kinds.SECURITY_ANSWER]
    if _asks_for_digits(tokens) and not cues and not (last and last.age <= 1 and not new_words):
        return [] if any(subject.age <= 2 for subject in state.subjects) and not new_words else [kinds.NUMBER]
    if len(cues) == 1 and cues[0].kind in kinds.IDENTIFIERS and not {"what", "which"}.isdisjoint(words):
        return [cues[0].kind]
    return [kinds.OTHER] if new_words or not _MOVING_ON.isdisjoint(words) else []


def _is_question(tokens: Tokens) -> bool:
    """Whether a turn asks something without a question word."""
    words = tokens.words
    opening = next((place for place, word in enumerate(words[:6]) if word not in _THANKS), 0)
    return (
        " ".join(words[opening : opening + 2]) in _OPENINGS
        or "?" in tokens.text
        or bool(_POLITE_REQUEST.search(tokens.lower))
        or words[:2] in (["a", "que"], ["en", "que"])
        or (not _NUMBERS.isdisjoint(words[-2:]) and NEGATIONS.isdisjoint(words[1:]))
    )


def _refers_to(tokens: Tokens, cue: Cue) -> bool:
    """False if a new question follows the cue: "I've reset your password. Which browser is it?"."""
    rest = tokens.words[cue.last + 1 :]
    start = next((place for place, word in enumerate(rest) if word in QUESTION_WORDS), None)
    return start is None or TALK.issuperset(rest[start:])


def _checks_identity(state: MaskState, tokens: Tokens, cues: list[Cue]) -> bool:
    """Whether it is a security question: one that is called so, or that only such a check would put."""
    words = set(tokens.words)
    if any(cue.names and cue.kind == kinds.SECURITY_ANSWER for cue in cues):
        return True
    ages = [s.age for s in state.subjects if s.kind == kinds.SECURITY_ANSWER and s.weight]
    has_answer = state.dictation is not None and state.dictation.kind == kinds.SECURITY_ANSWER
    if ages and ages[0] <= 1 and not has_answer:
        return True
    if all(cue.kind in (kinds.SECURITY_ANSWER, kinds.ACCOUNT_NUMBER) for cue in cues) and (
        _CHECKING.search(tokens.lower)
    ):
        return not any(cue.names for cue in cues)
    if any(cue.names for cue in cues) or words.isdisjoint(("you", "your", "su", "tu")):
        return False
    return not _PERSONAL.isdisjoint(words) and (has_answer or not VERIFYING.isdisjoint(words))


def _is_about_childhood(tokens: Tokens) -> bool:
    """Whether it asks for a name or a place from then, as only a security question does."""
    return not _NAMED_THINGS.isdisjoint(tokens.words) and bool(_CHILDHOOD.search(tokens.lower))


def _topic(tokens: Tokens, cues: list[Cue]) -> str | None:
    """What the answer will be, going by the question's verbs and by where it tells the caller to look."""
    words, hinted = set(tokens.words[-24:]), {cue.kind for cue in cues}
    for cue in cues:
        if cue.kind == kinds.EXPIRY and not _IT.isdisjoint(
            tokens.words[max(0, cue.first - 1) : cue.first + 1]
        ):
            return kinds.EXPIRY
    if kinds.ONE_TIME_CODE in hinted and not TEXTED.isdisjoint(words):
        return kinds.ONE_TIME_CODE
    if kinds.CARD in hinted and "month" in words:
        return kinds.EXPIRY
    if (
        "date" in tokens.words
        and any(
            word == "date" and tokens.word(index - 1) not in TALK
            for index, word in enumerate(tokens.words[1:], 1)
        )
        and hinted.isdisjoint(SECRETS)
    ):
        # "Your hire date."
        return kinds.SCHEDULE
    which = not _WHICH.isdisjoint(words)
    for_a_number = not _NUMBERS.isdisjoint(words)
    calls = not _CALLING.isdisjoint(words - {"phone"}) and not words.isdisjoint(("you", "le", "te"))
    if (for_a_number and not _CALLING.isdisjoint(words)) or (
        calls and not words.isdisjoint(("where", "que"))
    ):
        return kinds.PHONE
    if "where" in words or "donde" in words:
        sends = not words.isdisjoint(("send", "go")) and not _SENT_BY_MAIL.isdisjoint(words)
        if sends or (not _MAILING.isdisjoint(words) and not words.isdisjoint(("we", "i"))):
            return kinds.EMAIL
    if (which or for_a_number) and not _PAPERS.isdisjoint(words) and hinted.isdisjoint(SECRETS):
        return kinds.REFERENCE
    return None


def _asks_for_digits(tokens: Tokens) -> bool:
    """Whether it asks for a number without saying of what: "and a number", not "the locker number"."""
    return not _NUMBERS.isdisjoint(tokens.words) and any(
        word in _NUMBERS
        and (word not in ("number", "numero") or tokens.word(index - 1) in TALK or not index)
        and tokens.word(index + 1) not in ("of", "de")
        for index, word in enumerate(tokens.words)
    )

"""Works out what an agent's turn asks for: by name, or else by what the question is about."""

import re
from itertools import pairwise

from wespoke.masking import kinds
from wespoke.masking.cues.access import KEYING
from wespoke.masking.cues.ambiguity import TEXTED
from wespoke.masking.cues.cue import Cue
from wespoke.masking.dialogue.checks import MOVING_ON, is_security_question, recalls_long_ago
from wespoke.masking.dialogue.requests import is_request
from wespoke.masking.kinds import SECRETS
from wespoke.masking.learned.inputs import PASSES
from wespoke.masking.state import ASKED, Check, MaskState
from wespoke.masking.text.everyday_words import DETERMINERS, FUNCTION_WORDS, NEGATIONS, QUESTION_WORDS, TALK
from wespoke.masking.text.number_words import ORDINALS, VALUES
from wespoke.masking.text.tokens import Tokens, word_set

_NAMING = SECRETS - {kinds.ACCOUNT_NUMBER}
"""That one is often a guess, from the word "account"."""
_CLEARLY_ASKED = _NAMING - {kinds.NUMBER}
"""And that is what any question in a check is taken to ask for."""
_LONGEST_PROMPT = 18
"""A longer turn asks for nothing unless it has the form of a question."""
_WHICH = word_set("what whats which where que cual donde")
_THANKS = word_set("thanks thank you ok okay great lovely perfect right so um uh now gracias vale")
_OPENINGS = frozenset(
    {"and the", "and your", "and a", "can i", "could i", "may i", "do you", "have you", "y su", "y el"}
    | {"can you", "could you", "is there", "me da", "me dice", "y la", "y los", "y un"}
)
_NOT_ASKING = word_set("with for about use like want send got was this that")
_PARTS_OF_A_DATE = word_set("day month year dia mes ano")
_RETRIES = word_set("again repeat match matching wrong incorrect not isn't doesn't didn't repetir otra")
_NOTHING_NEW = TALK | frozenset(VALUES)
_CHARACTERS = frozenset(ORDINALS) | word_set("last letter character digit")
_NUMBERS = word_set("number numbers digits figures numero numeros digitos cifras")
_READING = _NUMBERS | word_set("read printed")
_IT = word_set("it that this one cuando")
_CALLING = word_set("call ring text reach phone contact whatsapp llamar llamamos llamarle llamo localizarle")
_MAILING = word_set("email mail correo")
_SENT_BY_MAIL = word_set("receipt link confirmation invoice quote estimate tickets pdf invite copy")
_ROUNDABOUT = word_set("you it we they did does under underneath behind beside next")
_OUTCOMES = word_set("after if error message problem issue happening seeing see using username user")
_PAPERS = word_set("""
    label sticker box packaging packet letter notice receipt slip tag barcode paperwork form bottle
    underneath bottom dial meter etiqueta caja
""")
_POLITE_WORDS = word_set("can could read tell give digame dice")
_POLITE_REQUEST = re.compile(
    r"\b(?=[crtgdm])(?:(?:can|could) you|read (?:me|out|it)|tell me|give me|digame|me lo dice)\b"
)


def asked_for(state: MaskState, tokens: Tokens, cues: list[Cue], check: Check, act: str) -> list[str]:
    """The kinds, in the order in which they should be answered. `cues` are those that had no value."""
    if recalls_long_ago(tokens):
        return [kinds.SECURITY_ANSWER]
    if act == PASSES:
        cues = [cue for cue in cues if cue.names or cue.kind != kinds.SECURITY_ANSWER]
    asked = _next_part(state, tokens) or (_by_name(tokens, cues) if cues else [])
    if asked and _is_asked_again(state, tokens):
        return []
    if check and _NAMING.isdisjoint(asked) and is_security_question(state, check, tokens, cues):
        return [kinds.SECURITY_ANSWER]
    asked = asked or _unnamed(state, tokens, cues, check)
    if act == kinds.PASSWORD and any(cue.kind == kinds.NUMBER for cue in cues):
        # "The four digits you chose."
        act = kinds.PIN
    is_spotted = act in SECRETS and (asked or len(tokens.words) <= _LONGEST_PROMPT)
    return [act] if is_spotted and _CLEARLY_ASKED.isdisjoint(asked) else asked


def _is_asked_again(state: MaskState, tokens: Tokens) -> bool:
    """Whether a question with no word of its own stands for one that had no answer: "when is it"."""
    return FUNCTION_WORDS.issuperset(tokens.distinct) and any(
        subject.weight is ASKED and subject.kind in SECRETS for subject in state.subjects
    )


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
    asks = not parts.isdisjoint(tokens.distinct) and FUNCTION_WORDS.issuperset(set(tokens.words) - parts)
    return [last.kind] if asks else []


def _by_name(tokens: Tokens, cues: list[Cue]) -> list[str]:
    requests: list[Cue] = []
    for before, cue in zip([None, *cues], cues, strict=False):
        link = tokens.words[before.last + 1 : cue.first] if before and cue.first - before.last < 7 else ["."]
        if before and requests and requests[-1] is before:
            if before.fragment and link[:1] in (["of"], ["de"], ["on"], []):
                # "The last four of your social".
                requests[-1] = Cue(before.first, cue.last, cue.kind, names=True)
                continue
            if link[:1] in (["of"], ["on"], ["for"], ["with"], ["de"], ["del"]):
                continue
        is_joined = link in ([], ["and"], ["or"]) or (link[0] == "and" and cue.kind == kinds.SECURITY_ANSWER)
        if is_request(tokens, cue) or (is_joined and requests and requests[-1] is before):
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


def _unnamed(state: MaskState, tokens: Tokens, cues: list[Cue], check: Check) -> list[str]:
    """The same again, something spoken of just before the question, or whatever it is about."""
    words, last = tokens.distinct, state.dictation
    new_words = not _NOTHING_NEW.issuperset(words)
    if last and last.kind in SECRETS and last.age == 0 and not new_words and not _RETRIES.isdisjoint(words):
        return [last.kind]
    if QUESTION_WORDS.isdisjoint(words) and not _is_question(tokens):
        return []
    if check is Check.ANNOUNCED and tokens.words[-3:] == ["who", "you", "are"]:
        return []
    named = [cue for cue in cues if cue.names and cue.kind in SECRETS]
    if named and (named[-1].kind not in kinds.WORDED or _refers_to(tokens, named[-1])):
        # "I've sent you a code. What is it?"
        return [named[-1].kind]
    if _asks_for_a_key(tokens, cues) and all(cue.kind not in kinds.NUMERIC for cue in cues):
        return [kinds.PASSWORD]
    if topic := _topic(tokens, cues):
        return [topic]
    if hinted := [cue.kind for cue in cues if cue.kind in kinds.NUMERIC]:
        # After "what's wrong with the card?", the hint only stays the subject.
        return hinted[:1] if not _READING.isdisjoint(words) else []
    if not cues and check is Check.ANNOUNCED and MOVING_ON.isdisjoint(words):
        return [kinds.NUMBER]
    if _asks_for_digits(tokens) and not cues and not (last and last.age <= 1 and not new_words):
        return [] if any(subject.age <= 2 for subject in state.subjects) and not new_words else [kinds.NUMBER]
    if len(cues) == 1 and cues[0].kind in kinds.IDENTIFIERS and not {"what", "which"}.isdisjoint(words):
        return [cues[0].kind]
    return [kinds.OTHER] if new_words or not MOVING_ON.isdisjoint(words) else []


def _is_question(tokens: Tokens) -> bool:
    """Whether a turn asks something without a question word."""
    if "?" in tokens.text:
        return True
    words, opening = tokens.words, 0
    if words and words[0] in _THANKS:
        opening = next((place for place, word in enumerate(words[:6]) if word not in _THANKS), 0)
    return (
        " ".join(words[opening : opening + 2]) in _OPENINGS
        or (not _POLITE_WORDS.isdisjoint(tokens.distinct) and bool(_POLITE_REQUEST.search(tokens.lower)))
        or words[:2] in (["a", "que"], ["en", "que"])
        or (not _NUMBERS.isdisjoint(words[-2:]) and NEGATIONS.isdisjoint(words[1:]))
    )


def _refers_to(tokens: Tokens, cue: Cue) -> bool:
    """False if a new question follows the cue: "I've reset your password. Which browser is it?"."""
    rest = tokens.words[cue.last + 1 :]
    return not QUESTION_WORDS.isdisjoint(rest) and TALK.issuperset(rest) and MOVING_ON.isdisjoint(rest)


def names_nothing(tokens: Tokens) -> bool:
    """Whether no noun says what the answer is: "what does it show", "the one you chose", not "which pump"."""
    words = tokens.words
    if not {"date", "time", "name"}.isdisjoint(words):
        return False
    start = next((place for place, word in enumerate(words) if word in _WHICH), None)
    if start is not None and (words[start] != "what" or tokens.word(start + 1) not in FUNCTION_WORDS):
        return False
    if start is None:
        start = next((place for place, word in enumerate(words) if word in DETERMINERS), len(words))
    return not _ROUNDABOUT.isdisjoint(words[start + 1 : start + 6])


def _asks_for_a_key(tokens: Tokens, cues: list[Cue]) -> bool:
    """Whether a bare "what" asks about getting in: "what are you typing", not "what error do you get"."""
    start = tokens.words.index("what") if "what" in tokens.words else len(tokens.words)
    question = tokens.words[start:]
    is_keyed = not KEYING.isdisjoint(question) and "you" in question[:4]
    is_hinted = any(cue.first > start and cue.kind in (kinds.PASSWORD, kinds.API_KEY) for cue in cues)
    return (
        (is_keyed or is_hinted)
        and tokens.word(start + 1) in FUNCTION_WORDS
        and _OUTCOMES.isdisjoint(question)
    )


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
    if "where" in words:
        sends = not words.isdisjoint(("send", "go")) and not _SENT_BY_MAIL.isdisjoint(words)
        if sends or (not _MAILING.isdisjoint(words) and not words.isdisjoint(("we", "i"))):
            return kinds.EMAIL
    if (which or for_a_number) and not _PAPERS.isdisjoint(words) and hinted.isdisjoint(SECRETS):
        return kinds.REFERENCE
    return None


def _asks_for_digits(tokens: Tokens) -> bool:
    """Whether it asks for a number without saying of what: "and a number", not "the locker number"."""
    return not _NUMBERS.isdisjoint(tokens.distinct) and any(
        word in _NUMBERS
        and (word not in ("number", "numero") or tokens.word(index - 1) in TALK or not index)
        and tokens.word(index + 1) not in ("of", "de")
        for index, word in enumerate(tokens.words)
    )

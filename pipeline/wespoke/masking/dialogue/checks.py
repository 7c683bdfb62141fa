"""Follows an identity check, during which a question that is not understood is a security question.

These rules are a floor for the usual wordings, which the spotter sometimes misses. It adds the unusual ones.
"""

import re
from itertools import pairwise

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.learned.inputs import ANNOUNCES, PASSES
from wespoke.masking.state import Check, MaskState
from wespoke.masking.text.everyday_words import FILLERS, QUESTION_WORDS
from wespoke.masking.text.tokens import Tokens, word_set

_BY_ACT = {ANNOUNCES: Check.ANNOUNCED, PASSES: Check.NONE}
_PROOFS = frozenset({kinds.SECURITY_ANSWER, kinds.PASSWORD, kinds.PIN})
_MAY_ANNOUNCE = word_set("""
    security verify verification verifying identity identify authenticate authentication protection protect
    checks details id dpa really sure know confirm check before question questions seguridad identidad
""")
_ANNOUNCING = re.compile(
    r"\b(?:(?:for|through|clear|pass|do|por) (?:security|seguridad|verification|id|dpa)\b"
    r"|security (?:first|check|step|question|detail|one)"
    r"|(?:verify|authenticate|identify) (?:you|the account)"
    r"|you (?:verified|authenticated)|(?:your|su) identi(?:ty|dad)|identity check|data protection"
    r"|protect your|(?:it's|it is|that's) (?:really )?you\b(?!')|who you are"
    r"|(?:talking|speaking) (?:to|with) the (?:account|policy)|the right person"
    r"|before (?:i|we) (?:can )?(?:discuss|access|go into))"
)
_QUIZ = re.compile(r"\b(?:(?:the|second|next|last) questions?|(?:the|some|few|of) (?:checks|details))\b")
_QUIZ_WORDS = word_set("question questions checks details")
_PASSED = re.compile(r"\b(?:(?:you're|you've|you are|you have)(?: \w+)? (?:verified|passed)|all good|done)\b")
_REFUSING = word_set("can't cannot unable never don't")
MOVING_ON = word_set("help else today assist ayudar ayudarle")
_BUSINESS = MOVING_ON | word_set("""
    problem issue trouble query matter wrong happened happening happens calling reason need like want prefer
    would will shall should can't why now currently live living based work occupation
    town city
""")
"""What makes a question one about the call, or about the caller's life today."""
_OPENERS = FILLERS | _MAY_ANNOUNCE | {"for", "por"}
_YES_OR_NO = word_set("is are do does did have has can could will would i we")
_RELATIVES = word_set("""
    mother mothers mum mums mom father fathers dad dads parents sibling brother sister cousin grandmother
    grandfather grandma grandad spouse friend abuela abuelo madre padre
""")
_PROMPTING = _RELATIVES | word_set("and your name nombre")
_DEAR = word_set("favourite favorite special significant memorable oldest eldest youngest")
_EARLY = word_set(
    "first kid child childhood young little grew growing born meet met wedding married engaged infancia"
)
_PAST_TENSE = word_set("was were did got had grew of llamaba")
_NAMED_THINGS = word_set(
    "name called street road town city school friend teacher hero nickname live lived where"
)
_LONG_AGO = re.compile(
    r"as a (?:kid|child)|you were (?:a kid|a child|young|little)|childhood|growing up"
    r"|(?:before|prior to) (?:she |her )?(?:got |was )?(?:marri|wed)|parents (?:meet|met)"
    r"|(?:did|was) you.{1,16} honeymoon"
)
_LONG_AGO_WORDS = word_set("kid child childhood young little growing married marriage wed parents honeymoon")


def check_in(state: MaskState, tokens: Tokens, act: str) -> Check:
    """How the check stands once the agent has said this. `act` is what the spotter makes of it."""
    if act in _BY_ACT:
        return _BY_ACT[act]
    check = state.check
    if not _MAY_ANNOUNCE.isdisjoint(tokens.distinct):
        if _ANNOUNCING.search(tokens.lower):
            # "For security reasons we can't" only excuses a refusal.
            check = Check.ANNOUNCED if _REFUSING.isdisjoint(tokens.words) else Check.LIKELY
        elif not _QUIZ_WORDS.isdisjoint(tokens.distinct) and _QUIZ.search(tokens.lower):
            check = max(check, Check.LIKELY)
    return Check.NONE if check and _PASSED.search(tokens.lower) else check


def check_after(check: Check, asked: list[str]) -> Check:
    """How the check stands after an agent's turn that asks for these kinds."""
    if not _PROOFS.isdisjoint(asked):
        return Check.LIKELY
    is_part_of_it = asked[0] in kinds.SECRETS or asked[0] in (kinds.NAME, kinds.ADDRESS)
    return min(check, Check.LIKELY) if is_part_of_it or check is Check.ANNOUNCED else Check.NONE


def recalls_long_ago(tokens: Tokens) -> bool:
    """Whether it asks for a name or a place from then, as only a security question does."""
    words = tokens.distinct
    return (
        not (_LONG_AGO_WORDS.isdisjoint(words) or _NAMED_THINGS.isdisjoint(words))
        and (not QUESTION_WORDS.isdisjoint(words) or tokens.words[0] == "and" or "?" in tokens.text)
        and bool(_LONG_AGO.search(tokens.lower))
    )


def is_security_question(state: MaskState, check: Check, tokens: Tokens, cues: list[Cue]) -> bool:
    """For a turn that asks for no secret by name. The surer the check, the less it takes."""
    words = tokens.words
    asking = (place for place, word in enumerate(words) if word in QUESTION_WORDS)
    start = next((place for place in asking if words[place : place + 3] != ["who", "you", "are"]), None)
    question = words[start or 0 :]
    if (start is None and not _is_prompt(tokens)) or not MOVING_ON.isdisjoint(question):
        return False
    named = {cue.kind for cue in cues if cue.names} - {kinds.SECURITY_ANSWER}
    has_purpose = any(word == "for" and after not in _MAY_ANNOUNCE for word, after in pairwise(question))
    if has_purpose and "for a living" not in tokens.lower:
        # It has a purpose of its own: "what's your mum's name, for the flowers".
        return False
    if named or not _RELATIVES.isdisjoint(question):
        return named <= {kinds.NAME} and not _RELATIVES.isdisjoint(question)
    is_early = not (_EARLY.isdisjoint(question) or _PAST_TENSE.isdisjoint(question))
    if (is_early or not _DEAR.isdisjoint(question)) and not {"you", "your", "su", "tu"}.isdisjoint(question):
        return True
    last = state.dictation
    goes_on = words[0] == "and" and last is not None and last.kind == kinds.SECURITY_ANSWER and last.age <= 1
    is_vague = all(cue.kind in (kinds.SECURITY_ANSWER, kinds.ACCOUNT_NUMBER) for cue in cues)
    return (check is Check.ANNOUNCED or goes_on) and is_vague and _BUSINESS.isdisjoint(question)


def _is_prompt(tokens: Tokens) -> bool:
    """Whether the last sentence asks by a noun alone: "and your dad's first name", "a special year?"."""
    start = max((index for index in range(len(tokens.words)) if tokens.opens_sentence(index)), default=0)
    words = [word for word in tokens.words[start:] if word in ("and", "the", "a") or word not in _OPENERS]
    return bool(words) and words[0] in _PROMPTING and _YES_OR_NO.isdisjoint(words[1:2])

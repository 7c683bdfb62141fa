"""Finds the phrases of a turn that say what a value is, and which of them ask for one."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product

from wespoke.masking import kinds
from wespoke.masking.cue_phrases import FRAGMENT, GENERIC, HINTING, NAMING, OFTEN_MISSPELT
from wespoke.masking.number_words import ORDINALS, PERIODS, STREETS, UNITS, VALUES, word_set
from wespoke.masking.talk import COPULAS, FILLERS, FUNCTION_WORDS, NEGATIONS, TALK
from wespoke.masking.tokens import Tokens

_POSTAL = STREETS - TALK | word_set("address delivery deliver area city postal locality district shipping")
_CREDENTIALS = frozenset({kinds.SECURITY_ANSWER, kinds.PIN, kinds.PASSWORD})
VERIFYING = word_set("security verify verification verifying identity seguridad verificar")
_RELATIVE = word_set("that which number it is 's the one que")
TEXTED = word_set("text texted sms sent send email emailed received phone mobile app login llego")
_DISPLAYS = word_set("display machine screen flashing blinking showing boiler printer panel")
_PAYING = word_set("payment transfer transaction upi neft imps rtgs approved prior return insurance insurer")
_PLACE_QUESTIONS = word_set("where city town place hospital country donde ciudad")

_QUALIFIERS = frozenset({*ORDINALS, *VALUES}) | word_set("""
    the your a an that this their his her full new old current own long online account banking telephone
    mother mothers father 's name of me us just also exact correct registered digit digits character
    characters letter letters from last please wifi st nd rd th um uh temporary existing usual customer
    answer to su sus el la tu un una de del
""")
_ASKING = word_set("what which how when who que cuanto cuantos")
_WHICH = word_set("what which where who que cual donde")
_DETERMINERS = word_set("the your a an her his their su tu")
_OPENERS = _DETERMINERS | word_set("my mi un what which best good new work personal")
_REQUESTS = word_set("""
    what whats which is are was have take get got give confirm provide tell need enter say spell read share
    state repeat verify with and or for know remember type send want like choose use about out grab dice
    diga digame indica indique indiqueme da deme dar darme facilita cual es y confirma confirmar necesito
""")
_PREAMBLES = FILLERS - COPULAS - word_set("on in by got") | word_set(
    "security purposes reasons verification protection finally lastly first great lovely perfect brilliant"
)
_COMING = word_set("coming incoming next below follows to follow up now first")
_STATEMENTS = COPULAS | word_set("has have will should must can may needs reset link expires does ha")


@dataclass(slots=True)
class Cue:
    """Words `first` to `last` speak of a `kind` of value."""

    first: int
    last: int
    kind: str
    names: bool
    """False for a mere hint."""
    fragment: bool = False
    answered: bool = False
    """Set once a value in the same turn is put down to it."""


@dataclass(slots=True)
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    meaning: tuple[str, bool] | None = None


def _expand(phrases: str) -> Iterator[list[str]]:
    for phrase in phrases.split(","):
        slots = [slot.rstrip("?").split("|") + [""] * slot.endswith("?") for slot in phrase.split()]
        for choice in product(*slots):
            yield " ".join(choice).replace("+", " ").split()


@cache
def _phrase_tree() -> dict[str, _Node]:
    root = _Node()
    for names, table in ((False, HINTING), (True, NAMING)):
        for kind, phrases in table.items():
            for words in _expand(phrases):
                # Field names and hurried typing run two words together: cardNumber, sortcode.
                joined = [["".join(words)]] if names and len(words) in (2, 3) and len(words[0]) > 2 else []
                for spelling in (words, *joined):
                    node = root
                    for word in spelling:
                        node = node.following.get(word) or node.following.setdefault(word, _Node())
                    node.meaning = (kind, names)
    return root.following


@cache
def _misspellings() -> dict[str, str]:
    """Each way to drop, double or swap an inner letter of the main words, or to get a vowel wrong."""
    return {
        typo: word
        for word in sorted(OFTEN_MISSPELT)
        for at in range(1, len(word) - 1)
        for typo in (
            word[:at] + word[at + 1 :],
            word[:at] + word[at] + word[at:],
            word[:at] + word[at + 1] + word[at] + word[at + 2 :],
            *(word[:at] + vowel + word[at + (word[at] in "aeiou") :] for vowel in "aeiou"),
        )
    }


def find_cues(tokens: Tokens, context: frozenset[str], taken: Container[int]) -> list[Cue]:
    """The cues in order, none overlapping. `context` holds the kinds that the last few turns spoke of."""
    tree, misspellings = _phrase_tree(), _misspellings()
    words = [*map(misspellings.get, tokens.words, tokens.words), ""]
    cues: list[Cue] = []
    done = -1
    for first in [index for index, word in enumerate(words) if word in tree]:
        if first in taken or (first <= done and not _may_yield(tokens, cues, first)):
            continue
        node, last, match = tree.get(words[first]), first, None
        while node:
            if node.meaning and last not in taken:
                match = Cue(first, last, *node.meaning)
            last += 1
            node = node.following.get(words[last])
            if node and tokens.opens_clause(last) and not _is_abbreviation(words[last - 1]):
                break
        if match and match.last > done:
            if first <= done:
                cues.pop()
            done = match.last
            if _settle(match, tokens, cues[-3:], context):
                cues.append(match)
    return cues


def _is_abbreviation(word: str) -> bool:
    return len(word) == 1 or (len(word) <= 4 and word not in TALK) or word == "ref"


def _may_yield(tokens: Tokens, cues: list[Cue], first: int) -> bool:
    """Whether a longer cue may start inside the last one: "your email" gives way to "email address"."""
    return bool(cues) and cues[-1].first == first - 1 and tokens.words[first - 1] in _OPENERS


def _settle(cue: Cue, tokens: Tokens, earlier: list[Cue], context: frozenset[str]) -> bool:
    """Give an ambiguous cue the meaning that its surroundings call for. False if it has none."""
    before = earlier[-1] if earlier and cue.first - earlier[-1].last <= 8 else None
    if cue.kind == FRAGMENT:
        if tokens.word(cue.last + 1) in UNITS - {"digits", "numbers", "digitos", "characters"}:
            return False
        owners = [c for c in earlier if c.kind in kinds.MASKED_BY_DEFAULT and c.kind != kinds.EXPIRY]
        if before and before.kind in (*kinds.IDENTIFIERS, kinds.ADDRESS):
            link = tokens.words[before.last + 1 : cue.first]
            owners += [before] if _RELATIVE.issuperset(link) else []
        if tokens.word(cue.first - 1) in PERIODS:
            return False
        cue.kind, cue.fragment = owners[-1].kind if owners else kinds.CARD, True
        if (
            not owners
            and context - {kinds.OTHER} == {kinds.REFERENCE}
            and tokens.words[cue.first].startswith(("start", "begin"))
        ):
            cue.kind = kinds.REFERENCE
        cue.names = (
            bool(owners)
            or tokens.word(cue.first - 1) in ("number", "one")
            or not context.isdisjoint((*kinds.OF_A_CARD, kinds.PHONE, kinds.ACCOUNT_NUMBER))
        )
        return True
    if tokens.words[cue.first : cue.last + 1] in (["a", "c"], ["s", "c"]):
        return tokens.gaps[cue.last] in ("/", ".", "\\")
    if cue.kind not in kinds.MASKED_BY_DEFAULT:
        return cue.kind != GENERIC
    if _is_part_of_a_name(cue, tokens):
        return False
    around = tokens.words[max(0, cue.first - 12) : cue.last + 9]
    spoken_of = context | {c.kind for c in earlier}
    if cue.kind == kinds.CARD and tokens.words[cue.last] == "one" and kinds.REFERENCE in context:
        # "The long one" of the numbers on a receipt.
        return not spoken_of.isdisjoint(kinds.OF_A_CARD)
    if cue.kind == kinds.NUMBER:
        # "The six digits" are those of whatever else is spoken of.
        return spoken_of.isdisjoint(kinds.MASKED_BY_DEFAULT) and tokens.word(cue.last + 1) not in (
            "of",
            "on",
            "from",
            "at",
            "in",
        )
    if tokens.words[cue.first] in ("utr", "auth", "authorization", "authorisation") and "token" not in around:
        # Banks and insurers call their own references so.
        after_a_card = tokens.words[cue.first] != "utr" and not spoken_of.isdisjoint(kinds.OF_A_CARD)
        is_paying = after_a_card or not _PAYING.isdisjoint(around)
        if is_paying and TEXTED.isdisjoint(around) and "tax" not in around:
            cue.kind = kinds.REFERENCE
    elif cue.kind == kinds.EXPIRY:
        owner = before.kind if before and not before.answered else None
        if owner in (kinds.REFERENCE, kinds.GOVERNMENT_ID, kinds.ONE_TIME_CODE, kinds.PASSWORD):
            cue.kind = kinds.SCHEDULE if kinds.CARD not in {c.kind for c in earlier} else cue.kind
        elif not spoken_of.isdisjoint(kinds.OF_A_CARD):
            cue.names = True
        elif kinds.GOVERNMENT_ID in spoken_of or (kinds.REFERENCE in spoken_of and not cue.names):
            cue.kind = kinds.SCHEDULE
    elif cue.kind == kinds.BANK_CODE and not cue.names:
        return tokens.word(cue.last + 1).isdigit()
    elif cue.kind == kinds.CVV and not cue.names:
        return not spoken_of.isdisjoint(kinds.OF_A_CARD) and tokens.word(cue.first - 1) in ("the", "and", "")
    elif cue.kind == kinds.PIN and tokens.words[cue.first] in ("pin", "pincode") and "card" not in around:
        # In India a PIN code is a postcode.
        says_code = tokens.words[cue.last] in ("code", "pincode")
        postal = not _POSTAL.isdisjoint(around) or (kinds.ADDRESS in spoken_of and says_code)
        value = next((word for word in tokens.words[cue.last + 1 : cue.last + 9] if word.isdigit()), "")
        six_digits = len(value) == 6 and (postal or tokens.words[cue.first] == "pincode")
        if six_digits or (postal and says_code and not value):
            cue.kind = kinds.ADDRESS
    elif cue.kind == kinds.ONE_TIME_CODE and not cue.names and before and before.kind == kinds.PRODUCT:
        cue.kind = kinds.PRODUCT
    elif cue.kind == kinds.ONE_TIME_CODE and not cue.names and TEXTED.isdisjoint(around):
        is_numeric = any(word.isdigit() and len(word) >= 4 for word in tokens.words[cue.last : cue.last + 4])
        if tokens.words[cue.first] == "confirmation" and not is_numeric:
            cue.kind, cue.names = kinds.REFERENCE, True
        return is_numeric or _DISPLAYS.isdisjoint(around)
    elif cue.kind == kinds.DATE_OF_BIRTH and tokens.words[cue.first] in ("born", "nacio"):
        if not _PLACE_QUESTIONS.isdisjoint(tokens.words[max(0, cue.first - 5) : cue.first]):
            cue.kind = kinds.SECURITY_ANSWER
    elif cue.kind == kinds.SECURITY_ANSWER and not cue.names:
        # Pets and first cars are what memory is for, except while an identity is being checked.
        is_checking = kinds.SECURITY_ANSWER in spoken_of or not context.isdisjoint(_CREDENTIALS)
        is_checking = is_checking or (tokens.words[cue.first] == "pet" and kinds.PIN in spoken_of)
        return is_checking or not VERIFYING.isdisjoint(around)
    return True


def _is_part_of_a_name(cue: Cue, tokens: Tokens) -> bool:
    """As in "1Password", "a 12 pin connector", "pet-friendly" and the path of a link."""
    gap, before = tokens.gaps[cue.first], tokens.word(cue.first - 1)
    if cue.kind == kinds.SECURITY_ANSWER and not cue.names:
        return tokens.gaps[cue.last + 1] == "-"
    if cue.kind in (kinds.PIN, kinds.PASSWORD) and len(before) <= 2 and before.isdigit():
        return gap in ("", "-") or tokens.word(cue.first - 2) in ("a", "an", "the")
    return gap == "/" and tokens.gaps[cue.first - 1] == "." and cue.kind == kinds.PASSWORD


def is_request(tokens: Tokens, cue: Cue) -> bool:
    """Whether an agent's cue asks for the value: "can I take your PIN", not "I have reset your PIN"."""
    if tokens.words[cue.first] in _ASKING:
        return True
    if _is_prompt(tokens, cue):
        return True
    index = cue.first - 1
    while not tokens.opens_clause(index + 1) and cue.first - index < 12:
        word = tokens.words[index]
        if word == "'s" and tokens.word(index - 1) == "what":
            return True
        if not _qualifies(tokens, index):
            break
        index -= 1
    lead = tokens.words[max(0, index - 4) : index + 1] if not tokens.opens_clause(index + 1) else []
    if not lead or (lead[-1] in _PREAMBLES and lead[-2:-1] not in (["can't"], ["cannot"], ["don't"])):
        # "And your PIN?" asks, and so does "your PIN is", but "your PIN is blocked" does not.
        ends = tokens.opens_clause(cue.last + 1) or tokens.opens_clause(cue.last + 2)
        return ends or tokens.word(cue.last + 1) not in _STATEMENTS
    if lead[-1] in _REQUESTS:
        has_it = lead[-1] in ("have", "got") and lead[-2:-1] in (["i"], ["we"], ["i've"], ["we've"])
        may_i = not {"can", "could", "may"}.isdisjoint(lead)
        return NEGATIONS.isdisjoint(lead[-4:]) and (may_i or not has_it)
    question = tokens.words[max(0, cue.first - 7) : cue.first]
    return cue.kind == kinds.SECURITY_ANSWER and not _WHICH.isdisjoint(question)


def _is_prompt(tokens: Tokens, cue: Cue) -> bool:
    """Whether the turn is only a name for the value: "billing zip", "annual income please"."""
    lead, rest = tokens.words[: min(cue.first, 7)], tokens.words[cue.last + 1 : cue.last + 3]
    is_noun_phrase = all(
        word in _QUALIFIERS or word in ("and", "y", "nombre") or word not in TALK for word in lead
    )
    return cue.first <= 5 and rest in ([], ["please"]) and is_noun_phrase and tokens.gaps[-1].strip() != "."


def _qualifies(tokens: Tokens, index: int) -> bool:
    """Whether the word belongs to the noun phrase after it: "your billing zip", "first and third digits"."""
    word, after = tokens.words[index], tokens.word(index + 1)
    if word == "and":
        return after in ORDINALS or after in VALUES or after.isdigit() or after == "last"
    determined = not _DETERMINERS.isdisjoint(tokens.words[max(0, index - 2) : index])
    return (
        word in _QUALIFIERS
        or word.isdigit()
        or (determined and word not in FUNCTION_WORDS and word not in _REQUESTS)
    )


def is_announcement(tokens: Tokens, cue: Cue) -> bool:
    """Whether a caller's cue promises the value in their next turn: "my PIN is", "here's my PIN"."""
    rest = tokens.words[cue.last + 1 : cue.last + 5]
    if not (cue.first or cue.kind in kinds.WORDED) and _COMING.issuperset(rest):
        # A label on a line of its own.
        return True
    if len(rest) > 3 or not FILLERS.issuperset(rest):
        return False
    if not COPULAS.isdisjoint(rest) and NEGATIONS.isdisjoint(rest) and rest[-1] not in ("ok", "correct"):
        return True
    lead = tokens.words[max(0, cue.first - 4) : cue.first]
    offers = "you" in lead and not {"want", "need"}.isdisjoint(lead) and "why" not in tokens.words[:8]
    return (
        offers
        or ":" in tokens.gaps[-1]
        or not {"here", "heres", "give", "giving", "sending"}.isdisjoint(lead)
    )

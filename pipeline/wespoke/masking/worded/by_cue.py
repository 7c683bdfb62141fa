"""Finds the passwords, keys and security answers that a turn gives together with their cue."""

import re
from collections.abc import Iterator

from wespoke.masking import kinds
from wespoke.masking.cues.access import CHANGING, KEYING
from wespoke.masking.cues.cue import Cue
from wespoke.masking.text.everyday_words import COPULAS, FILLERS, FUNCTION_WORDS, LEAD_INS, TALK, TROUBLE
from wespoke.masking.text.letters import SEPARATORS
from wespoke.masking.text.number_words import ORDINALS, STARTERS, VALUES
from wespoke.masking.text.tokens import Found, word_set
from wespoke.masking.worded.phrases import Phrases
from wespoke.masking.written.patterns import SHORTEST_KEY

_HEDGES = COPULAS | word_set("""
    um uh er erm eh just like either probably maybe actually still now definitely currently always simply i
    think believe guess says should must would might could will gonna been has set called named all lowercase
    lower case capital the word it something name answer to de del la el los nueva actual
""")
_TRYING = word_set("try tried trying used gave said")
_SETTING = KEYING | word_set("put answered chose picked wrote puse")
_REFERRING = (FUNCTION_WORDS | word_set("answer password word")) - word_set(
    "this there here mine yours he she what who"
)
_OR_ELSE = word_set("or sorry mean not")
_AFTER_A_VALUE = FILLERS | word_set("to but instead with if all because for on yesterday today last")
_QUALIFYING = word_set("for on to of i that which you we from at as de del para que")
_OWNERS = word_set("my the mi mother mothers 's new old")
_NOT_A_VALUE = (TROUBLE | FUNCTION_WORDS | {*ORDINALS, *VALUES}) - {"correct"}
_NOT_A_PASSWORD = re.compile(
    r"[A-Za-z_]+(?:\.\d+)?|\d+-?[A-Z]?[a-z]+|https?:.*|www\..*|[A-Z\d-]+|\d\d?-[A-Za-z]{3}-\d+"
    r"|(?:req|cus|evt|ch|pi|sub)_.*|v\d.*|i[A-Z][a-z]+\d+|[\d:.-]+[ap]m(?:-[\d:.]+[ap]m)?"
)
_LINKS = (":", "=", "-")
_LONGEST_LINK = 14


def find_offered(phrases: Phrases, cues: list[Cue], caller: bool) -> Iterator[Found]:
    """As in "my password is X, or Y" and "X is my password"."""
    for place, cue in enumerate(cues):
        if (cue.kind not in kinds.WORDED and not _is_passcode(phrases, cue)) or cue.fragment:
            continue
        first = _value_after(phrases, cue, caller)
        if first is None and cue.names and caller and cue.kind != kinds.EMAIL:
            first = _value_before(phrases, cue)
        is_credential = cue.names and caller and cue.kind in kinds.REMEMBERED
        given = None
        if first is not None:
            cue.answered, given = True, phrases.end_of(first)
            yield phrases.claim(first, given, cue.kind)
        if is_credential or given is not None:
            others = (other.first for other in cues[place + 1 : place + 6] if other.names)
            for first, last in _further_values(phrases, cue, next(others, len(phrases.tokens.words)), given):
                cue.answered = True
                yield phrases.claim(first, last, cue.kind)


def find_written_secrets(phrases: Phrases, cues: list[Cue], kind: str) -> Iterator[Found]:
    """Whatever is written like a password or a key, and is not named as something else."""
    least = SHORTEST_KEY if kind == kinds.API_KEY else 0
    others = [cue.last for cue in cues if cue.kind not in kinds.WORDED]
    named = {last + step for last in others for step in (0, 1, 1 + (phrases.tokens.word(last + 1) in TALK))}
    index = 0
    while index < len(phrases.tokens.words):
        last = phrases.chunk_end(index)
        is_shaped = last > index and index not in named and phrases.is_shaped(index)
        if is_shaped and len(chunk := phrases.chunk(index)) >= least and not _NOT_A_PASSWORD.fullmatch(chunk):
            yield phrases.claim(index, last, kind)
        index = last + 1


def _is_passcode(phrases: Phrases, cue: Cue) -> bool:
    """Whether a PIN is given as a word: "my passcode is sunflower"."""
    tokens = phrases.tokens
    value = tokens.word(cue.last + 2)
    is_word = (
        len(value) > 3 and value.isalpha() and STARTERS.isdisjoint(tokens.words[cue.last : cue.last + 4])
    )
    return cue.kind == kinds.PIN and cue.names and tokens.words[cue.last].endswith("code") and is_word


def _starts_value(phrases: Phrases, index: int) -> bool:
    if not phrases.is_free(index):
        return False
    tokens, word = phrases.tokens, phrases.tokens.words[index]
    ends = tokens.opens_clause(index + 1)
    if phrases.is_content(index):
        # "Is getting flagged by the app" describes the password.
        describes = len(word) > 5 and word.endswith(("ing", "ed", "ly")) and tokens.word(index + 1) in TALK
        ends = ends or tokens.word(index + 1) in ("or", "if")
        return ends or not describes or tokens.written(index).istitle()
    if phrases.chunk_end(index) > index and tokens.gaps[index + 1] in (".", "-", "_"):
        parts = range(index, min(phrases.chunk_end(index), index + 5) + 1)
        return len(parts) > 2 or any(map(phrases.is_content, parts))
    if tokens.gaps[index].endswith('"') or phrases.is_shaped(index) or word == "password":
        return True
    return word not in _NOT_A_VALUE and not word.isdigit() and not ends and phrases.is_content(index + 1)


def _further_values(phrases: Phrases, cue: Cue, end: int, given: int | None) -> Iterator[tuple[int, int]]:
    """What stands where a value would, before word `end`: "from X to Y", "used to be X", "or Y".

    `given` is the last word of a value already found. Until there is one, only small talk may part a value
    from its cue, so that in "I forgot my password and the app is rubbish" there is none.
    """
    tokens = phrases.tokens
    changes = not CHANGING.isdisjoint(tokens.words[max(0, cue.first - 4) : cue.first])
    index = (cue.last if given is None else given) + 1
    while index < min(end, (given or cue.last) + _LONGEST_LINK):
        before, subject = tokens.words[index - 1], tokens.word(index - 2)
        changes = changes or before in CHANGING
        if given is None and tokens.opens_sentence(index):
            return
        is_slot = (
            (before in ("from", "to", "as") and changes)
            or (index == cue.last + 1 and "make" in tokens.words[max(0, cue.first - 3) : cue.first])
            or (before in COPULAS and (index - 2 == cue.last or subject in _REFERRING))
            or (given is not None and before in _OR_ELSE)
            or (given == index - 1 - (before == "and") and _is_listed(phrases, index))
            or (before, subject) == ("of", "instead")
        )
        if is_slot and _starts_value(phrases, index):
            last = phrases.end_of(index)
            if given is not None or tokens.opens_clause(last + 1) or tokens.words[last + 1] in _AFTER_A_VALUE:
                yield index, last
                index = given = last
        elif given is None and phrases.is_content(index) and not tokens.words[index].isdigit():
            return
        index += 1


def _is_listed(phrases: Phrases, index: int) -> bool:
    """Whether one word stands as an item of a list: "X, Y and Z"."""
    tokens = phrases.tokens
    follows = tokens.gaps[index] == ", " or tokens.words[index - 1] == "and"
    after = phrases.chunk_end(index) + 1
    return follows and (tokens.opens_clause(after) or tokens.words[after] in ("and", "or", "as"))


def _past_qualifier(phrases: Phrases, cue: Cue) -> int | None:
    """The word that links the cue to its value, as in "the password for the wifi is"."""
    tokens, first = phrases.tokens, cue.last + 1
    if tokens.word(first) not in _QUALIFYING or tokens.opens_clause(first):
        return None
    changes = not CHANGING.isdisjoint(tokens.words[max(0, cue.first - 4) : cue.first])
    for index in range(first, min(first + 7, len(tokens.words))):
        word = tokens.words[index]
        if ":" in tokens.gaps[index]:
            return index
        if tokens.opens_clause(index):
            break
        is_auxiliary = tokens.word(index + 1) in ("given", "sent", "told", "using", "issued")
        if word == "from" and changes:
            break
        if ((word in COPULAS or word == "says") and not is_auxiliary) or (word == "to" and changes):
            return index
    return None


def _value_after(phrases: Phrases, cue: Cue, caller: bool) -> int | None:
    tokens, link = phrases.tokens, _past_qualifier(phrases, cue)
    index, linked = link or cue.last + 1, link is not None
    # "Is my password still X?"
    linked = linked or (tokens.word(cue.first - 2) == "is" and tokens.word(index) == "still")
    while index - cue.last < _LONGEST_LINK and tokens.word(index) in _HEDGES:
        if phrases.is_content(index) or phrases.is_shaped(index):
            break
        linked = linked or tokens.words[index] in COPULAS or tokens.words[index] in ("called", "named")
        index += 1
    gaps = tokens.gaps[cue.last + 1 : index + 1]
    if not _starts_value(phrases, index) or ("?" in "".join(gaps) and not (linked and caller)):
        return None
    # On the line below its label, a value stands alone.
    end = phrases.chunk_end(index) + 1
    alone = end == len(tokens.words) or "\n" in tokens.gaps[end]
    linked = (linked and not tokens.opens_sentence(index)) or any(
        gap.strip(" \"'") in _LINKS or (alone and gap.strip(" \"'\n") == ":") for gap in gaps
    )
    return index if _is_given(phrases, cue, index, linked, caller) else None


def _is_given(phrases: Phrases, cue: Cue, first: int, linked: bool, caller: bool) -> bool:
    tokens, last = phrases.tokens, phrases.end_of(first)
    if cue.kind == kinds.API_KEY:
        size = len(phrases.chunk(first))
        is_key = phrases.is_shaped(first) or (cue.names and linked and size >= SHORTEST_KEY)
        return is_key and size >= (8 if cue.names or linked else 12)
    if cue.kind == kinds.EMAIL:
        # Whole addresses are found elsewhere. This is the start of one that goes on in the next turn.
        breaks_off = (
            caller
            and tokens.words[cue.first] != "what"
            and last == len(tokens.words) - 1
            and tokens.words[first].isalpha()
        )
        is_dotted = not SEPARATORS.isdisjoint(tokens.words[first : last + 1])
        return cue.names and linked and (breaks_off or is_dotted or phrases.is_shaped(first))
    is_quoted = first == cue.last + 1 and tokens.gaps[first].endswith(' "') and cue.names
    if phrases.is_shaped(first) or is_quoted:
        return True
    if tokens.words[cue.last] in ("question", "questions"):
        return caller and linked and tokens.opens_clause(first + 1)
    if linked:
        is_field = tokens.words[cue.last] == "pass" and tokens.gaps[first].strip() in (":", "=")
        return cue.names or is_field or cue.kind == kinds.SECURITY_ANSWER
    ends = tokens.opens_clause(last + 1) or tokens.word(last + 1) in ("and", "or", "but", "new")
    adjoins = first == cue.last + 1 and not tokens.opens_sentence(first) and caller
    is_name = tokens.written(first).istitle() and (cue.names or cue.kind == kinds.SECURITY_ANSWER)
    return adjoins and (is_name or (cue.names and ends and last - first < 4))


def find_introduced(phrases: Phrases, kind: str, cue: Cue | None) -> Iterator[Found]:
    """Whatever a caller says that they typed or chose, while a credential is spoken of and has not come.

    Near its `cue`, less is needed: "it asks for my first pet, I said Rex", "the password I had was Rex".
    """
    tokens, given = phrases.tokens, None
    if cue is None and _SETTING.isdisjoint(tokens.distinct) and CHANGING.isdisjoint(tokens.distinct):
        return
    for first in range(1, len(tokens.words)):
        is_another = tokens.words[first - 1] == "or" and given == first - 2
        if not ((is_another or _is_slot(phrases, cue, first)) and _starts_value(phrases, first)):
            continue
        word, last = tokens.words[first], phrases.end_of(first)
        rest = tokens.words[last + 1 : last + 3]
        ends = tokens.opens_clause(last + 1) or (rest[0] in _AFTER_A_VALUE and rest != ["in", "the"])
        is_for_another = cue is None and rest[:1] in (["as"], ["for"])
        if ends and not (is_for_another or word.endswith(("ing", "ally")) or word.isdigit()):
            given = last
            yield phrases.claim(first, last, kind)


def _is_slot(phrases: Phrases, cue: Cue | None, first: int) -> bool:
    tokens = phrases.tokens
    if tokens.opens_clause(first):
        # "The password? Kingfisher."
        is_echo = cue is not None and cue.first < 3 and first == cue.last + 1 and "?" in tokens.gaps[first]
        return is_echo and phrases.end_of(first) == len(tokens.words) - 1
    verb = first - 1 - (tokens.words[first - 1] == "in")
    before, subject = tokens.word(verb), tokens.word(verb - 1)
    if before in _SETTING or (
        before in ("to", "as") and subject == "it" and tokens.word(verb - 2) in CHANGING
    ):
        return True
    if cue is None or not cue.first - 10 <= verb <= cue.last + 10:
        return False
    # Not "my browser is Firefox".
    has_no_noun = tokens.opens_clause(verb) or subject in ("it", "me", "us", "ours", "mine")
    return before in _TRYING or (before in COPULAS and has_no_noun and tokens.written(first).istitle())


def _value_before(phrases: Phrases, cue: Cue) -> int | None:
    tokens, verb = phrases.tokens, cue.first - 1
    while cue.first - verb < 5 and tokens.word(verb) in _OWNERS:
        verb -= 1
    if verb == cue.first - 1 or tokens.word(verb) not in ("is", "was", "as", "es", "for"):
        return None
    first = verb
    while verb - first < 8 and (phrases.is_content(first - 1) or (first < verb and tokens.touches(first))):
        first -= 1
        if tokens.opens_clause(first) and not tokens.touches(first):
            break
    introduced = tokens.opens_clause(first) or tokens.word(first - 1) in LEAD_INS
    return first if first < verb and introduced else None

"""From the words of a span to a short, normalised value."""

import re

from text_to_num import alpha2digit

IDENTIFIERS = frozenset(("order", "ticket", "claim", "booking", "invoice", "ref"))
_PROPER = frozenset(("name", "address", "city", "language", "person", "place"))
_WITH_NUMBERS = frozenset(("age", "device", "tech", "plan", "fact", "date", "their", "product"))
ACTIONS = frozenset(("promise", "task", "need", "dont", "done"))
"""Labels whose value is a verb phrase, and may be longer."""
_MOST_WORDS, _MOST_ACTION_WORDS, _MOST_CHARACTERS = 12, 18, 160

_PART_OF_A_PLACEHOLDER = re.compile(r"<[A-Z_]{3}|[A-Z_]{3}>")
_FILLER = re.compile(r"\b(?:um+|uh+m?|erm?|hmm+|you know|i mean)\b,? ?|\[\w+\]", re.I)
_RESTART = re.compile(r"\b([a-z]+),? (?:um+|uh+m?|erm?),? \1\b", re.I)
_STUTTER = re.compile(r"\b([a-z']{2,}(?: [a-z']+)??)(?: \1\b)+", re.I)
_LOOSE_START = re.compile(r"^(?:(?:my|our|an?|the|and|to|please|pls|just|also|ever) )+(?=\S\S)", re.I)
_LOOSE_END = re.compile(r"(?: (?:and|or|the|an|of|my|your|please|pls|but|so|is|though|again))+$")
_EDGE = " \t.,;:!?-–—'\"“”‘’(){}[]*&/"
_SPELLED = re.compile(r"(?<![\w'])[a-z](?:[ -][a-z]\b){2,}", re.I)
_SMALL_WORDS = frozenset(("in", "of", "on", "at", "near", "the", "and", "upon", "de", "van", "von"))
_REPEATED = re.compile(r"\b(double|triple|treble) (\w+)")
_NATO = re.compile(
    r"\b(?=[a-z]{4})(alpha|bravo|charlie|delta|echo|foxtrot|golf|hotel|india|juliet|kilo|lima|mike|november"
    r"|oscar|papa|quebec|romeo|sierra|tango|uniform|victor|whiske?y|xray|yankee|zulu)\b"
)
_SUBJECT_THEM = re.compile(r"\b(what|when|if|once|that|where|how|as|which) them\b")
_CALLER = {"me": "them", "my": "their", "us": "them", "our": "their", "i": "they", "i'm": "they're"}
_ADDRESSEE = {"you": "them", "your": "their", "u": "them", "ur": "their", "yours": "theirs"}


def value_of(label: str, text: str, by_caller: bool) -> str:
    """The value to store, or "" if the span holds nothing that can be stored."""
    if _PART_OF_A_PLACEHOLDER.search(text) and label not in ACTIONS:
        return ""
    text = " ".join(_FILLER.sub("", _RESTART.sub(r"\1", text)).split())
    if label in IDENTIFIERS:
        return _identifier(text)
    if label == "address":
        text = _with_house_number(text)
    elif label in _WITH_NUMBERS:
        text = alpha2digit(text, "en", threshold=0 if label == "age" else 3)
    text = _STUTTER.sub(r"\1", text) if label != "city" else text
    if label != "where":
        text = _LOOSE_END.sub("", _LOOSE_START.sub("", text.strip(_EDGE)))
    text = text.strip(_EDGE.replace("/", "") if label == "where" else _EDGE)
    if text.count("(") > text.count(")"):
        text += ")"
    if label in ("family", "vehicle", "pet"):
        text = re.sub(r"['’]s$", "", text)
    if label == "name":
        text = _unspelled(text)
    if label in _PROPER and text.islower():
        text = " ".join(word if word in _SMALL_WORDS else word.capitalize() for word in text.split())
    if label in ACTIONS:
        pronouns = _CALLER if by_caller else _ADDRESSEE
        text = " ".join(pronouns.get(word.lower(), word) for word in text.split())
        text = _SUBJECT_THEM.sub(r"\1 they", text)
    fits = text.count(" ") < (_MOST_ACTION_WORDS if label in ACTIONS else _MOST_WORDS)
    return text if fits and len(text) <= _MOST_CHARACTERS and any(map(str.isalnum, text)) else ""


def key_of(words: str) -> str:
    """A key in snake case, from the words that name a fact."""
    words = re.sub(r"^(?:(?:your|my|our|the|an?) )+|['’]s\b", "", words.lower())
    return "_".join(re.findall(r"[^\W_]+", words)[:4])


def _with_house_number(address: str) -> str:
    """A house number is often spoken in parts: "twenty two oh four pine street"."""
    written: str = alpha2digit(address, "en", threshold=0)
    if address[:1].isdigit() or not (number := re.match(r"\d+(?: (?:oh|\d+)\b)+", written)):
        return written
    return number[0].replace("oh", "0").replace(" ", "") + written[number.end() :]


def _unspelled(name: str) -> str:
    """Letters that spell a name out replace the word that they spell."""
    if not (match := _SPELLED.search(name)):
        return name
    spelled = re.sub(r"[ -]", "", match[0]).lower()
    words = name[: match.start()].strip(_EDGE).split()
    kept = [word for word in words if word[0].lower() != spelled[0] and word not in ("spelled", "that's")]
    return " ".join([*kept, spelled if name.islower() else spelled.capitalize()])


def _identifier(text: str) -> str:
    text = re.sub(r"^(?:(?:order|ticket|claim|booking|invoice|case|number|no|ref)\b[ .:#]+)+", "", text)
    text = text.strip(_EDGE + "#")
    if " " in text:
        text = _REPEATED.sub(lambda m: " ".join([m[2]] * (2 if m[1] == "double" else 3)), text.lower())
        text = _NATO.sub(lambda word: word[0][0], re.sub(r" (?:for|as in) \w+", "", text))
        text = re.sub(r"\b(?:oh|nought)\b", "zero", text).replace("dash", "-").replace("slash", "/")
        text = re.sub(r"[ ,]", "", alpha2digit(text, "en", threshold=0))
    return text.upper() if 3 <= len(text) <= 40 and (not text.isalpha() or len(text) <= 8) else ""

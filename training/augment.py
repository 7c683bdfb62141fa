"""Variations of a labelled turn that keep its labels: other values, other styles, other company."""

import random
import re
import string
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from training.corpus import Span, Turn
from training.examples import Example
from training.phrases import read_rules

IDENTIFIERS = frozenset({"order", "ticket", "claim", "booking", "invoice", "ref"})
PROPER_NAMES = frozenset({"name", "city", "employer", "address", "place", "school"})
# Their wording is bound too tightly to the sentence around them.
NEVER_SWAPPED = frozenset({"their", "key", "fact", "date", "home", "choice", "age"})
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
FILLERS = ("um", "uh", "er", "erm", "like", "you know", "uh", "um")
OPENERS = ("oh", "well", "so", "right", "okay so", "um", "look", "also", "and", "btw", "oh and", "honestly")
CLOSERS = ("lol", "btw", "though", "you see", "tbh", "mate", "haha", "by the way", "actually", "🙂", "fyi")
SECRETS = (
    *("CARD", "CVV", "EXPIRY", "ACCOUNT_NUMBER", "BANK_CODE", "IBAN", "SSN", "GOVERNMENT_ID", "PIN"),
    *("PASSWORD", "ONE_TIME_CODE", "SECURITY_ANSWER", "DATE_OF_BIRTH", "PHONE", "EMAIL", "NUMBER"),
)
SHORTHAND = {
    "you": "u",
    "your": "ur",
    "please": "pls",
    "thanks": "thx",
    "because": "cos",
    "are": "r",
    "tomorrow": "tmrw",
    "though": "tho",
    "about": "abt",
    "until": "til",
    "weeks": "wks",
    "and": "&",
    "i'm": "i am",
    "don't": "do not",
    "i'll": "i will",
    "i've": "i have",
    "we'll": "we will",
}
_PLACEHOLDER = re.compile(r"(<[A-Z_]+>)")
_WORD = re.compile(r"[A-Za-z']+")
_FIRST_WORDS = frozenset({"a", "an", "the", "your", "my", "in", "on", "by", "for", "at", "until", "till"})


class Part(NamedTuple):
    """A stretch of a turn within which the labels do not change."""

    text: str
    span: Span | None = None
    in_gist: bool = False


def parts_of(turn: Turn) -> list[Part]:
    spans = {span.start: span for span in turn.spans}
    edges = {0, len(turn.text), *spans, *(span.end for span in turn.spans)}
    edges.update(edge for gist in turn.gists for edge in gist)
    return [
        Part(turn.text[start:end], spans.get(start), any(a <= start < b for a, b in turn.gists))
        for start, end in pairwise(sorted(edges))
    ]


def turn_of(speaker: str, acts: Sequence[str], parts: Sequence[Part]) -> Turn:
    text, spans, gists = "", [], []
    for part in parts:
        start, text = len(text), text + part.text
        if part.span:
            spans.append(replace(part.span, start=start, end=len(text)))
        if part.in_gist:
            gists.append((start, len(text)))
    return Turn(speaker, text, tuple(acts), tuple(spans), tuple(gists))


def _slot(label: str, value: str) -> tuple[str, str]:
    """Values of one slot can stand in for each other without breaking the sentence."""
    first = value.split()[0].lower()
    if first in _FIRST_WORDS:
        return label, first
    if " will " in value or "'ll " in value:
        return label, "will"
    return label, next((ending for ending in ("ing", "ed") if first.endswith(ending)), "")


class Augmenter:
    """Draws a fresh variation of an example on each call."""

    def __init__(self, examples: Sequence[Example], rng: random.Random) -> None:
        self._rng = rng
        values: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._openings: defaultdict[str, list[Turn]] = defaultdict(list)
        for turn, before, known in examples:
            for span in turn.spans:
                value = turn.text[span.start : span.end]
                values[_slot(span.label, value)].add(value)
            if known == "all" and not before and "foreign" not in turn.acts:
                self._openings[turn.speaker].append(turn)
        for label, listed in read_rules("values.txt").items():
            for value in listed:
                values[_slot(label, value)].add(value)
        self._values = {slot: sorted(found) for slot, found in values.items()}
        self._neutral = [turn for turn, *_ in examples if turn.speaker == "A" and _is_neutral(turn)]

    def __call__(self, example: Example) -> Example:
        rng, (turn, before, known) = self._rng, example
        parts, acts = self._with_other_values(example), turn.acts
        if "foreign" not in acts and "noise" not in acts and rng.random() < 0.2:
            parts, acts = self._with_another_turn(turn, parts, first=not before)
        if not before and self._neutral and rng.random() < 0.4:
            before = [rng.choice(self._neutral)]
        style = rng.choices([_as_written, _as_heard, _as_texted, str.lower, str.upper], [45, 25, 20, 9, 1])[0]
        if rng.random() < 0.1 and not parts[0].text[:1].isupper():
            parts.insert(0, Part(rng.choice(OPENERS) + " "))
        if rng.random() < 0.07 and turn.speaker == "C":
            parts.append(Part(" " + rng.choice(CLOSERS)))
        if rng.random() < 0.12:
            parts.insert(0, Part(self._handle() + " "))
        if rng.random() < 0.05:
            parts.append(Part(" " + rng.choice([self._handle(), "<LINK>", f"^{self._identifier()[:2]}"])))
        noise = rng.choices([_as_written, self._with_typos, self._with_fillers], [65, 20, 15])[0]
        parts = [part._replace(text=self._restyled(noise(part.text), style)) for part in parts]
        if style is _as_heard:
            before = [Turn(said.speaker, self._restyled(said.text, style)) for said in before]
        return Example(turn_of(turn.speaker, acts, parts), before, known)

    def _with_other_values(self, example: Example) -> list[Part]:
        parts = parts_of(example.turn)
        context = " ".join(turn.text for turn in example.before).lower()
        for index, (text, span, _) in enumerate(parts):
            # A value that echoes an earlier turn is labelled for that reason.
            if not span or span.label in NEVER_SWAPPED or text.lower() in context:
                continue
            if self._rng.random() < (0.55 if span.label in PROPER_NAMES | IDENTIFIERS else 0.3):
                parts[index] = parts[index]._replace(text=self._other_value(span.label, text))
        return parts

    def _other_value(self, label: str, text: str) -> str:
        rng = self._rng
        if label in IDENTIFIERS:
            return self._identifier()
        values = self._values.get(_slot(label, text), [text])
        value = rng.choice(values)
        if label in PROPER_NAMES and rng.random() < 0.35:
            other = rng.choice(values)
            value = value[: max(2, len(value) * 2 // 3)] + other[-rng.randint(3, 5) :].lower()
        return value.lower() if text.islower() else value

    def _handle(self) -> str:
        """An account's name, as messages on social media begin. Some exports drop the @."""
        rng = self._rng
        label = rng.choice(("employer", "employer", "tech", "device"))
        brand = rng.choice(self._values[label, ""]).title().replace(" ", "")[:12]
        name = rng.choice(["{}", "{}Support", "{}Help", "Ask{}", "{}Cares", "{}_UK", "{}Air"]).format(brand)
        bare = name == brand and label != "employer"
        return rng.choice("@@#" if bare else ["@", "", ""]) + (name.lower() if rng.random() < 0.3 else name)

    def _identifier(self) -> str:
        rng = self._rng
        digits = "".join(rng.choices(string.digits, k=rng.randint(4, 8)))
        letters = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 3)))
        spoken = " ".join(DIGITS[int(digit)] for digit in digits[:6])
        mixed = "".join(rng.sample(letters + "KXR" + digits[:3], 6))
        forms = [digits, digits, f"{letters}-{digits}", letters + digits, mixed, spoken, spoken]
        return rng.choice([*forms, f"{' '.join(letters.lower())} {spoken}", f"{digits[:3]}-{digits}"])

    def _with_another_turn(
        self, turn: Turn, parts: list[Part], first: bool
    ) -> tuple[list[Part], tuple[str, ...]]:
        """Real turns often say several unrelated things."""
        other = self._rng.choice(self._openings[turn.speaker] or [turn])
        if "noise" in other.acts or len(turn.text) + len(other.text) > 300:
            return parts, turn.acts
        one, two = parts, self._with_other_values(Example(other, ()))
        if first and self._rng.random() < 0.5:
            one, two = two, one
        joints = [" "] if one[-1].text[-1] in ".!?" else [". ", ". ", " and ", ", also ", " oh and ", ", "]
        return [*one, Part(self._rng.choice(joints)), *two], turn.acts + other.acts

    def _restyled(self, text: str, style: Callable[[str], str]) -> str:
        pieces = _PLACEHOLDER.split(text)
        pieces[::2] = map(style, pieces[::2])
        for index in range(1, len(pieces), 2):
            if self._rng.random() < 0.3:
                pieces[index] = f"<{self._rng.choice(SECRETS)}>"
        return "".join(pieces)

    def _with_typos(self, text: str) -> str:
        def mistype(match: re.Match[str]) -> str:
            word, rng = match[0], self._rng
            if word.lower() in SHORTHAND and rng.random() < 0.5:
                return SHORTHAND[word.lower()]
            if len(word) < 5 or word.isupper() or rng.random() > 0.08:
                return word
            at = rng.randrange(1, len(word) - 1)
            middle = rng.choice([word[at + 1] + word[at], word[at + 1], word[at] * 2 + word[at + 1]])
            return word[:at] + middle + word[at + 2 :]

        return _WORD.sub(mistype, text)

    def _with_fillers(self, text: str) -> str:
        def stumble(match: re.Match[str]) -> str:
            roll = self._rng.random()
            if roll < 0.06:
                return f"{match[0]}{self._rng.choice(FILLERS)} "
            return match[0] * 2 if roll < 0.1 and len(match[0]) < 6 else match[0]

        return re.sub(r"[A-Za-z']+ ", stumble, text)


def _is_neutral(turn: Turn) -> bool:
    """An agent's line that anything may follow."""
    return not turn.spans and bool(turn.acts) and set(turn.acts) <= {"hello", "answer", "did"}


def _as_written(text: str) -> str:
    return text


def _as_heard(text: str) -> str:
    return re.sub(r"[.,!?;:](?!\w)|[\"()]", "", text.lower())


def _as_texted(text: str) -> str:
    return re.sub(r"['’]", "", text.lower())

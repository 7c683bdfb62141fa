"""Draws labelled turns from the sentence frames in turns/, and harmless ones from the tagger's corpus.

A file of frames has headings such as `# C, login given: gives PASSWORD`: the speaker, the scenes in which
the frames below hold (or `any`), and what they do. In a frame, `(a|b)` is either, `$name` is a value from
values.txt (`$Name` with a capital), `#4` is four figures and `[...]` is the secret. A frame after `3x`
is drawn three times as often.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from training import corpus
from wespoke.masking.kinds import SECURITY_ANSWER
from wespoke.masking.learned.inputs import ACTS, KINDS, Scene, read
from wespoke.masking.text.tokens import Tokens

HERE = Path(__file__).parent
_HEADING = re.compile(r"# ([AC]), ([a-z ]+): (gives |asks |)(\w+)")
_NAME = re.compile(r"\$([A-Za-z]+)")
_CHOICE = re.compile(r"\(([^()]*)\)")
_FIGURES = re.compile(r"#(\d)")
_PUNCTUATION = re.compile(r'[,.?!:;"¿](?=\s|$)|["¿]')
_ANY = [Scene.PLAIN] * 5 + [Scene.LOGIN, *Scene]
_ORDINARY = [Scene.PLAIN] * 12 + [Scene.LOGIN] * 3 + [Scene.CHECK, Scene.GIVEN]
_ANSWERS = ("name", "city", "employer", "school", "vehicle", "role", "like", "person", "place")
_SHARE_OF_FRAMES = 0.54
_LONGEST = 64


@dataclass(frozen=True)
class Frame:
    text: str
    caller: bool
    scenes: list[Scene]
    kind: int = 0
    act: int = 0


@dataclass(frozen=True)
class Example:
    words: list[str]
    marks: list[int]
    context: int
    kinds: list[int]
    act: int
    is_ordinary: bool

    @property
    def matters(self) -> bool:
        return bool(self.act or any(self.kinds))


def read_frames() -> Iterator[Frame]:
    for path in sorted(HERE.glob("turns/*.txt")):
        for section in path.read_text(encoding="utf-8").strip().split("\n\n"):
            heading, *lines = section.split("\n")
            if not (match := _HEADING.fullmatch(heading)):
                raise ValueError(f"{path}: {heading!r} is not a heading")
            speaker, names, verb, what = match.groups()
            scenes = _ANY if names == "any" else [Scene[name.upper()] for name in names.split()]
            kind = KINDS.index(what) if verb == "gives " else 0
            act = 0 if kind or what == "nothing" else ACTS.index(what)
            for line in lines:
                times, text = line.split("x ", 1) if re.match(r"\dx ", line) else (1, line)
                yield from [Frame(text, speaker == "C", scenes, kind, act)] * int(times)


def read_values() -> dict[str, list[str]]:
    files = (HERE.with_name("values.txt"), HERE / "values.txt")
    lines = (line.split(":", 1) for file in files for line in file.read_text(encoding="utf-8").splitlines())
    return {name: [value.strip() for value in values.split(";")] for name, values in lines}


def read_ordinary() -> Iterator[Frame]:
    """The corpus, less each turn that holds a masked value or asks for one."""
    for path in sorted(HERE.parent.glob("data/*.txt")):
        for turns in corpus.read(path)[0]:
            for before, turn, after in zip([turns[0], *turns], turns, [*turns[1:], turns[-1]], strict=False):
                if "<" not in turn.text + after.text:
                    yield from _uses(turn, is_reply=before.speaker == "A" and "ask" in before.acts)


def _uses(turn: corpus.Turn, *, is_reply: bool) -> Iterator[Frame]:
    text, caller = turn.text, turn.speaker == "C"
    if not caller and "ask" in turn.acts:
        yield from [Frame(text, caller, _ORDINARY), Frame(text, caller, [*_ORDINARY[-6:], Scene.ANNOUNCED])]
    elif caller and not (is_reply or turn.spans) and text.count(" ") > 3:
        yield Frame(text, caller, [*_ORDINARY, *[Scene.PASSWORD, Scene.ANSWER] * 6])
    else:
        yield Frame(text, caller, _ORDINARY)
    if caller and is_reply and turn.spans and all(span.label in _ANSWERS for span in turn.spans):
        # It shows where the answer stands in a reply, had the question been one for security.
        for span in reversed(turn.spans):
            text = f"{text[: span.start]}[{text[span.start : span.end]}]{text[span.end :]}"
        yield Frame(text, caller, [Scene.ANSWER], KINDS.index(SECURITY_ANSWER))


class Examples:
    """`rare` are uncommon words of any meaning, since anything can be a password."""

    def __init__(self, rare: list[str], seed: int) -> None:
        self._random = random.Random(seed)
        self._values = read_values() | {"rare": rare}
        self._frames, self._ordinary = list(read_frames()), list(read_ordinary())
        self._asides = [
            [turn.text for turn in self._ordinary if turn.caller == caller and _is_aside(turn)]
            for caller in (False, True)
        ]

    def draw(self) -> Example:
        choice, chance = self._random.choice, self._random.random
        if is_framed := chance() < _SHARE_OF_FRAMES:
            frame = choice(self._frames)
            text = self._varied(self.filled(frame.text), frame.caller)
        else:
            frame = choice(self._ordinary)
            # Were only frames varied, any odd turn would pass for one that holds a secret.
            text = frame.text if frame.kind else self._garbled(frame.text, frame.caller)
            text = self._varied(text, frame.caller) if chance() < 0.7 else text
        parts = re.split(r"[\[\]]", text)
        tokens, place = Tokens("".join(parts)), 0
        if not 0 < len(tokens.words) <= _LONGEST:
            return self.draw()
        kinds = [0] * (len(tokens.words) + 1)
        for number, part in enumerate(parts):
            for index in tokens.within(place, place + len(part)) if number % 2 else ():
                kinds[index] = frame.kind
            place += len(part)
        context = 2 * choice(frame.scenes) + frame.caller
        return Example(*read(tokens, 0, len(tokens.words)), context, kinds, frame.act, not is_framed)

    def filled(self, text: str) -> str:
        choices = 1
        while choices:
            text, choices = _CHOICE.subn(lambda match: self._random.choice(match[1].split("|")), text)
        text = _NAME.sub(self._value, text)
        return _FIGURES.sub(lambda match: "".join(self._random.choices("0123456789", k=int(match[1]))), text)

    def _value(self, match: re.Match[str]) -> str:
        if match[1] in self._values:
            return self.filled(self._random.choice(self._values[match[1]]))
        return self.filled(self._random.choice(self._values[match[1].lower()])).capitalize()

    def _garbled(self, text: str, caller: bool) -> str:
        """Run on into other talk, or with a word swapped for a rare one."""
        choice, chance = self._random.choice, self._random.random
        words = text.split()
        while len(words) > 3 and chance() < 0.3:
            words += choice(self._asides[caller]).split()[choice((0, 0, 1, 3)) :]
        if len(words) > 5 and chance() < 0.4:
            words[self._random.randrange(len(words))] = self.filled("($rare|$Rare|$noun|$adj$noun|$first)")
        return " ".join(words)

    def _varied(self, text: str, caller: bool) -> str:
        """Among other talk, with a word lost or a filler, and as typed in haste or as heard."""
        choice, chance = self._random.choice, self._random.random
        words = text.replace(" '", "'").split()
        if len(words) > 7 and chance() < 0.1 and (word := choice(words)).isalpha():
            words.remove(word)
        if chance() < 0.12:
            words.insert(self._random.randrange(len(words)), choice(("um", "uh", "er", "like", "just")))
        text = re.sub(r"^\[?[a-z]", lambda first: first[0].upper(), " ".join(words))
        if chance() < 0.2:
            text = f"{choice(self._asides[caller])} {text}"
        if chance() < (0.2 if caller else 0.08):
            text = f"{text.rstrip('.')}{choice('.,')} {choice(self._asides[caller])}".replace("?.", "?")
        if chance() < 0.06:
            text = f"{choice(('@', ''))}{self.filled('$Rare')}{choice(('Help', 'Support', ''))} {text}"
        text = text.replace("'", "") if chance() < 0.15 else text
        if (style := chance()) < 0.35:
            return _PUNCTUATION.sub("", text).lower()
        text = text.lower() if style < 0.45 else text
        return text.rstrip(".") if chance() < 0.4 else text


def _is_aside(turn: Frame) -> bool:
    is_statement = turn.text.endswith((".", "!")) and "?" not in turn.text
    return is_statement and not turn.kind and 3 < turn.text.count(" ") < 16

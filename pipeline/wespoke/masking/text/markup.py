"""Reads through the HTML, Markdown, escapes and field names in a turn, keeping the way back."""

import html
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

_ENTITY = re.compile(r"&(?:amp;){0,2}(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,16});|&(nbsp)")
_PERCENT = re.compile(r"%(?:25)?[0-7][0-9a-f]|%(?:[cd]|e[0-9a-f]%[89ab])[0-9a-f]%[89ab][0-9a-f]", re.I)
_BACKSLASH = re.compile(r"\\\\{0,3}(?:[nrt\"'/]|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})")
_CODED_SPACE = re.compile(r"\+(?<=[\w:].)(?=[\w%])|=C2=A0")
_CONTROLS = {"n": "\n", "r": "", "t": " "}

_BLOCKS = "br|p|div|li|ul|ol|tr|table|tbody|thead|h[1-6]|hr|pre|blockquote|dl|dt"
_INLINE = "a|b|i|u|s|em|strong|span|font|code|tt|kbd|mark|small|big|sub|sup|label|nobr|wbr|td|th|dd|img|o:p"
_NAME = rf"</?(?i:{_BLOCKS}|{_INLINE})"
_BARE_TAGS = re.compile(rf"{_NAME} ?/?>(?:\s*+{_NAME} ?/?>)*+\s*")
_TAG = rf"(?:{_NAME}(?:\s[^<>]{{0,1000}}+|/?)|<!--[^<>]{{0,200}}+)>"
_TAGS = re.compile(rf"{_TAG}(?:\s*+{_TAG})*+\s*")
_LINE_BREAK = re.compile(rf"\n|</?(?i:{_BLOCKS})\b")
_SPACE = re.compile(r">\s|</?(?i:td|th|dd)\b")
_EMPHASIS = re.compile(r"[*_`~](?:(?<![\w*`~].)[*_`~]{0,2}(?=[^\W_])|(?<=[^\s*_`~].)[*_`~]{0,2}(?![\w*`~]))")
_SPACES = re.compile(r"\s{2,}|[^\S \n]")

_FIELD = re.compile(r"(?<![^\s\"'{<?&,.(-])[A-Za-z][A-Za-z0-9]{3,40}+(?=[\"']? ?[:=](?!=|$)|>)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][A-Za-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")

_NUMBERED = re.compile(r"[12](?<=word.)(?=[\"']? ?[:=] ?\S)")
"""Forms ask for a new password twice, as "password1" and "password2"."""
_CAMEL = re.compile(r"[A-Z](?:(?<=[a-z].)|(?<=[A-Z].)[a-z])[A-Za-z0-9]{0,40}+[\"']? ?[:=>]")


class Reading(NamedTuple):
    """`text[i]` stands for the original from `starts[i]` to `ends[i]`."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    def in_original(self, start: int, end: int) -> tuple[int, int]:
        return self.starts[start], self.ends[end - 1]

    def sub(self, pattern: re.Pattern[str], read: Callable[[re.Match[str]], str]) -> "Reading":
        """Each character that is read for a match stands for the whole match."""
        parts: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        done = 0
        for match in pattern.finditer(self.text):
            if (plain := read(match)) == match[0]:
                continue
            start, end = match.span()
            parts += (self.text[done:start], plain)
            starts += (*self.starts[done:start], *[self.starts[start]] * len(plain))
            ends += (*self.ends[done:start], *[self.ends[end - 1]] * len(plain))
            done = end
        if not parts:
            return self
        text = "".join((*parts, self.text[done:]))
        return Reading(text, [*starts, *self.starts[done:]], [*ends, *self.ends[done:]])


def readings(text: str) -> list[Reading]:
    """The ways to read a turn, the plainest first.

    The others keep what may be part of a secret: a tag's attributes, or a "%20" or "*" in a password.
    """
    written = Reading(text, range(len(text)), range(1, len(text) + 1)).sub(_ENTITY, _entity)
    decoded = written.sub(_CODED_SPACE, lambda _: " ").sub(_PERCENT, _percent).sub(_BACKSLASH, _backslash)
    decoded = decoded.sub(_ENTITY, _entity).sub(_EMPHASIS, lambda _: "").sub(_NUMBERED, lambda _: "")
    ways = (decoded.sub(_TAGS, _tags), decoded.sub(_BARE_TAGS, _tags), written.sub(_BARE_TAGS, _tags))
    return [_tidied(way) for way in {way.text: way for way in ways}.values()]


def may_hold_markup(text: str) -> bool:
    """A cheap test. Looking for one character is far faster than for a pattern."""
    return bool(
        ("<" in text and _TAGS.search(text))
        or ("&" in text and _ENTITY.search(text))
        or ("%" in text and _PERCENT.search(text))
        or ("\\" in text and _BACKSLASH.search(text))
        or (("+" in text or "=" in text) and _CODED_SPACE.search(text))
        or (("*" in text or "_" in text or "`" in text or "~" in text) and _EMPHASIS.search(text))
        or ((":" in text or "=" in text or "</" in text) and _CAMEL.search(text))
        or ("word" in text and _NUMBERED.search(text))
    )


def _entity(match: re.Match[str]) -> str:
    plain = html.unescape(f"&{match[1] or match[2]};")
    return plain if len(plain) == 1 else match[0]


def _percent(match: re.Match[str]) -> str:
    return unquote(unquote(match[0]))


def _backslash(match: re.Match[str]) -> str:
    code = match[0].lstrip("\\")
    if len(code) == 1:
        return _CONTROLS.get(code, code)
    point = int(code[1:], 16)
    return " " if 0xD800 <= point < 0xE000 else chr(point)


def _tags(match: re.Match[str]) -> str:
    """Tags part two words, but not a word from its punctuation."""
    if _LINE_BREAK.search(match[0]):
        return "\n"
    text, (start, end) = match.string, match.span()
    parts_words = text[start - 1 : start].isalnum() and text[end : end + 1].isalnum()
    return " " if parts_words or _SPACE.search(match[0]) else ""


def _tidied(reading: Reading) -> Reading:
    """With single spaces, and "userPin" as "user_Pin" where it names a field."""
    reading = reading.sub(_SPACES, lambda match: "\n" if "\n" in match[0] else " ")
    return reading.sub(_FIELD, lambda match: _HUMP.sub("_", match[0]))

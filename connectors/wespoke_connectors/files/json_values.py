"""Splits a file into its records: JSON Lines, arrays, indented or run-together objects, and forms."""

import json
import re
from collections.abc import Iterator

import orjson

from wespoke_connectors.files.lines import BadRow, Lines
from wespoke_connectors.formats.base import MAX_RECORD, BadInput
from wespoke_connectors.formats.envelopes import FORM, TOO_LARGE, is_chat_message, parse_form

_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1e]+|```\w*)*")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*(?:[{\[\]]|\Z)")
_DEEP_ARRAYS = re.compile(r"(?:\[\s*){4}")
_OPENS_INDENTED = re.compile(r"[{\[][ \t]*\n")
_FIRST_KEY = re.compile(r'\{\s*("[^"\n]{1,80}")')
_SPACE = re.compile(r"\s*")
# pandas writes NaN for an empty cell.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


def starts_record(line: str) -> bool:
    """Whether a line looks like the start of what `json_values` reads."""
    line = line.lstrip("\ufeff\x1e \t")
    return line.startswith("{") or bool(_ARRAY_OF_RECORDS.match(line) or FORM.match(line))


def json_values(lines: Lines) -> Iterator[tuple[int, object] | BadRow]:
    """Each record with the line on which it starts. After a broken one, reading goes on at the next."""
    scanner = _Scanner(lines)
    while True:
        number, line = lines.number, lines.read()
        if not line:
            break
        if line[0] == "{" and len(line) <= MAX_RECORD:
            try:
                value = orjson.loads(line)
            except orjson.JSONDecodeError:
                pass
            else:
                yield number, value
                continue
        yield from scanner.scan(number, line)
    if scanner.open_arrays:
        yield BadRow(scanner.array_line, "the array that starts here never ends: the file may be cut short")


class _Scanner:
    """Reads what is not one object on one line, holding at most a few records' worth of text."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._text = ""
        self._at = 0
        self._number = 1
        self.open_arrays = 0
        self.array_line = 1

    def scan(self, number: int, line: str) -> Iterator[tuple[int, object] | BadRow]:
        """Reads from this line until the end of a record is also the end of the text in hand."""
        self._text, self._at, self._number = line, 0, number
        while self._skip(_BETWEEN):
            number = self._number
            if self._step_over_bracket():
                continue
            try:
                yield number, self._take_record()
            except BadInput as error:
                yield BadRow(number, str(error))
                self._skip_broken_record()

    def _step_over_bracket(self) -> bool:
        """Arrays are never parsed whole, so that they can be of any length."""
        first = self._text[self._at]
        if first == "]" and self.open_arrays:
            self.open_arrays -= 1
        elif first == "[" and self._holds_records():
            if not self.open_arrays:
                self.array_line = self._number
            self.open_arrays += 1
        else:
            return False
        self._move_to(self._at + 1)
        return True

    def _holds_records(self) -> bool:
        if _DEEP_ARRAYS.match(self._text, self._at) or not _ARRAY_OF_RECORDS.match(self._text, self._at):
            return False
        return not self._is_message_list()

    def _is_message_list(self) -> bool:
        while (start := self._end_of(_SPACE, self._at + 1)) == len(self._text):
            if start - self._at > MAX_RECORD or not self._read_more():
                return False
        try:
            return self._text[start] == "{" and is_chat_message(self._parse(start - self._at)[0])
        except BadInput:
            return False

    def _take_record(self) -> object:
        if FORM.match(self._text, self._at):
            end = self._end_of(re.compile(".*"), self._at)
            if end - self._at > MAX_RECORD:
                raise BadInput(TOO_LARGE)
            value: object = dict(parse_form(self._text[self._at : end]))
        elif self._text[self._at] == "{" or _ARRAY_OF_RECORDS.match(self._text, self._at):
            value, end = self._parse(0)
        else:
            raise BadInput("the record is not a JSON object")
        self._move_to(end)
        return value

    def _parse(self, ahead: int) -> tuple[object, int]:
        """The value that starts so far ahead, and its end. Reads on while the value may be incomplete."""
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at + ahead)
            except json.JSONDecodeError as error:
                # No token spans lines, so more text can mend only an error that no line end follows.
                incomplete = self._text.find("\n", error.pos) < 0
                if incomplete and len(self._text) - self._at > MAX_RECORD:
                    raise BadInput(TOO_LARGE) from None
                if not (incomplete and self._read_more()):
                    raise BadInput(f"the record is not valid JSON: {self._explain(error)}") from None
            except (RecursionError, ValueError):
                raise BadInput("the record is nested too deeply, or holds an absurdly long number") from None
            else:
                if end - self._at > MAX_RECORD:
                    raise BadInput(TOO_LARGE)
                return value, end

    def _explain(self, error: json.JSONDecodeError) -> str:
        if self._text[error.pos : error.pos + 1] in ("", "\n"):
            return "it is cut short"
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        line = self._number + self._text.count("\n", self._at, error.pos)
        return f"{reason[0].lower()}{reason[1:]} on line {line}"

    def _skip_broken_record(self) -> None:
        """Moves to where the next record starts, judged by how the broken one was laid out."""
        key = _FIRST_KEY.match(self._text, self._at)
        starts = [rf"\}}\s*,\s*(?=\{{\s*{re.escape(key[1])})"] if key and self.open_arrays else []
        if _OPENS_INDENTED.match(self._text, self._at):
            indent = min(self._at - self._text.rfind("\n", 0, self._at) - 1, 80)
            starts.append(rf"\n[ \t]{{0,{indent}}}(?=\{{)|\n(?=\])")
        else:
            starts.append(r"\n|(?=\]\s*\Z)" if self.open_arrays else r"\n")
        next_start = re.compile("|".join(starts))
        while not (found := next_start.search(self._text, self._at + 1)):
            self._move_to(max(self._at, len(self._text) - 256))
            if not self._read_more():
                self._move_to(len(self._text))
                return
        self._move_to(found.end())

    def _read_more(self) -> bool:
        """Doubles the text in hand, so that parsing it again and again stays linear."""
        # The start of the current line stays, up to a point: it gives the record's indentation.
        keep = max(self._text.rfind("\n", 0, self._at) + 1, self._at - 80)
        pieces = [self._text[keep:]]
        wanted = max(len(self._text) - self._at, 1)
        while wanted > 0 and (line := self._lines.read()):
            pieces.append(line)
            wanted -= len(line)
        self._text, self._at = "".join(pieces), self._at - keep
        return len(pieces) > 1

    def _skip(self, pattern: re.Pattern[str]) -> bool:
        """Moves past the pattern, and says whether any text is left."""
        self._move_to(self._end_of(pattern, self._at))
        return self._at < len(self._text)

    def _end_of(self, pattern: re.Pattern[str], start: int) -> int:
        match = pattern.match(self._text, start)
        return match.end() if match else start

    def _move_to(self, position: int) -> None:
        self._number += self._text.count("\n", self._at, position)
        self._at = position

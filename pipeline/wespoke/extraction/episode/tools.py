"""Reads an action from a `tool` turn: which tool ran, and whether it failed. Its data is left alone."""

import re

from wespoke_schemas.turn import Turn

_READ = 2000
_NAMED_IN_JSON = re.compile(
    r"""["'](?:tool|tool_name|function|action|name)["']\s*:\s*["']([A-Za-z][\w.-]{2,40})["']"""
)
_NAMED_AS_CODE = re.compile(r"\b([A-Za-z]+(?:[_.][A-Za-z]+)+|[a-z]+(?:[A-Z][a-z]+)+|[A-Za-z]{3,}(?=\())")
_FAILURE = re.compile(
    r"""\b(?:failed|failure|exception|timed out|timeout|denied)\b(?!["']?\s*[:=]\s*(?:false|null|none|0)\b)"""
    r"""|\berror\b(?!["']?\s*[:=]\s*(?:false\b|null\b|none\b|0\b|""|''))"""
    r"""|\b(?:ok|success)["']?\s*[:=]\s*false\b""",
    re.I,
)
_WORD_BREAK = re.compile(r"[_.\s-]+|(?<=[a-z])(?=[A-Z])")
_PROSE = re.compile(r"[A-Za-z][\w $£€%#,'/<>-]{8,100}\.?")


def tool_action(turn: Turn) -> str | None:
    """One sentence, or None if the turn names no tool and is no short message."""
    text = turn.text[:_READ].strip()
    in_json = _NAMED_IN_JSON.search(text)
    # A bare word under "name" is more often a person in the result than the tool.
    if in_json and (not in_json[0][1:].startswith("name") or _NAMED_AS_CODE.fullmatch(in_json[1])):
        name = in_json[1]
    elif as_code := _NAMED_AS_CODE.match(text.removeprefix("called ").removeprefix("Called ")):
        name = as_code[1]
    else:
        name = turn.speaker or ""
    if name:
        tool = _WORD_BREAK.sub(" ", name[:60]).lower().replace('"', "").strip()
        return f'The agent ran the tool "{tool}"{", which failed" if _FAILURE.search(text) else ""}.'
    return f'A tool reported: "{text.removesuffix(".")}".' if _PROSE.fullmatch(text) else None

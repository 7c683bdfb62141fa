"""Whatever arrives, the result is valid entries or a refusal."""

import copy
from datetime import timedelta, timezone
from urllib.parse import parse_qsl

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.vendors import NOW, SOURCES, as_lines, decode, read
from wespoke_connectors.files.reader import BadRow
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.entry import Entry

ODD = [
    None,
    True,
    -1,
    1e308,
    2**63,
    "",
    "\0",
    "x" * 300,
    "9999-12-31T23:59:59Z",
    [],
    [[1]],
    [{}],
    {},
    {"a": {}},
]
SYNTAX = st.sampled_from([*'{}[]",:;\t\n\r\\ \0', "\ud800", "=", "&", "\ufeff"])
TABLE = b'conversation_id,timestamp,role,text,phone\nc7,2026-06-02,user,"a, b",+14155550132\n' * 2
FILES = [TABLE, *(as_lines(payloads()[:3]) for _, payloads in SOURCES.values())]
thorough = settings(max_examples=300)


def check(entry):
    assert msgspec.json.decode(msgspec.json.encode(entry), type=Entry) == entry
    assert isinstance(entry.timestamp.tzinfo, timezone)
    assert entry.timestamp <= NOW + timedelta(hours=24)
    assert (entry.role is not None) == (entry.type == "message")
    assert "\0" not in entry.text
    for name in (entry.conversation_id, entry.entry_id, entry.agent_id, entry.channel, entry.space):
        assert name is None or 0 < len(name) <= 256


def paths(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in items:
        yield (*path, key)
        yield from paths(inner, (*path, key))


def changed(payload, path, value):
    holder = payload = copy.deepcopy(payload)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return payload


@pytest.mark.parametrize("source", SOURCES)
def test_any_field_of_any_event_can_be_wrong(source):
    outcomes = set()
    for payload in SOURCES[source][1]():
        payload = dict(parse_qsl(payload)) if isinstance(payload, str) else payload
        for broken in (changed(payload, path, odd) for path in paths(payload) for odd in ODD):
            try:
                for entry in decode(broken):
                    check(entry)
                    outcomes.add("kept")
            except BadInput:
                outcomes.add("refused")
    assert outcomes == {"kept", "refused"}


@thorough
@given(
    st.sampled_from(FILES), st.lists(st.tuples(st.integers(0, 900), st.integers(0, 9), SYNTAX), max_size=6)
)
def test_any_damage_to_a_file(content, edits):
    for at, removed, added in edits:
        at %= len(content)
        content = content[:at] + added.encode(errors="surrogatepass") + content[at + removed :]
    for result in read(content):
        if not isinstance(result, BadRow):
            check(result)


@thorough
@given(st.text("0123456789 +-/.:,TZeEJunAMPGx()٣²", max_size=30))
def test_any_time_or_number(text):
    row = SOURCES["native"][1]()[0]
    for broken in (row | {"timestamp": text}, row | {"customer": {"phone": text}}, row | {"seq": text}):
        try:
            check(decode(broken, default_region="US")[0])
        except BadInput as refusal:
            assert len(text) < 12 or text not in str(refusal)

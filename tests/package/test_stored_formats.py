"""A store written in each released format must open whole, and go on working.

When the format changes, raise `FORMAT_VERSION` and add a folder: python -m tests.package.test_stored_formats
The folders that exist are never written again.
"""

import gzip
import json
import tempfile
from pathlib import Path

import pytest

from tests.support.calls import call
from tests.support.product import Wespoke
from wespoke_schemas.topics import FORMAT_VERSION

FORMATS = Path(__file__).with_name("formats")
PHONE = "+14155550132"
OPEN_CALL = call(
    "open",
    "C: My name is Maren Holloway and I prefer email.",
    "A: I will refund the charge by Friday. What is your PIN?",
    "C: 7351",
    "C: I live in Leeds.",
    who={"external_id": "crm-1", "phone": PHONE},
)
ERASED_CALL = call("erased", "C: My name is Zebedee Quill.", who="crm-erased")
OTHER_CALLS = [
    *call("by-phone", "C: My router keeps dropping.", who={"phone": PHONE}, at="2026-05-01T10:00:00"),
    *call("team", "C: The runbook is in the ops wiki.", who="crm-2", visibility="shared"),
]


def holdings(product):
    return {
        "export": product.export("--messages"),
        "shared": product.lines("items", "list", "-", "--json"),
        "keys": product.lines("keys", "list"),
        "audit": product.lines("audit"),
    }


def within(old, new):
    """Later releases may add fields, and may word a profile's summary anew."""
    if isinstance(old, dict):
        names = old.keys() - {"summary"} if "individual_id" in old else old
        return all(name in new and within(old[name], new[name]) for name in names)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_store_opens_whole_and_goes_on(wespoke, version):
    folder = FORMATS / str(version)
    wespoke.data.mkdir()
    (wespoke.data / "store.sqlite").write_bytes(gzip.decompress((folder / "store.sqlite.gz").read_bytes()))
    assert within(json.loads((folder / "holdings.json").read_text()), holdings(wespoke))
    assert wespoke.lines("agents", "silent")[0]["settings"]["memory"] is False

    wespoke.ingest(OPEN_CALL + ERASED_CALL + OTHER_CALLS)
    (export,) = wespoke.export(PHONE)
    assert [message["text"] for message in export["messages"]][-2:] == ["<PIN>", "I live in Leeds."]
    assert len(export["messages"]) == len(OPEN_CALL) + 1
    assert {"Maren Holloway", "Welsh", "Leeds"} <= {fact["value"] for fact in export["profile"]["facts"]}
    assert "Zebedee" not in json.dumps(wespoke.export())
    assert "router" in wespoke.run("search", "wifi trouble", "--customer", "crm-1").stdout


def write_fixture(product):
    product.ingest(OPEN_CALL[:2] + ERASED_CALL + OTHER_CALLS)
    product.run("items", "add", "crm-1", "fact", "language", "Welsh")
    product.run("link", "crm-1", "maren@example.com")
    product.run("agents", "silent", "memory=false")
    product.run("keys", "create", "bot", "--hide-field", "health")
    product.run("erase", "crm-erased", "--yes")
    folder = FORMATS / str(FORMAT_VERSION)
    folder.mkdir(parents=True)
    (folder / "holdings.json").write_text(json.dumps(holdings(product), indent=1) + "\n")
    (folder / "store.sqlite.gz").write_bytes(gzip.compress((product.data / "store.sqlite").read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_fixture(Wespoke(scratch))

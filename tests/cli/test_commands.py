"""The commands on an embedded store, as a user types them."""

import json
import sqlite3
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tests.support.calls import call
from tests.support.product import Wespoke
from wespoke.cli.main import COMMANDS, main

PHONE = "+14155550132"
CALL = call(
    "c7",
    "C: My name is Maren Holloway.",
    "C: I prefer email for updates.",
    who={"external_id": "crm-881", "phone": PHONE, "email": "maren@example.com"},
)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    product = Wespoke(tmp_path_factory.mktemp("cli"))
    product.ingest(CALL)
    return product


def test_every_command_has_help():
    for name in COMMANDS:
        result = CliRunner().invoke(main, [name, "--help"])
        assert (result.exit_code, "Usage:" in result.output) == (0, True), name


def test_reading_a_profile_loads_no_model_and_no_broker_client(filled):
    script = "import sys; from wespoke.cli.main import main; main(standalone_mode=False); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, "context", "crm-881"],
        env=filled.environment(),
        capture_output=True,
        text=True,
    )
    assert "Maren" in done.stdout
    assert set(done.stdout.split()).isdisjoint({"numpy", "onnxruntime", "spacy", "faust", "confluent_kafka"})


@pytest.mark.parametrize("who", ["crm-881", PHONE, "+1 (415) 555-0132", "Maren@Example.com"])
def test_any_handle_finds_the_caller(filled, who):
    assert filled.profile(who)["identities"]["external_id"] == ["crm-881"]


def test_at_applies_decay(filled):
    def confidences(at):
        (profile,) = filled.lines("profile", "crm-881", "--json", "--at", at)
        return [preference["confidence"] for preference in profile["preferences"]]

    assert confidences("2026-11-28T10:00:10Z") == [pytest.approx(confidences("2026-06-01")[0] / 2, abs=0.001)]
    assert confidences("2028-01-01") == []


def test_the_readable_profile_and_the_list_of_callers(filled):
    assert "name: Maren Holloway" in filled.run("profile", "crm-881").stdout
    assert filled.run("callers").stdout.startswith(f"crm-881, {PHONE}, maren@example.com\tdefault\t")


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["profile", "nobody"], {}, "No caller has that"),
        (["profile", "crm-881", "--data", "mistyped"], {}, "There is no store in mistyped"),
        (["profile", "crm-881", "--config", "missing.toml"], {}, "missing.toml"),
        (["export"], {"CADENCE_MAX_ENTRIES": "many"}, "cadence.max_entries"),
        (["export"], {"SCOPE_POOLS": "sales"}, "WESPOKE_SCOPE_POOLS must be JSON"),
        (["items", "close", "crm-881", "nothing"], {}, "no item with that id"),
        (
            ["ingest", "-"],
            {"EMBEDDING_BACKEND": "sentence-transformers", "EMBEDDING_MODEL": "other"},
            "indexed with the embedding model",
        ),
        (["erase", "crm-881"], {}, "Aborted"),
    ],
)
def test_a_mistake_gets_one_clear_line(filled, arguments, variables, message):
    done = filled.run(*arguments, status=1, **variables)
    assert message in done.stderr
    assert (done.stdout.strip(), "Traceback" in done.stderr) == ("", False)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["clear", "--agent", "nobody", "--yes"], 0, "Nothing is held"),
        (["clear", "--pool", "nope", "--yes"], 0, "Nothing is held"),
        (["clear", "crm-881", "--pool", "nope", "--yes"], 1, "in that pool"),
        (["unlink", "crm-881", "crm-818"], 0, "was not theirs"),
        (["erase", "a\udcff", "--yes"], 2, "not UTF-8"),
        (["items", "add", "crm-881", "fact", "pet", "a\udcff"], 2, "not UTF-8"),
    ],
)
def test_a_change_that_changes_nothing_says_why(filled, arguments, status, message):
    result = CliRunner().invoke(main, [*arguments, "--data", str(filled.data)])
    assert result.exit_code == status
    assert message in result.output


def test_a_files_name_need_not_be_utf8(tmp_path):
    file = tmp_path / "a\udcff.jsonl"
    file.write_text(json.dumps(CALL[1]))
    assert "I prefer email" in CliRunner().invoke(main, ["mask", str(file)]).output


def test_bad_rows_are_named_and_good_rows_kept(wespoke):
    rows = [json.dumps(CALL[0]), '{"text": "my pin is 4821"', json.dumps(CALL[1] | {"timestamp": "soon"})]
    done = wespoke.run("ingest", "-", stdin="\n".join(rows), status=1)
    assert "line 2" in done.stderr
    assert "line 3: timestamp" in done.stderr
    assert "4821" not in done.stderr
    assert wespoke.profile("crm-881")["interaction_count"] == 1


def test_mask_keeps_the_files_order_and_stores_nothing(wespoke):
    entries = call("a", "A: What is your PIN?", "C: 😀 4821") + call("b", "C: Order 4821 is late.")
    entries = [entries[1], entries[2], entries[0]]
    lines = wespoke.lines("mask", "-", stdin="\n".join(map(json.dumps, entries)))
    assert [line["text"] for line in lines] == ["😀 <PIN>", "Order 4821 is late.", "What is your PIN?"]
    assert lines[0]["masked_spans"] == [{"start": 2, "end": 6, "type": "PIN"}]
    assert list(wespoke.folder.iterdir()) == []


def test_editing_linking_and_erasing(wespoke):
    wespoke.ingest(CALL)
    name = next(item for item in wespoke.lines("items", "list", "crm-881", "--json") if item["key"] == "name")
    wespoke.run("items", "edit", "crm-881", name["id"], "Maren \x1b[31mQuist")
    history = wespoke.run("items", "history", "crm-881", "name").stdout
    assert [line.split()[0] for line in history.splitlines()] == ["ended", "current"]
    assert "\x1b" not in history
    wespoke.run("link", "crm-881", "+14155550199")
    assert [message["text"] for message in wespoke.export("+14155550199")[0]["messages"]] == [
        e["text"] for e in CALL
    ]

    assert len(wespoke.export()) == 1
    wespoke.run("erase", "+14155550199", "--yes")
    assert wespoke.export() == []
    assert not any(b"Maren" in file.read_bytes() for file in wespoke.data.rglob("*") if file.is_file())
    audited = [(entry["action"], bool(entry["subject"])) for entry in wespoke.lines("audit")]
    assert audited == [("edit", True), ("link", True), ("export", True), ("export", False), ("erase", True)]


def test_settings_come_from_the_file_and_variables_win(wespoke):
    (wespoke.folder / "wespoke.toml").write_bytes(b"\xef\xbb\xbf[agent]\r\nsimilar = 7\r\nmemory = false\r\n")
    (shown,) = wespoke.lines("agents", "bot", "context.history=2", AGENT_MEMORY="true")
    assert (shown["settings"]["similar"], shown["settings"]["memory"]) == (7, True)
    assert shown["settings"]["context"]["history"] == 2


def test_a_store_from_a_newer_release_is_refused_untouched(wespoke):
    wespoke.run("keys", "list")
    file = wespoke.data / "store.sqlite"
    connection = sqlite3.connect(file)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    before = file.read_bytes()
    assert "newer release" in wespoke.ingest(CALL, status=1).stderr
    assert file.read_bytes() == before

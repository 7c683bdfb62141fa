"""`replay`, `diff` and `export --parquet`, as a data team runs them."""

import pyarrow.parquet as pq

from tests.support.calls import call
from tests.support.product import READ_AT

CALLS = [
    *call("c1", "C: fact address = Foundry Road", at="2026-05-01T10:00:00"),
    *call("c2", "C: fact address = Quay Street", "C: preference contact_method = text"),
]


def test_replay_diff_switch_and_discard(wespoke, embedded):
    live = embedded().ingest(call("c1", "C: I prefer email for updates."))
    wespoke.variables |= {"DATA": live.settings.data, "MEMORY_HALF_LIFE_DAYS": 2}
    assert "1 read again" in wespoke.run("replay", "next", "--since", "2026-01-01").stderr
    shown = wespoke.run("diff", "next", "--at", READ_AT)
    assert "crm-1" in shown.stdout
    assert "\n- contact method: email" in shown.stdout
    assert "1 of 1 profiles would change" in shown.stderr
    assert "next is live" in wespoke.run("replay", "next", "--switch").stderr
    wespoke.run("replay", live.settings.data, "--discard", DATA="next")
    assert wespoke.export(DATA="next")[0]["profile"]["preferences"] == []


def test_bad_ranges_are_refused_by_name(wespoke, scripted):
    wespoke.variables["DATA"] = scripted().settings.data
    assert "wespoke.entries/0/" in wespoke.run("replay", "next", "--offsets", "t/0/9-1", status=2).stderr
    assert "no raw input" in wespoke.run("replay", "next", "--from", "input", status=1).stderr
    assert not (wespoke.folder / "next").exists()


def test_parquet_holds_what_the_export_does(wespoke, scripted):
    live = scripted().ingest(CALLS)
    wespoke.run("export", "--parquet", "out", "--messages", "--at", READ_AT, DATA=live.settings.data)
    tables = {file.stem: pq.read_table(file).to_pylist() for file in (wespoke.folder / "out").iterdir()}

    assert tables.keys() == {"profiles", "items", "episodes", "messages"}
    assert [(row["external_id"], row["interaction_count"]) for row in tables["profiles"]] == [(["crm-1"], 2)]
    assert {row["value"]: (row["in_profile"], row["ended_by"]) for row in tables["items"]} == {
        "Quay Street": (True, None),
        "text": (True, None),
        "Foundry Road": (False, "replaced"),
    }
    assert tables["items"][-1]["evidence"] == [{"conversation_id": "c1", "entry_id": "c1-0"}]
    assert [row["started_at"].isoformat() for row in tables["episodes"]] == [
        e["timestamp"] for e in CALLS[:2]
    ]
    assert [row["text"] for row in tables["messages"]] == [entry["text"] for entry in CALLS]
    assert {row["individual_id"] for rows in tables.values() for row in rows} == {live.view().find("crm-1")}

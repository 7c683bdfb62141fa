"""Static files, CSV, the trial, and the way from the demo to the console."""

import csv
import io
import re
import shlex
import subprocess

from hypothesis import given
from hypothesis import strategies as st

from tests.support.calls import call
from tests.support.product import eventually
from tests.support.served import Served
from wespoke.console.sheets import sheet
from wespoke.monitoring.metrics import Metric
from wespoke.monitoring.totals import TOTALS
from wespoke_schemas.topics import TOPICS


def rows_of(content, **dialect):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), **dialect))


def trial(served, *conversations):
    turns = [[{"role": "customer", "text": text} for text in texts] for texts in conversations]
    return served.request("POST", "/v1/try", {"conversations": turns})


def test_files_come_with_a_policy_and_only_from_the_console(serve):
    http = serve().http
    script = http.get("/console/main.js")
    assert script.headers["content-type"].startswith("text/javascript")
    assert "default-src 'none'" in http.get("/").headers["content-security-policy"]
    assert http.get("/console/main.js", headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    assert http.get("/console/%2e%2e/files.py").status_code == 404


@given(st.lists(st.text('=+-@＝;,"\t\r\n a1', max_size=12), min_size=2, max_size=3), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_the_list_separator(cells, separator):
    for row in rows_of(sheet([cells]), delimiter=separator):
        assert not [cell for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]
    (row,) = rows_of(sheet([cells]))
    assert [cell.replace("'", "") for cell in row] == [cell.strip() for cell in cells]


def test_the_list_downloads_as_text_and_is_audited(serve):
    served = serve(
        call("a", "C: fact name = @Zoë", who={"external_id": "00417", "phone": "+14155550132"}),
        call("b", "C: hello", who="other"),
    )
    heading, row = rows_of(served.request("POST", "/v1/callers/csv", {"query": "zoe"}).content)
    cells = dict(zip(heading, row, strict=True))
    assert (cells["name"], cells["external_id"], cells["phone"]) == ("'@Zoë", "'00417", "'+14155550132")
    assert (cells["conversations"], cells["last_contact_utc"]) == ("1", "2026-06-01 10:00:00")
    assert served.ok("GET", "/v1/audit")["items"][-1]["action"] == "export"


def test_a_trial_neither_reads_nor_changes_the_store(serve, tmp_path, monkeypatch):
    served = serve(call("trial-1", "C: fact address = Real Road", "C: fact pet = heron", who="trial"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)

    def state():
        tables = [list(served.store.tables.scan(topic)) for topic, spec in TOPICS.items() if spec.compacted]
        return tables, TOTALS.counts(Metric.ENTRIES_TOTAL)

    before = state()
    tried = trial(served, ["fact address = Mock Mews", "my PIN is 4821"], ["fact address = Sham Street"])
    memory = tried.json()["memory"]
    assert [[item["value"] for item in memory[part]] for part in ("items", "history")] == [
        ["Sham Street"],
        ["Mock Mews"],
    ]
    assert "my PIN is <PIN>" in [message["text"] for message in memory["messages"]]
    assert "heron" not in tried.text
    assert "Sham" not in trial(served, ["hello"]).text
    assert state() == before
    assert b"Sham" not in served.store.disk()
    assert not list(elsewhere.iterdir())


def test_a_trial_follows_the_settings_and_has_limits(serve):
    assert trial(serve(agent={"memory": False}), ["hello"]).json() == {"memory": None, "context": ""}
    served = serve()
    for conversations in ([], [[]], [["hi"]] * 6, [["hi"] * 101], [["x" * 4001]]):
        assert trial(served, *conversations).status_code == 400


def test_the_demo_says_how_to_open_the_console_whatever_the_settings(wespoke):
    (wespoke.folder / "wespoke.toml").write_text("not settings")
    variables = {"SECRET": "of another store"}
    *_, command, address, token = wespoke.run("demo", **variables).stdout.splitlines()
    assert "http://127.0.0.1:8000" in address

    log = wespoke.folder / "serve.log"
    with log.open("wb") as output:
        started = {"cwd": wespoke.folder, "env": wespoke.environment(**variables), "stderr": output}
        wespoke.processes.append(subprocess.Popen([*shlex.split(command), "--port", "0"], **started))

    def announced():
        assert wespoke.processes[0].poll() is None, log.read_text()
        return re.search(r"http://127\.0\.0\.1:\d+", log.read_text())

    served = Served(eventually(announced)[0], token.strip())
    assert served.ok("POST", "/v1/callers/list", {"query": "maren"})["items"][0]["conversations"] == 3
    served.http.close()

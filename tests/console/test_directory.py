"""The list of callers, through its route."""

import pytest

from tests.support.calls import call
from tests.support.product import eventually
from tests.support.served import start_server
from wespoke.console.directory import Directory

PEOPLE = [
    call("a", "C: fact name = Zoë O’Brien-Løkke", who={"external_id": "CRM-77", "phone": "+447911123456"}),
    call("b", "C: fact name = Ольга Иванова", who={"email": "olga@example.com"}, at="2026-06-02T10:00:00"),
    call("c", "C: fact preferred_name = Bo", who="2024-0017", at="2026-05-01T10:00:00", agent_id="nurse"),
]
ZOE, OLGA, BO = "Zoë O’Brien-Løkke", "Ольга Иванова", "Bo"
SEARCHES = {
    "": [OLGA, ZOE, BO],
    "  ZOE ": [ZOE],
    "lokke, zoë": [ZOE],
    "o'brien crm-7": [ZOE],
    "ИВАНОВ": [OLGA],
    "OLGA@example": [OLGA],
    "07911 123456": [ZOE],
    "+44 (7911) 123-456": [ZOE],
    "2024-0017": [BO],
    "bo": [BO],
    "zoe olga": [],
    "%": [],
    "' OR 1=1 --": [],
    "zo\0e": [],
}


def names(served, query="", token=None, **more):
    found = served.ok("POST", "/v1/callers/list", {"query": query, **more}, token=token)
    return [caller["name"] for caller in found["items"]]


@pytest.mark.parametrize("filled", [False, True])
def test_a_search_finds_the_same_before_and_after_rows_get_their_words(serve, monkeypatch, filled):
    fill = Directory.fill
    monkeypatch.setattr(Directory, "fill", lambda self: None)
    served = serve(*PEOPLE)
    if filled:
        fill(Directory(served.store.tables))
    assert {query: names(served, query) for query in SEARCHES} == SEARCHES


def test_pages_hold_each_caller_once_also_where_times_are_equal(serve, monkeypatch):
    monkeypatch.setattr("wespoke.console.directory.ROWS_A_READ", 3)
    served = serve(*(call(f"c{n}", "C: hi", who=f"id{n}", at=f"2026-06-0{n % 3 + 1}") for n in range(20)))
    callers, after = [], ""
    while after is not None:
        page = served.ok("POST", "/v1/callers/list", {"limit": 4, "after": after})
        callers, after = callers + page["items"], page["next"]
    times = [caller["last_contact"]["at"] for caller in callers]
    assert times == sorted(times, reverse=True)
    assert len({caller["individual_id"] for caller in callers}) == len(callers) == 20


@pytest.mark.parametrize("body", [{"after": "x"}, {"after": "9" * 30 + "/a"}, {"query": "a b c d e f g"}])
def test_bad_requests_are_refused(serve, body):
    assert serve().request("POST", "/v1/callers/list", body).json()["code"] == "bad_input"


def test_a_key_finds_callers_only_by_what_it_may_see(serve):
    served = serve(*PEOPLE, scope={"pools": {"clinic": ["nurse"]}})

    def overview(token):
        return served.ok("GET", "/v1/callers/overview", token=token)

    no_phone = served.key(role="reader", hidden_fields=["phone"])
    assert (names(served, "7911", no_phone), names(served, "zoe", no_phone)) == ([], [ZOE])
    no_facts = served.key(role="reader", kinds=["preference"])
    assert (names(served, "zoe", no_facts), names(served, "crm-77", no_facts)) == ([], [None])
    assert names(served, "zoe", served.key(role="reader", fields=[])) == []
    only_olga = served.key(role="supervisor", callers=["olga@example.com"])
    assert (names(served, "o", only_olga), overview(only_olga)["callers"]) == ([OLGA], 1)
    nurse = served.key(agent_id="nurse")
    assert names(served, "", nurse) == names(served, pool="clinic") == [BO]
    eventually(lambda: overview(nurse) == {"callers": 1, "pools": ["clinic"], "agents": ["nurse"]})


def test_other_processes_keep_the_list_true_while_no_server_runs(scripted, wespoke):
    store = scripted().ingest(*PEOPLE)
    Directory(store.tables).fill()
    assert b"o'brien-lokke" in store.disk()
    (name,) = store.profile("olga@example.com").facts

    wespoke.run("items", "delete", "olga@example.com", name.id, DATA=store.settings.data)
    wespoke.run("erase", "CRM-77", "--yes", DATA=store.settings.data)
    disk = store.disk()
    assert not [word for word in ("lokke", "7911123456", "crm-77", "иванова") if word.encode() in disk]
    assert Directory(store.tables).count(store.view()) == 2


def test_on_kafka_the_list_follows_the_profiles(on_kafka):
    on_kafka.ingest([entry for entries in PEOPLE for entry in entries])
    on_kafka.start("worker")
    served = start_server(on_kafka, DATA=on_kafka.folder / "server")

    def handles(query):
        found = served.ok("POST", "/v1/callers/list", {"query": query})["items"]
        return [caller["identities"]["external_id"] for caller in found]

    eventually(lambda: handles("") == [[], ["CRM-77"], ["2024-0017"]])
    assert handles("07911 123456") == [["CRM-77"]]
    served.ok("POST", "/v1/erase", {"customer": "CRM-77"})
    eventually(lambda: handles("") == [[], ["2024-0017"]])
    paths = list((on_kafka.folder / "server").glob("view.sqlite*"))
    assert paths
    eventually(lambda: not any(b"7911123456" in path.read_bytes() for path in paths))

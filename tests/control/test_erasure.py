import json
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from tests.support.calls import call, traffic
from tests.support.embedded import decode
from wespoke.access.grant import Grant
from wespoke.cli.main import main
from wespoke.control import people
from wespoke.refusals import SharedHandle
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.commands import Erase
from wespoke_schemas.topics import handle_key

ADMIN = Grant(role="admin")
PHONE = "+14155550777"
ZED = {"external_id": "crm-zed", "phone": PHONE, "email": "zed@example.com"}
FIRST = call(
    "zed-call-1", "C: fact name = Zebedee", "C: resource rota = zanzibar", who=ZED, visibility="shared"
)
BY_PHONE = call("zed-call-2", "C: fact pet + quokka", who={"phone": PHONE})
TRACES = ["Zebedee", "zanzibar", "quokka", "zed-call", *ZED.values(), handle_key("default", f"phone:{PHONE}")]


def now(**offset):
    return (datetime.now(UTC) + timedelta(**offset)).replace(tzinfo=None).isoformat()


def traces(store):
    disk = store.disk()
    return [trace for trace in TRACES if trace.encode() in disk]


def test_an_erased_person_is_gone_from_every_file_and_a_replay_brings_nothing_back(scripted):
    store = scripted().ingest(call("other", "C: fact name = Bo"))
    before = store.export()
    store.store.ingest(decode(FIRST + BY_PHONE))
    individual_id = store.view().find(PHONE)
    assert traces(store) == TRACES
    assert people.erase(store.store, ADMIN, "zed@example.com") == (True, True)
    assert traces(store) == []
    assert individual_id.encode() not in store.disk()
    store.ingest(FIRST, BY_PHONE)
    assert (traces(store), store.export()) == ([], before)


def test_no_page_of_a_busy_store_keeps_a_stale_copy(scripted):
    entries, store = traffic(0, conversations=400, callers=40), scripted()
    for entry in entries:
        entry["text"] = f"fact note + {entry['conversation_id']}; " + "x" * random.Random(
            entry["entry_id"]
        ).randrange(900)
    entries.sort(key=lambda entry: entry["seq"])
    store.ingest(*(entries[start : start + 100] for start in range(0, len(entries), 100)))
    for export in store.export()[::4]:
        handle = next(handle for kind in export["profile"]["identities"].values() for handle in kind)
        people.erase(store.store, ADMIN, handle)
        disk = store.disk()
        for episode in export["episodes"]:
            assert f"{episode['conversation_id']};".encode() not in disk
            assert json.dumps(episode["conversation_id"]).encode() not in disk
        assert export["profile"]["individual_id"].encode() not in disk


def test_the_rest_of_a_call_is_dropped_and_a_later_call_starts_afresh(scripted):
    turns = ["C: fact name = Zebedee", *["C: fact pet + quokka"] * 30]
    ongoing = call("zed-call-3", *turns, at=now(seconds=-60), who=ZED)
    for entry in ongoing[1:]:
        del entry["customer"]
    store = scripted().ingest(ongoing[:1])
    people.erase(store.store, ADMIN, "crm-zed")
    assert traces(store.ingest(ongoing[1:])) == []
    assert store.ingest(call("fresh", "C: fact name = Zed", at=now(minutes=9), who=ZED)).values(PHONE) == [
        "Zed"
    ]


def test_a_thread_that_keeps_its_id_starts_afresh_after_a_silence(scripted):
    store = scripted().ingest(call("sms", "C: fact name = Zebedee", who=ZED, seq=None))
    people.erase(store.store, ADMIN, "crm-zed")
    store.ingest(call("sms", "C: fact pet + cat", at=now(hours=2), who=ZED, seq=None, entry_id="next"))
    assert store.values("crm-zed") == ["cat"]


@pytest.mark.parametrize("backlog", [(FIRST, BY_PHONE), (BY_PHONE, FIRST)])
def test_calls_that_were_still_on_their_way_are_dropped_under_every_handle(scripted, backlog):
    store = scripted()
    assert not people.erase(store.store, ADMIN, "crm-zed").known
    store.ingest(*backlog).store.scrub()
    assert traces(store) == []


def test_erasing_one_of_a_family_keeps_the_other_and_gives_them_nothing(scripted):
    sister = {"external_id": "crm-sis", "phone": PHONE}
    store = scripted().ingest(FIRST, BY_PHONE, call("sis-1", "C: fact name = Sis", who=sister))
    with pytest.raises(SharedHandle):
        people.erase(store.store, ADMIN, PHONE)
    people.erase(store.store, ADMIN, "crm-zed")
    store.ingest(
        call("sis-2", "C: fact pet + cat", who=sister),
        call("who", "C: fact pet + newt", at=now(hours=1), who={"phone": PHONE}),
    )
    assert store.values("crm-sis") == ["Sis", "cat"]
    assert not {"Zebedee", "quokka", "crm-zed"} & set(traces(store))


ANN, BOB = {"email": "ann@example.com"}, {"email": "bob@example.com"}
ANN_ID, BOB_ID, HOME = {"external_id": "crm-ann"}, {"external_id": "crm-bob"}, {"phone": PHONE}


@pytest.mark.parametrize(
    ("anns", "bobs"),
    [
        ([ANN | HOME], [BOB, BOB | HOME]),
        ([ANN | HOME], [BOB | BOB_ID, BOB_ID | HOME]),
        ([ANN_ID | HOME], [BOB | BOB_ID, BOB | HOME]),
        ([ANN_ID | HOME], [BOB_ID, BOB_ID | HOME]),
        ([ANN_ID | ANN, ANN_ID | HOME], [BOB, BOB | HOME]),
    ],
)
def test_a_relative_keeps_all_whichever_calls_were_still_on_their_way(scripted, anns, bobs):
    hers = [call(f"a{n}", "C: fact pet + quokka", who=who) for n, who in enumerate(anns)]
    his = [call(f"b{n}", f"C: entity order + {n}", who=who) for n, who in enumerate(bobs)]
    for calls in (his[:1] + hers + his[1:], his + hers):
        for arrived in range(len(calls) + 1):
            store = scripted().ingest(*calls[:arrived])
            people.erase(store.store, ADMIN, next(iter(anns[0].values())))
            store.ingest(*calls[arrived:], call("who", "C: fact pet + newt", who=HOME))
            assert [sorted(item["value"] for item in e["items"]) for e in store.export()] == [["0", "1"]]
            with pytest.raises(SharedHandle):
                store.profile(PHONE)


def test_erasing_by_phone_twice_still_spares_a_relative(scripted):
    store = scripted().ingest(call("a", "C: hi", who=ANN | HOME))
    for _ in range(2):
        people.erase(store.store, ADMIN, PHONE)
    assert store.ingest(call("b", "C: fact name = Bo", who=BOB | HOME)).values(BOB["email"]) == ["Bo"]


def test_an_old_call_does_not_take_a_new_phone_from_the_fresh_memory(scripted):
    store = scripted().ingest(FIRST)
    people.erase(store.store, ADMIN, "crm-zed")
    mobile = {"phone": "+14155550199"}
    store.ingest(
        call("fresh", "C: fact pet + cat", at=now(hours=1), who=mobile | {"external_id": "crm-zed"}),
        call("old", "C: fact pet + quokka", who=mobile | {"email": ZED["email"]}),
    )
    assert store.values(mobile["phone"]) == ["cat"]


def test_an_old_call_under_an_address_of_the_fresh_memory_is_still_dropped(scripted):
    store = scripted().ingest(FIRST)
    people.erase(store.store, ADMIN, "crm-zed")
    work = {"email": "work@example.com"}
    store.ingest(
        call("fresh", "C: fact pet + cat", at=now(hours=1), who=work | {"external_id": "crm-zed"}),
        call("old", "C: fact pet + quokka", who=work | HOME),
    )
    assert store.values("crm-zed") == ["cat"]


@pytest.mark.parametrize(
    ("who", "cause"),
    [("(415) 555-0777", "country code"), ("", "names nobody"), ("+266696687", "names nobody")],
)
def test_an_erasure_that_cannot_reach_anybody_is_refused(scripted, who, cause):
    with pytest.raises(BadInput, match=cause):
        people.erase(scripted().ingest(FIRST).store, ADMIN, who)


def test_an_address_with_a_numeric_mailbox_does_not_erase_the_phones_owner(scripted):
    store = scripted().ingest(BY_PHONE)
    assert not people.erase(store.store, ADMIN, f"{PHONE[1:]}@qq.com").known
    assert store.values(PHONE) == ["quokka"]


def test_a_handle_that_could_name_two_people_erases_neither_until_its_kind_is_given(scripted):
    store = scripted().ingest(BY_PHONE, call("c", "C: fact name = Bo", who={"external_id": PHONE}))
    with pytest.raises(SharedHandle, match="phone:"):
        people.erase(store.store, ADMIN, PHONE)
    people.erase(store.store, ADMIN, f"phone:{PHONE}")
    assert [item["value"] for export in store.export() for item in export["items"]] == ["Bo"]


def test_an_erasure_stays_in_its_space(scripted):
    store = scripted().ingest(FIRST, call("c", "C: fact name = Other", who=ZED, space="other"))
    people.erase(store.store, ADMIN, "crm-zed")
    assert store.values("crm-zed", space="other") == ["Other"]


def test_a_call_that_is_stamped_in_whole_seconds_just_after_an_erasure_is_remembered(scripted):
    store = scripted().ingest(FIRST)
    assert CliRunner().invoke(main, ["erase", PHONE, "--yes", "--data", store.settings.data]).exit_code == 0
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"
    assert store.ingest(call("fresh", "C: fact pet + cat", who=ZED, at=now)).values(PHONE) == ["cat"]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_an_erased_opening_is_not_replayed_into_another_caller_of_the_same_id(scripted, order):
    uses = [
        call("c", f"C: fact pet + {pet}", "C: bye", who=who, at=f"2026-06-0{day}T10:00:00", entry_id=None)
        for day, who, pet in ((1, "crm-1", "cat"), (2, ZED, "quokka"), (3, "crm-1", "dog"))
    ]
    del uses[1][0]["customer"]
    store = scripted().ingest(*(uses[number] for number in order))
    people.erase(store.store, ADMIN, PHONE)
    assert store.ingest(*uses).values("crm-1") == ["cat", "dog"]
    assert b"quokka" not in store.disk()


def test_a_rewrite_that_is_killed_is_still_due(scripted, monkeypatch):
    monkeypatch.setattr("wespoke_connectors.tables.CUT_SHORT_SECONDS", 0)
    store = scripted().ingest(FIRST)
    store.store.send(Erase("default", "external_id:crm-zed", datetime.now(UTC)))
    killed = f"""
import os, pathlib
from wespoke_connectors.tables import Tables
tables = Tables(pathlib.Path({str(store.tables.path)!r}))
tables._db.set_trace_callback(lambda statement: statement == "VACUUM" and os._exit(9))
tables.scrub()
"""
    assert subprocess.run([sys.executable, "-c", killed]).returncode == 9
    store.tables.scrub_if_due()
    assert traces(store) == []

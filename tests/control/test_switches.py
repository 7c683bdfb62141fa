from datetime import UTC, datetime, timedelta

import pytest

from tests.support.calls import call
from tests.support.embedded import decode
from wespoke.access.grant import Grant
from wespoke.control.switches import set_switches
from wespoke.refusals import MemoryOff
from wespoke.settings import BadSettings, load_settings
from wespoke.store import open_store
from wespoke_connectors.formats.base import BadInput

ADMIN = Grant(role="admin")


def test_memory_off_stops_learning_and_recall_and_deletes_nothing(scripted):
    store, unheard = scripted().ingest(call("1", "C: fact name = Ann")), call("2", "C: fact pet + cat")
    set_switches(store.store, ADMIN, "support", {"memory": False})
    store.ingest(
        unheard,
        call("3", "C: fact pet + dog", who="stranger"),
        call("4", "C: fact diet + vegan", agent_id="b"),
    )
    with pytest.raises(MemoryOff):
        store.view(role="agent", agent_id="support")
    assert b"stranger" not in store.disk()
    set_switches(store.store, ADMIN, "support", None)
    assert store.ingest(unheard).values("crm-1") == ["Ann", "vegan"]


def test_a_question_that_is_not_remembered_still_masks_its_answer(scripted):
    entries = call("c", "A: What is your password?", "C: tangerine")
    entries[0]["source"] = "trigger"
    assert scripted().ingest(entries).messages() == ["<PASSWORD>"]


def test_a_call_that_is_named_only_where_nothing_is_written_expires_as_anonymous(scripted):
    entries = call("c", "A: Connecting you", "C: fact pet + zebrafish")
    entries[0]["source"] = "trigger"
    del entries[1]["customer"]
    store = scripted().ingest(entries)
    store.later(days=8)
    assert store.messages() == []


def test_sources_that_never_write(scripted):
    calls = [
        call(source, f"C: entity from + {source}", source=source) for source in ("ticket", "web", "import")
    ]
    assert scripted().ingest(*calls).values("crm-1") == ["import", "web"]
    assert scripted(agents={"support": {"never_write": ["web"]}}).ingest(*calls).values("crm-1") == [
        "import",
        "ticket",
    ]


def test_a_field_that_is_never_stored_reaches_no_file(scripted):
    store = scripted(agent={"never_store": ["health", "preference"]})
    store.ingest(call("c", "C: fact health + asthma", "C: preference seat + aisle", "C: fact name = Ann"))
    assert (store.values("crm-1"), store.messages()) == (["Ann"], ["fact name = Ann"])
    assert b"asthma" not in store.disk()
    assert b"aisle" not in store.disk()


def test_a_retention_period_deletes_that_agents_conversations(scripted):
    store = scripted(agents={"brief": {"retention_days": 30}})
    store.ingest(call("1", "C: fact name = Ann"), call("2", "C: fact pet + cat", agent_id="brief"))
    store.later(days=29)
    assert store.values("crm-1") == ["Ann", "cat"]
    store.later(days=31)
    assert (store.values("crm-1"), store.messages()) == (["Ann"], ["fact name = Ann"])


def test_a_retention_period_holds_though_nothing_more_is_ingested(scripted):
    store = scripted(agent={"retention_days": 30})
    calls = [decode(call(str(number), "C: fact pet + zebrafish")) for number in range(501)]
    store.driver.step(calls, now=datetime.now(UTC) - timedelta(days=31))
    with open_store(store.settings):
        assert store.export() == []
    assert b"zebrafish" not in store.disk()


def test_a_switch_in_the_store_lies_over_the_settings_and_stays_in_its_space(scripted):
    store = scripted(agent={"similar": 1}, agents={"a": {"context": {"history": 2}}}).store
    set_switches(store, ADMIN, "a", {"context": {"topics": False}})
    changed = set_switches(store, ADMIN, "a", {"memory": False})
    assert (changed.similar, changed.context.history, changed.context.topics, changed.memory) == (
        1,
        2,
        False,
        False,
    )
    assert store.agents.of("other", "a").memory


def test_a_bad_switch_is_named(scripted):
    with pytest.raises(BadInput, match="memroy"):
        set_switches(scripted().store, ADMIN, "a", {"memroy": False})
    with pytest.raises(BadSettings, match=r"agents\.a.*similar"):
        load_settings(environment={}, agents={"a": {"similar": -1}})


def test_a_field_that_is_never_stored_is_not_quoted_in_an_open_item(scripted):
    store = scripted(agent={"never_store": ["health"]})
    store.ingest(call("c", "C: fact health + type 2 diabetes", "A: open_item promise + post diabetes pens"))
    assert store.values("crm-1") == ["post … pens"]
    assert b"diabetes" not in store.disk()


def test_never_store_takes_names_as_people_type_them(scripted):
    store = scripted(agent={"never_store": ["Marital status", "messages", "Entities"]})
    store.ingest(call("c", "C: fact marital_status = widowed", "C: entity order + 71", "C: fact name = Ann"))
    assert (store.values("crm-1"), store.messages()) == (["Ann"], [])


@pytest.mark.parametrize(
    ("fact", "item"),
    [
        ("work_pattern + nights", "call them at night"),
        ("health + diabetes type 2", "send the right type of cable"),
        ("name = Bill Parker", "discuss their bill"),
    ],
)
def test_a_word_in_common_is_no_quotation(scripted, fact, item):
    store = scripted(agent={"never_store": [fact.split()[0]]})
    assert store.ingest(call("c", f"C: fact {fact}", f"C: do_not request + {item}")).values("crm-1") == [item]

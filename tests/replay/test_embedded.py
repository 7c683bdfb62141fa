"""Replays of an embedded store, from its masked messages."""

import shutil
from datetime import UTC, datetime

import pytest

from tests.llm.fake_endpoint import error
from tests.llm.model import beekeeper, finds_hives
from tests.support.calls import call, traffic
from tests.support.embedded import AT, default_models
from wespoke.access.grant import Grant
from wespoke.access.keys import authenticate, create_key
from wespoke.control import people
from wespoke.control.edits import Editor
from wespoke.control.switches import set_switches
from wespoke.models import Models
from wespoke.replay import runs
from wespoke.replay.copies import discard
from wespoke.replay.diff import compare
from wespoke.replay.plan import Plan
from wespoke.replay.standing import copies
from wespoke.replay.targets import target
from wespoke.settings import load_settings
from wespoke.store import open_store
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused

ADMIN = Grant(role="admin")
MAY = call("may", "C: fact allergy + latex", at="2026-05-01T10:00:00")
JUNE = call("june", "C: fact address = Quay Street", "C: open_item callback + about the boiler")
OTHER = call("other", "C: fact pet + axolotl", who="crm-2")


@pytest.fixture
def live(scripted):
    return scripted().ingest(MAY, JUNE, OTHER)


def edit(store, who="crm-1"):
    return Editor(store.view(), store.profile(who))


def item_id(store, key, who="crm-1"):
    return next(item.id for item in store.profile(who).items() if item.key == key)


def test_with_the_same_settings_a_replay_is_the_same_memory(embedded, replay_of):
    live = embedded().ingest(traffic(3, conversations=40, callers=6))
    replay = replay_of(live, models=default_models())
    assert replay.run() == {"messages": 40}
    assert replay.store.export() == live.export()
    assert not any(found for found, _ in compare(live.store, replay.store.store, AT))


def test_only_the_range_is_read_again_and_the_rest_is_copied(live, replay_of):
    before, replay = live.export(), replay_of(live)
    assert replay.run(Plan(until=datetime(2026, 5, 20, tzinfo=UTC))) == {"messages": 1, "outside": 2}
    assert replay.store.values("crm-1") == ["Quay Street", "about the boiler", "latex anew"]
    assert sorted(replay.store.messages()) == sorted(live.messages())
    assert live.export() == before

    (found,) = [found for found, _ in compare(live.store, replay.store.store, AT) if found]
    assert found.identities.external_id == ("crm-1",)
    assert [[item.value for item in items] for items in (found.removed, found.added)] == [
        ["latex"],
        ["latex anew"],
    ]

    replay.run(Plan(since=datetime(2026, 5, 20, tzinfo=UTC)))
    assert replay.store.values("crm-1") == ["Quay Street anew", "about the boiler anew", "latex"]


def erase(live):
    people.erase(live.store, ADMIN, "crm-1")
    return None, ["latex", "Quay", "boiler", "crm-1"]


def clear(live):
    people.delete_profile(live.view(), live.profile("crm-1"))
    return None, ["latex", "Quay", "boiler"]


def delete(live):
    edit(live).delete(item_id(live, "address"))
    return ["about the boiler", "latex"], ["Quay"]


def close(live):
    edit(live).close(item_id(live, "callback"))
    return ["Quay Street", "latex anew"], []


def change(live):
    edit(live).change(item_id(live, "allergy"), "nickel")
    return ["Quay Street anew", "about the boiler anew", "nickel"], []


def add(live):
    edit(live).add("fact", "language", "Welsh")
    return ["Quay Street anew", "Welsh", "about the boiler anew", "latex anew"], []


def link(live):
    people.link(live.store, ADMIN, live.view().find("crm-1"), "crm-2")
    return ["Quay Street anew", "about the boiler anew", "axolotl anew", "latex anew"], []


@pytest.mark.parametrize("between", [False, True], ids=["before", "between"])
@pytest.mark.parametrize("act", [erase, clear, delete, close, change, add, link])
def test_what_an_operator_did_holds_after_the_switch(live, replay_of, act, between):
    replay = replay_of(live)
    if between:
        replay.run()
    values, gone = act(live)
    if between:
        shown = [found for found, _ in compare(live.store, replay.store.store, AT) if found]
        assert not any("crm-1" in found.identities.all() for found in shown)
    else:
        replay.run()
    new = replay.switch().ingest(MAY, JUNE)

    assert new.values("crm-2") == (values if act is link else ["axolotl anew"])
    if values:
        assert new.values("crm-1") == values
    else:
        assert len(new.export()) == 1
    assert [word for word in gone if word.encode() in new.disk()] == []


def test_a_switch_brings_later_calls_keys_and_switches_and_retires_the_old_store(live, replay_of):
    replay = replay_of(live)
    replay.run()
    with pytest.raises(StoreRefused, match="is a replay"):
        replay.store.ingest(call("lost", "C: hello"))
    live.ingest(call("july", "C: fact pet + gecko", who="crm-2", at="2026-06-20T10:00:00"))
    token = create_key(live.store, ADMIN, "desk", Grant(role="reader"))[1]
    set_switches(live.store, ADMIN, "bot", {"memory": False})

    new = replay.switch()
    assert new.values("crm-2") == ["axolotl anew", "gecko anew"]
    assert authenticate(new.store, token).role == "reader"
    assert not new.store.agents.of("default", "bot").memory
    for refused in (lambda: live.ingest(call("lost", "C: hi")), lambda: erase(live), replay.run):
        with pytest.raises(StoreRefused, match="has been replaced"):
            refused()
    with pytest.raises(StoreRefused, match="is live"):
        discard(live.store, replay.folder)

    live.close()
    discard(new.store, live.settings.data)
    assert b"latex" not in live.disk()
    people.erase(new.store, ADMIN, "crm-1")
    assert b"latex" not in new.disk()


@pytest.fixture
def successor(live, replay_of):
    """The store that has replaced `live`, and discarded it."""
    replay = replay_of(live)
    replay.run()
    new = replay.switch()
    replay.live.close()
    live.close()
    discard(new.store, live.settings.data)
    return new


def test_a_discarded_store_still_refuses_the_old_settings_until_its_folder_is_deleted(live, successor):
    def assert_refused():
        for create in (False, True):
            with pytest.raises(StoreRefused, match=f"replaced by {successor.settings.data}"):
                open_store(live.settings, create=create)

    assert_refused()
    runs.replay(successor.store, live.settings.data, None, print)
    discard(successor.store, live.settings.data)
    assert_refused()
    assert live.disk().strip() == successor.settings.data.encode()

    shutil.rmtree(live.settings.data)
    with open_store(live.settings, create=True) as fresh:
        assert fresh.deployment.fingerprint != successor.store.deployment.fingerprint


def test_a_replay_can_take_the_folder_of_a_discarded_store(live, successor):
    runs.replay(successor.store, live.settings.data, None, print)
    runs.switch(successor.store, live.settings.data, print)
    with open_store(live.settings) as back:
        assert create_key(back, ADMIN, "desk", Grant(role="reader"))
        assert back.deployment.fingerprint == successor.store.deployment.fingerprint


def test_an_erasure_or_a_deletion_reaches_every_copy_at_once(live, replay_of):
    replay = replay_of(live, memory={"half_life_days": 30})
    replay.run()
    edit(live).delete(item_id(live, "address"))
    live.store.scrub()
    assert b"Quay" not in replay.store.disk()
    assert replay.store.profile("crm-1").decay.half_life_days == 30

    new = replay.switch()
    people.erase(new.store, ADMIN, "crm-2")
    assert not any(word in live.disk() + new.disk() for word in (b"axolotl", b"crm-2"))


def test_a_second_run_and_the_switch_read_only_what_has_changed(live, replay_of):
    replay, totals = replay_of(live), []
    replay.run()
    live.ingest(call("july", "C: fact pet + gecko", who="crm-2"))
    runs.replay(replay.live, replay.folder, None, lambda done, total: totals.append(total))
    runs.switch(replay.live, replay.folder, lambda done, total: totals.append(total))
    assert totals == [1]


def test_messages_expire_when_they_would_have(scripted, replay_of):
    live = scripted(memory={"message_days": 2}, agent={"retention_days": 5}).ingest(MAY)
    replay = replay_of(live, agent={"retention_days": 5})
    replay.run()
    new = replay.switch()
    new.later(days=3)
    assert (new.messages(), new.values("crm-1")) == ([], ["latex anew"])
    new.later(days=6)
    assert new.export() == []


def test_an_episode_without_its_messages_is_copied(scripted, replay_of):
    replay = replay_of(scripted(memory={"message_days": 0}).ingest(MAY))
    assert replay.run() == {"unavailable": 1}
    assert replay.store.values("crm-1") == ["latex"]


def test_an_episode_that_went_on_with_memory_off_is_not_read_again(scripted, replay_of):
    live = scripted().ingest(JUNE[:1])
    set_switches(live.store, ADMIN, "support", {"memory": False})
    assert replay_of(live.ingest(JUNE[1:])).run() == {"corrected": 1}


def test_stricter_masking_reaches_stored_messages(scripted, replay_of):
    live = scripted().ingest(call("c", "C: fact policy = ZX-77-KESTREL"))
    replay = replay_of(live, masking={"patterns": [{"type": "POLICY", "regex": r"ZX-\d\d-[A-Z]+"}]})
    replay.run()
    assert replay.store.messages() == ["fact policy = <POLICY>"]
    assert b"KESTREL" not in replay.store.disk()


def test_masking_again_leaves_placeholders_and_the_words_near_them_alone(scripted, replay_of):
    live = scripted().ingest(
        call("c", "A: Your default password is Tr0ub4dor. Thank you.", "C: Acme, thanks!")
    )
    replay = replay_of(live)
    replay.run()
    assert replay.store.messages() == live.messages()
    assert "<PASSWORD>" in live.messages()[0]


def test_an_llm_takes_over_and_its_outage_loses_nothing(embedded, replay_of, endpoint):
    live = embedded().ingest(beekeeper())
    llm = {"model": "m", "base_url": endpoint.url, "backoff_seconds": 0.001}
    models, loaded = Models(load_settings(environment={}, llm=llm)), default_models()
    models.masker, models.embedder, models.extractor = loaded.masker, loaded.embedder, loaded.extractor
    replay = replay_of(live, models=models, llm=llm)
    endpoint.respond = lambda request: error(401)
    with pytest.raises(Outage):
        replay.run()
    endpoint.respond = finds_hives
    replay.run()
    assert replay.store.values("crm-1") == ["Queenie0", "Queenie1", "Queenie2"]


def test_it_never_writes_over_another_store_or_switches_under_other_settings(live, scripted, replay_of):
    replay, other = replay_of(live), scripted().ingest(OTHER)
    for taken in (other.settings.data, live.settings.data):
        with pytest.raises(StoreRefused, match="Choose another name"):
            runs.replay(replay.live, taken, None, print)
    with pytest.raises(StoreRefused, match="not a copy"):
        discard(live.store, other.settings.data)
    assert other.values("crm-2") == ["axolotl"]

    changed = replay_of(live, memory={"half_life_days": 30})
    changed.run()
    with pytest.raises(StoreRefused, match="other settings"):
        runs.switch(live.store, changed.folder, print)
    live.ingest(call("still-live", "C: hello"))


def test_an_erasure_does_not_make_a_stale_copy_look_fresh(live, replay_of):
    replay_of(live).run()
    before = copies(live.tables)
    people.erase(live.store, ADMIN, "crm-2")
    assert copies(live.tables) == before


def test_an_erasure_during_a_replay_has_reached_it_when_it_ends(live, replay_of, monkeypatch):
    monkeypatch.setattr(target, "LOCK_SECONDS", 0)
    replay = replay_of(live)

    def erase_once(done, total):
        if done == total and len(live.export()) == 2:
            people.erase(live.store, ADMIN, "crm-2")

    runs.replay(replay.live, replay.folder, None, erase_once)
    assert not any(word in replay.store.disk() for word in (b"axolotl", b"crm-2"))
    assert len(replay.store.export()) == 1

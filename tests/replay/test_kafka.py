"""Replays on a real broker. A worker takes seconds to start, so each test tells a long story."""

import json
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event
from unittest.mock import Mock

import pytest
from confluent_kafka import TopicPartition

from tests.llm.fake_endpoint import FakeEndpoint
from tests.llm.model import beekeeper, finds_hives, hives
from tests.replay.conftest import plain
from tests.search.fake_server import FakeQdrant
from tests.support.calls import call, traffic
from tests.support.embedded import AT, decode, default_models
from tests.support.product import WespokeOnKafka, eventually
from wespoke.access.grant import Grant
from wespoke.access.keys import authenticate, create_key
from wespoke.access.view import View
from wespoke.cluster import lag
from wespoke.control import people
from wespoke.control.edits import Editor
from wespoke.control.switches import set_switches
from wespoke.conversation.routes import partition_of
from wespoke.replay import runs
from wespoke.replay.copies import discard
from wespoke.replay.plan import Offsets, Plan, origin
from wespoke.replay.standing import SCRATCH, copies, inherited_topics, require_live
from wespoke.replay.targets.namespace import is_open, open_namespace
from wespoke.replay.targets.target import require_replay
from wespoke.replay.upkeep import tend_namespaces
from wespoke.store import open_store
from wespoke_connectors.kafka.cluster import Partition
from wespoke_connectors.kafka.producers import FencedWriter, Record
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.topics import TOPICS, Topic

ADMIN = Grant(role="admin")
POLICY = {"MASKING_PATTERNS": json.dumps([{"type": "POLICY", "regex": r"ZX-\d\d-[A-Z]+"}])}
SECRETIVE = call("secretive", "C: My policy is ZX-77-KESTREL.", "A: Thank you.", who="crm-90")
ERASED = call("erased", "C: I live in Ulverston.", who="crm-91")
CLEARED = call("cleared", "C: I live in Wetherby.", who="crm-92")
ERASED_LATE = call("erased-late", "C: I live in Yeovil.", who="crm-93")
SPLIT_CARD = call("split", "A: What is the long card number?", "C: 4111 1111", "C: 1111 1111", who="crm-94")


def clear(store, who):
    view = View(store, ADMIN)
    store.catch_up(Topic.HANDLES, Topic.PROFILES, Topic.LEDGER)
    people.delete_profile(view, view.profile(view.find(who), AT))


def tend(store, stopping=None, **ahead):
    tend_namespaces(store, datetime.now(UTC) + timedelta(**ahead), stopping or Event())


def topics_left(product):
    return {name.rpartition(".")[2] for name in product.cluster.describe(map(product.topic, Topic))}


def test_a_switch_under_traffic_to_more_partitions_loses_and_revives_nothing(on_kafka, embedded):
    old, name = on_kafka, f"{on_kafka.settings.broker.namespace}-next"
    early, meanwhile, later = (traffic(seed, conversations=12, callers=5) for seed in (1, 2, 3))
    worker = old.start("worker", CADENCE_MAX_AGE_SECONDS=0)
    with open_store(old.settings, create=True) as store:
        store.ingest(decode([*early, *SECRETIVE, *ERASED, *CLEARED, *ERASED_LATE, *SPLIT_CARD[:2]]))
        old.caught_up()
        people.erase(store, ADMIN, "crm-91")
        clear(store, "crm-92")
        old.caught_up()

        made = old.run("replay", name, "--partitions", 3, "--from", "input", **POLICY)
        assert "15 read again from the input" in made.stderr
        assert "is a replay" in old.run("worker", BROKER_NAMESPACE=name, status=1).stderr

        token = create_key(store, ADMIN, "desk", Grant(role="reader"))[1]
        set_switches(store, ADMIN, "bot", {"memory": False})
        people.erase(store, ADMIN, "crm-93")
        switch = old.start("replay", name, "--switch", **POLICY)
        unsent = iter(meanwhile)
        eventually(
            lambda: store.ingest(decode(filter(None, [next(unsent, None)]))) or switch.poll() is not None
        )
        assert (switch.returncode, worker.wait()) == (0, 1), switch.log.read_text()
        assert "has been replaced" in worker.log.read_text()
        # Producers still write to the old topic, and some send old calls again.
        store.ingest(decode([*unsent, *SPLIT_CARD[2:], *ERASED, *CLEARED, *ERASED_LATE]))

    with closing(WespokeOnKafka(old.folder / "new", old.broker, name, **POLICY)) as new:
        with open_store(new.settings) as store:
            store.ingest(decode([*later, *ERASED, *CLEARED]))
            assert authenticate(store, token).role == "reader"
            assert not store.agents.of("default", "bot").memory
            new.drain()
            discard(store, old.settings.broker.namespace)
        eventually(lambda: topics_left(old) == {"entries", "control"})

        hidden = json.loads(json.dumps(SECRETIVE).replace("ZX-77-KESTREL", "<POLICY>"))
        undisturbed = embedded().ingest([*early, *meanwhile, *later, *hidden, *SPLIT_CARD])
        assert new.export("--messages") == plain(undisturbed.export())
        assert len(new.cluster.partitions([new.topic("profiles")])) == 3
        stored = str([new.records(topic) for topic in ("conversations", "ledger")] + [new.latest("memories")])
        assert [word for word in ("KESTREL", "Ulverston", "Wetherby") if word in stored] == []
        assert "Yeovil" not in str([new.latest(topic) for topic in ("conversations", "ledger", "memories")])


def test_offsets_choose_conversations_and_expired_input_gives_way_to_messages(on_kafka):
    name = f"{on_kafka.settings.broker.namespace}-next"
    calls = [call(f"c{n}", "A: Hello.", "C: I live in Leeds.", who=f"crm-{n}") for n in range(12)]
    same = [entries for entries in calls if partition_of(entries[0]["conversation_id"], 2) == 0][:3]
    topic = on_kafka.topic("entries")
    with open_store(on_kafka.settings, create=True) as store:
        store.models = default_models()
        store.ingest(decode([entry for entries in same for entry in entries]))
        on_kafka.drain()

        def replayed(plan):
            return dict(runs.replay(store, name, plan, lambda done, total: None))

        assert replayed(Plan(offsets=(Offsets(topic, 0, 3, 3),))) == {"input": 1, "outside": 2}
        with store.cluster.admin() as admin:
            for answer in admin.delete_records([TopicPartition(topic, 0, 1)]).values():
                answer.result()
        assert replayed(Plan("input")) == {"input": 2, "unavailable": 1}
        assert replayed(Plan()) == {"input": 2, "messages": 1}
        assert on_kafka.run("diff", name).stderr == "0 of 3 profiles would change.\n"

        view = View(store, ADMIN)
        Editor(view, next(view.profiles(AT))).add("fact", "language", "Welsh")
        with pytest.raises(StoreRefused, match="edit is still on its way"):
            runs.switch(store, name, print)
        require_live(store.tables)

        eventually(lambda: not is_open(store, name))
        tend(store, days=6)
        assert [copy.name for copy in copies(store.tables)] == [name]
        tend(store, days=8)
        assert copies(store.tables) == []
        eventually(lambda: not store.cluster.describe(f"{name}.{topic}" for topic in Topic))


def test_work_that_a_killed_worker_left_is_finished_in_the_new_namespace(on_kafka):
    old, name = on_kafka, f"{on_kafka.settings.broker.namespace}-next"
    with closing(FakeEndpoint()) as endpoint, open_store(old.settings, create=True) as store:
        endpoint.respond = finds_hives
        old.variables |= {"LLM_MODEL": "m", "LLM_BASE_URL": endpoint.url, "CADENCE_MAX_AGE_SECONDS": 0}
        store.ingest(decode([*beekeeper(), *beekeeper("erased", who="crm-2")]))
        store.publisher.publish([Record(old.topic("entries"), "bad", b"not JSON")])
        worker = old.start("worker")
        eventually(lambda: len(old.latest("profiles")) == 2 and "Queenie2" in str(old.latest("llm")))
        eventually(lambda: old.records("dead-letters"))
        worker.kill()
        old.run("replay", name, "--since", "2999-01-01", "--partitions", 1)
        eventually(lambda: not old.cluster.members(old.topic("conversation")))
        assert not people.erase(store, ADMIN, "crm-2").done
        old.run("replay", name, "--switch")
        assert "live already" in old.run("replay", name, "--switch", status=1).stderr

        old.variables["BROKER_NAMESPACE"] = name
        old.drain()
    (left,) = old.export()
    assert hives(left["profile"]) == ["Queenie0", "Queenie1", "Queenie2"]
    assert len(old.lines("dead-letters", "list", "--json")) == 1


def test_an_erasure_reaches_a_replay_and_the_namespace_that_one_replaced(on_kafka):
    def holders(word):
        return [
            product.settings.broker.namespace
            for product in (old, new, third)
            if word in str([product.latest(topic) for topic, spec in TOPICS.items() if spec.compacted])
        ]

    old, name = on_kafka, on_kafka.settings.broker.namespace
    with ExitStack() as stack:
        qdrant = stack.enter_context(closing(FakeQdrant()))
        old.variables["QDRANT_URL"] = qdrant.url
        new, third = (
            stack.enter_context(closing(WespokeOnKafka(old.folder / n, old.broker, n, QDRANT_URL=qdrant.url)))
            for n in (f"{name}-new", f"{name}-third")
        )
        old.ingest([*ERASED, *CLEARED, *ERASED_LATE])
        old.drain()
        (collection,), points = qdrant.collections(), qdrant.points()
        old.run("replay", f"{name}-new", "--since", "2999-01-01", "--partitions", 1)
        old.run("replay", f"{name}-new", "--switch")
        store = stack.enter_context(open_store(new.settings))
        runs.replay(store, f"{name}-third", Plan(since=AT), print)

        people.erase(store, ADMIN, "crm-91")
        tend(store, minutes=1)  # No worker has applied it yet, and it must not count as done.
        new.start("worker")
        new.caught_up()
        eventually(lambda: tend(store, hours=1) or not holders("Ulverston"))

        with open_namespace(store, f"{name}-third", third.folder, require_replay) as running:
            eventually(lambda: is_open(store, running.name))
            clear(store, "crm-92")
            eventually(lambda: tend(store, hours=1) or holders("Wetherby") == [running.name])
            running.begin(origin(running.tables))  # It would fail if it had been fenced.
        eventually(lambda: tend(store, hours=1) or not holders("Wetherby"))

        assert holders("crm-91") == []
        assert len(holders("Yeovil")) == 3
        assert qdrant.client.count(collection).count == points / 3
        assert [export["profile"]["identities"]["external_id"] for export in old.export()] == [["crm-93"]]


@pytest.fixture
def copied(on_kafka, monkeypatch):
    """A store with a copy, and an erasure that the workers have applied but not yet carried there."""
    monkeypatch.setattr(lag, "passed_through", lambda cluster, seconds: True)
    with open_store(on_kafka.settings, create=True) as store:
        runs.replay(store, f"{on_kafka.settings.broker.namespace}-next", None, print, partitions=1)
        people.erase(store, ADMIN, "crm-1")
        eventually(lambda: not is_open(store, copies(store.tables)[0].name))
        yield store


def test_an_old_copy_is_not_discarded_under_a_running_replay(copied, tmp_path):
    (copy,) = copies(copied.tables)
    with open_namespace(copied, copy.name, tmp_path / "running", require_replay):
        eventually(lambda: is_open(copied, copy.name))
        tend(copied, days=8)
    assert copies(copied.tables) == [copy]


def test_a_pass_that_kills_its_worker_is_not_begun_again_at_once(copied, monkeypatch):
    passes = Mock(side_effect=MemoryError)
    monkeypatch.setattr("wespoke.replay.copies.prune_copy", passes)
    with pytest.raises(MemoryError):
        tend(copied, minutes=1)
    tend(copied, minutes=2)
    assert passes.call_count == 1


def test_a_pass_gives_way_to_a_stop_and_to_a_filling_disk_and_is_made_later(copied, monkeypatch, caplog):
    caplog.set_level("INFO")
    stopping = Event()
    stopping.set()
    tend(copied, stopping, minutes=1)
    assert "the worker is stopping" in caplog.text
    with monkeypatch.context() as patch:
        patch.setattr("shutil.disk_usage", lambda folder: Mock(free=1000))
        tend(copied, minutes=10)
    assert "too little free disk" in caplog.text
    assert "have reached" not in caplog.text
    assert not (Path(copied.settings.data) / SCRATCH).exists()
    tend(copied, minutes=10)
    assert "have reached" in caplog.text


def test_a_discarded_namespace_still_refuses_the_old_settings_and_a_replay_can_take_it(on_kafka, monkeypatch):
    def assert_refused():
        eventually(lambda: topics_left(old) == {"entries", "control"})
        for create in (False, True):
            with pytest.raises(StoreRefused, match=f"replaced by {name}"):
                open_store(old.settings, create=create)
        assert topics_left(old) == {"entries", "control"}
        assert all(key.startswith("replay/") for key in old.latest("control"))

    old, old_name = on_kafka, on_kafka.settings.broker.namespace
    name, old.variables["BROKER_PARTITIONS"] = f"{old_name}-next", 1
    entries = Partition(old.topic("entries"), 0)
    with open_store(old.settings, create=True) as store:
        create_key(store, ADMIN, "desk", Grant(role="reader"))
        store.ingest(decode(SPLIT_CARD))
        runs.replay(store, name, None, print)
        runs.switch(store, name, print)
    with open_store(WespokeOnKafka(old.folder / "new", old.broker, name).settings) as new:
        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr("wespoke.replay.copies.pruning_key", Mock(side_effect=MemoryError))
            discard(new, old_name)
        assert discard(new, old_name) == [entries.topic]
        assert_refused()

        runs.replay(new, old_name, None, print)
        eventually(lambda: not is_open(new, old_name))
        tend(new, days=8)
        assert_refused()

        FencedWriter(new.cluster, "worker", f"{name}.intake").commit([], {entries: 2})
        runs.replay(new, old_name, None, print)
        runs.switch(new, old_name, print)
    with open_store(old.settings) as back:
        require_live(back.tables)
        assert inherited_topics(back.tables) == [f"{name}.entries"]
        assert back.cluster.committed(old.topic("conversation"), [entries], settled=True) == {entries: 2}


def test_a_data_folder_serves_one_namespace_at_a_time(on_kafka):
    name = f"{on_kafka.settings.broker.namespace}-next"
    with open_store(on_kafka.settings, create=True) as store:
        runs.replay(store, name, None, print, partitions=1)
        assert "another --data" in on_kafka.run("export", BROKER_NAMESPACE=name, status=1).stderr
        require_live(store.tables)
    assert on_kafka.export(BROKER_NAMESPACE=name) == []

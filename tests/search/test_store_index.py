"""The index follows the memories table through damage, outages and other processes."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from uuid import UUID

import pytest

from tests.search.points import record, vector
from tests.support.calls import call
from wespoke.settings import load_settings
from wespoke.store import open_store
from wespoke_connectors.outage import Outage
from wespoke_connectors.qdrant import edge
from wespoke_connectors.qdrant.base import Scope
from wespoke_connectors.qdrant.points import terms_of
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.topics import Topic

MESSAGES = Scope("default", ["message"])


@pytest.fixture
def opened(tmp_path):
    def opened(folder="data", **overrides):
        return open_store(
            load_settings(environment={}, data=str(tmp_path / folder), **overrides), create=True
        )

    return opened


def turns(episode, count=5):
    return [record(episode, number, f"turn {number} of {episode}") for number in range(count)]


def write(store, rows):
    with store.tables.transaction():
        store.tables.write(Topic.MEMORIES, rows)
    store.index.update()


def count(store):
    with store.index.reading() as index:
        return index.count(MESSAGES)


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def holding(folder, needle):
    """Edge's files are sparse and large, and it fills them from the start."""

    def start(path):
        with path.open("rb") as file:
            return file.read(2**22)

    return [path.name for path in files(folder) if needle in start(path)]


def test_a_sound_index_is_not_rebuilt(opened, caplog):
    for episode in "abc":
        with opened() as store:
            write(store, turns(episode))
            store.index.scrub()
    with opened() as store:
        assert count(store) == 15
        assert store.tables.unindexed(1) == (0, [])
    assert not caplog.text


DAMAGE = {
    "deleted": shutil.rmtree,
    "no stamp": lambda folder: (folder / "stamp.json").unlink(),
    "no segments": lambda folder: shutil.rmtree(folder / "shard/segments"),
    "cut short": lambda folder: [path.write_bytes(b"x") for path in folder.rglob("page_0.dat")],
    "zeroed": lambda folder: [p.write_bytes(bytes(p.stat().st_size)) for p in folder.rglob("segment.json")],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt(opened, tmp_path, caplog, damage):
    with opened() as store:
        write(store, turns("a"))
    DAMAGE[damage](tmp_path / "data/index")
    with opened() as store:
        assert count(store) == 5
    assert "missing or damaged" in caplog.text


def test_an_index_deleted_while_it_is_open_is_rebuilt(opened, tmp_path):
    with opened() as store:
        write(store, turns("a"))
        shutil.rmtree(tmp_path / "data/index")
        write(store, turns("b"))
        assert count(store) == 10


def test_a_process_that_dies_in_a_write_loses_nothing(opened, tmp_path, caplog):
    with opened() as store:
        write(store, turns("a"))
        store.tables.write(Topic.MEMORIES, turns("b"))
    script = f"""
import os
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_connectors.qdrant.edge import EdgeIndex
EdgeIndex.write = lambda self, rows: (self._apply(rows[:2]), os._exit(9))
open_store(Settings(data={str(tmp_path / "data")!r})).index.update()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with opened() as store:
        assert count(store) == 10
    assert "damaged" in caplog.text


def killed_while_serving(folder, rows):
    """Its index has taken the rows, and has not been flushed."""
    script = f"""
import os
from wespoke.settings import Settings
from wespoke.store import open_store
from wespoke_connectors.qdrant import edge
from wespoke_schemas.topics import Topic
edge._SEAL_KB = {edge._SEAL_KB}
store = open_store(Settings(data={str(folder)!r}))
store.index.keep_up()
for row in {rows!r}:
    store.tables.write(Topic.MEMORIES, [row])
    store.index.keep_up()
os._exit(9)
"""
    assert subprocess.run([sys.executable, "-"], input=script.encode()).returncode == 9


def traces_of(episode, words):
    point_id = UUID(blake2b(record(episode, 0, "")[0].encode(), digest_size=16).hexdigest())
    traces = [episode.encode(), point_id.bytes_le, point_id.bytes, point_id.bytes[::-1]]
    return traces + [str(term).encode() for term in terms_of(words)]


@pytest.mark.parametrize("others", [5, 400])
def test_a_killed_servers_index_is_mended_and_keeps_no_stray_byte(
    opened, tmp_path, monkeypatch, caplog, others
):
    """With 400 others, one segment is sealed and two are open."""
    monkeypatch.setattr(edge, "_SEAL_KB", 100)
    folder, first = tmp_path / "data/index", turns("a")[0][0]
    erased = record("erased-episode", 0, "warfarin")
    with opened() as store:
        write(store, turns("a", others))
    changed = record("a", 1, "router")
    killed_while_serving(tmp_path / "data", [erased, (first, None), changed, *turns("b")])
    assert holding(folder, b"erased-episode")
    with opened() as store:
        write(store, [(erased[0], None)])
        assert count(store) == others + 4
        with store.index.reading() as index:
            found = index.search(MESSAGES, vector("router").tolist(), "router", 1)
        assert list(found.meaning) == list(found.words[0]) == [changed[0]]
        store.index.scrub()
    assert [
        name for trace in traces_of("erased-episode", "warfarin") for name in holding(folder, trace)
    ] == []
    assert not caplog.text


def test_each_further_kill_leaves_no_stray_byte_either(opened, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(edge, "_SEAL_KB", 100)
    with opened() as store:
        write(store, turns("a", 400))
    for kill in range(2):
        erased = record(episode := f"erased-episode-{kill}", 0, "warfarin")
        killed_while_serving(tmp_path / "data", [erased])
        with opened() as store:
            write(store, [(erased[0], None)])
            store.index.scrub()
            assert count(store) == 400
        traces = traces_of(episode, "warfarin")
        assert [name for trace in traces for name in holding(tmp_path / "data/index", trace)] == []
    assert not caplog.text


def test_unflushed_changes_are_not_trusted_after_the_machine_has_stopped(
    opened, tmp_path, monkeypatch, caplog
):
    with opened() as store:
        write(store, turns("a"))
    killed_while_serving(tmp_path / "data", turns("b"))
    monkeypatch.setattr("wespoke_connectors.qdrant.folder._this_boot", lambda: "another")
    with opened() as store:
        assert count(store) == 10
    assert "damaged" in caplog.text


def test_a_command_goes_on_from_where_a_busy_server_was(opened):
    with opened() as server, opened() as command:
        write(server, turns("a"))
        server.index.keep_up()
        server.tables.write(Topic.MEMORIES, turns("b"))
        server.index.keep_up()
        command.tables.write(Topic.MEMORIES, turns("c", 2))
        indexed = []
        command.index.update(indexed.append)
        assert (indexed, count(server), server.tables.newest_unindexed()) == ([2], 12, 0)


@pytest.mark.parametrize(("source", "says"), [("data", "out of step"), ("other", "another store")])
def test_an_older_copy_or_another_stores_index_is_rebuilt(opened, tmp_path, caplog, source, says):
    with opened(source) as store:
        write(store, turns("a", 3))
    shutil.copytree(tmp_path / source / "index", tmp_path / "copy")
    with opened() as store:
        write(store, turns("a"))
    shutil.rmtree(tmp_path / "data/index")
    shutil.move(tmp_path / "copy", tmp_path / "data/index")
    with opened() as store:
        assert count(store) == 5
    assert says in caplog.text


def test_a_store_put_back_from_a_backup_gets_a_new_index(opened, tmp_path):
    with opened() as store:
        write(store, turns("a", 1))
    shutil.copy(tmp_path / "data/store.sqlite", tmp_path / "backup")
    with opened() as store:
        write(store, turns("lost", 3))
    shutil.copy(tmp_path / "backup", tmp_path / "data/store.sqlite")
    with opened() as store:
        write(store, turns("b", 2))
        with store.index.reading() as index:
            assert set(index.sample(MESSAGES, 10)) == set(dict(turns("a", 1) + turns("b", 2)))


def test_a_newer_releases_index_is_refused_untouched(opened, tmp_path):
    with opened() as store:
        write(store, turns("a"))
    folder = tmp_path / "data/index"
    (folder / "stamp.json").write_text(json.dumps({"format_version": 99}))
    before = {path: path.stat().st_mtime_ns for path in files(folder)}
    with opened() as store:
        for use in (store.index.update, store.index.rebuild):
            with pytest.raises(StoreRefused, match="newer release"):
                use()
    assert {path: path.stat().st_mtime_ns for path in files(folder)} == before


@pytest.mark.parametrize("others", [0, 20, 400])
def test_a_scrub_leaves_no_byte_of_a_deleted_point(opened, tmp_path, monkeypatch, others):
    """With 400 others, the point is first in a sealed segment, and is then rewritten to the open one."""
    monkeypatch.setattr(edge, "_SEAL_KB", 100)
    folder, (key, _) = tmp_path / "data/index", record("erased-episode", 0, "")
    traces = traces_of("erased-episode", "haemophilia warfarin")
    with opened() as store:
        write(store, [record("erased-episode", 0, "haemophilia"), *turns("kept", others)])
        write(store, [record("erased-episode", 0, "warfarin")])
        with store.index.reading() as index:
            assert key in index.search(MESSAGES, vector("warfarin").tolist(), "", 1).meaning
        write(store, [(key, None)])
        assert sum(bool(holding(folder, trace)) for trace in traces) >= 2
        store.index.scrub()
        assert [name for trace in traces for name in holding(folder, trace)] == []
        write(store, turns("later"))
        assert count(store) == others + 5


def test_a_point_holds_no_text_and_no_name(opened, tmp_path):
    with opened() as store:
        write(store, [record("the-episode", 0, "haemophilia")])
    assert holding(tmp_path / "data/index", b"the-episode")
    for needle in (b"haemophil", b"Marguerite", b"conversation-7"):
        assert holding(tmp_path / "data/index", needle) == []


def test_busy_stores_take_turns_at_one_folder(opened, caplog):
    """File locks are held by open files, so two stores in one process compete as two processes do."""
    with opened() as first, opened() as second, opened() as third:

        def work(name, store):
            for round_ in range(8):
                write(store, turns(f"{name}{round_}"))
                with store.index.reading() as index:
                    assert index.count(MESSAGES._replace(episodes=[f"{name}{round_}"])) == 5

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, "abcd", [first, first, second, third]))
        assert count(first) == count(second) == 160
    assert not caplog.text


def test_changes_wait_for_a_server_that_is_down(opened, qdrant):
    with opened(qdrant={"url": qdrant.url}) as store:
        write(store, turns("a"))
        qdrant.down = True
        with pytest.raises(Outage):
            write(store, [*turns("b"), (turns("a")[0][0], None)])
        qdrant.down = False
        store.index.update()
        assert count(store) == qdrant.points() == 9


def test_a_server_that_lost_the_collection_is_filled_again(opened, qdrant):
    with opened(qdrant={"url": qdrant.url}) as store:
        write(store, turns("a"))
        qdrant.lose_everything()
        write(store, turns("b"))
        assert qdrant.points() == 10


def test_two_stores_share_a_server_and_no_point(opened, qdrant):
    with opened(qdrant={"url": qdrant.url}) as one, opened("other", qdrant={"url": qdrant.url}) as other:
        write(one, turns("a"))
        write(other, turns("b", 2))
        other.index.rebuild()
        assert (count(one), count(other)) == (5, 2)


def test_a_store_can_move_to_a_server_and_back(opened, qdrant, tmp_path):
    with opened() as store:
        write(store, turns("a"))
    with opened(qdrant={"url": qdrant.url}) as store:
        write(store, turns("b"))
        assert qdrant.points() == 10
        assert not (tmp_path / "data/index").exists()
    with opened() as store:
        write(store, [(key, None) for key, _ in turns("a")])
        assert count(store) == 5
    with opened(qdrant={"url": qdrant.url}) as store:
        store.index.update()
        assert qdrant.points() == 5


def test_an_update_ends_although_writes_never_do(embedded, monkeypatch):
    store = embedded().ingest(call("c0", "C: The boiler is leaking."))
    index, writes = store.store.index, []
    write = index._write

    def write_and_be_overtaken(rows, *position):
        writes.append(len(rows))
        assert len(writes) < 5
        write(rows, *position)
        store.ingest(call(f"c{len(writes)}", "C: It is still leaking."))

    monkeypatch.setattr(index, "_write", write_and_be_overtaken)
    index.update()
    index.freshen()
    assert len(writes) == 2

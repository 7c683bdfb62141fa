"""An embedded store and a view of Kafka in one data folder, where the defaults put them."""

import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.search.points import record
from wespoke.replay.targets.target import scratch
from wespoke.store import open_store
from wespoke_connectors.qdrant.base import Scope
from wespoke_schemas.topics import Topic


def index(settings, episode=None):
    """Adds a message, and counts those in the index."""
    with open_store(settings, create=True) as store:
        with store.tables.transaction():
            store.tables.write(Topic.MEMORIES, [record(episode, 0, "a turn")] if episode else [])
        store.index.update()
        with store.index.reading() as found:
            return found.count(Scope("default", ["message"]))


def holds(settings, word):
    return any(
        word in file.read_bytes() for file in Path(settings.data).glob("*index/**/*") if file.is_file()
    )


def test_neither_rebuilds_the_others_index_or_holds_up_its_replay(on_kafka, caplog):
    view, embedded = on_kafka.settings, replace(on_kafka.settings, kafka=None)
    assert [index(settings, episode) for episode in "ab" for settings in (embedded, view)] == [1, 1, 2, 2]
    assert "rebuilt" not in caplog.text
    with scratch(view) as one, scratch(embedded) as other:
        assert one != other


@pytest.mark.parametrize("beside_a_store", [False, True])
def test_the_index_that_a_view_once_kept_in_the_embedded_stores_place_is_deleted(on_kafka, beside_a_store):
    view, embedded = on_kafka.settings, replace(on_kafka.settings, kafka=None)
    if beside_a_store:
        index(embedded, "embedded-episode")
    # An earlier release's view is a file of tables that has been indexed in the same place.
    earlier = replace(embedded, data=str(on_kafka.folder / "earlier"))
    index(earlier, "kafka-episode")
    shutil.copytree(Path(earlier.data) / "index", on_kafka.data / "index", dirs_exist_ok=True)
    shutil.copy(Path(earlier.data) / "store.sqlite", on_kafka.data / "view.sqlite")
    assert holds(view, b"kafka-episode")

    open_store(view, create=True).close()
    assert not holds(view, b"kafka-episode")
    assert index(embedded) == beside_a_store
    open_store(view).close()
    assert holds(embedded, b"embedded-episode") == beside_a_store

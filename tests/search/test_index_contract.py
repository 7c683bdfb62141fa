"""One contract for Edge, the client's local mode, and the server that WESPOKE_TEST_QDRANT_URL names."""

import os
import secrets
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from qdrant_client import QdrantClient

from tests.search.points import NOON, record, vector
from wespoke_connectors.outage import Outage
from wespoke_connectors.qdrant.base import Scope
from wespoke_connectors.qdrant.edge import EdgeIndex
from wespoke_connectors.qdrant.server import ServerIndex
from wespoke_connectors.qdrant.settings import QdrantSettings

URL = os.environ.get("WESPOKE_TEST_QDRANT_URL")
MESSAGES = Scope("default", ["message"])

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")


@pytest.fixture(params=["edge", "local mode", *(["server"] if URL else [])])
def reopen(request, tmp_path):
    """Closes the index, if it is open, and opens it."""
    settings = QdrantSettings(URL, os.environ.get("WESPOKE_TEST_QDRANT_API_KEY"))
    collection, opened = f"wespoke-test-{secrets.token_hex(8)}", []

    def reopen():
        if opened:
            opened.pop().close()
        if request.param == "edge":
            opened.append(EdgeIndex(tmp_path / "shard"))
        else:
            client = QdrantClient(path=str(tmp_path)) if request.param == "local mode" else None
            opened.append(ServerIndex(settings, collection, client))
        return opened[0]

    yield reopen
    if request.param == "server":
        opened[0].drop(collection)
    opened[0].close()


@pytest.fixture
def index(reopen):
    return reopen()


def search(index, text, scope=MESSAGES, limit=10):
    return index.search(scope, vector(text).tolist(), text, limit)


def test_an_index_with_no_point_answers_with_nothing(index):
    index.write([("a/m/0000000", None)])
    assert search(index, "router").meaning == {}
    assert (index.count(MESSAGES), index.sample(MESSAGES, 5)) == (0, [])


def test_the_nearest_vector_comes_first_with_its_cosine(index):
    index.write([record("a", n, f"turn {n}") for n in range(20)])
    found = search(index, "turn 7", limit=3).meaning
    assert len(found) == 3
    assert next(iter(found.items())) == ("a/m/0000007", pytest.approx(1, abs=0.01))


def test_words_match_by_stem_whatever_their_case_or_accents(index):
    index.write([record("a", 0, "The Cafés were closing"), record("a", 1, "my router")])
    assert [list(found) for found in search(index, "the cafe closed").words] == [["a/m/0000000"]] * 2


def test_a_word_is_rare_or_common_by_the_scope_alone(index):
    index.write([record("a", 0, "refund"), record("a", 1, "router")])
    scope = MESSAGES._replace(episodes=["a"])
    (before,) = search(index, "refund", scope).words
    index.write([record("b", n, "refund", space=space) for n, space in enumerate(["default", "other"] * 9)])
    assert search(index, "refund", scope).words == [pytest.approx(before)]


@pytest.mark.parametrize("limit", [2, 20])
def test_words_score_alike_however_the_scope_is_named(index, limit):
    texts = ["refund", "a refund for my old router", "router router", "the", "refund the broken cable please"]
    index.write([record("a", number, text) for number, text in enumerate(texts)])
    by_kind = search(index, "refund router modem", MESSAGES, limit).words
    by_episode = search(index, "refund router modem", Scope("default", None, ["a"]), limit).words
    assert by_episode == [pytest.approx(scores) for scores in by_kind]
    assert [list(scores) for scores in by_episode] == [list(scores) for scores in by_kind]


@pytest.mark.parametrize(
    ("scope", "episodes"),
    [
        (MESSAGES, "abe"),
        (Scope("other", ["message"]), "c"),
        (Scope("default", ["fact", "episode"]), "d"),
        (MESSAGES._replace(episodes=["a", "c", "d"]), "a"),
        (MESSAGES._replace(episodes=[]), ""),
        (Scope("default", None, ["a", "d"]), "ad"),
        (MESSAGES._replace(since=NOON + timedelta(days=1)), "e"),
        (MESSAGES._replace(before=NOON + timedelta(days=1)), "ab"),
    ],
)
def test_every_call_keeps_to_its_scope(index, scope, episodes):
    index.write(
        [
            record("a", 0, "refund"),
            record("b", 0, "refund"),
            record("c", 0, "refund", space="other"),
            record("d", 0, "refund", kind="fact"),
            record("e", 0, "refund", at=NOON + timedelta(days=1)),
        ]
    )
    keys, found = {f"{episode}/m/0000000" for episode in episodes}, search(index, "refund", scope)
    assert set(found.meaning) == set(found.words[0]) == set(index.sample(scope, 10)) == keys
    assert index.count(scope) == len(keys)


def test_the_last_record_of_a_key_wins_and_outlives_the_process(reopen):
    kept, deleted, revived = (record("a", n, "router") for n in range(3))
    reopen().write([kept, deleted, revived, (revived[0], None)])
    reopen().write([record("a", 0, "refund"), deleted, (deleted[0], None), (revived[0], None), revived])
    index = reopen()
    assert index.count(MESSAGES) == 2
    assert list(search(index, "refund").words[0]) == [kept[0]]
    assert list(search(index, "router").words[0]) == [revived[0]]


def test_a_former_models_vector_is_passed_over(reopen):
    reopen().write([record("a", 0, "router")])
    index = reopen()
    index.write([record("a", 1, "refund", dimensions=64), record("a", 2, "refund", dimensions=64)])
    assert index.count(MESSAGES) == 1


def test_a_sample_is_bounded_and_repeatable(index):
    index.write([record("a", n, f"turn {n}") for n in range(40)])
    sample = index.sample(MESSAGES, 10)
    assert len(set(sample)) == 10
    assert index.sample(MESSAGES, 10) == sample


@pytest.mark.parametrize(("status", "says"), [(None, "cannot be reached"), (503, "503"), (401, "api_key")])
def test_a_server_that_does_not_serve_is_an_outage(status, says):
    class Failing(BaseHTTPRequestHandler):
        def do_GET(self):
            if status:
                self.send_error(status)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Failing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        index = ServerIndex(QdrantSettings(f"http://127.0.0.1:{server.server_port}"), "memories")
        with pytest.raises(Outage, match=says):
            index.write([record("a", 0, "router")])
        with pytest.raises(Outage, match=says):
            search(index, "router")
        server.shutdown()


def test_a_writer_says_when_the_server_has_lost_its_points(qdrant, caplog):
    index = ServerIndex(QdrantSettings(qdrant.url), "memories")
    index.write([record("a", 0, "router")])
    qdrant.lose_everything()
    with pytest.raises(Outage):
        index.write([record("a", 1, "refund")])
    index.write([record("a", 1, "refund")])
    assert qdrant.points() == 1
    assert "wespoke reindex" in caplog.text

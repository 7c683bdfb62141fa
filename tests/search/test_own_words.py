"""An issue that each caller words differently, among greetings, names and asides."""

from datetime import timedelta
from pathlib import Path

import msgspec
import pytest

from tests.support.calls import call
from tests.support.embedded import AT
from wespoke.demo.calls import sample_entries
from wespoke.recall.indexing.reindex import reindex
from wespoke.recall.patterns.finder import Patterns
from wespoke.recall.viewer import Viewer
from wespoke_schemas.memory import Memory
from wespoke_schemas.topics import Topic

OPERATOR = Viewer("default", operator=True)
CASES = Path(__file__).parents[2] / "evaluation/cases/issues-dev.txt"


def calls_about(issue):
    lines = CASES.read_text().partition(f"# {issue}\n")[2].partition("# ")[0].splitlines()
    at = (AT - timedelta(hours=2)).replace(tzinfo=None).isoformat()
    return [
        entry
        for n, line in enumerate(lines)
        for entry in call(f"{issue}-{n}", *line.split(" | "), who=f"{issue}-{n}", at=at)
    ]


def patterns_of(product):
    product.store.index.update()
    return Patterns(product.store, product.store.models.embedder)


def episode_vectors(product):
    memories = (msgspec.json.decode(row, type=Memory) for _, row in product.tables.scan(Topic.MEMORIES))
    return {m.conversation_id: list(memoryview(m.vector).cast("b")) for m in memories if m.kind == "episode"}


def test_an_issue_in_the_callers_own_words_rises_and_unrelated_calls_do_not(embedded):
    product = embedded().ingest(calls_about("-"))
    assert patterns_of(product).rising(OPERATOR, AT) == []
    patterns = patterns_of(product.ingest(calls_about("no heating")))
    (issue,) = patterns.rising(OPERATOR, AT)
    assert issue.callers in (5, 6, 7)
    assert issue.topics[0] == "repairs"
    assert patterns.reporting(OPERATOR, "my heating is not working", AT) in (5, 6, 7)
    assert patterns.reporting(OPERATOR, "there is a leak under my sink", AT) == 1


def test_the_demo_shows_its_outage(embedded):
    product = embedded()
    product.driver.ingest(list(sample_entries(AT)))
    (issue,) = patterns_of(product).rising(OPERATOR, AT)
    assert issue.callers >= 7
    assert "outages" in issue.topics


def test_batch_boundaries_do_not_change_a_vector(embedded):
    entries = calls_about("internet down")
    whole, by_turn = embedded().ingest(entries), embedded().ingest(*([entry] for entry in entries))
    assert episode_vectors(whole) == episode_vectors(by_turn)


def test_embedding_again_keeps_the_weight_of_each_turn(embedded):
    product = embedded().ingest(calls_about("internet down"))
    before = episode_vectors(product)
    reindex(product.store, lambda _: None, embed=True)
    assert episode_vectors(product) == {key: pytest.approx(v, abs=2) for key, v in before.items()}

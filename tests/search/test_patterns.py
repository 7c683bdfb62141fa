"""Patterns across callers, with the real models."""

from datetime import timedelta

import msgspec
import numpy as np
import pytest

from tests.support.calls import call
from tests.support.embedded import AT, InProcess
from wespoke.recall.patterns.finder import Patterns
from wespoke.recall.patterns.rising import Traffic, find_surges
from wespoke.recall.patterns.settings import PatternSettings
from wespoke.recall.patterns.wording import common_phrases, common_words, fixed_topics, words_of
from wespoke.recall.viewer import Viewer
from wespoke_connectors.formats.base import BadInput

AGENT = Viewer("default", agent_id="support")
OUTAGES = {
    "Amara Okafor": "My internet has been down since this morning and the router light is red.",
    "Tomas Lindqvist": "The internet is not working at all, my router shows a red light.",
    "Priya Raman": "I have no internet connection and the router is blinking red.",
    "Owen Gallagher": "Our internet went down and there is a red light on the router.",
    "Mei Tanaka": "Internet is down again, the router has a red light.",
    "Rafael Duarte": "My router light is red and the internet is down at 14 Quay Street.",
}
BILL = "C: I was charged twice on my bill this month."


def ago(**length):
    return (AT - timedelta(**length)).replace(tzinfo=None).isoformat()


@pytest.fixture(scope="module")
def centre(tmp_path_factory):
    """Today six callers have an outage, one calls six times about a parcel, and bills are as ever."""
    calls = [
        call(f"outage-{n}", f"C: This is {name}.", f"C: {text}", who=f"crm-{n}", at=ago(hours=n + 1))
        for n, (name, text) in enumerate(OUTAGES.items())
    ]
    calls += [call(f"bill-{n}", BILL, who=f"payer-{n}", at=ago(hours=4 * n + 1)) for n in range(48)]
    parcel, flight = "C: My parcel has not arrived yet.", "C: My flight to Rome was cancelled."
    for n in range(6):
        calls.append(call(f"parcel-{n}", parcel, who="impatient", at=ago(hours=n + 1)))
        calls.append(call(f"care-{n}", flight, who=f"flyer-{n}", at=ago(hours=1), agent_id="travel"))
        calls.append(call(f"tenant-{n}", flight, who=f"flyer-{n}", at=ago(hours=1), space="other"))
        calls.append(call(f"nobody-{n}", flight, who=None, at=ago(hours=1)))
    product = InProcess(tmp_path_factory.mktemp("centre"), scope={"pools": {"travel": ["travel"]}})
    product.ingest([entry for entries in calls for entry in entries]).store.index.update()
    yield product
    product.close()


@pytest.fixture
def patterns(centre):
    return Patterns(centre.store, centre.store.models.embedder)


def test_only_the_new_issue_of_many_callers_in_the_pool_is_rising(patterns):
    (issue,) = patterns.rising(AGENT, AT)
    assert (issue.callers, issue.usual, issue.history, issue.estimated) == (6, 0, (0,) * 7, False)
    assert "internet" in issue.words
    assert patterns.rising(AGENT, AT + timedelta(days=2)) == []
    assert len(patterns.rising(Viewer("default", operator=True), AT)) == 2


def test_similar_conversations_are_other_callers_and_there_may_be_none(patterns, centre):
    assert len(patterns.similar(AGENT, "no internet, red light on my router")) == 3
    assert len(patterns.similar(AGENT, "my parcel has not arrived")) == 1
    assert (
        patterns.similar(AGENT, "my parcel has not arrived", centre.reader.find("default", "impatient")[1])
        == []
    )
    assert patterns.similar(AGENT, "My flight to Rome was cancelled.") == []
    assert patterns.similar(AGENT, "how do I repot an orchid") == []


def test_callers_who_raised_the_same_are_counted_within_the_window(patterns):
    assert patterns.reporting(AGENT, "the internet is down, red router light", AT) == 6
    assert patterns.reporting(AGENT, "charged twice on my bill", AT, hours=12) == 3
    assert patterns.reporting(AGENT, "my parcel has not arrived", AT) == 1


def test_no_result_points_to_a_caller(patterns, centre):
    found = [patterns.rising(AGENT, AT), patterns.similar(AGENT, OUTAGES["Rafael Duarte"], limit=10)]
    assert all(found)
    shown = msgspec.json.encode(found).decode().lower()
    individuals = [centre.reader.find("default", f"crm-{n}")[1] for n in range(6)]
    for private in ["crm-", "outage-", "quay", "blinking", *" ".join(OUTAGES).lower().split(), *individuals]:
        assert private not in shown


def test_a_name_that_relatives_share_is_not_shown(embedded):
    turns = ("C: fact name = Ann Okafor", "C: The Okafor boiler is leaking all over the kitchen floor.")
    product = embedded(scripted=True)
    product.ingest([e for n in range(5) for e in call(f"c{n}", *turns, who=f"crm-{n}", at=ago(hours=1))])
    product.store.index.update()
    (issue,) = Patterns(product.store, product.store.models.embedder).rising(AGENT, AT)
    assert "boiler" in issue.words
    assert not {"ann", "okafor"} & set(issue.words)


@pytest.mark.parametrize("hours", [0, -1, float("nan"), 1e9])
def test_an_impossible_window_is_refused(patterns, hours):
    with pytest.raises(BadInput, match="hours"):
        patterns.rising(AGENT, AT, hours)


def test_wording_needs_a_crowd_and_has_no_numbers_or_free_topics():
    said = [(who, "Refunded order 4521 to <EMAIL> a@b.example") for who in "abc"] + [("d", "insulin")] * 3
    assert common_words(said, {"order"}) == ("refunded",)
    said += [(who, text) for who in "abc" for text in ("Reset the router.", "Called Okafor.")]
    assert common_phrases(said, {"okafor"}) == {"Reset the router."}
    assert fixed_topics(["Okafor's divorce", "billing"]) == ("billing",)


def test_an_apostrophe_neither_hides_an_action_nor_shows_a_name():
    plain = {"The agent has reset the customer's router.", "The agent didn’t call at one o'clock."}
    named = [
        "Reset Okafor's router.",
        "Rang O’Brien.",
        "Rang 'Okafor'.",
        "Went to John.",
        "Sent 48213's box.",
    ]
    said = [(who, text) for who in "abc" for text in (*plain, *named)]
    private = set(words_of("Okafor O'Brien, St John's Road"))
    assert common_phrases(said, private) == plain
    assert not any("'" in word or word in ("okafor", "john") for word in common_words(said, private))


def traffic(rng, issues, counts, windows):
    vectors = np.repeat(issues, counts, axis=0)
    vectors += rng.normal(size=vectors.shape) * 0.3
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Traffic(vectors.astype(np.float32), np.arange(len(vectors)), 1, windows)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("busy", [1, 3])
def test_steady_or_busy_traffic_raises_only_the_planted_issue(seed, busy):
    """Every call shares a script, which makes all of them alike at the loosest bound."""
    rng = np.random.default_rng(seed)
    issues, rates = rng.normal(size=(40, 96)) + 2 * rng.normal(size=96), rng.uniform(0.2, 8, 40)
    rates[0] = 0.2
    today = rng.poisson(rates * busy)
    today[0] = 20
    recent, earlier = traffic(rng, issues, today, 1), traffic(rng, issues, rng.poisson(rates * 7), 7)
    (surge,) = find_surges(recent, earlier, PatternSettings())
    assert set(range(20)) <= set(surge.recent)
    assert len(surge.recent) < 30


def with_cosines(cosines):
    """Unit vectors that have them."""
    np.fill_diagonal(cosines, 1)
    return np.linalg.cholesky(cosines).astype(np.float32)


@pytest.mark.parametrize(("within", "between", "issues"), [(0.5, 0.5, 1), (0.72, 0.33, 0)])
def test_a_new_store_does_not_add_two_near_issues_up_to_one(within, between, issues):
    """The six calls have about the same mean cosine in both cases."""
    cosines = np.full((40, 40), 0.17)
    cosines[:6, :6] = between
    cosines[:3, :3] = cosines[3:6, 3:6] = within
    vectors, callers = with_cosines(cosines), np.arange(40)
    recent, earlier = Traffic(vectors, callers, 1), Traffic(vectors[:0], callers[:0], 1)
    assert len(find_surges(recent, earlier, PatternSettings())) == issues


@pytest.mark.parametrize(("likeness_before", "issues"), [(0.7, 1), (0.84, 0)])
def test_a_tight_group_is_usual_if_earlier_calls_lie_just_outside_it(likeness_before, issues):
    cosines = np.full((100, 100), 0.2)
    cosines[:40, :40] = likeness_before
    cosines[:6, :6] = 0.86
    vectors, today = with_cosines(cosines), np.r_[:6, 40:50]
    before = np.setdiff1d(np.arange(100), today)
    recent, earlier = Traffic(vectors[today], today, 1), Traffic(vectors[before], before, 1, 7)
    assert len(find_surges(recent, earlier, PatternSettings())) == issues

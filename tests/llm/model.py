"""A scripted model for the fake endpoint, and a call that it can extract from."""

import re

from tests.llm.fake_endpoint import completion
from tests.support.calls import call
from tests.support.product import eventually

SUMMARY = "The customer described their bees."


def beekeeper(conversation_id="c1", hives=3, **fields):
    """A call with one claim for each hive, which only the scripted model finds."""
    turns = [f"C: I call hive {number} Queenie{number}." for number in range(hives)]
    return call(conversation_id, "A: Hello, how can I help?", *turns, **fields)


def shown(request):
    return request["messages"][1]["content"]


def reply(*claims, **story):
    fields = ("quote", "kind", "key", "value", "effect", "date")
    story = {"summary": SUMMARY, "outcome": "resolved", "topics": ["orders"]} | story
    return story | {"claims": [dict(zip(fields, claim, strict=False)) for claim in claims]}


def finds_hives(request, **options):
    names = re.findall(r"Queenie\d+", shown(request).partition("NEW")[2])
    return completion(reply(*((name, "fact", "hive", name) for name in names)), **options)


def hives(profile):
    """The values of the hive facts in a profile as JSON, checking that each was counted once."""
    found = [fact for fact in profile["facts"] if fact["key"] == "hive"]
    assert all(len(fact["evidence"]) == 1 for fact in found)
    return sorted(fact["value"] for fact in found)


def settle(store):
    """Steps until the calls under way have been recorded, and hurries nothing."""
    eventually(lambda: store.driver.step([]) or not store.driver.llm.calls_under_way)

"""Prompt tokens for a 20-turn call by a returning caller. `pytest -s` prints the figures."""

import json
from datetime import timedelta

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from tests.llm.fake_endpoint import completion
from tests.llm.model import reply, settle
from tests.support.calls import call
from tests.support.embedded import decode

EARLIER = ["C: I live in Leeds and I drive a Kia Niro.", "A: I will refund the deposit and post the form."]
KNOWN = [
    ("live in Leeds", "fact", "location", "Leeds"),
    ("Kia Niro", "fact", "vehicle", "Kia Niro"),
    ("refund the deposit", "open_item", "refund", "refund the deposit"),
    ("post the form", "open_item", "promise", "post the form"),
]
TURNS = [
    "A: Good morning, you're through to the policy team. How can I help you today?",
    "C: Hi, I've got a couple of changes to make, and I'm still chasing something from last month.",
    "A: Of course. Could I take your full name and the first line of your address?",
    "C: It's Amara Okafor. The address is one of the changes, because we left Leeds two weeks ago.",
    "A: No problem at all. What is the new address, with the town?",
    "C: It's 14 Larkfield Rise in Stroud, and the car is parked on the drive overnight.",
    "A: Thank you, I've updated that. Is it still the same vehicle on the policy?",
    "C: No, I sold the Kia. I've got a Skoda Enyaq now, the electric one.",
    "A: Lovely. That changes your premium by four pounds a month. Are you happy with that?",
    "C: I suppose so, yes. Now, what about the deposit you were going to refund?",
    "A: I can see that it went out on Tuesday, so it should be in your account by now.",
    "C: Let me look. Oh, you're right, it's there. Sorry, I hadn't checked since the weekend.",
    "A: Not to worry. Did the form we posted reach you before the move?",
    "C: No, I never saw it. Could you email it instead? Email is always best for me.",
    "A: Certainly. I'll email the form by Friday, and I need it back with a signature.",
    "C: That's fine. And please don't ring before noon, as I work nights at the hospital.",
    "A: I've noted that. Would you like to add breakdown cover while we're here?",
    "C: No thanks, it came with the car for the first three years.",
    "A: Understood. Is there anything else that I can do for you today?",
    "C: No, that's everything. Thanks very much for your help.",
]
STORY = {
    "summary": "The customer moved house and changed their car, and asked about a deposit refund. The agent "
    "updated the policy, and confirmed that the refund was paid. A form has still to reach the customer.",
    "decisions": ["The customer accepted a higher premium."],
    "actions": ["The agent updated the address.", "The agent updated the vehicle."],
}


@pytest.fixture
def returning(with_llm, endpoint):
    endpoint.script, endpoint.respond = [completion(reply(*KNOWN))], lambda _: completion(reply(**STORY))
    store = with_llm().ingest(call("earlier", *EARLIER, at="2026-05-01T10:00:00"))
    endpoint.requests.clear()
    return store


def prompt_tokens(requests):
    """With the schema, which hosted providers bill too."""
    tokenizer = Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json"))
    texts = [message["content"] for request in requests for message in request["messages"]]
    texts += [json.dumps(request["response_format"], separators=(",", ":")) for request in requests]
    tokens = sum(len(tokenizer.encode(text)) for text in texts)
    print(f"{len(requests)} calls, {tokens} tokens; the turns have {len(tokenizer.encode(' '.join(TURNS)))}")
    return tokens


def test_in_one_batch(returning, endpoint):
    returning.ingest(call("c1", *TURNS))
    assert len(endpoint.requests) == 1
    assert prompt_tokens(endpoint.requests) <= 1500


@pytest.mark.parametrize("seconds_a_turn", [10, 15])
def test_live(returning, endpoint, clock, seconds_a_turn):
    for entry in decode(call("c1", *TURNS)):
        returning.driver.step([[entry]])
        settle(returning)
        clock.ahead += timedelta(seconds=seconds_a_turn)
    returning.driver.finish()
    assert len(endpoint.requests) > 1
    assert prompt_tokens(endpoint.requests) < 4400

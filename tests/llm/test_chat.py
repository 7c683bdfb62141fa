import threading
import time

import pytest
from msgspec import Struct

from tests.llm.fake_endpoint import Answer, completion, error
from wespoke_connectors.llm.base import Prompt, Unavailable, Unusable, Usage
from wespoke_connectors.llm.chat import ChatClient
from wespoke_connectors.llm.settings import LlmSettings

PROMPT = Prompt("Count.", "my cat is Miso", {"type": "object", "properties": {"names": {"maxItems": 3}}})
GOOD = completion({"cats": 1})


class Count(Struct):
    cats: int


@pytest.fixture
def connect(endpoint):
    clients = []

    def connect(**settings):
        defaults = {"model": "m", "base_url": endpoint.url, "backoff_seconds": 0.005}
        clients.append(ChatClient(LlmSettings(**defaults | settings)))
        return clients[-1]

    endpoint.respond = lambda request: GOOD
    yield connect
    for client in clients:
        client.close()


def ask(client):
    return client.submit(PROMPT, Count).result(30)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_request_carries_the_schema_the_key_and_further_parameters(endpoint, connect):
    answer = ask(connect(api_key="sk-1\n", base_url=endpoint.url + "/", parameters={"seed": 7}))
    (request,) = endpoint.requests
    assert (answer.reply, answer.usage.prompt_tokens) == (Count(1), 900)
    assert request["response_format"]["json_schema"] == {
        "name": "reply",
        "strict": True,
        "schema": PROMPT.schema,
    }
    assert request["seed"] == 7
    assert (endpoint.keys, endpoint.paths) == ({"Bearer sk-1"}, {"/v1/chat/completions"})


@pytest.mark.parametrize(
    ("fault", "failure"),
    [
        (error(429), Unavailable),
        (error(503, message="my cat is Miso"), Unavailable),
        (Answer(b"<html>my cat is Miso</html>"), Unavailable),
        (Answer({"choices": []}), Unavailable),
        (error(400, message="my cat is Miso", code="content_filter"), Unusable),
        (completion(None, refusal="my cat is Miso"), Unusable),
        (completion('{"cats', "length"), Unusable),
        (completion('{"cats": "Miso'), Unusable),
        (completion({"cats": "Miso"}), Unusable),
    ],
)
def test_a_fault_is_retried_and_then_reported_without_the_text(endpoint, connect, fault, failure):
    client = connect(attempts=3)
    endpoint.script = [fault] * 2
    assert ask(client).reply == Count(1)
    endpoint.script = [fault] * 3
    with pytest.raises(failure) as raised:
        ask(client)
    assert len(endpoint.requests) == 6
    assert "Miso" not in str(raised.value)
    assert raised.value.__cause__ is None


@pytest.mark.parametrize("slow", [{"hold": threading.Event()}, {"trickle": True}])
def test_a_silent_or_trickling_reply_times_out(endpoint, connect, slow):
    endpoint.respond = lambda request: completion({"cats": 2}, **slow)
    with pytest.raises(Unavailable, match="timed out"):
        ask(connect(timeout_seconds=0.3, attempts=2))


def test_a_server_that_has_gone_is_an_outage(endpoint, connect):
    client = connect()
    endpoint.close()
    with pytest.raises(Unavailable, match="cannot be reached"):
        ask(client)


def test_a_wrong_key_is_named_and_not_retried(endpoint, connect):
    endpoint.script = [error(401, code="invalid_api_key")]
    with pytest.raises(Unavailable, match=r"401 \(invalid_api_key\): check the API key"):
        ask(connect())
    assert len(endpoint.requests) == 1


def test_a_cut_off_reply_gets_more_room(endpoint, connect):
    endpoint.script = [completion('{"ca', "length")]
    ask(connect(max_tokens=100))
    assert [(r["max_tokens"], r["temperature"] > 0) for r in endpoint.requests] == [(100, False), (200, True)]


def test_parameters_that_a_model_refuses_are_left_out_from_then_on(endpoint, connect):
    def reasoning_model(request):
        refused = [name for name in ("max_tokens", "temperature") if name in request]
        refused += ["response_format"] * ("maxItems" in str(request))
        return error(400, param=refused[0], code="unsupported_parameter") if refused else GOOD

    endpoint.respond = reasoning_model
    client = connect(attempts=1)
    ask(client)
    ask(client)
    assert len(endpoint.requests) == 5
    assert endpoint.requests[-1]["max_completion_tokens"] == 2000


def test_a_rate_limit_holds_back_other_calls_too(endpoint, connect):
    client = connect(attempts=1)
    endpoint.script = [error(429, {"Retry-After": "0.4"})]
    started = time.monotonic()
    with pytest.raises(Unavailable):
        ask(client)
    ask(client)
    assert time.monotonic() - started >= 0.4


def test_concurrency_is_bounded_and_a_cancelled_call_is_never_sent(endpoint, connect):
    release = threading.Event()
    endpoint.respond = lambda request: completion({"cats": 1}, hold=release)
    client = connect(concurrency=3)
    *calls, cancelled = [client.submit(PROMPT, Count) for _ in range(10)]
    wait_until(lambda: len(endpoint.requests) >= 3)
    cancelled.cancel()
    release.set()
    assert [call.result(30).reply for call in calls] == [Count(1)] * 9
    assert (endpoint.most_at_once, len(endpoint.requests)) == (3, 9)


def test_a_call_that_waits_to_be_retried_holds_up_no_other(endpoint, connect):
    client = connect(concurrency=1, backoff_seconds=60)
    endpoint.script = [error(500)]
    waiting = client.submit(PROMPT, Count)
    assert ask(client).reply == Count(1)
    assert not waiting.done()


@pytest.mark.parametrize("settings", [{"model": "m"}, {"model": "m", "base_url": "localhost:8080"}])
def test_half_configured_settings_are_refused(settings):
    with pytest.raises(ValueError, match=r"llm\.base_url"):
        LlmSettings(**settings)


@pytest.mark.parametrize(
    ("usage", "counted"),
    [
        ({"prompt_tokens": None, "completion_tokens": None}, (0, 0)),
        ({"prompt_tokens": 9, "completion_tokens": "many"}, (9, 0)),
        ([], (0, 0)),
    ],
)
def test_a_reply_is_taken_whatever_its_usage_says(endpoint, connect, usage, counted):
    endpoint.script = [Answer(GOOD.body | {"usage": usage})]
    assert ask(connect(attempts=1)) == (Count(1), Usage(*counted))

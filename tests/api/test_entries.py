"""Entries and webhooks, into the embedded pipeline."""

import gzip
import hashlib
import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from tests.formats import vendors
from tests.formats.test_webhooks import twilio_headers
from tests.support.calls import call, traffic
from tests.support.product import eventually
from tests.support.served import admin_token
from wespoke.api.limits import MOST_ENTRIES, MOST_ENTRIES_BYTES
from wespoke.masking.masker import MaskingError
from wespoke_connectors.client.http import Client
from wespoke_connectors.outage import Outage


def without(entries, *fields):
    return [{name: value for name, value in entry.items() if name not in fields} for entry in entries]


def test_bad_rows_are_named_and_good_ones_kept(api):
    first, second = call("c1", "C: hello", "A: hi")
    rows = [first, first | {"role": "Hunter2"}, "Hunter2", second]
    lines = "\r\n".join([*map(json.dumps, rows), "", '{"text": "Hunter2'])

    array = api.request("POST", "/v1/entries", rows)
    streamed = api.request(
        "POST", "/v1/entries", content=lines, headers={"Content-Type": "application/x-ndjson"}
    )

    for response, places in ((array, [1, 2]), (streamed, [1, 2, 5])):
        assert (response.status_code, response.json()["accepted"]) == (207, 2)
        assert [rejection["index"] for rejection in response.json()["rejected"]] == places
        assert "role" in response.json()["rejected"][0]["cause"]
        assert "Hunter2" not in response.text
    assert api.store.messages() == ["hello", "hi"]
    assert api.request("POST", "/v1/entries", rows[1]).status_code == 422


@pytest.mark.parametrize("layout", ["[{}, {}, {}]", '{{"entries": [{}, {}, {}]}}', "{}\n{}\n{}"])
@pytest.mark.parametrize("content_type", ["application/json", "application/x-ndjson"])
def test_what_a_strict_parser_refuses_costs_only_its_record(shared_api, layout, content_type):
    (entry,) = call("lenient", "C: hello", who="lenient")
    rows = [entry, entry | {"text": "Hunter2 \ud83d"}, entry | {"score": float("nan")}]
    body = layout.format(*map(json.dumps, rows))
    response = shared_api.request("POST", "/v1/entries", content=body, headers={"Content-Type": content_type})
    assert (response.status_code, response.json()["accepted"]) == (207, 2)
    (rejection,) = response.json()["rejected"]
    assert "UTF-8" in rejection["cause"]
    assert "Hunter2" not in response.text


def test_a_broken_element_costs_only_itself(shared_api):
    (entry,) = call("lenient", "C: hello", who="lenient")
    body = json.dumps([entry, entry | {"seq": 7}, entry]).replace(": 7", ": oops")
    receipt = shared_api.ok("POST", "/v1/entries", content=body)
    assert (receipt["accepted"], [rejection["index"] for rejection in receipt["rejected"]]) == (2, [1])
    assert shared_api.request("POST", "/v1/entries", content='{"seq": oops}').status_code == 400


def test_the_client_sends_half_an_emoji_to_be_rejected(shared_api):
    (entry,) = call("lenient", "C: hello", who="lenient")
    receipt = shared_api.client().send([entry, entry | {"text": "cut \ud83d"}])
    assert (receipt.accepted, [rejection.index for rejection in receipt.rejected]) == (1, [1])


@pytest.mark.parametrize("content_type", ["application/json", "application/x-ndjson"])
def test_a_gzipped_body_is_named_as_such(shared_api, content_type):
    body = gzip.compress(json.dumps(call("c1", "C: hello")).encode())
    response = shared_api.request("POST", "/v1/entries", content=body, headers={"Content-Type": content_type})
    assert (response.status_code, "gzip" in response.text) == (400, True)


@pytest.mark.parametrize("source", vendors.SOURCES)
def test_every_format_is_taken(shared_api, source):
    token = admin_token(shared_api.store.store, source)
    receipts = [
        shared_api.ok("POST", "/v1/entries", token=token, content=vendors.body(payload))
        for payload in vendors.SOURCES[source][1]()
    ]
    assert not any(receipt["rejected"] for receipt in receipts)
    (held,) = shared_api.ok("GET", "/v1/export?messages=true", token=token)["items"]
    assert (held["profile"]["space"], len(held["messages"])) == (source, len(vendors.TURNS))


def test_entries_take_the_keys_agent(api):
    api.client(agent_id="sales").send(without(call("c1", "C: hello"), "agent_id"))
    assert api.store.profile("crm-1").recent_interactions[0].agent_id == "sales"


def test_a_key_without_an_agent_reads_its_own_turns(api):
    client = api.client(role="agent")
    client.send(without(call("c1", "C: mine"), "agent_id") + call("c2", "C: another agent's"))
    assert [message.text for message in client.messages(client.profile("crm-1"))] == ["mine"]


def test_a_key_for_one_caller_reaches_no_other(api):
    api.client().send(call("bobs", "C: fact pet = walrus", who={"phone": "+14155550132"}))
    api.client().send(call("anonymous", "C: fact pet = otter", who=None))
    client = api.client(callers=["ann"])
    attempts = [
        *call("c1", "C: hello", who="ann"),
        *call("c2", "C: hello", who={"external_id": "ann", "phone": "+14155550132"}),
        *call("c3", "C: hello", who=None),
        *call("c4", "C: resource runbook = here", who="ann", visibility="shared"),
        *without(
            call("bobs", "C: hello", who="ann") + call("anonymous", "C: hello", who="ann"), "entry_id", "seq"
        ),
    ]
    assert [rejection.index for rejection in client.send(attempts).rejected] == [1, 2, 3, 4, 5]
    assert client.send(call("c1", "C: hello", "A: hi", who="ann")).accepted == 2
    assert api.store.conversations("ann") == ["c1"]


def test_limits_are_refused_whole(api):
    (entry,) = call("c1", "C: hello")
    many = api.request("POST", "/v1/entries", [entry] * (MOST_ENTRIES + 1))
    large = api.request("POST", "/v1/entries", content=b" " * (MOST_ENTRIES_BYTES + 1))
    assert (many.status_code, "10,000" in many.text) == (400, True)
    assert (large.status_code, "8 MiB" in large.text) == (413, True)
    assert api.store.messages() == []


def test_concurrent_senders_give_the_memory_of_a_file(serve, embedded):
    entries, api = (
        traffic(seed=3, conversations=30, callers=8),
        serve(scripted=False, cadence={"reorder_wait_seconds": 30}),
    )
    client = api.client()
    # A conversation's first two entries go together: from one alone, no gap could be told.
    requests = [
        [entry, *entries[n + 1 : n + 2] * (entry["seq"] == 0)]
        for n, entry in enumerate(entries)
        if entry["seq"] != 1
    ]
    with ThreadPoolExecutor(12) as senders:
        assert not any(receipt.rejected for receipt in senders.map(client.send, requests))
    assert api.store.export() == embedded().ingest(entries).export()


@pytest.mark.parametrize(
    "entries",
    [
        call("c1", "A: And your password?", "C: swordfish"),
        call("c1", "A: Hello", "C: Hi", "A: And your password?", "C: swordfish")[2:],
        without(call("c1", "A: And your password?", "C: swordfish"), "seq"),
    ],
    ids=["at the start", "after a gap", "without seq"],
)
def test_an_answer_that_overtakes_its_question_is_masked(serve, entries):
    api = serve(cadence={"reorder_wait_seconds": 3})
    client, (question, answer) = api.client(), entries
    with ThreadPoolExecutor() as sender:
        early = sender.submit(client.send, [answer])
        eventually(lambda: api.app.state.service.feed.waiting()[0] or early.done())
        client.send([question])
    assert early.result().accepted == 1
    assert api.store.messages() == ["And your password?", "<PASSWORD>"]


def test_turns_in_order_wait_for_nothing(serve):
    api = serve(cadence={"reorder_wait_seconds": 3600})
    client = api.client()
    for entry in call("c1", "C: order 48213", "A: ok") + without(call("c2", "C: hello", "A: hi"), "seq"):
        assert client.send([entry]).accepted == 1
    assert client.send(without(call("c3", "C: hello", "A: hi", "C: thanks"), "seq")).accepted == 3


def test_an_entry_that_cannot_be_masked_is_rejected_alone(api, monkeypatch):
    masker = api.store.store.models.masker
    mask = masker.mask

    def failing(state, role, text, **options):
        if text == "unreadable":
            raise MaskingError("masking failed")
        return mask(state, role, text, **options)

    monkeypatch.setattr(masker, "mask", failing)
    entries = (
        call("c1", "C: hello") + call("c2", "C: unreadable") + without(call("c3", "C: unreadable"), "seq")
    )
    receipt = api.client().send(entries)
    assert (receipt.accepted, [rejection.index for rejection in receipt.rejected]) == (1, [1, 2])
    assert api.store.messages() == ["hello"]


def test_a_failed_step_is_not_acknowledged_and_fails_no_other_conversation(api, monkeypatch):
    extractor = api.store.store.models.extractor
    extract = extractor.extract

    def failing(batches):
        texts = [turn.text for batch in batches for turn in batch.turns]
        if "bug" in texts:
            raise RuntimeError("Hunter2")
        if "outage" in texts:
            raise Outage("The model is away.")
        return extract(batches)

    monkeypatch.setattr(extractor, "extract", failing)
    mixed = api.request("POST", "/v1/entries", call("c1", "C: bug") + call("c2", "C: fine"))
    assert (mixed.is_success, "Hunter2" in mixed.text) == (False, False)
    assert api.request("POST", "/v1/entries", call("c3", "C: outage")).status_code == 503
    assert api.store.messages() == ["fine"]


def test_timers_fall_due_without_traffic(serve):
    api = serve(memory={"message_days": 0.5 / 86_400})
    api.client().send(call("c1", "C: hello"))
    eventually(lambda: not api.store.messages())


class TestWebhooks:
    SMS = (
        ("To", "+14155550100"),
        ("MessageSid", "SM1"),
        ("From", "+14155550132"),
        ("Body", "fact pet = heron"),
    )

    def twilio(self, api, signed_url, token):
        headers = twilio_headers(signed_url, dict(self.SMS), token)
        return api.http.post("/v1/webhooks/twilio?site=1", content=urlencode(self.SMS), headers=headers)

    def test_twilio_behind_a_proxy(self, serve):
        hook = {"secrets": ["token"], "space": "uk", "agent_id": "sms-bot"}
        api = serve(api={"twilio": hook, "public_url": "https://memory.example/"})
        url = "https://memory.example/v1/webhooks/twilio?site=1"

        assert self.twilio(api, url, "wrong").status_code == 403
        assert api.store.messages() == []
        for _ in range(2):
            response = self.twilio(api, url, "token")
            assert response.headers["Content-Type"].startswith("text/xml")
            assert (response.status_code, api.store.messages()) == (200, ["fact pet = heron"])
        with Client(api.url, admin_token(api.store.store, "uk")) as client:
            assert client.profile("+14155550132").recent_interactions[0].agent_id == "sms-bot"

    def test_without_a_secret_it_is_off(self, api):
        assert self.twilio(api, f"{api.url}/v1/webhooks/twilio?site=1", "").status_code == 403

    def test_slack(self, serve):
        api = serve(api={"slack": {"secrets": ["token"]}})

        def post(payload):
            body, sent = vendors.body(payload), str(int(time.time()))
            digest = hmac.new(b"token", f"v0:{sent}:".encode() + body, hashlib.sha256).hexdigest()
            headers = {"X-Slack-Request-Timestamp": sent, "X-Slack-Signature": f"v0={digest}"}
            return api.http.post("/v1/webhooks/slack", content=body, headers=headers)

        assert post({"type": "url_verification", "challenge": "abc"}).text == "abc"
        assert post(vendors.slack()[0]).status_code == 200
        assert api.store.messages() == [vendors.TURNS[0][1]]

"""The API as its client uses it."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.calls import call
from tests.support.served import serving
from wespoke.api.call import PAGE, list_page
from wespoke_connectors.client.http import Client, Refused
from wespoke_connectors.outage import Outage
from wespoke_schemas.api import ItemChange, NewItem
from wespoke_schemas.reading.context import CLOSING


def values(client, who="crm-1"):
    return sorted(item.value for item in client.profile(who).items())


def ago(**interval):
    return (datetime.now(UTC) - timedelta(**interval)).replace(tzinfo=None).isoformat()


def test_what_is_sent_can_be_read_at_once(serve):
    client = serve(scripted=False).client(agent_id="support")
    assert client.profile("+14155550132") is None
    assert "Past conversations: 0" in client.context("+14155550132")

    turns = ("A: Who am I speaking with?", "C: My name is Amara Okafor.", "C: My card is 4111 1111 1111 1111")
    receipt = client.send(call("c1", *turns, who={"phone": "+14155550132"}))

    assert (receipt.accepted, receipt.rejected) == (3, [])
    assert 'Name: "Amara Okafor"' in client.context("+1 (415) 555-0132")
    assert client.search("+14155550132", "card", ["message"])[0].text == "My card is <CARD>"
    profile = client.profile("+14155550132")
    assert [episode.conversation_id for episode in client.episodes(profile)] == ["c1"]
    assert [message.role for message in client.messages(profile, "c1")] == ["agent", "customer", "customer"]


def test_pages_give_everything_once(api):
    client = api.client()
    client.send([entry for n in range(230) for entry in call(f"c{n}", "C: hello there", who=f"crm-{n}")])
    client.send(
        call("long", *(f"C: fact toy + thing{chr(97 + n // 26)}{chr(97 + n % 26)}x" for n in range(120)))
    )

    assert sorted(p.identities.external_id[0] for p in client.profiles()) == sorted(
        f"crm-{n}" for n in range(230)
    )
    assert len({message.entry_id for message in client.messages(client.profile("crm-1"), "long")}) == 120
    assert api.ok("GET", "/v1/profiles?limit=230")["next"] is None
    first = api.ok("GET", "/v1/export?limit=200")
    assert len(api.ok("GET", "/v1/export", params={"after": first["next"]})["items"]) == 30


@pytest.mark.parametrize("path", ["{caller}/items", "/v1/shared"])
def test_paging_skips_nothing_when_each_item_is_deleted(api, path):
    toys = (f"C: fact toy + {toy}" for toy in ("kite", "drum", "doll", "ball", "yoyo"))
    api.client().send(call("c1", *toys))
    for name in "abcde":
        api.ok("POST", "/v1/shared", {"kind": "resource", "key": name, "value": "the wiki"})
    path = path.format(caller=f"/v1/profiles/{api.store.profile('crm-1').individual_id}")
    deleted, after = 0, ""
    while after is not None:
        page = api.ok("GET", path, params={"limit": 2, "after": after})
        deleted += sum(api.ok("DELETE", f"{path}/{item['id']}")["done"] for item in page["items"])
        after = page["next"]
    assert (deleted, api.ok("GET", path)["items"]) == (5, [])


def test_a_page_may_end_among_equal_keys():
    left, seen, after = ["1a", "2c", "2b", "2a", "3a"], [], ""
    while after is not None:
        page = list_page(left, after, 2, lambda name: int(name[0]))
        seen, after = seen + page.items, page.next
        left.remove(page.items[0])
    assert seen == ["1a", "2c", "2b", "2a", "3a"]


def test_the_client_lists_the_items_as_they_were_at_the_start(api):
    client = api.client()
    names = [f"thing{chr(97 + n // 26)}{chr(97 + n % 26)}x" for n in range(PAGE + 1)]
    client.send(call("c1", *(f"C: fact toy + {name}" for name in names)))
    profile = client.profile("crm-1")
    items = client.items(profile)
    first = next(items)
    client.send(call("c2", *(f"C: fact game + {name}" for name in names)))
    assert sorted(item.value for item in (first, *items)) == names


def test_a_date_alone_is_its_midnight(api):
    api.client().send(call("c1", "C: hello"))
    caller = f"/v1/profiles/{api.store.profile('crm-1').individual_id}"
    dates = {"due_at": "2097-01-05", "expires_at": "2097-02-01"}
    api.ok("POST", f"{caller}/items", {"kind": "open_item", "key": "callback", "value": "2097-01-05"} | dates)

    (item,) = api.ok("GET", f"{caller}?at=2097-01-31")["open_items"]
    assert (item["due_at"], item["value"]) == ("2097-01-05T00:00:00Z", "2097-01-05")
    assert api.ok("POST", "/v1/profiles/find", {"customer": "crm-1", "at": "2097-02-02"})["open_items"] == []
    assert api.request("GET", f"{caller}?at=2097-02-30").status_code == 400
    assert api.request("POST", "/v1/context", {"at": "2097-02-30"}).status_code == 400


def test_edits(api):
    client = api.client()
    client.send(
        call("c1", "C: fact address = Quay Street", "C: open_item refund = kettle", "C: fact pet = heron")
    )
    profile = client.profile("crm-1")
    ids = {item.key: item.id for item in client.items(profile)}

    assert client.change_item(profile, ids["address"], ItemChange(value="Mill Lane"))
    assert client.close_item(profile, ids["refund"])
    assert client.delete_item(profile, ids["pet"])
    assert client.add_item(
        profile, NewItem(kind="open_item", key="visit", value="boiler", due_at=datetime(2030, 1, 2))
    )
    api.ok(
        "PATCH", f"/v1/profiles/{profile.individual_id}", {"summary": "Moving house.", "topics": ["moving"]}
    )

    edited = client.profile("crm-1")
    assert (values(client), edited.summary, edited.topics) == (
        ["Mill Lane", "boiler"],
        "Moving house.",
        ("moving",),
    )
    assert edited.open_items[0].due_at == datetime(2030, 1, 2, tzinfo=UTC)
    assert [past.value for past in client.history(profile, "address")] == ["Quay Street"]
    assert b"heron" not in api.store.disk()
    for item_id in (ids["pet"], ".."):
        with pytest.raises(Refused, match="no item"):
            client.delete_item(profile, item_id)


def test_shared_memory(api):
    api.ok("POST", "/v1/shared", {"kind": "resource", "key": "runbook", "value": "the ops wiki"})
    client = api.client(agent_id="support")
    (item,) = client.shared_memory()
    api.ok("PATCH", f"/v1/shared/{item.id}", {"value": "the handbook"})

    assert "the handbook" in client.context(None)
    (hit,) = client.search("first-time-caller", "where is the runbook")
    assert hit.item.value == "the handbook"
    api.ok("DELETE", f"/v1/shared/{hit.item.id}")
    assert not list(client.shared_memory())


def test_linking_and_unlinking(api):
    client = api.client()
    client.send(
        call("c1", "C: fact pet + heron") + call("c2", "C: fact pet + otter", who={"phone": "+14155550132"})
    )
    client.link(client.profile("crm-1"), "+14155550132")
    assert values(client, "+14155550132") == ["heron", "otter"]
    client.unlink(client.profile("crm-1"), "+14155550132")
    assert (values(client), values(client, "+14155550132")) == (["heron"], ["otter"])


def test_erasure_leaves_no_byte_and_holds_against_a_replay(api):
    client, said = api.client(), call("c1", "C: fact pet = heron", who="ann-7731", at=ago(minutes=2))
    client.send(said)
    assert client.search("ann-7731", "pet")
    assert client.export(client.profile("ann-7731"))[0].messages[0].text == "fact pet = heron"

    erased = client.erase("ann-7731")
    client.send(said)

    assert (erased.known, erased.done) == (True, True)
    assert (client.profile("ann-7731"), client.sessions(conversation_id="c1")) == (None, [])
    assert not any(word in api.store.disk() for word in (b"heron", b"ann-7731"))
    actions = [entry["action"] for entry in api.ok("GET", "/v1/audit")["items"]]
    assert actions[-2:] == ["export", "erase"]


def test_clearing_must_say_how_much(api):
    client = api.client()
    client.send(call("c1", "C: hello", who="a") + call("c2", "C: hello", who="b", agent_id="sales"))
    client.send(call("c3", "C: hello", who="c"))
    assert api.request("POST", "/v1/clear", {}).status_code == 400
    api.ok("POST", "/v1/clear", {"agent_id": "sales"})
    api.ok("DELETE", f"/v1/profiles/{client.profile('c').individual_id}")
    assert [profile.identities.external_id for profile in client.profiles()] == [("a",)]
    api.ok("POST", "/v1/clear", {"everything": True})
    assert not list(client.profiles())


def test_switches_and_revocations_need_no_restart(api):
    created = api.ok("POST", "/v1/keys", {"name": "bot", "agent_id": "support"})
    client = Client(api.url, created["token"])
    client.send(call("c1", "C: preference seat = aisle", at=ago(days=1)))
    assert "Preferences:" in client.context("crm-1")

    api.ok("PATCH", "/v1/agents/support", {"context": {"preferences": False}})
    assert "Preferences:" not in client.context("crm-1")
    assert "Preferences:" in client.context("crm-1", preferences=True)
    api.ok("PATCH", "/v1/agents/support", {"memory": False})
    assert client.context("crm-1") == ""
    api.ok("DELETE", "/v1/agents/support")
    assert "Preferences:" in client.context("crm-1")

    api.ok("DELETE", f"/v1/keys/{created['key']['id']}")
    with pytest.raises(Refused) as refusal:
        client.context("crm-1")
    assert refusal.value.status == 401


def test_an_agents_id_may_hold_slashes(shared_api):
    shared_api.ok("PATCH", "/v1/agents/arn%3Aconnect%2Fagent%2F7", {"memory": False})
    assert shared_api.client(agent_id="arn:connect/agent/7").context("crm-1") == ""


def test_a_query_adds_similar_conversations_as_the_agents_switches_say(api):
    said = "C: my broadband router keeps dropping the connection"
    client = api.client(agent_id="support")
    client.send([entry for n in range(5) for entry in call(f"c{n}", said, who=f"crm-{n}")])

    def shown(**choices):
        block = client.context("crm-0", query="the router drops my connection", **choices)
        return block.partition("Other callers with a similar issue:")[2].count("\n- ")

    assert (shown(), shown(similar=10), shown(similar=0)) == (3, 4, 0)
    assert len(client.similar("the router drops my connection", limit=10)) == 5
    assert not api.client(callers=["crm-0"]).similar("the router drops my connection")
    api.ok("PATCH", "/v1/agents/support", {"similar_threshold": 0.99})
    assert shown() == 0


def test_several_pools_are_never_taken_for_no_memory(serve):
    api = serve(scope={"isolate_agents": True})
    api.client().send(call("c1", "C: fact pet = heron") + call("c2", "C: fact pet = otter", agent_id="sales"))
    assert api.request("POST", "/v1/context", {"customer": "crm-1"}).json()["code"] == "several_pools"
    block = api.ok("POST", "/v1/context", {"customer": "crm-1", "agent_id": "sales"})["block"]
    assert ("otter" in block, "heron" in block, block.endswith(CLOSING)) == (True, False, True)


class TestSessions:
    def test_another_channel_reads_the_masked_turns(self, api):
        client = api.client(agent_id="support")
        client.send(call("old", "C: long ago", at=ago(minutes=31)))
        client.send(call("call", "A: Your PIN?", "C: 4821", at=ago(minutes=2), channel="voice"))
        client.send(call("text", "C: here is the photo", at=ago(minutes=1), channel="sms"))

        sessions = client.sessions("crm-1")

        assert [[m.text for m in s.messages] for s in sessions] == [
            ["here is the photo"],
            ["Your PIN?", "<PIN>"],
        ]
        assert client.sessions("crm-1", "call") == sessions[1:]
        later = {"customer": "crm-1", "at": sessions[0].expires_at.isoformat()}
        assert api.ok("POST", "/v1/sessions", later) == {"results": []}

    def test_before_the_caller_is_identified(self, api):
        client = api.client(agent_id="support")
        client.send(call("c1", "C: my boiler is leaking", who=None, at=ago(minutes=1)))
        assert client.sessions(conversation_id="c1")[0].messages[0].text == "my boiler is leaking"

    def test_a_reused_id_does_not_mix_callers(self, api):
        client = api.client()
        client.send(call("line-1", "C: first caller", who="a", at=ago(minutes=5)))
        client.send(call("line-1", "C: second caller", who="b", at=ago(minutes=1)))
        (session,) = client.sessions(conversation_id="line-1")
        assert [message.text for message in session.messages] == ["second caller"]

    def test_a_thread_that_goes_on_for_years_gives_only_this_sitting(self, api):
        client = api.client()
        times = (ago(days=400), ago(minutes=45), ago(minutes=20), ago(minutes=1))
        turns = call("thread", "C: last year", "C: alpha", "C: beta", "C: gamma")
        client.send([turn | {"timestamp": at} for turn, at in zip(turns, times, strict=True)])
        assert [message.text for message in client.sessions("crm-1")[0].messages] == [
            "alpha",
            "beta",
            "gamma",
        ]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/v1/search", {"query": "x", "kinds": ["Hunter2"]}, 400),
        ("POST", "/v1/search", {"query": "Hunter2" * 1000}, 400),
        ("POST", "/v1/search", {"query": "x", "Hunter2": 1}, 400),
        ("POST", "/v1/search", {"query": "Hunter2", "customer": ""}, 400),
        ("POST", "/v1/context", {"customer": "Hunter2", "at": "0001-01-01T00:00:00+10:00"}, 400),
        ("POST", "/v1/context", {"customer": "Hunter2", "individual_id": "Hunter2"}, 400),
        ("POST", "/v1/profiles/find", {"customer": "Hunter2"}, 404),
        ("PATCH", "/v1/agents/a", {"Hunter2": True}, 400),
        ("GET", "/v1/profiles?limit=Hunter2", None, 400),
        ("GET", "/v1/profiles?at=Hunter2", None, 400),
        ("POST", "/v1/entries?format=Hunter2", {}, 400),
        ("GET", "/v1/Hunter2", None, 404),
        ("PUT", "/v1/profiles/Hunter2", None, 405),
    ],
)
def test_a_refusal_has_a_cause_and_repeats_nothing(shared_api, method, path, body, status):
    response = shared_api.request(method, path, body)
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert response.json()["detail"]
    assert "Hunter2" not in response.text


def test_a_misspelt_option_is_named(shared_api):
    assert "max_token" in shared_api.request("POST", "/v1/context", {"max_token": 200}).json()["detail"]


def test_a_key_that_asks_too_fast_slows_no_other(serve):
    api = serve(api={"requests_per_second": 2})
    other = api.key()
    responses = [api.request("GET", "/v1/me") for _ in range(50)]
    assert {response.headers["Retry-After"] for response in responses if response.status_code == 429} == {"1"}
    assert api.request("GET", "/v1/me", token=other).status_code == 200


def test_a_server_that_is_gone_is_an_outage(embedded):
    with serving(embedded()) as api:
        client = api.client()
    with pytest.raises(Outage, match="does not answer"):
        client.context("crm-1")


def test_a_wrong_url_is_not_taken_for_an_unknown_caller_or_an_outage(api):
    with pytest.raises(ValueError, match="http://"):
        Client(api.url.removeprefix("http://"), api.token)
    with Client(f"{api.url}/v1", api.token) as client, pytest.raises(Refused, match="no such route"):
        client.profile("crm-1")


def test_a_fault_in_the_server_is_an_outage_to_an_agent(api, monkeypatch):
    monkeypatch.setattr("wespoke.access.view.View.context", lambda *_: 1 / 0)
    with pytest.raises(Outage):
        api.client().context("crm-1")


def test_the_client_sends_a_single_entry(api):
    assert api.client().send(call("c1", "C: hello")[0]).accepted == 1

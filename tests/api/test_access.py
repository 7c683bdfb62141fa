"""Every route and tool, with every sort of key. Each secret word is in one place, so a leak names itself."""

import json
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest

from tests.support.calls import call
from tests.support.embedded import InProcess
from tests.support.served import admin_token, serving
from wespoke_connectors.client.http import Client
from wespoke_connectors.client.tools import TOOLS, MemoryTools

JUST_NOW = (datetime.now(UTC) - timedelta(minutes=1)).replace(tzinfo=None).isoformat()
CALLS = [
    call("ann-1", "C: fact pet = heron", "C: fact health = asthma", "C: preference seat = aisle", who="ann"),
    call("ann-2", "C: I made marmalade", who="ann"),
    call("ann-3", "C: I rode a zeppelin", who="ann", agent_id="sales"),
    call("bob-1", "C: fact pet = walrus", who="bob"),
    call("bob-2", "C: fact health = obsidian", who="bob", agent_id="vaultbot"),
    call("nobody-1", "C: I play the bassoon", who=None),
    call("team-1", "C: resource runbook = lighthouse", who=None, visibility="shared"),
    call("team-2", "C: resource runbook = catacomb", who=None, visibility="shared", agent_id="vaultbot"),
    call("ann-1", "C: fact pet = tangerine", who="ann", space="other"),
]
ANN_ITEMS, NOTE, SHARED = {"heron", "asthma", "aisle"}, {"origami"}, {"lighthouse"}
ITEMS = ANN_ITEMS | NOTE | SHARED | {"walrus"}
SUPPORT = ITEMS | {"marmalade", "bassoon"}
SPACE = SUPPORT | {"zeppelin", "obsidian", "catacomb"}
WORDS = SPACE | {"tangerine"}
READ, SUPERVISE = {"read"}, {"read", "write", "edit", "export", "monitor"}


class Key(NamedTuple):
    grant: dict
    may: set
    sees: set


KEYS = {
    "admin": Key({"role": "admin"}, SUPERVISE | {"identify", "erase", "administer"}, SPACE),
    "supervisor": Key({"role": "supervisor"}, SUPERVISE | {"identify", "erase"}, SPACE),
    "producer": Key({"role": "producer"}, {"write"}, set()),
    "reader": Key({"role": "reader"}, READ, ITEMS),
    "support": Key({"agent_id": "support"}, {"read", "write"}, SUPPORT),
    "sales": Key({"agent_id": "sales"}, {"read", "write"}, ITEMS | {"zeppelin"}),
    "another pool": Key({"agent_id": "vaultbot", "role": "reader"}, READ, {"obsidian", "catacomb"}),
    "memory off": Key({"agent_id": "muted", "role": "reader"}, READ, set()),
    "one agent's admin": Key({"role": "admin", "agent_id": "support"}, SUPERVISE, SUPPORT),
    "one kind": Key({"role": "admin", "kinds": ["preference"]}, SUPERVISE, {"aisle"}),
    "no kind": Key({"role": "reader", "kinds": []}, READ, set()),
    "one field": Key({"role": "admin", "fields": ["pet"]}, SUPERVISE, {"heron", "walrus"}),
    "a hidden field": Key(
        {"role": "admin", "hidden_fields": ["health"]},
        SUPERVISE,
        {"heron", "aisle", "walrus", "lighthouse", "catacomb"},
    ),
    "one caller": Key(
        {"role": "admin", "callers": ["ann"]},
        SUPERVISE,
        ANN_ITEMS | NOTE | SHARED | {"marmalade", "zeppelin", "catacomb"},
    ),
    "another space": Key({"space": "other"}, SUPERVISE | {"identify", "erase", "administer"}, {"tangerine"}),
}

CALLER = "/v1/profiles/{individual_id}"
ITEM = CALLER + "/items/{item_id}"
NAMED = [{"customer": "ann"}, {"customer": "bob"}, {"individual_id": "{individual_id}"}]
ASKED = [{"query": "what was said", **who} for who in [*NAMED, {"customer": "stranger"}, {}]]
SPOKEN = [{"conversation_id": entries[0]["conversation_id"]} for entries in CALLS]

PUBLIC = {
    "GET /",
    "GET /console/{name}",
    "GET /healthz",
    "GET /readyz",
    "GET /metrics",
    "GET /openapi.json",
    "GET /openapi.json/openapi.json",
    "GET /openapi.json/{path}",
    "POST /v1/webhooks/twilio",
    "POST /v1/webhooks/slack",
}
READS = {
    "GET /v1/me": (None, [None]),
    "GET /v1/profiles": ("read", [None]),
    "POST /v1/profiles/find": ("read", NAMED),
    f"GET {CALLER}": ("read", [None]),
    f"GET {CALLER}/items": ("read", [None]),
    f"GET {CALLER}/history": ("read", [None]),
    f"GET {CALLER}/episodes": ("read", [None]),
    f"GET {CALLER}/messages": ("read", [None]),
    f"GET {CALLER}/pools": ("read", [None]),
    f"GET {CALLER}/markdown": ("read", [None]),
    f"GET {CALLER}/export": ("export", [None]),
    f"GET {CALLER}/csv": ("export", [None]),
    "POST /v1/callers/list": ("read", [{}, {"query": "bob"}]),
    "POST /v1/callers/csv": ("export", [{}]),
    "GET /v1/callers/overview": ("read", [None]),
    "GET /v1/export": ("export", [None]),
    "GET /v1/shared": ("read", [None]),
    "POST /v1/context": ("read", [*ASKED, {"customer": "ann", "agent_id": "sales"}]),
    "POST /v1/search": ("read", [asked | {"limit": 100} for asked in ASKED]),
    "POST /v1/sessions": ("read", NAMED + SPOKEN),
    "POST /v1/similar": ("read", ASKED),
    "GET /v1/rising": ("read", [None]),
    "GET /v1/keys": ("administer", [None]),
    "GET /v1/agents": ("administer", [None]),
    "GET /v1/agents/{agent_id}": ("administer", [None]),
    "GET /v1/audit": ("administer", [None]),
    "GET /v1/status": ("monitor", [None]),
    "GET /v1/status/history": ("monitor", [None]),
    "GET /v1/dead-letters": ("monitor", [None]),
}
"""The permission that a route needs, and bodies to try it with."""

FOREIGN_ENTRY = call("bob-2", "C: fact health = changed", who="bob", agent_id="vaultbot", space="default")
CHANGES = {
    f"PATCH {CALLER}": ("edit", {"summary": "changed"}),
    f"DELETE {CALLER}": ("erase", None),
    f"POST {CALLER}/items": ("edit", {"kind": "fact", "key": "health", "value": "changed"}),
    f"PATCH {ITEM}": ("edit", {"value": "changed"}),
    f"DELETE {ITEM}": ("edit", None),
    f"POST {ITEM}/close": ("edit", None),
    f"POST {CALLER}/link": ("identify", {"customer": "ann"}),
    f"POST {CALLER}/unlink": ("identify", {"customer": "bob"}),
    "POST /v1/erase": ("erase", {"individual_id": "{individual_id}"}),
    "POST /v1/clear": ("administer", {"pool": "vault"}),
    "POST /v1/shared": ("edit", {"kind": "resource", "key": "health", "value": "changed"}),
    "PATCH /v1/shared/{item_id}": ("edit", {"value": "changed"}),
    "DELETE /v1/shared/{item_id}": ("edit", None),
    "POST /v1/keys": ("administer", {"name": "new", "role": "admin"}),
    "DELETE /v1/keys/{key_id}": ("administer", None),
    "PATCH /v1/agents/{agent_id}": ("administer", {"memory": False}),
    "DELETE /v1/agents/{agent_id}": ("administer", None),
    "POST /v1/entries": ("write", [FOREIGN_ENTRY[0] | {"entry_id": "new", "seq": 1}]),
    "POST /v1/try": ("read", {"conversations": [[{"role": "customer", "text": "fact health = changed"}]]}),
    "POST /v1/notes": ("write", {"customer": "bob", "text": "changed", "kind": "do_not"}),
}
"""Each is aimed at Bob's health in the vault pool, or as near to it as the route can be."""
MAY_CHANGE_IT = {
    "admin": set(CHANGES),
    "supervisor": {route for route, (needs, _) in CHANGES.items() if needs != "administer"},
    "producer": {"POST /v1/entries", "POST /v1/notes"},
    "support": {"POST /v1/notes"},
    "sales": {"POST /v1/notes"},
    "one agent's admin": {"POST /v1/notes"},
    # Limits by kind and by field are on what a key sees. What it may send is up to its role.
    **{name: {"POST /v1/entries", "POST /v1/notes"} for name in ("one kind", "one field", "a hidden field")},
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    store = InProcess(
        tmp_path_factory.mktemp("access"),
        scripted=True,
        scope={"pools": {"vault": ["vaultbot"]}},
        agents={"muted": {"memory": False}},
    )
    store.ingest([entry | {"timestamp": JUST_NOW} for entries in CALLS for entry in entries])
    with serving(store) as served:
        served.ok("POST", "/v1/notes", {"customer": "ann", "text": "Folds origami"})
        served.tokens = {
            name: admin_token(store.store, "other") if "space" in key.grant else served.key(**key.grant)
            for name, key in KEYS.items()
        }
        served.individuals = [store.view(space=s).find(w) for s, w in [("default", "ann"), ("other", "ann")]]
        served.individuals += [store.view().find("bob"), "shared"]
        yield served
    store.close()


def send(world, route, body, token, pool=None, **names):
    method, path = route.split()
    names = {"individual_id": "x", "item_id": "x", "key_id": "x", "agent_id": "vaultbot-2", **names}
    body = json.loads(json.dumps(body).replace("{individual_id}", names["individual_id"]))
    query = {"messages": "true"}
    if pool and route in READS and body is not None:
        body["pool"] = pool
    elif pool:
        query["pool"] = pool
    return world.request(method, path.format(**names), body, token, params=query)


def words_in(text):
    return {word for word in WORDS if word in text.lower()}


def test_no_route_is_left_out(world):
    routes = {
        f"{method} {route.path_format}"
        for route in world.app.routes
        for method in getattr(route, "methods", ["MOUNT"])
        if method not in ("OPTIONS", "HEAD")
    }
    assert routes == PUBLIC | READS.keys() | CHANGES.keys()


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wsp_0_0", "Basic {token}", "Bearer {token}0"])
def test_every_route_needs_a_key(world, header):
    headers = {"Authorization": header.format(token=world.token)} if header else {}
    for route in READS | CHANGES:
        method, path = route.split()
        response = world.http.request(method, path.replace("{", "").replace("}", ""), headers=headers)
        assert (route, response.status_code) == (route, 401)
        assert response.headers["WWW-Authenticate"] == "Bearer"


def test_public_routes_hold_no_memory(world):
    for route in PUBLIC:
        method, path = route.split()
        assert not words_in(world.http.request(method, path).text)


@pytest.mark.parametrize("name", KEYS)
def test_a_key_reads_exactly_its_share(world, name):
    key, seen = KEYS[name], set()
    for route, (needs, bodies) in READS.items():
        for body in bodies:
            by_id = "{individual_id}" in route + json.dumps(body)
            for individual_id in world.individuals if by_id else ["x"]:
                for pool in (None, "default", "vault"):
                    response = send(world, route, body, world.tokens[name], pool, individual_id=individual_id)
                    assert response.status_code in (200, 403, 404, 409), (route, response.text)
                    if needs and needs not in key.may:
                        assert response.status_code == 403, route
                    assert words_in(response.text) <= key.sees, route
                    seen |= words_in(response.text)
    assert seen == key.sees


@pytest.mark.parametrize("name", KEYS)
def test_a_tool_finds_only_its_keys_share_of_its_one_caller(world, name):
    assert set(TOOLS) == {"search_memory", "save_to_memory"}
    with Client(world.url, world.tokens[name]) as client:
        found = MemoryTools(client, "ann").call("search_memory", {"query": "what was said", "limit": 20})
        other = MemoryTools(client, "ann").call("search_memory", {"query": "pet", "customer": "bob"})
        if "POST /v1/notes" not in MAY_CHANGE_IT.get(name, ()) and name != "another space":
            assert MemoryTools(client, "bob").call("save_to_memory", {"text": "changed"}).failed
    assert words_in(found.text) == KEYS[name].sees - {"walrus", "obsidian", "bassoon"}
    assert other.failed


@pytest.mark.parametrize("name", [name for name in KEYS if name != "admin"])
def test_a_key_changes_nothing_beyond_its_share(world, name):
    def held():
        paths = (
            "/v1/export?messages=true&at=2030-01-01T00:00:00Z",
            "/v1/shared?pool=vault",
            "/v1/keys",
            "/v1/agents",
        )
        return [world.ok("GET", path) for path in paths]

    before, bob = held(), world.store.profile("bob", pool="vault")
    target = {
        "individual_id": bob.individual_id,
        "item_id": bob.facts[0].id,
        "key_id": world.token.split("_")[1],
    }
    token = admin_token(world.store.store, "third") if name == "another space" else world.tokens[name]
    for route, (needs, body) in CHANGES.items():
        if route not in MAY_CHANGE_IT.get(name, ()):
            response = send(world, route, body, token, "vault", **target)
            assert response.status_code == 403 if needs not in KEYS[name].may else response.status_code < 500
            assert not words_in(response.text)
            assert held() == before, route

"""Nothing crosses a space, pool, agent, caller, kind or field limit, on any read path."""

import pytest
from msgspec import json

from tests.support.calls import call
from tests.support.embedded import AT, InProcess
from wespoke.access.grant import PERMISSIONS, Grant
from wespoke.access.keys import authenticate, create_key, list_keys, revoke_key
from wespoke.access.view import View
from wespoke.recall.search.searcher import Searcher
from wespoke.refusals import Forbidden, NotFound
from wespoke_schemas.topics import handle_key

ADMIN = Grant(role="admin")
ANN = frozenset({handle_key("default", "external_id:ann")})
PHONE = "+14155550132"

ANN_FACTS = {"asthma", "welsh"}
ANN_ITEMS = ANN_FACTS | {"aisle", "terrier", PHONE}
BILLING, SUPPORT = {"billingtalk"}, {"supporttalk"}
BO = {"latex", "botalk"}
HR = {"nights", "hrtalk", PHONE}
SHARED = {"opswiki"}
EVERYTHING = ANN_ITEMS | BILLING | SUPPORT | BO | HR | SHARED | {"elsewhere"}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    scope = {"pools": {"people": ["hr", "payroll"]}, "share_episodes": ["people"]}
    made = InProcess(tmp_path_factory.mktemp("access"), scripted=True, scope=scope)
    ann = {"external_id": "ann", "phone": PHONE}
    facts = ["C: fact health + asthma", "C: fact language = welsh", "C: preference seat + aisle"]
    promise = "A: open_item promise + post the asthma inhaler"
    made.ingest(
        call("1", *facts, "C: billingtalk", who=ann, agent_id="billing"),
        call("2", "C: entity pet + terrier", promise, "C: supporttalk", who="ann", agent_id="support"),
        call("3", "C: fact allergy + latex", "C: botalk", who="bo", agent_id="billing"),
        call("4", "C: fact shift = nights", "C: hrtalk", who="ann", agent_id="hr"),
        call("5", "C: fact location = elsewhere", who="ann", agent_id="billing", space="other"),
        call("6", "C: resource runbook = opswiki", who=None, agent_id="billing", visibility="shared"),
    )
    made.store.index.update()
    yield made
    made.close()


def everything_readable(store, grant):
    """Tries every read path, on every pool and caller, also with ids that the grant could not look up."""
    searcher, found = Searcher(store.store, store.store.models.embedder), []
    individuals = [profile.individual_id for profile in store.reader.all_stored()]

    def attempt(read, *arguments, **options):
        try:
            found.append(read(*arguments, **options))
        except (Forbidden, NotFound):
            return None
        return found[-1]

    for pool in (None, "default", "people"):
        try:
            view = View(store.store, grant, pool)
        except Forbidden:
            continue
        found += [list(view.profiles(AT)), view.shared_memory(AT), view.context(None, AT)]
        for individual_id in [*individuals, "shared", None]:
            attempt(view.search, searcher, " ".join(sorted(EVERYTHING)), individual_id, AT, limit=100)
            if profile := individual_id and attempt(view.profile, individual_id, AT):
                found += [view.holdings(profile, messages=True), view.context(profile, AT)]
    text = json.encode(found).decode()
    return {word for word in EVERYTHING if word in text}


MATRIX = {
    "an admin": ({"role": "admin"}, EVERYTHING - {"elsewhere"}),
    "another space": ({"role": "admin", "space": "other"}, {"elsewhere"}),
    "an agent": ({"role": "agent", "agent_id": "billing"}, ANN_ITEMS | BILLING | BO | SHARED),
    "its colleague": ({"role": "agent", "agent_id": "support"}, ANN_ITEMS | SUPPORT | SHARED | {"latex"}),
    "a bound supervisor": (
        {"role": "supervisor", "agent_id": "support"},
        ANN_ITEMS | SUPPORT | SHARED | {"latex"},
    ),
    "an unbound reader": ({"role": "reader"}, ANN_ITEMS | SHARED | {"latex"}),
    "another pool": ({"role": "agent", "agent_id": "hr"}, HR),
    "a pool that shares episodes": ({"role": "agent", "agent_id": "payroll"}, HR),
    "one caller": ({"role": "admin", "callers": ANN}, EVERYTHING - BO - {"elsewhere"}),
    "one kind": ({"role": "admin", "kinds": frozenset({"fact"})}, ANN_FACTS | {"latex", "nights", PHONE}),
    "one field": ({"role": "admin", "fields": frozenset({"language"})}, {"welsh"}),
    "hidden fields": (
        {"role": "agent", "agent_id": "billing", "hidden_fields": frozenset({"health", "phone"})},
        {"welsh", "aisle", "terrier", "latex", "opswiki"},
    ),
    "hidden fields, as typed": (
        {"role": "reader", "hidden_fields": frozenset({"Health", " Phone"})},
        {"welsh", "aisle", "terrier", "latex", "opswiki"},
    ),
    "only promises": ({"role": "reader", "fields": frozenset({"Promise"})}, set()),
    "a producer": ({"role": "producer"}, set()),
}


@pytest.mark.parametrize("name", MATRIX)
def test_a_grant_reads_exactly_what_it_should(store, name):
    limits, expected = MATRIX[name]
    assert everything_readable(store, Grant(**limits)) == expected


def test_isolated_agents_each_have_their_own_profile(scripted):
    store = scripted(scope={"isolate_agents": True}).ingest(
        call("1", "C: fact name = Ann", agent_id="a"), call("2", "C: fact pet + cat", agent_id="b/c")
    )
    for agent_id, value in (("a", "Ann"), ("b/c", "cat")):
        view = store.view(role="agent", agent_id=agent_id)
        assert [item.value for item in view.profile(view.find("crm-1"), AT).items()] == [value]


def test_a_limited_key_cannot_tell_a_hidden_caller_from_an_unknown_one(store):
    view, refusals = store.view(callers=ANN), set()
    for who in ("bo", "nobody"):
        with pytest.raises(NotFound) as refusal:
            view.find(who)
        refusals.add(str(refusal.value))
    assert len(refusals) == 1


@pytest.mark.parametrize(
    "limit", [{"agent_id": "a"}, {"callers": ANN}, {"hidden_fields": frozenset({"health"})}]
)
def test_a_limited_key_cannot_reach_past_its_limit(limit):
    allowed = {
        permission for permission in PERMISSIONS["admin"] if Grant(role="admin", **limit).may(permission)
    }
    assert allowed.isdisjoint({"identify", "erase", "administer"})


def test_a_key_works_until_it_is_revoked_and_its_token_is_not_stored(scripted):
    store = scripted()
    key, token = create_key(store.store, ADMIN, "bot", Grant(role="reader", space="other"))
    assert authenticate(store.store, token) == Grant(role="reader", space="default", actor=key.id)
    assert authenticate(store.store, token[:-1] + "x") is None
    assert token.rpartition("_")[2].encode() not in store.disk()
    elsewhere = Grant(role="admin", space="other")
    assert list_keys(store.store, elsewhere) == []
    with pytest.raises(NotFound):
        revoke_key(store.store, elsewhere, key.id)
    revoke_key(store.store, ADMIN, key.id)
    assert authenticate(store.store, token) is None

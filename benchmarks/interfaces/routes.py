"""Each HTTP route of a running server, through the client wherever it has a method for the route."""

import hashlib
import hmac
import json
import secrets
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import urlencode

from benchmarks.interfaces.stores import FREQUENT, Sample
from benchmarks.interfaces.timing import AS_ERASURE, Figures, Work, latency
from tests.formats import vendors
from tests.formats.test_webhooks import twilio_headers
from tests.support.served import Served
from wespoke_schemas.api import ItemChange, NewItem
from wespoke_schemas.profile import Profile

WEBHOOK_SECRET = "token"
_MESSAGE = "My parcel has still not arrived at the depot."
ID = "/v1/profiles/{individual_id}"


class Asker:
    """Makes what a request needs."""

    def __init__(self, sample: Sample, served: Served) -> None:
        self.sample, self.served, self.client = sample, served, served.client()
        self.query = sample.query

    def who(self) -> str:
        return self.sample.anyone().phone

    def profile(self) -> Profile:
        return self.client.profile(self.who())

    def newcomer(self) -> Profile:
        """A caller who can be changed."""
        self.client.send(entries := self.sample.new_call())
        return self.client.profile(entries[0]["customer"]["external_id"])

    def item(self) -> tuple[Profile, str]:
        return (profile := self.newcomer()), profile.items()[0].id

    def linked(self) -> tuple[Profile, str]:
        self.client.link(profile := self.newcomer(), handle := _address())
        return profile, handle

    def shared_item(self) -> str:
        self.served.ok("POST", "/v1/shared", _resource())
        return next(self.client.shared_memory()).id

    def twilio(self) -> dict[str, Any]:
        fields = {"MessageSid": f"SM{secrets.token_hex(16)}", "SmsStatus": "received", "To": "+14155550100"}
        fields |= {"From": self.who(), "Body": _MESSAGE}
        headers = twilio_headers(f"{self.served.url}/v1/webhooks/twilio", fields, WEBHOOK_SECRET)
        return {"content": urlencode(fields), "headers": headers}

    def slack(self) -> dict[str, Any]:
        payload, sent = vendors.slack()[0], str(int(time.time()))
        payload["event"] |= {"ts": f"{time.time():.6f}", "text": _MESSAGE}
        body = json.dumps(payload).encode()
        digest = hmac.new(WEBHOOK_SECRET.encode(), f"v0:{sent}:".encode() + body, hashlib.sha256).hexdigest()
        headers = {"X-Slack-Request-Timestamp": sent, "X-Slack-Signature": f"v0={digest}"}
        return {"content": body, "headers": headers}


def _address() -> str:
    return f"{secrets.token_hex(8)}@example.com"


def _resource() -> dict[str, str]:
    return {"kind": "resource", "key": "runbook", "value": f"page {secrets.randbelow(1000)} of the wiki"}


class Request(NamedTuple):
    route: str
    method: str | None
    """The client's."""
    prepare: Callable[[Asker], Work]
    note: str
    seconds: float

    @property
    def title(self) -> str:
        route = self.route.replace("/v1", "").replace("{individual_id}", "ID").replace("{item_id}", "ITEM")
        return ", ".join(filter(None, (f"`{route}`", self.method and f"`{self.method}()`", self.note)))


def _called(
    route: str, method: str, arguments: Callable[[Asker], Any], note: str = "", seconds: float = 0.2
) -> Request:
    """`arguments` gives a list of them, or a dictionary by name. Of a long list, one page is read."""

    def first_page(work: Work) -> object:
        return islice(result, 100) if isinstance(result := work(), Iterator) else result

    def prepare(asker: Asker) -> Work:
        given, call = arguments(asker), getattr(asker.client, method)
        return partial(
            first_page, partial(call, **given) if isinstance(given, dict) else partial(call, *given)
        )

    return Request(route, method, prepare, note, seconds)


def _sent(
    route: str, parts: Callable[[Asker], dict[str, Any]] = lambda _: {}, note: str = "", seconds: float = 0.2
) -> Request:
    """`parts` gives the values in the route's path, and its `body`, or `content` and `headers`."""

    def prepare(asker: Asker) -> Work:
        given = parts(asker)
        options = {name: value for name, value in given.items() if f"{{{name}}}" not in route}
        request = partial(asker.served.request, *route.format(**given).split(), **options)
        return lambda: request().raise_for_status()

    return Request(route, None, prepare, note, seconds)


def _anyone(asker: Asker) -> dict[str, str]:
    return {"individual_id": asker.profile().individual_id}


def _listed(query: Callable[[Asker], str], note: str) -> Request:
    return _sent("POST /v1/callers/list", lambda a: {"body": {"query": query(a)}}, note)


_CONTEXT, _SEARCH = "POST /v1/context", "POST /v1/search"
CONTEXT = _called(_CONTEXT, "context", lambda a: [a.who()], seconds=2)
SEARCH = _called(_SEARCH, "search", lambda a: [a.who(), a.query()], seconds=3)
IN_A_CALL = [
    CONTEXT,
    _called(_CONTEXT, "context", lambda a: [FREQUENT], "after 100 conversations", 1),
    _called(_CONTEXT, "context", lambda a: {"customer": a.who(), "query": a.query()}, "with a query", 3),
    _called("POST /v1/profiles/find", "profile", lambda a: [a.who()], seconds=1),
    SEARCH,
    _called(_SEARCH, "search", lambda a: [FREQUENT, a.query()], "after 100 conversations", 4),
    _called("POST /v1/similar", "similar", lambda a: [a.query()], seconds=3),
    _called("POST /v1/sessions", "sessions", lambda a: [a.who()], seconds=1),
    _called("POST /v1/entries", "send", lambda a: [a.sample.new_turns(1)], "one turn", 2),
    _called("POST /v1/notes", "save", lambda a: [_address(), a.sample.note()], seconds=2),
]
LIKE_ERASURE = [
    _called(f"DELETE {ID}/items/{{item_id}}", "delete_item", Asker.item),
    _sent("DELETE /v1/shared/{item_id}", lambda a: {"item_id": a.shared_item()}),
    _sent(f"DELETE {ID}", lambda a: {"individual_id": a.newcomer().individual_id}),
    _sent("POST /v1/clear", lambda a: {"body": {"agent_id": "retired"}}),
]
OTHERS = [
    _called("POST /v1/entries", "send", lambda a: [a.sample.new_turns(1000)], "1,000 turns"),
    _sent("POST /v1/webhooks/twilio", Asker.twilio),
    _sent("POST /v1/webhooks/slack", Asker.slack),
    _sent(_SEARCH, lambda a: {"body": {"query": a.query()}}, "all callers", 1),
    _called("GET /v1/rising", "rising", lambda a: []),
    _called("GET /v1/profiles", "profiles", lambda a: [], "a page"),
    _sent("GET /v1/export", note="a page"),
    _sent(f"GET {ID}", _anyone),
    _sent(f"GET {ID}/pools", _anyone),
    _sent(f"GET {ID}/csv", _anyone),
    *(
        _called(f"GET {ID}/{name}", name, lambda a: [a.profile()])
        for name in ("items", "history", "episodes", "messages", "markdown", "export")
    ),
    _sent(
        f"PATCH {ID}", lambda a: {"individual_id": a.newcomer().individual_id, "body": {"topics": ["tax"]}}
    ),
    _called(
        f"POST {ID}/items", "add_item", lambda a: [a.newcomer(), NewItem(kind="fact", key="pet", value="cat")]
    ),
    _called(f"PATCH {ID}/items/{{item_id}}", "change_item", lambda a: [*a.item(), ItemChange(value="other")]),
    _called(f"POST {ID}/items/{{item_id}}/close", "close_item", Asker.item),
    _called(f"POST {ID}/link", "link", lambda a: [a.newcomer(), _address()]),
    _called(f"POST {ID}/unlink", "unlink", Asker.linked),
    _sent("POST /v1/shared", lambda a: {"body": _resource()}),
    _sent(
        "PATCH /v1/shared/{item_id}", lambda a: {"item_id": a.shared_item(), "body": {"value": "the wiki"}}
    ),
    _called("GET /v1/shared", "shared_memory", lambda a: []),
    _sent("POST /v1/keys", lambda a: {"body": {"name": "bot"}}),
    _sent("GET /v1/keys"),
    _sent("DELETE /v1/keys/{key_id}", lambda a: {"key_id": a.served.key().split("_")[1]}),
    _sent("PATCH /v1/agents/{agent_id}", lambda a: {"agent_id": "billing", "body": {"memory": False}}),
    _sent("GET /v1/agents"),
    *(
        _sent(f"{verb} /v1/agents/{{agent_id}}", lambda a: {"agent_id": "billing"})
        for verb in ("GET", "DELETE")
    ),
    *(_sent(f"GET /v1/{path}") for path in ("me", "audit", "status", "status/history", "dead-letters")),
    *(_sent(f"GET /{path}") for path in ("healthz", "readyz", "metrics", "openapi.json", "")),
    _sent("GET /console/{name}", lambda a: {"name": "main.js"}),
    _listed(lambda a: "", "the first page"),
    _listed(lambda a: a.sample.anyone().name, "a full name"),
    _listed(lambda a: "copy example .com @ 415 zyx", "the worst case"),
    _sent("GET /v1/callers/overview"),
    _sent("POST /v1/callers/csv", lambda a: {"body": {}}),
    _sent(
        "POST /v1/try",
        lambda a: {"body": {"conversations": [[{"role": "customer", "text": a.query()}] * 10]}},
    ),
    *LIKE_ERASURE,
    _called("POST /v1/erase", "erase", lambda a: [a.newcomer().identities.external_id[0]]),
]


def time_requests(asker: Asker, requests: list[Request]) -> Figures:
    def figure(request: Request) -> str:
        if request in LIKE_ERASURE and asker.sample.large:
            return AS_ERASURE
        return latency(partial(request.prepare, asker), request.seconds)

    return {request.title: figure(request) for request in requests}

"""Keys, agents' switches and the audit log."""

from typing import Any, get_args

from litestar import Router, delete, get, patch, post
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from wespoke.access import keys
from wespoke.access.grant import Grant, Permission, Role
from wespoke.api.call import PAGE, After, Call, Limit, page
from wespoke.control import audit
from wespoke.control.agents import AgentSettings
from wespoke.control.switches import set_switches
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.drafts import name
from wespoke_schemas.api import Body, Done, Name, Page, Results, Who
from wespoke_schemas.memory import MemoryKind

AGENT = "/agents/{agent_id:path}"
"""An id may hold slashes, as an Amazon Connect ARN does."""


class Me(Struct, frozen=True):
    grant: Grant
    permissions: list[Permission]


class NewKey(Body, frozen=True, kw_only=True):
    """A limit that is left out does not apply. An empty one lets nothing through."""

    name: Name
    role: Role = "agent"
    agent_id: Name | None = None
    kinds: frozenset[MemoryKind] | None = None
    fields: frozenset[Name] | None = None
    hidden_fields: frozenset[Name] = frozenset()
    callers: tuple[Who, ...] | None = None


class CreatedKey(Struct, frozen=True):
    key: keys.ApiKey
    token: str
    """It cannot be had again."""


class Agent(Struct, frozen=True):
    agent_id: str
    settings: AgentSettings


def _named(path: str) -> str:
    if agent_id := name(path.removeprefix("/"), "agent_id"):
        return agent_id
    raise BadInput("agent_id is missing")


@get("/me")
async def who_am_i(request: Call) -> Me:
    """What this key is, and what it may do."""
    return Me(request.grant, list(filter(request.grant.may, get_args(Permission))))


@get("/keys", sync_to_thread=True)
def list_keys(request: Call) -> Results[keys.ApiKey]:
    return Results(keys.list_keys(request.store, request.grant))


@post("/keys", sync_to_thread=True)
def create_key(request: Call, data: JSONBody[NewKey]) -> CreatedKey:
    """In this key's own space."""
    store, by = request.store, request.grant
    grant = Grant(
        role=data.role,
        agent_id=data.agent_id,
        kinds=data.kinds,
        fields=data.fields,
        hidden_fields=data.hidden_fields,
        callers=None if data.callers is None else keys.caller_keys(store, by, data.callers),
    )
    return CreatedKey(*keys.create_key(store, by, data.name, grant))


@delete("/keys/{key_id:str}", status_code=200, sync_to_thread=True)
def revoke_key(request: Call, key_id: FromPath[str]) -> Done:
    keys.revoke_key(request.store, request.grant, key_id)
    return Done(True)


@get("/agents", sync_to_thread=True)
def list_agents(request: Call) -> Results[Agent]:
    """Those whose switches were set, here or in the settings file."""
    request.grant.require("administer")
    agents, space = request.store.agents, request.grant.space
    return Results(
        [Agent(agent_id, agents.of(space, agent_id)) for agent_id in sorted(agents.overrides(space))]
    )


@get(AGENT)
async def get_agent(request: Call, agent_id: FromPath[str]) -> Agent:
    """Any agent has switches: the defaults, until some are set. An agent's key may read its own."""
    agent_id = _named(agent_id)
    if agent_id != request.grant.agent_id:
        request.grant.require("administer")
    return Agent(agent_id, request.store.agents.of(request.grant.space, agent_id))


@patch(AGENT, sync_to_thread=True)
def change_agent(request: Call, agent_id: FromPath[str], data: JSONBody[dict[str, Any]]) -> Agent:
    """Sets some switches, such as `{"memory": false}`. Workers and servers follow without a restart."""
    agent_id = _named(agent_id)
    return Agent(agent_id, set_switches(request.store, request.grant, agent_id, data))


@delete(AGENT, status_code=200, sync_to_thread=True)
def reset_agent(request: Call, agent_id: FromPath[str]) -> Agent:
    """Goes back to the settings file."""
    agent_id = _named(agent_id)
    return Agent(agent_id, set_switches(request.store, request.grant, agent_id, None))


@get("/audit", sync_to_thread=True)
def list_audit(request: Call, after: After = "", limit: Limit = PAGE) -> Page[audit.AuditEntry]:
    """Who changed or exported what, oldest first. It holds no content and no handle."""
    return page(audit.entries(request.store, request.grant, after), limit, lambda entry: entry.id)


router = Router(
    "/",
    tags=["Administration"],
    route_handlers=[
        who_am_i,
        list_keys,
        create_key,
        revoke_key,
        list_agents,
        get_agent,
        change_agent,
        reset_agent,
        list_audit,
    ],
)

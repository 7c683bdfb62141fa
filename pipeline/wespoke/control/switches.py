"""Changes an agent's switches in the store, where every worker and server finds them without a restart."""

import msgspec

from wespoke.access.grant import Grant
from wespoke.control import audit
from wespoke.control.agents import AgentSettings, Overrides, agent_key, merged
from wespoke.store import Store
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.topics import Topic


def set_switches(store: Store, grant: Grant, agent_id: str, changes: Overrides | None) -> AgentSettings:
    """What `changes` does not name stays as it is. None goes back to the settings file."""
    grant.require("administer")
    overrides = None
    if changes is not None:
        overrides = merged(store.agents.overrides(grant.space).get(agent_id, {}), changes)
        try:
            store.settings.agent.overridden(overrides)
        except msgspec.ValidationError as error:
            raise BadInput(str(error).replace("$.", "")) from None
    store.put(Topic.CONTROL, agent_key(grant.space, agent_id), overrides)
    audit.record(store, grant, "agent", agent_id=agent_id)
    return store.agents.of(grant.space, agent_id)

"""Lag, throughput, health and dead letters. They are the deployment's, and hold nothing of any space."""

from litestar import Router, get

from wespoke.api.call import PAGE, Call, Limit
from wespoke_schemas.api import Results
from wespoke_schemas.dead_letter import DeadLetter
from wespoke_schemas.status import Sample, Status

OFFSETS_A_LETTER = 3
"""A letter, its transaction's marker and its tombstone."""


@get("/status")
async def get_status(request: Call) -> Status:
    """Lag by stage and partition, throughput, freshness and each provider's health, as of seconds ago."""
    request.grant.require("monitor")
    return request.service.monitor.status()


@get("/status/history")
async def get_history(request: Call) -> Results[Sample]:
    """Throughput, lag and freshness over this server's last 180 samples, oldest first."""
    request.grant.require("monitor")
    return Results(request.service.monitor.history())


@get("/dead-letters", sync_to_thread=True)
def list_dead_letters(request: Call, limit: Limit = PAGE) -> Results[DeadLetter]:
    """The latest records that workers refused, newest first. Embedded, there are none."""
    request.grant.require("monitor")
    if not request.store.settings.kafka:
        return Results([])

    from wespoke.cluster.store import ClusterStore
    from wespoke.monitoring.dead_letters import open_letters

    assert isinstance(request.store, ClusterStore)
    return Results(open_letters(request.store.cluster, OFFSETS_A_LETTER * max(limit, 1000))[::-1][:limit])


router = Router("/", tags=["Operations"], route_handlers=[get_status, get_history, list_dead_letters])

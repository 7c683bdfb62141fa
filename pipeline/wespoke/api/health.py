"""What can be asked without a key."""

from litestar import Response, Router, get
from msgspec import Struct

from wespoke.api.call import PUBLIC, Call
from wespoke.monitoring.exposition import CONTENT_TYPE, exposition


class Ok(Struct, frozen=True):
    status: str = "ok"


@get("/healthz")
async def alive() -> Ok:
    """The process answers."""
    return Ok()


@get("/readyz")
async def ready(request: Call) -> Ok:
    """Its view has caught up with Kafka. Until then this, and all of /v1, is 503."""
    request.service.require_ready()
    return Ok()


@get("/metrics", media_type="text/plain")
async def metrics(request: Call) -> Response[bytes]:
    """For Prometheus. Lag is asked of the broker, so it shows here also when every worker is dead."""
    service = request.service
    body = exposition("server", service.ready, service.monitor.status())
    return Response(body, headers={"Content-Type": CONTENT_TYPE})


router = Router("/", route_handlers=[alive, ready, metrics], opt=PUBLIC, security=[{}], tags=["Health"])

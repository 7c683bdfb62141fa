"""Turns every failure into a `Problem`. Neither it nor the log repeats anything that the request held."""

import logging
import re
from http import HTTPStatus
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException, InternalServerException, ValidationException

from wespoke.api.limits import TooFast
from wespoke.refusals import Forbidden, MemoryOff, NotFound, SeveralPools, SharedHandle
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.webhooks import BadSignature
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.api import Problem

log = logging.getLogger(__name__)


class Unauthenticated(Exception):
    pass


_EXPECTED: dict[type[Exception], tuple[int, str]] = {
    BadInput: (400, "bad_input"),
    Unauthenticated: (401, "unauthenticated"),
    Forbidden: (403, "forbidden"),
    MemoryOff: (403, "memory_off"),
    BadSignature: (403, "bad_signature"),
    NotFound: (404, "not_found"),
    SharedHandle: (409, "shared_handle"),
    SeveralPools: (409, "several_pools"),
    TooFast: (429, "too_fast"),
    Outage: (503, "unavailable"),
    StoreRefused: (503, "unavailable"),
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}
# The only two of msgspec's messages that quote the input. A misspelt field's name is worth keeping.
_QUOTED_INPUT = re.compile(r"(?<=enum value) .*|(?<=unknown field) (?!`[a-z_]{1,24}`).*", re.DOTALL)


def respond(request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    problem = _problem(request, error)
    headers = (error.headers if isinstance(error, HTTPException) else None) or _HEADERS.get(problem.status)
    return Response(problem, status_code=problem.status, headers=headers, media_type="application/json")


def _problem(request: Request[Any, Any, Any], error: Exception) -> Problem:
    for kind in type(error).__mro__:
        if kind in _EXPECTED:
            return Problem(*_EXPECTED[kind], _QUOTED_INPUT.sub("", str(error)))
    if isinstance(error, InternalServerException) and "disconnected" in error.detail:
        return Problem(400, "bad_input", "The body was cut short.")
    if not isinstance(error, HTTPException) or error.status_code >= 500:
        log.error("A request to %s failed.", request.scope.get("path_template"), exc_info=error)
        return Problem(500, "internal", "This is a fault in wespoke. The server's log says where.")
    if isinstance(error, ValidationException) and isinstance(error.extra, list):
        causes = (f"{cause.get('key', 'body')}: {cause['message']}" for cause in error.extra)
        return Problem(400, "bad_input", "; ".join(_QUOTED_INPUT.sub("", cause) for cause in causes))
    if error.status_code == 400:
        return Problem(400, "bad_input", "The body is missing, or is not JSON in UTF-8.")
    if error.status_code == 413:
        most = request.route_handler.resolve_request_max_body_size() or 0
        return Problem(413, "too_large", f"The body is larger than {most >> 20} MiB.")
    if error.status_code == 404:
        # A client takes `not_found` for a caller of whom nothing is known.
        return Problem(404, "no_such_route", "There is no such route. See /openapi.json.")
    status = HTTPStatus(error.status_code)
    return Problem(status.value, status.name.lower(), f"{status.phrase}. See /openapi.json.")

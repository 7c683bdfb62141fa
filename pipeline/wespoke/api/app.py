"""The application. To mount more routes or static files, add them to `ROUTES`.

A handler takes `request: Call`, and needs an API key unless its `opt` is `PUBLIC`.
"""

from litestar import Litestar, Router
from litestar.datastructures import State
from litestar.types import ControllerRouterHandler

from wespoke.api import health
from wespoke.api.call import Call, admit
from wespoke.api.limits import MOST_BODY_BYTES
from wespoke.api.openapi import openapi_config
from wespoke.api.problems import respond
from wespoke.api.routes import admin, entries, items, operations, people, profiles, recall
from wespoke.api.service import Service
from wespoke.console import files as console_files
from wespoke.console import routes as console

V1: list[ControllerRouterHandler] = [
    recall.router,
    entries.router,
    profiles.router,
    items.router,
    people.router,
    admin.router,
    operations.router,
    console.router,
]
ROUTES: list[ControllerRouterHandler] = [
    Router("/v1", route_handlers=V1, response_headers={"Cache-Control": "no-store"}),
    health.router,
    console_files.router,
]


def create_app(service: Service) -> Litestar:
    return Litestar(
        ROUTES,
        state=State({"service": service}),
        request_class=Call,
        guards=[admit],
        exception_handlers={Exception: respond},
        request_max_body_size=MOST_BODY_BYTES,
        # Litestar's own log quotes requests.
        logging_config=None,
        openapi_config=openapi_config(),
        debug=False,
    )

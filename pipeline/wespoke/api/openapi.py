"""The API's description of itself."""

import re
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from litestar import MediaType, Request, Router
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import (
    Components,
    OpenAPIMediaType,
    OpenAPIType,
    Operation,
    Reference,
    RequestBody,
    Schema,
    SecurityScheme,
)
from msgspec import json

from wespoke.api.call import PUBLIC
from wespoke_schemas.api import Done, Problem
from wespoke_schemas.entry import Entry

_GENERIC_NAME = re.compile(rb"(Page|Results)_(?:\w+\.)*([A-Za-z]+)_")
"""Generated clients should have a `ProfilePage`, not a `Page_wespoke_schemas.profile.Profile_`."""
_PROBLEM = {
    "description": "A refusal, with its cause.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
}


@dataclass
class RawBody(Operation):
    """For a route that reads its body itself, so that one bad record does not refuse the others."""

    def __post_init__(self) -> None:
        entry = Reference("#/components/schemas/Entry")
        vendors = Schema(type=OpenAPIType.OBJECT, description="A vendor's event, or an envelope around one.")
        record = Schema(any_of=[entry, vendors])
        records = Schema(any_of=[entry, vendors, Schema(type=OpenAPIType.ARRAY, items=record)])
        self.request_body = RequestBody({"application/json": OpenAPIMediaType(records)}, required=True)


class _Document(JsonRenderPlugin):
    def render(self, request: Request[Any, Any, Any], openapi_schema: dict[str, Any]) -> bytes:
        """Litestar's, with our form of error, and with the second status of a change."""
        ours = json.schema_components([Problem, Entry], ref_template="#/components/schemas/{name}")[1]
        openapi_schema["components"]["schemas"] |= ours
        for operation in (
            operation for path in openapi_schema["paths"].values() for operation in path.values()
        ):
            responses = operation["responses"]
            responses |= {"400": _PROBLEM, "default": _PROBLEM}
            if f"/{Done.__name__}" in str(responses.get("200")):
                responses["202"] = responses["200"] | {"description": "Stored, and waiting for a worker."}
        return _GENERIC_NAME.sub(rb"\2\1", json.encode(openapi_schema))


def openapi_config() -> OpenAPIConfig:
    """Only JSON: Litestar's pages of documentation load from a CDN."""
    return OpenAPIConfig(
        title="wespoke",
        version=version("wespoke"),
        description="Long-term memory of callers. Handles and text go in bodies, never in a URL.",
        components=Components(security_schemes={"key": SecurityScheme(type="http", scheme="bearer")}),
        security=[{"key": []}],
        use_handler_docstrings=True,
        operation_id_creator=lambda handler, method, path: handler.handler_name,
        openapi_router=Router("/openapi.json", route_handlers=[], opt=PUBLIC, include_in_schema=False),
        render_plugins=[_Document(path="/", media_type=MediaType.JSON)],
    )

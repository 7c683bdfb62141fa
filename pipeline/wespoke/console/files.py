"""Serves the console's static files. They hold nothing of any store, so they need no key."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from litestar import Response, Router, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from wespoke.api.call import PUBLIC, Call

FOLDER = Path(__file__).with_name("static")
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    # With no policy allowed, a browser refuses every way of turning a string into markup or code.
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class _File(NamedTuple):
    content: bytes
    media_type: str
    tag: str


@cache
def _files() -> dict[str, _File]:
    """A request only ever picks from these, and never names a path on the disk."""
    contents = {path: path.read_bytes() for path in FOLDER.rglob("*") if path.suffix in TYPES}
    return {
        path.relative_to(FOLDER).as_posix(): _File(
            content, TYPES[path.suffix], f'"{sha256(content).hexdigest()[:16]}"'
        )
        for path, content in contents.items()
    }


def _respond(request: Call, name: str) -> Response[bytes]:
    if (file := _files().get(name)) is None:
        raise NotFoundException
    headers = HEADERS | {"ETag": file.tag}
    if request.headers.get("if-none-match") == file.tag:
        return Response(b"", status_code=304, headers=headers, media_type=file.media_type)
    return Response(file.content, headers=headers, media_type=file.media_type)


@get("/")
async def front_page(request: Call) -> Response[bytes]:
    return _respond(request, "index.html")


@get("/console/{name:path}")
async def static_file(request: Call, name: FromPath[str]) -> Response[bytes]:
    return _respond(request, name.lstrip("/"))


router = Router("/", route_handlers=[front_page, static_file], opt=PUBLIC, include_in_schema=False)

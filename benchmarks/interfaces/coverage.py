"""What the product offers that nothing times."""

from collections.abc import Iterator

import click

from benchmarks.interfaces import agents, commands, routes
from wespoke.api.app import create_app
from wespoke.cli.main import main
from wespoke_connectors.client.http import Client
from wespoke_connectors.client.reader import ProfileReader
from wespoke_connectors.client.tools import TOOLS


def untimed() -> list[str]:
    requests = [*routes.IN_A_CALL, *routes.OTHERS]
    lines = [f"{words} " for words in (*(line.words for line in commands.LINES), *commands.ELSEWHERE)]
    return [
        *(name for name in _commands(main) if not any(line.startswith(f"{name} ") for line in lines)),
        *sorted(_routes() - {request.route for request in requests}),
        *sorted(_methods(Client) - {request.method for request in requests}),
        *sorted(_methods(ProfileReader) - set(agents.READER_METHODS)),
        *sorted(TOOLS.keys() - agents.TOOL_ARGUMENTS.keys()),
    ]


def _commands(group: click.Group) -> Iterator[str]:
    context = click.Context(group)
    for name in group.list_commands(context):
        if isinstance(command := group.get_command(context, name), click.Group):
            yield from (f"{name} {below}" for below in _commands(command))
        else:
            yield name


def _routes() -> set[str]:
    """Litestar adds OPTIONS to each, and further paths below that of its description."""
    return {
        f"{method} {route.path_format}"
        for route in create_app(None).routes
        for method in route.methods - {"OPTIONS"}
        if not route.path_format.startswith("/openapi.json/")
    }


def _methods(client: type) -> set[str]:
    return {name for name in vars(client) if not name.startswith("_")} - {"close"}

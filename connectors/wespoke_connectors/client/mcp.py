"""The memory tools as an MCP server."""

import asyncio
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from wespoke_connectors.client.tools import MemoryTools


def mcp_server(tools: MemoryTools) -> Server[Any]:
    """For the one caller that the tools are bound to."""

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.parameters,
                annotations=types.ToolAnnotations(
                    read_only_hint=tool.name == "search_memory", destructive_hint=False, open_world_hint=False
                ),
            )
            for tool in tools.definitions()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        answer = await asyncio.to_thread(tools.call, params.name, params.arguments or {})
        return types.CallToolResult(content=[types.TextContent(text=answer.text)], is_error=answer.failed)

    return Server("wespoke", version=version("wespoke"), on_list_tools=list_tools, on_call_tool=call_tool)


async def serve_stdio(tools: MemoryTools) -> None:
    """Returns when the host closes standard input."""
    server = mcp_server(tools)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())

"""`automemory mcp`: the tools over stdio."""

import asyncio
import sys
from importlib.metadata import version
from typing import TYPE_CHECKING

from mcp import stdio_server
from mcp.server import Server
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, TextContent, Tool, ToolAnnotations

from automemory.connect.tools import call_tool
from automemory.hosts.tool_specs import ToolSpec, tool_specs
from automemory.remote.launch import start_on_demand
from automemory.settings import Settings

if TYPE_CHECKING:
    from automemory.hosts.events import HostCaller

_INSTRUCTIONS = (
    "Long-term memory. Search it before asking the user something that they may have told you already. "
    "Unless you have been given the user's profile, call automemory_profile at the start for their standing rules."
)


def serve_mcp(home: str, caller: "HostCaller", settings: Settings) -> None:
    """Serve until the client leaves.

    This never opens the vector store, which would lock the service out. Until the service is up it uses keywords.
    """
    tools = [_as_mcp_tool(spec) for spec in tool_specs() if settings.team.address or not spec.needs_team]

    async def list_tools(*_: object) -> ListToolsResult:
        return ListToolsResult(tools=tools)

    async def call(_: object, request: CallToolRequestParams) -> CallToolResult:
        if settings.service.autostart:
            start_on_demand(home)
        arguments = request.arguments or {}
        result = await asyncio.to_thread(call_tool, home, caller, request.name, arguments, _notify)
        return CallToolResult(content=[TextContent(type="text", text=result.text)], is_error=result.failed)

    async def serve() -> None:
        server = Server(
            "automemory",
            version=version("automemory"),
            instructions=_INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call,
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(serve())


def _as_mcp_tool(spec: ToolSpec) -> Tool:
    """Clients ask their user before any call that is not marked as only reading."""
    is_destructive = spec.name.endswith(("_update", "_forget"))
    writes = is_destructive or spec.name.endswith(("_store", "_pin", "_unpin"))
    hints = ToolAnnotations(read_only_hint=not writes, destructive_hint=is_destructive, open_world_hint=spec.needs_team)
    return Tool(name=spec.name, description=spec.description, input_schema=spec.parameters, annotations=hints)


def _notify(message: str) -> None:
    print(message, file=sys.stderr)

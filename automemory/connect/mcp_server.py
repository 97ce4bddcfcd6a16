"""`automemory mcp`: the tools over stdio."""

import asyncio
import sys
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

from mcp import stdio_server
from mcp.server import Server
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, TextContent, Tool, ToolAnnotations

from automemory.connect.tools import call_tool
from automemory.hosts.tool_specs import tool_specs
from automemory.remote.launch import start_on_demand
from automemory.settings import Settings

_INSTRUCTIONS = "Long-term memory. Search it before asking the user something that they may have told you already."


def serve_mcp(home: str, caller: Mapping[str, Any], settings: Settings) -> None:
    """It never opens the vector store, which would lock the service out. Until the service is up it uses keywords."""
    specs = [spec for spec in tool_specs() if settings.team.address or not spec.get("team")]

    async def list_tools(*_: object) -> ListToolsResult:
        return ListToolsResult(
            tools=[
                Tool(
                    name=s["name"],
                    description=s["description"],
                    input_schema=s["parameters"],
                    annotations=_hints(s["name"]),
                )
                for s in specs
            ]
        )

    async def call(_: object, request: CallToolRequestParams) -> CallToolResult:
        if settings.service.autostart:
            start_on_demand(home)
        text, failed = await asyncio.to_thread(
            call_tool, home, caller, request.name, request.arguments or {}, partial(print, file=sys.stderr)
        )
        return CallToolResult(content=[TextContent(type="text", text=text)], is_error=failed)

    async def run() -> None:
        server = Server(
            "automemory",
            version=version("automemory"),
            instructions=_INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call,
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(run())


def _hints(name: str) -> ToolAnnotations:
    """Clients ask their user before any call that is not marked as only reading."""
    changing = name.endswith(("_update", "_forget"))
    reading = not (changing or name.endswith("_store"))
    return ToolAnnotations(read_only_hint=reading, destructive_hint=changing, open_world_hint="_team_" in name)

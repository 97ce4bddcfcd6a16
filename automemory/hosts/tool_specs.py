"""The descriptions of the tools that an agent can call. `tools.json` holds them, for the plugin and for MCP."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from automemory.paths import bundled


class ToolSpec(NamedTuple):
    """What a model is told about one tool."""

    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema, which clients get as it is
    needs_team: bool


@cache
def tool_specs() -> list[ToolSpec]:
    """Every tool. The file lies beside the plugin, which must read it without us."""
    path = Path(bundled("hooks", "openclaw", "tools.json"))
    return [
        ToolSpec(
            name=tool["name"],
            description=tool["description"],
            parameters=tool["parameters"],
            needs_team=bool(tool.get("team")),
        )
        for tool in json.loads(path.read_bytes())
    ]

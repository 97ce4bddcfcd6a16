"""The descriptions of the tools that an agent can call. `tools.json` holds them, for the plugin and for MCP."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from automemory.paths import bundled


@cache
def tool_specs() -> list[dict[str, Any]]:
    """Each tool's name, description and JSON schema."""
    specs: list[dict[str, Any]] = json.loads(Path(bundled("hooks", "openclaw", "tools.json")).read_bytes())
    return specs

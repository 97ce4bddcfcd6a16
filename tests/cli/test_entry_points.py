"""The command line, the service and the hub go through `Memory`, so that its checks cannot be bypassed."""

import ast

import pytest
from support import ROOT

BEHIND_MEMORY = (
    "automemory.context",
    "automemory.index",
    "automemory.recall",
    "automemory.routine",
    "automemory.upkeep",
)


def ways_around_memory(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith(BEHIND_MEMORY))
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name for name in names if name.startswith(BEHIND_MEMORY))
        elif isinstance(node, ast.Attribute) and node.attr == "_context":
            yield ast.unparse(node)


@pytest.mark.parametrize("package", ["cli", "service", "hub"])
def test_an_entry_point_does_not_reach_past_memory(package):
    paths = list((ROOT / "automemory" / package).rglob("*.py"))
    assert paths
    for path in paths:
        assert list(ways_around_memory(path.read_bytes())) == [], path

import ast

import pytest
from support import ROOT

PACKAGE = ROOT / "automemory"

# A row imports only from the rows below it. docs/architecture.md says what each package is for.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["connect"],
    ["service", "hub", "web"],
    ["__init__"],
    ["memory"],
    ["background"],
    ["upkeep"],
    ["routine"],
    ["prompt"],
    ["capture", "recall"],
    ["context"],
    ["hosts"],
    ["index"],
    ["embedding"],
    ["external"],
    ["markdown"],
    ["state"],
    ["home"],
    ["remote"],
    ["config"],
    ["validation"],
    ["text", "problems", "scopes", "versions"],
    ["errors", "grouping", "paths", "records", "settings"],
]
DEPTHS = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imported_modules(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level:
            yield "automemory.(a relative import)"
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def faults_of(package, source):
    """What is wrong with one module of a package, and with its imports."""
    if package not in DEPTHS:
        return [f"{package} is in no layer"]
    faults = []
    for module in imported_modules(source):
        if not module.startswith("automemory."):
            continue
        other = module.split(".")[1]
        if other not in DEPTHS:
            faults.append(f"{other} is in no layer")
        elif other != package and DEPTHS[other] <= DEPTHS[package]:
            faults.append(f"{package} imports {other}")
    return faults


def test_imports_point_one_way():
    faults = {}
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE)
        package = name.parts[0].removesuffix(".py")
        if found := faults_of(package, path.read_bytes()):
            faults[str(name)] = found
    assert faults == {}


@pytest.mark.parametrize(
    ("package", "source", "fault"),
    [
        ("helpers", "", "helpers is in no layer"),
        ("cli", "from automemory.helpers import misc", "helpers is in no layer"),
        ("cli", "from automemory import helpers", "helpers is in no layer"),
        ("index", "import automemory.recall.lookup", "index imports recall"),
        ("capture", "def later():\n    from automemory.recall import pool", "capture imports recall"),
    ],
)
def test_an_unknown_package_and_an_upward_import_are_rejected(package, source, fault):
    assert faults_of(package, source) == [fault]

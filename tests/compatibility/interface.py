"""Describes the interface of the automemory that is installed, part by part.

`release-1-interface.json` is this description of release 1 (commit fd1d9b6), and is never regenerated. It was written
with the Python of an install of that release, with the extras `lancedb` and `code` at hand:

    /path/to/release-1/bin/python tests/compatibility/interface.py

A part maps each name to what it `offers`, which may grow, and to what it `requires` of a caller, which may not.
The parts expect the stored home in the user's folder, and change it.
"""

import asyncio
import inspect
import json
import os
import shlex
import tempfile
from collections import namedtuple
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, get_args, get_origin
from unittest.mock import patch

import click
import httpx
import stored_home
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

import automemory
from automemory import Memory, errors
from automemory.cli.commands import cli
from automemory.settings import Settings
from automemory.validation import keys

RECORDED = Path(__file__).with_name("release-1-interface.json")
INTERNAL = ("context", "over")
# These fields are promised, but what is in them depends on the data, the ranking or the journal's own format.
OPAQUE = ("[added]", ".added", "[signals]", ".signals", ".operations")
CODE = "import math\n\n\ndef fire():\n    return math.pi\n\n\ndef main():\n    fire()\n"
UNTIDY_NOTE = "- The database password is hunter2-xK91.\n"
LANCEDB_ROW = {"id": "1", "text": "Likes tea.", "importance": 0.5, "category": "fact", "vector": [0.1, 0.2]}

Message = namedtuple("Message", "role content time")

# Run in this order, each with --json.
REPORTING_COMMANDS = [
    "undo --list",
    "undo",
    "init",
    "doctor",
    "run",
    "archive",
    "brief",
    "capture",
    "index",
    "digest",
    "list",
    "list --kind log --archived",
    "search celadon --explain",
    "recall 'Which cone does the celadon glaze fire at?'",
    "get {entry}",
    "why {entry}",
    "stats",
    "store 'The kiln is electric.'",
    "update {entry} 'The celadon glaze fires at cone 9.'",
    "resolve {entry}",
    "forget {entry} --yes",
    "tidy",
    "export",
    "import {owner}/export.json",
    "migrate check {owner}/lancedb",
    "kb add tools {owner}/tools",
    "kb list",
    "code fire",
    "kb remove tools",
    "team conversations stoneware",
    "hub key add --team potters",
    "hub key list",
    "hub key revoke {key}",
    "uninstall codex",
    "install codex",
    "service start",
    "service status",
    "service stop",
]
# These have a way of their own past click, or start a process.
OWN_PROCESS = ("run", "recall", "service")


def described(offers=(), requires=()):
    return {"offers": sorted(set(offers)), "requires": sorted(requires)}


def commands(command=cli, name="automemory"):
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    offers = []
    requires = []
    for parameter in command.params:
        is_argument = parameter in arguments
        spellings = [f"argument {arguments.index(parameter) + 1}"] if is_argument else parameter.opts
        for spelling in spellings:
            offers += [f"{spelling} {trait}" for trait in _traits(parameter)]
        if parameter.required:
            requires.append(spellings[0])
    found = {name: described(offers, requires)}
    for word, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{name} {word}")
    return found


def _traits(parameter):
    if getattr(parameter, "is_flag", False):
        yield "is a flag"
        return
    yield "takes a value"
    if parameter.multiple or parameter.nargs == -1:
        yield "takes several"
    if isinstance(parameter.default, str | int):
        yield f"defaults to {parameter.default}"
    for choice in getattr(parameter.type, "choices", ()):
        yield f"may be {choice}"


def config_keys():
    found = {}
    for key, hint in keys().items():
        value = Settings()
        for name in key.split("."):
            value = getattr(value, name)
        choices = get_args(hint) if get_origin(hint) is Literal else ()
        found[key] = described([f"is {type(value).__name__}", *(f"may be {choice}" for choice in choices)])
    return found


def python_names():
    found = {"automemory": described(name for name in automemory.__all__ if hasattr(automemory, name))}
    for name, error in inspect.getmembers(errors, inspect.isclass):
        if issubclass(error, Exception):
            bases = [f"is {base.__name__}" for base in error.__mro__]
            found[f"errors.{name}"] = described([*bases, f"exits with {error.exit_code}"])
    return found


def methods():
    public = [name for name in dir(Memory) if not name.startswith("_") and name not in INTERNAL]
    found = {"Memory": described([*public, *{"__enter__", "__exit__"}.intersection(dir(Memory))])}
    for name in ["__init__", *public]:
        method = getattr(Memory, name)
        if callable(method):
            found[f"Memory.{name}"] = _parameters(method)
    return found


def _parameters(method):
    _, *parameters = inspect.signature(method).parameters.values()
    offers = []
    requires = []
    for position, parameter in enumerate(parameters, 1):
        name, default = parameter.name, parameter.default
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            offers.append(f"{name} at position {position}")
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            offers.append(f"{name} by keyword")
        if default is parameter.empty:
            requires.append(name)
        elif default and isinstance(default, tuple):
            offers += [f"{name} by default includes {item!r}" for item in default]
        else:
            offers.append(f"{name} defaults to {default!r}")
    return described(offers, requires)


def hub_routes():
    with stored_home.running_hub() as url:
        paths = httpx.get(f"{url}/openapi.json", trust_env=False).json()["paths"]
    return {path: described(map(str.upper, verbs)) for path, verbs in paths.items()}


def agent_tools():
    program, *arguments = stored_home.command_line("mcp")
    # The team's tools are listed only when there is a team. Listing them calls no server.
    environment = os.environ | {"AUTOMEMORY_TEAM__URL": "http://127.0.0.1:0"}

    async def list_tools():
        async with Client(StdioServerParameters(command=program, args=arguments, env=environment)) as client:
            return await client.list_tools()

    found = {}
    for tool in asyncio.run(list_tools()).tools:
        offers = []
        for name, argument in tool.input_schema["properties"].items():
            offers.append(f"{name} is {argument['type']}")
            offers += [f"{name} may be {choice}" for choice in argument.get("enum", ())]
        found[tool.name] = described(offers, tool.input_schema.get("required", ()))
    return found


def json_fields():
    expected = stored_home.read_json(stored_home.SAMPLE / "expected.json")
    values = {"entry": _correction(), "key": expected["hub_key"], "owner": shlex.quote(str(Path.home()))}
    found = {}
    with _something_to_report():
        try:
            for line in REPORTING_COMMANDS:
                arguments = shlex.split(line.format(**values))
                printed = _printed_by([*arguments, "--json"])
                found[line] = described(_fields(json.loads(printed)))
        finally:
            _printed_by(["service", "stop"])
    return found


def _printed_by(arguments):
    if arguments[0] in OWN_PROCESS:
        return stored_home.automemory(*arguments)
    result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert result.stdout, result.stderr
    return result.stdout


def returned_fields():
    owner = Path.home()
    entry = _correction()
    prompt = "Which cone does the celadon glaze fire at?"
    calls = {
        "journal": [],
        "undo": [],
        "init": [],
        "checks": [],
        "run": [],
        "brief": [],
        "list": [],
        "search": ["celadon"],
        "recall": [prompt],
        "shown_recall": [prompt],
        "before_turn": [prompt, True, []],
        "get": [entry],
        "why": [entry],
        "stats": [],
        "store": ["The kiln is electric."],
        "update": [entry, "The celadon glaze fires at cone 9."],
        "resolve": [entry],
        "forget": [entry],
        "tidy": [],
        "export": [],
        "import_file": [owner / "export.json"],
        "migrate": [owner / "lancedb"],
        "add_base": ["tools", owner / "tools"],
        "bases": [],
        "symbol": ["fire"],
        "remove_base": ["tools"],
        "search_team": ["conversations", "stoneware"],
        "ingest": ["visit", [Message("user", "The shelves have arrived.", None)]],
    }
    found = {}
    with _something_to_report(), Memory() as memory:
        for name, arguments in calls.items():
            returned = getattr(memory, name)(*arguments)
            found[f"Memory.{name}"] = described(_fields(returned))
    return found


def _correction():
    """The id of an entry that release 1 captured."""
    records = stored_home.read_json(stored_home.SAMPLE / "expected.json")["records"]
    return next(record["id"] for record in records if record["kind"] == "correction")


@contextmanager
def _something_to_report():
    """Adds what the stored home lacks, since an empty answer shows no fields."""
    import lancedb

    owner = Path.home()
    (owner / "tools").mkdir()
    (owner / "tools/kiln.py").write_text(CODE)
    (owner / ".openclaw/workspace/memory/notes.md").write_text(UNTIDY_NOTE)
    lancedb.connect(owner / "lancedb").create_table("memories", [LANCEDB_ROW])
    with stored_home.running_hub() as url, patch.dict(os.environ, AUTOMEMORY_TEAM__URL=url):
        yield


def _fields(value, path="$"):
    """Every path into a value, with the type of each plain value that is not null."""
    yield path
    if path.endswith(OPAQUE):
        return
    if isinstance(value, str | int | float):
        yield f"{path} is {type(value).__name__}"
    elif value is None or isinstance(value, Path) or callable(value):
        return
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, f"{path}[{key}]")
    elif type(value) in (list, tuple):
        for item in value:
            yield from _fields(item, f"{path}[]")
    else:
        for name in _attributes(value):
            yield from _fields(getattr(value, name), f"{path}.{name}")


def _attributes(value):
    """Without the methods that a named tuple inherits."""
    public = [name for name in dir(value) if not name.startswith("_")]
    return [name for name in public if not inspect.isbuiltin(getattr(value, name))]


PARTS = (commands, config_keys, python_names, methods, hub_routes, agent_tools, json_fields, returned_fields)


def main():
    recorded = {}
    for part in PARTS:
        with tempfile.TemporaryDirectory() as folder:
            owner = Path(folder) / "owner"
            stored_home.isolate(owner)
            stored_home.unpack(owner)
            recorded[part.__name__] = part()
    RECORDED.write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    main()

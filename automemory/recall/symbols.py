"""Looks a name up in the code graph: its definitions, what their files import, and what calls it."""

import re
from typing import NamedTuple

from automemory.context import Context
from automemory.errors import UsageError
from automemory.home.folders import CODE
from automemory.index.keywords import KeywordIndex
from automemory.records import Record
from automemory.scopes import ScopeKind

_MAX_NAME_CHARS = 200
_MAX_ROWS = 5000


class Symbol(NamedTuple):
    """What the knowledge bases know about one name in their code."""

    name: str
    definitions: list[Record]
    modules: list[Record]  # the files of the definitions, each with its imports
    callers: list[Record]  # by name alone: two methods of one name are not told apart

    def to_json(self) -> dict[str, object]:
        """The `--json` form."""
        return {
            "name": self.name,
            "definitions": [record.to_json() for record in self.definitions],
            "modules": [record.to_json() for record in self.modules],
            "callers": [record.to_json() for record in self.callers],
        }

    @property
    def text(self) -> str:
        """The definitions, then the imports of their files, then the callers."""
        lines = [f"{record.path}:{record.line}: {record.text}" for record in self.definitions]
        for module in self.modules:
            imports = module.text.splitlines()[1]
            lines.append(f"{module.path}: {imports}")
        lines += [f"Called by {record.title} ({record.path}:{record.line})" for record in self.callers]
        return "\n".join(lines)


def find_symbol(context: Context, name: str, scope: str | None) -> Symbol:
    """Look up a name such as `fire` or `Kiln.fire`, in one knowledge base or in all that the caller may read."""
    name = name.strip()
    if not 0 < len(name) <= _MAX_NAME_CHARS:
        raise UsageError(f"give a symbol's name, of at most {_MAX_NAME_CHARS} characters.")
    bases = [readable for readable in context.access.readable(scope) if ScopeKind.BASE.includes(readable)]
    index = context.indexes.keywords(bases)
    short_name = name.rpartition(".")[2]
    rows = index.containing(short_name, bases, _MAX_ROWS)
    mentions = [row.record for row in rows if row.path.lower().endswith(CODE)]
    definitions = [record for record in mentions if _defines(record, name)]
    return Symbol(
        name=name,
        definitions=definitions,
        modules=_modules_of(definitions, index, bases),
        callers=[record for record in mentions if _calls(record, short_name)],
    )


def _defines(record: Record, name: str) -> bool:
    """The title of a definition ends with its full name."""
    return bool(re.search(rf"[ .]{re.escape(name)}$", record.title))


def _calls(record: Record, short_name: str) -> bool:
    """The last line of a definition lists what it calls."""
    return bool(re.search(rf"\nCalls: (?:[^\n]*, )?{re.escape(short_name)}(?:, [^\n]*)?\Z", record.text))


def _modules_of(definitions: list[Record], index: KeywordIndex, bases: list[str]) -> list[Record]:
    modules = []
    for path in sorted({record.path for record in definitions}):
        file_name = path.rpartition("/")[2]
        rows = index.containing(f"module {file_name}\n", bases, _MAX_ROWS)
        modules += [row.record for row in rows if row.path == path and row.title.startswith("module ")]
    return modules

"""Looks a name up in the code graph: its definitions, what their files import, and what calls it."""

import re
from typing import NamedTuple

from automemory.context import Context
from automemory.errors import UsageError
from automemory.home.folders import CODE
from automemory.records import Record

_MAX_ROWS = 5000


class Symbol(NamedTuple):
    name: str
    definitions: list[Record]
    modules: list[Record]  # the files of the definitions, each with its imports
    callers: list[Record]  # by name alone: two methods of one name are not told apart

    def to_json(self) -> dict[str, object]:
        groups = {name: [record.to_json() for record in getattr(self, name)] for name in self._fields[1:]}
        return {"name": self.name, **groups}

    @property
    def text(self) -> str:
        lines = [f"{record.path}:{record.line}: {record.text}" for record in self.definitions]
        lines += [f"{record.path}: {record.text.splitlines()[1]}" for record in self.modules]
        lines += [f"Called by {record.title} ({record.path}:{record.line})" for record in self.callers]
        return "\n".join(lines)


def find_symbol(context: Context, name: str, scope: str | None) -> Symbol:
    if not 0 < len(name := name.strip()) <= 200:
        raise UsageError("give a symbol's name, of at most 200 characters.")
    scopes = [scope for scope in context.access.readable(scope) if scope.startswith("kb:")]
    index, short = context.indexes.keywords(scopes), name.rpartition(".")[2]
    found = [row.record for row in index.containing(short, scopes, _MAX_ROWS) if row.path.lower().endswith(CODE)]
    definitions = [record for record in found if re.search(rf"[ .]{re.escape(name)}$", record.title)]
    call = re.compile(rf"\nCalls: (?:[^\n]*, )?{re.escape(short)}(?:, [^\n]*)?\Z")
    paths = {record.path for record in definitions}
    modules = [
        row.record
        for path in sorted(paths)
        for row in index.containing(f"module {path.rpartition('/')[2]}\n", scopes, _MAX_ROWS)
        if row.path == path and row.title.startswith("module ")
    ]
    return Symbol(name, definitions, modules, [record for record in found if call.search(record.text)])

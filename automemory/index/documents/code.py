"""Reads source code into one passage per definition, each naming what it calls. Needs the `code` extra."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from tree_sitter import Language, Node, Parser

from automemory.home import files
from automemory.markdown.notes import MAX_PASSAGE_CHARS, Note
from automemory.text.plain import clip, one_line

_GRAMMARS = {".py": "python", ".go": "go", ".ts": "typescript", ".tsx": "tsx"}  # the others are JavaScript
_DEFINITIONS = {
    "function_definition": "function",
    "function_declaration": "function",
    "generator_function_declaration": "function",
    "method_definition": "function",
    "method_declaration": "function",
    "class_definition": "class",
    "class_declaration": "class",
    "abstract_class_declaration": "class",
    "interface_declaration": "type",
    "type_alias_declaration": "type",
    "enum_declaration": "type",
    "type_spec": "type",
}
_FUNCTION_VALUES = ("arrow_function", "function_expression")
_IMPORTS = ("import_statement", "import_from_statement", "import_spec")
_CALLS = ("call", "call_expression", "new_expression")


def read_code(path: Path, data: bytes) -> list[Note]:
    """The first passage is the file itself: its imports, and the calls outside any definition."""
    source = files.decode(data, path).removeprefix("\ufeff").encode()
    root = Parser(_language(_GRAMMARS.get(path.suffix.lower(), "javascript"))).parse(source).root_node
    module = f"module {path.name}"
    definitions: dict[str, tuple[Node, dict[str, None]]] = {module: (root, {})}
    imports: dict[str, None] = {}
    pending = [(root, module)]
    while pending:
        node, inside = pending.pop()
        if heading := _heading(node, inside):
            inside = heading + "\n" * sum(known.rstrip() == heading for known in definitions)  # overloads share a name
            definitions[inside] = (node, {})
        elif node.type in _IMPORTS or (node.type in _CALLS and _called(node) == "require"):
            imports[one_line(_text(node), 200)] = None
        elif node.type in _CALLS and _called(node).replace("$", "_").isidentifier():
            definitions[inside][1][_called(node)] = None
        pending += [(child, inside) for child in reversed(node.named_children)]
    return list(_notes(definitions, f"Imports: {'; '.join(imports) or 'nothing'}"))


def _notes(definitions: dict[str, tuple[Node, dict[str, None]]], imports: str) -> Iterator[Note]:
    for heading, (node, calls) in definitions.items():
        body = clip(_text(node), MAX_PASSAGE_CHARS) if node.parent else imports
        text = f"{body}\nCalls: {', '.join(calls)}" if calls else body
        yield Note(node.start_point.row, node.end_point.row + 1, heading.rstrip(), text)


def _heading(node: Node, inside: str) -> str:
    """Such as `function Invoice.total`; empty if the node defines nothing."""
    value = node.child_by_field_name("value") if node.type == "variable_declarator" else None
    kind = "function" if value and value.type in _FUNCTION_VALUES else _DEFINITIONS.get(node.type)
    if not kind or not (name := node.child_by_field_name("name")):
        return ""
    owner = "" if inside.startswith("module ") else inside.split()[1]
    if receiver := node.child_by_field_name("receiver"):
        owner = _text(receiver).strip("()").rpartition(" ")[2].lstrip("*")
    return f"{kind} {owner + '.' if owner else ''}{_text(name)}"


def _called(node: Node) -> str:
    target = node.child_by_field_name("function") or node.child_by_field_name("constructor")
    return _text(target).rpartition(".")[2] if target else ""


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@cache
def _language(name: str) -> Language:
    if name in ("typescript", "tsx"):
        return Language(getattr(import_module("tree_sitter_typescript"), f"language_{name}")())
    return Language(import_module(f"tree_sitter_{name}").language())

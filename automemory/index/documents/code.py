"""Reads source code into one passage per definition, each naming what it calls. Needs the `code` extra."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from automemory.markdown.notes import MAX_PASSAGE_CHARS, Note
from automemory.text.plain import clip, one_line

_GRAMMARS = {".py": "python", ".go": "go", ".ts": "typescript", ".tsx": "tsx"}  # The others are JavaScript.
_MAX_IMPORT_CHARS = 200

# The types of tree-sitter's nodes, in all those grammars.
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


class _Definition(NamedTuple):
    """A function, a class, a type, or the file itself."""

    node: Node
    heading: str  # such as `function Invoice.total`
    name: str  # such as `Invoice.total`; empty for the file
    calls: list[str]


def read_code(path: Path, source: str) -> list[Note]:
    """The first passage is the file itself: its imports, and the calls outside any definition."""
    root = _parse(path, source)
    module = _Definition(node=root, heading=f"module {path.name}".rstrip(), name="", calls=[])
    definitions = []
    imports = []
    pending = [(root, module)]  # each node, with the definition that it is in
    while pending:
        node, enclosing = pending.pop()
        if definition := _definition_at(node, enclosing):
            definitions.append(definition)
            enclosing = definition
        elif _is_import(node):
            imports.append(one_line(_text(node), _MAX_IMPORT_CHARS))
        elif called := _called_name(node):
            enclosing.calls.append(called)
        pending += [(child, enclosing) for child in reversed(node.named_children)]

    imported = "; ".join(dict.fromkeys(imports)) or "nothing"
    notes = [_note(module, f"Imports: {imported}")]
    for definition in definitions:
        notes.append(_note(definition, clip(_text(definition.node), MAX_PASSAGE_CHARS)))
    return notes


def _parse(path: Path, source: str) -> Node:
    grammar = _GRAMMARS.get(path.suffix.lower(), "javascript")
    return Parser(_language(grammar)).parse(source.encode()).root_node


def _note(definition: _Definition, text: str) -> Note:
    if definition.calls:
        text += f"\nCalls: {', '.join(dict.fromkeys(definition.calls))}"
    node = definition.node
    return Note(start=node.start_point.row, end=node.end_point.row + 1, headings=definition.heading, text=text)


def _definition_at(node: Node, enclosing: _Definition) -> _Definition | None:
    kind = _defined_kind(node)
    if not kind:
        return None
    name_node = node.child_by_field_name("name")
    if not name_node:
        return None
    name = _text(name_node)
    if owner := _owner(node, enclosing):
        name = f"{owner}.{name}"
    # A computed name, such as `[prefix + "x"]`, may hold spaces. What is defined inside goes by its first word.
    first_word = "".join(name.split()[:1])
    return _Definition(node=node, heading=f"{kind} {name}".rstrip(), name=first_word, calls=[])


def _defined_kind(node: Node) -> str | None:
    if node.type == "variable_declarator":
        value = node.child_by_field_name("value")
        if value and value.type in _FUNCTION_VALUES:
            return "function"
    return _DEFINITIONS.get(node.type)


def _owner(node: Node, enclosing: _Definition) -> str:
    """A method in Go stands outside its type, and names that in a receiver such as `(i *Invoice)`."""
    receiver = node.child_by_field_name("receiver")
    if not receiver:
        return enclosing.name
    _variable, _, type_name = _text(receiver).strip("()").rpartition(" ")
    return type_name.lstrip("*")


def _is_import(node: Node) -> bool:
    return node.type in _IMPORTS or _called_name(node) == "require"


def _called_name(node: Node) -> str | None:
    """`total` for the call `invoice.total()`. None if the node is no call, or calls something without a name."""
    if node.type not in _CALLS:
        return None
    target = node.child_by_field_name("function") or node.child_by_field_name("constructor")
    if not target:
        return None
    _, _, name = _text(target).rpartition(".")
    is_name = name.replace("$", "_").isidentifier()  # JavaScript allows `$` in a name.
    return name if is_name else None


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@cache
def _language(grammar: str) -> Language:
    if grammar == "typescript":
        return Language(import_module("tree_sitter_typescript").language_typescript())
    if grammar == "tsx":
        return Language(import_module("tree_sitter_typescript").language_tsx())
    return Language(import_module(f"tree_sitter_{grammar}").language())

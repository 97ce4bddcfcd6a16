"""Reads notes and the documents of a knowledge base: Markdown, text, PDF, DOCX and source code."""

import json
import re
from collections.abc import Iterator, Mapping
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError, UnavailableError, describe
from automemory.home.folders import CODE
from automemory.markdown.entries import bare_lines
from automemory.markdown.notes import Note, split_notes
from automemory.text.secrets import redact
from automemory.text.wrappers import strip_injected

# Two lines of `---` around at most 5,000 characters. YAML also allows `...` as the second.
_FRONT_MATTER = r"(?s)\s{0,100}---[^\S\n]*\n(?P<yaml>.{1,5000}?)\n(?:---|\.\.\.)[^\S\n]*(?:\n|\Z)"
_MAX_UNPACKED_BYTES = 256_000_000  # of a DOCX, which is read into memory whole
_HEADING_STYLE = r"Heading (?P<level>[1-6])|Title"


class _FrontMatter(NamedTuple):
    source: str
    name: str
    description: str
    aliases: tuple[str, ...]
    tags: tuple[str, ...]


def read_markdown(lines: list[str], join: bool = False) -> Iterator[Note]:
    """Front matter's description is a passage. Its name and aliases go with every passage, its tags with the first."""
    text = "\n".join(lines)
    front = _front_matter(text)
    if not front:
        yield from _read_body(text, join)
        return
    line_count = front.source.count("\n")
    # Blank lines take its place, so that the others keep their numbers.
    notes = list(_read_body("\n" * line_count + text.removeprefix(front.source), join))
    opening = front.description
    if not opening and not notes:
        opening = ", ".join(filter(None, (front.name, *front.aliases, *front.tags)))
    if opening:
        notes.insert(0, Note(start=0, end=line_count, headings="", text=opening))
    tags = front.tags
    for note in notes:
        yield _headed_by(front.name, note)._replace(labels=front.aliases + tags)
        tags = ()


def _read_body(text: str, join: bool) -> Iterator[Note]:
    own_text = strip_injected(text, keep_lines=True)
    # Secrets go before the text is split, which can part a value from its heading or its table's header.
    own_lines = redact(own_text, keep_lines=True).split("\n")
    return split_notes(own_lines, join)


def read_document(path: Path, data: bytes) -> list[Note]:
    """The passages of a file in a knowledge base. Raises UnavailableError if its format needs a missing extra.

    It raises the same for text in an encoding that we do not read.
    """
    ending = path.suffix.lower()
    if ending not in (".pdf", ".docx", *CODE):
        lines = bare_lines(_text_of(path, data))
        return list(read_markdown(lines, join=True))
    try:
        if ending == ".pdf":
            return list(_read_pdf(data))
        if ending == ".docx":
            return list(_read_docx(path, data))
        from automemory.index.documents.code import read_code

        return read_code(path, _text_of(path, data))
    except ImportError:
        extra = "code" if ending in CODE else "documents"
        raise UnavailableError(f"{path}: not indexed. Reading it needs the extra automemory[{extra}].") from None
    except AutomemoryError:
        raise
    except Exception as error:  # These parsers raise all kinds on a damaged file.
        raise AutomemoryError(f"{path}: cannot be read ({describe(error)}).") from None


def _text_of(path: Path, data: bytes) -> str:
    """A document is never written back, so it may be in any form of Unicode and have any line ends."""
    try:
        return TextIOWrapper(BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeError:
        raise UnavailableError(f"{path}: not indexed, since it is not Unicode text. Save it as UTF-8.") from None


def _headed_by(name: str, note: Note) -> Note:
    if not name or note.headings.lower().startswith(name.lower()):
        return note
    if not note.headings:
        return note._replace(headings=name)
    return note._replace(headings=f"{name} > {note.headings}")


def _front_matter(text: str) -> _FrontMatter | None:
    """None if the text starts with no front matter, or with some that is not valid YAML."""
    match = re.match(_FRONT_MATTER, text)
    if not match:
        return None
    import frontmatter
    import yaml

    try:
        metadata, _body = frontmatter.parse(f"---\n{match['yaml']}\n---\n")
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    if not metadata:  # prose between two rules
        return None
    fields = {str(key).lower(): value for key, value in metadata.items() if isinstance(value, str)}
    name = fields.get("title") or fields.get("name", "")
    description = fields.get("description") or fields.get("summary", "")
    aliases = _listed(metadata, ("alias", "aliases"))
    tags = _listed(metadata, ("tag", "tags", "keywords"))
    return _FrontMatter(match[0], name, description, aliases, tags)


def _listed(metadata: Mapping[str, object], keys: tuple[str, ...]) -> tuple[str, ...]:
    """The values under these keys, each of which holds one value or a list."""
    values: list[object] = []
    for key, value in metadata.items():
        if str(key).lower() in keys:
            values += value if isinstance(value, list) else [value]
    return tuple(str(value) for value in values if isinstance(value, str | int))


def _read_pdf(data: bytes) -> Iterator[Note]:
    from pypdf import PdfReader

    for number, page in enumerate(PdfReader(BytesIO(data)).pages, 1):
        lines = page.extract_text().split("\n")
        for note in read_markdown(lines, join=True):
            yield note._replace(page=number)


def _read_docx(path: Path, data: bytes) -> Iterator[Note]:
    """The document is rewritten as Markdown, in which a paragraph or a table's row is one line."""
    from zipfile import ZipFile

    from docx import Document
    from docx.table import Table

    if sum(part.file_size for part in ZipFile(BytesIO(data)).infolist()) > _MAX_UNPACKED_BYTES:
        raise AutomemoryError(f"{path}: unpacks to more than the limit of {_MAX_UNPACKED_BYTES:,} bytes. Split it.")
    lines = []
    for part in Document(BytesIO(data)).iter_inner_content():
        if isinstance(part, Table):
            for row in part.rows:
                lines.append("- " + " | ".join(cell.text for cell in row.cells))
        else:
            style = part.style.name if part.style else None
            lines.append(_heading_prefix(style) + part.text)
    single_lines = [" ".join(line.split()) for line in lines]
    return read_markdown(single_lines, join=True)


def _heading_prefix(style: str | None) -> str:
    """`## ` for the style `Heading 2`, and nothing for a style that is no heading."""
    heading = re.fullmatch(_HEADING_STYLE, style or "")
    if not heading:
        return ""
    level = int(heading["level"] or 1)
    return "#" * level + " "

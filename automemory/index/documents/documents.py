"""Reads notes and the documents of a knowledge base: Markdown, text, PDF, DOCX and source code."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from automemory.errors import AutomemoryError, UnavailableError, describe
from automemory.home import files
from automemory.home.folders import CODE
from automemory.markdown.entries import bare_lines
from automemory.markdown.notes import Note, split_notes
from automemory.text.wrappers import strip_injected


def read_markdown(lines: list[str], join: bool = False) -> Iterator[Note]:
    """Front matter becomes a passage of its own, and its name heads the others."""
    text = "\n".join(lines)
    name = ""
    if front := re.match(r"(?s)---\n(\w[^\n]*:.{0,5000}?)\n---(?:\n|\Z)", text):
        metadata = _front_matter(front[0])
        if metadata is not None:
            name = str(metadata.get("title") or metadata.get("name") or "")
            length = front[0].count("\n")
            if description := metadata.get("description") or metadata.get("summary"):
                yield Note(0, length, name, str(description))
            text = "\n" * length + text[front.end() :]
    for note in split_notes(strip_injected(text, keep_lines=True).split("\n"), join):
        named = not name or note.headings.lower().startswith(name.lower())
        yield note if named else note._replace(headings=" > ".join(filter(None, [name, note.headings])))


def read_document(path: Path, data: bytes) -> list[Note]:
    ending = path.suffix.lower()
    if ending not in (".pdf", ".docx", *CODE):
        return list(read_markdown(bare_lines(files.decode(data, path)), join=True))
    try:
        if ending in CODE:
            from automemory.index.documents.code import read_code

            return read_code(path, data)
        return list(_read_pdf(data) if ending == ".pdf" else _read_docx(data))
    except ImportError:
        extra = "code" if ending in CODE else "documents"
        raise UnavailableError(f"{path}: not indexed. Reading it needs the extra automemory[{extra}].") from None
    except AutomemoryError:
        raise
    except Exception as error:  # these parsers raise all kinds on a damaged file
        raise AutomemoryError(f"{path}: cannot be read ({describe(error)}).") from None


def _front_matter(text: str) -> dict[str, object] | None:
    import frontmatter
    import yaml

    try:
        return {
            str(name).lower(): value for name, value in frontmatter.parse(text)[0].items() if isinstance(value, str)
        }
    except (yaml.YAMLError, ValueError, RecursionError):
        return None


def _read_pdf(data: bytes) -> Iterator[Note]:
    from pypdf import PdfReader

    for number, page in enumerate(PdfReader(BytesIO(data)).pages, 1):
        yield from (note._replace(page=number) for note in read_markdown(page.extract_text().split("\n"), join=True))


def _read_docx(data: bytes) -> Iterator[Note]:
    """A paragraph or table row counts as a line."""
    from docx import Document
    from docx.table import Table

    lines = []
    for part in Document(BytesIO(data)).iter_inner_content():
        if isinstance(part, Table):
            lines += [f"- {' | '.join(cell.text for cell in row.cells)}" for row in part.rows]
        else:
            level = re.fullmatch(r"Heading ([1-6])|Title", part.style.name or "") if part.style else None
            lines.append(f"{'#' * int(level[1] or 1)} {part.text}" if level else part.text)
    return read_markdown([" ".join(line.split()) for line in lines], join=True)

"""Finds the junk in one memory file's text. Our own log lines and our marked block are never junk."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from automemory.home import files
from automemory.home.folders import DIGESTS, Folder, log_day
from automemory.markdown import blocks, edits, logs
from automemory.markdown.entries import Entry, bare_lines, parse_entries
from automemory.markdown.notes import split_notes
from automemory.text.plain import one_line
from automemory.text.wrappers import is_command, is_machine_prompt, strip_closed, strip_wrappers

DUPLICATE, RECAPTURED, WRAPPER, JUNK = "duplicates", "recaptured memory", "host wrappers", "Auto Memory junk"
_MIN_DUPLICATE_BYTES = 16  # "- done" can rightly stand twice
# A tag in code is the user's example, unless a memory plugin's own note introduces the fence.
_CODE = re.compile(r"(?ms)(?P<note>eference memory[^\n]*\n+)?^```.*?^```|`[^`\n]+`")
_EMPTY_OLD_BLOCK = re.compile(
    r"(?m)(?:^\r?\n)*(?:^---\s*\n)?^## Session 自动提取[^\n]*\n\s*(?:📝[^\n]*\n\s*)?(?=^---|^## |\Z)"
)


class Audit:
    def __init__(self, is_worth_keeping: Callable[[str], bool]) -> None:
        """`is_worth_keeping` judges a message that Auto Memory filed as an entry."""
        self._is_worth_keeping = is_worth_keeping
        self.faults: Counter[str] = Counter()

    def tidied(self, folder: Folder, path: Path, text: str) -> str:
        self.faults = Counter()
        if path.name == DIGESTS:
            return text
        kind, day = folder.entry_kind(str(path)), log_day(str(path))
        bom, text = "\ufeff" * text.startswith("\ufeff"), text.removeprefix("\ufeff")
        if kind:
            return bom + self._entries(text, parse_entries(text, folder.scope, kind))
        protected = set(blocks.block_lines(text))
        if day:
            text = self._old_log(text, path)
            lines = bare_lines(text)
            protected = {line.number for line in logs.parse_log(lines, day)}
            protected |= {number for number, line in enumerate(lines) if logs.is_frame(line)}
        return bom + self._notes(text, protected)

    def _entries(self, text: str, entries: list[Entry]) -> str:
        lines, seen = files.split_lines(text), set()
        replacements: list[tuple[Entry, list[str]]] = []
        for entry in entries:
            head = entry.span.head
            content = strip_wrappers(entry.text) if head.is_auto_memory else entry.text
            identity = (
                entry.kind,
                entry.status,
                entry.priority,
                entry.occurrences,
                entry.sections.get("Metadata"),
                _normal(content),
            )
            fault = self._old_entry_fault(entry, content) if head.is_auto_memory else None
            if fault or identity in seen:
                self.faults[fault or DUPLICATE] += 1
                replacements.append((entry, []))
                continue
            seen.add(identity)
            raw = "".join(lines[entry.span.start : entry.span.end])
            if not head.is_ours and (cleaned := self._unwrapped(raw)) != raw:
                replacements.append((entry, files.split_lines(cleaned)))
        return edits.replace_entries(text, replacements)

    def _old_entry_fault(self, entry: Entry, content: str) -> str | None:
        if entry.status not in (None, "pending") or len(entry.sections) > 1:  # somebody has worked on it
            return None
        if not content:
            return RECAPTURED if "memor" in entry.text[:40] else WRAPPER
        return JUNK if is_machine_prompt(content) or not self._is_worth_keeping(content) else None

    def _old_log(self, text: str, path: Path) -> str:
        """Auto Memory logged the same messages again on every run."""
        day = log_day(str(path))
        if day is None or ("**👤**" not in text and "**🤖**" not in text):
            return text
        lines, seen = files.split_lines(text), set()
        for line in logs.parse_log(bare_lines(text), day):
            if line.session is not None:
                continue
            raw, identity = lines[line.number], (line.role, _normal(line.text))
            empty = not line.text.strip(". ") or is_machine_prompt(line.text) or is_command(line.text)
            if empty or identity in seen:
                self.faults[JUNK if empty else DUPLICATE] += 1
                _drop(lines, line.number, line.number + 1)
            elif line.text not in raw.partition(": ")[2][: len(line.text) + 1]:
                self.faults[RECAPTURED if "memories>" in raw else WRAPPER] += 1
                lines[line.number] = files.in_style_of(raw, f"{raw.partition(': ')[0]}: {line.text}\n")
            seen.add(identity)
        return _EMPTY_OLD_BLOCK.sub(
            lambda block: files.in_style_of(text, "\n") * (block.end() < len(block.string)), "".join(lines)
        )

    def _notes(self, text: str, protected: set[int]) -> str:
        """Works on each stretch of lines between the protected ones."""
        parts, stretch = [], []
        for number, line in enumerate([*files.split_lines(text), ""]):
            if number not in protected and line:
                stretch.append(line)
                continue
            own = "".join(stretch)
            parts += [
                self._distinct(self._unwrapped(own)) if own.strip().count("\n") or "<" in own or "[" in own else own,
                line,
            ]
            stretch = []
        return "".join(parts)

    def _unwrapped(self, text: str) -> str:
        for fault, group in ((RECAPTURED, "injected"), (WRAPPER, "wrappers")):
            plain = _CODE.sub(
                lambda code: code[0] if code["note"] else code[0].replace("<", "\1"), text.replace("\r\n", "\n")
            )
            if (stripped := strip_closed(plain, group)) != plain:
                self.faults[fault] += 1
                text = files.in_style_of(text, re.sub(r"\n{3,}", "\n\n", stripped).replace("\1", "<"))
        return text

    def _distinct_sections(self, text: str) -> str:
        """Without a section that is repeated whole under one title."""
        kept, seen = [], set[str]()
        for section in re.split(r"(?m)^(?=##? )", text):
            identity = _normal(section).strip("- ")
            whole = section.count("```") % 2 == 0 and len(section.partition("\n")[2].strip()) >= _MIN_DUPLICATE_BYTES
            seen = set() if section.startswith("# ") else seen
            if whole and identity in seen:
                self.faults[DUPLICATE] += 1
            else:
                kept.append(section)
            seen.add(identity)
        return "".join(kept)

    def _distinct(self, text: str) -> str:
        """Without a paragraph or item that is repeated under one heading, and under one label such as "Monday:"."""
        lines, seen, label = files.split_lines(self._distinct_sections(text)), set(), 0
        for note in list(split_notes([line.rstrip("\r\n") for line in lines])):
            content = _normal("".join(lines[note.start : note.end]))
            is_item, is_short = re.match(r"[-*+] |\d+[.)] ", content), len(content.encode()) < _MIN_DUPLICATE_BYTES
            if not is_item and (
                is_short or (len(content.split()) < 4 and content.isascii()) or content.endswith((":", "：", "**"))
            ):
                label = note.start
            elif content == _normal(note.text) and not is_short and "```" not in content:
                if (note.headings, label, content) in seen:
                    self.faults[DUPLICATE] += 1
                    _drop(lines, note.start, note.start + note.text.count("\n") + 1)
                seen.add((note.headings, label, content))
        return "".join(lines)


def _drop(lines: list[str], start: int, end: int) -> None:
    """Blank the lines, and the empty line before them if another follows."""
    alone = start > 0 and lines[start - 1].isspace() and (end == len(lines) or not lines[end].strip())
    lines[start - alone : end] = [""] * (end - start + alone)


def _normal(text: str) -> str:
    return one_line(text).casefold().rstrip(".。!！")

"""What a change did to each entry of a file, so that it can be undone after captures have moved and counted them."""

import re
from collections import Counter
from typing import NamedTuple

from automemory.home.files import split_lines
from automemory.text.plain import short_hash

_COUNT = "Recurrence-Count"
# The lines of an entry that capture rewrites when it counts a repeat.
_TALLY = re.compile(rf"(?:- |\*\*)(?P<label>{_COUNT}|Last-Seen|Keys|Parts|Priority|Seal)(?:\*\*)?: ")
_NUMBER = re.compile(r"[0-9]{1,9}")


class Revision(NamedTuple):
    """One section of a file that was added, edited or removed. The order of the fields is stored."""

    name: str  # a hash of its heading
    follows: str  # the name of the section that stood before it
    before: str  # its text, which is empty if it was added
    wording: str  # a hash of its new text without the tally, which is empty if it was removed
    tally: dict[str, str]  # the new lines of its tally, by their labels


def revisions_of(before: str, after: str) -> list[Revision]:
    """The sections that differ between two texts. The title of a new file is none, since later entries need it."""
    old_sections = _sections(before)
    new_sections = _sections(after)
    old_names = list(old_sections)
    predecessors = dict(zip(old_names[1:], old_names, strict=False))
    revisions = []
    for name in old_sections | new_sections:
        old = old_sections.get(name, "")
        new = new_sections.get(name, "")
        if old != new and (name or before):
            revisions.append(Revision(name, predecessors.get(name, ""), old, _wording(new), _tally(new)))
    return revisions


def reverse_revisions(revisions: list[Revision], text: str) -> str | None:
    """The text without these revisions, or None if one of their sections has been reworded since."""
    sections = _sections(text)
    order = list(sections)
    for revision in revisions:
        current = sections.get(revision.name, "")
        if _wording(current) != revision.wording:
            return None
        if revision.name not in sections:
            place = order.index(revision.follows) + 1 if revision.follows in sections else len(order)
            order.insert(place, revision.name)
        sections[revision.name] = _with_later_counts(revision, _tally(current))
    return "".join(sections[name] for name in order)


def _sections(text: str) -> dict[str, str]:
    """The text cut at its headings, each of which takes the blank lines above it. The start has the name ""."""
    section: list[str] = []
    sections = {"": section}
    seen: Counter[str] = Counter()
    for line in split_lines(text):
        if line.startswith("## "):
            blank_lines: list[str] = []
            while section and section[-1].isspace():
                blank_lines.insert(0, section.pop())
            heading = line.strip()
            seen[heading] += 1
            section = blank_lines
            sections[short_hash(heading, str(seen[heading]))] = section
        section.append(line)
    return {name: "".join(lines) for name, lines in sections.items()}


def _wording(section: str) -> str:
    if not section:
        return ""
    return short_hash("".join(line for line in split_lines(section) if not _TALLY.match(line)).strip())


def _tally(section: str) -> dict[str, str]:
    return {match["label"]: line for line in split_lines(section) if (match := _TALLY.match(line))}


def _with_later_counts(revision: Revision, current: dict[str, str]) -> str:
    """The section as it was before the revision, with what has been counted since."""
    earlier = _tally(revision.before)
    later = {label: line for label, line in current.items() if line != revision.tally.get(label)}
    if _COUNT in later:
        own_share = _count(revision.tally) - _count(earlier)
        later[_COUNT] = _NUMBER.sub(str(max(1, _count(current) - own_share)), later[_COUNT])
    lines = []
    for line in split_lines(revision.before):
        match = _TALLY.match(line)
        lines.append(later.get(match["label"], line) if match else line)
        if match and match["label"] == _COUNT:
            lines += [added for label, added in later.items() if label not in earlier]
    return "".join(lines)


def _count(tally: dict[str, str]) -> int:
    number = _NUMBER.search(tally.get(_COUNT, ""))
    return int(number[0]) if number else 1

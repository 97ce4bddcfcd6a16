"""Takes the host's wrappers and injected memory off a text. The markers are in `data/wrappers.txt`.

Hooks import this before every turn, so it does without `typing`, and compiles a pattern only when it is needed.
"""

import re
from collections.abc import Iterator
from functools import cache

from automemory.text.lists import groups

# A slash and a name, perhaps addressed to a bot as in "/status@kiln_bot", and then the next word.
_COMMAND = r"/(?P<name>[a-z][a-zA-Z0-9_:-]*)(?:@\w+)?(?:\s+|$)(?P<next>[a-z']+|\S*)"
_TAG = r"<(?P<closes>/?)(?P<name>[\w-]{1,60})(?:\s[^<>]{0,200})?>"
# What a setting holds, as in "<memory>8 GB</memory>": a number with its unit, one word, or further settings.
_SETTING = r"(?a)\s*\d[\w.% ]{0,12}\s*|[\w.:/${}-]{1,40}|(?:\s*<[^<>]{1,80}>[\w.%]{0,12})+\s*"
_MAX_SETTING_CHARS = 300
_MACHINE_MARKER_REACH_CHARS = 600
_END_OF_TEXT = "\0"


def strip_wrappers(text: str) -> str:
    """The text without the host's wrappers, `<private>` spans and recalled memory."""
    return strip_group(strip_injected(text), "wrappers").strip()


def strip_injected(text: str, keep_lines: bool = False) -> str:
    """Remove only recalled memory and `<private>` spans. With `keep_lines`, later lines keep their numbers."""
    if "<" not in text:
        return text
    text = strip_group(text, "injected", keep_lines)
    text = _without_recalled_blocks(text, keep_lines)
    return strip_group(text, "cut_short", keep_lines)


def strip_group(text: str, group: str, keep_lines: bool = False) -> str:
    """Remove what the patterns of one group match."""
    for needle, pattern in patterns(group):
        if needle in text:
            text = re.sub(pattern, _line_ends_of if keep_lines else "", text)
    return text


def strip_closed(text: str, group: str) -> str:
    """Remove the blocks of one group, "injected" or "wrappers", from a user's own file.

    Only blocks that end are removed. `<private>` spans and time prefixes stay: theirs are the needles of one character.
    """
    for needle, pattern in patterns(group):
        if len(needle) > 1 and needle in text:
            text = _remove_closed(pattern, text)
    if group == "injected":
        return _without_recalled_blocks(text, keep_lines=False)
    return text


def is_machine_prompt(text: str, signed: bool = False) -> bool:
    """Whether unwrapped user text was written by the host or a scheduler. It is `signed` if it names its sender."""
    markers = groups("wrappers")
    starts = markers["machine_starts"]
    held = markers["machine_holds"]
    if not signed:
        starts += markers["unsigned_machine_starts"]
        held += markers["unsigned_machine_holds"]
    if text.startswith(starts):
        return True
    start = text[:_MACHINE_MARKER_REACH_CHARS]
    return any(marker in start for marker in held)


def is_command(text: str) -> bool:
    """`/compact` and `/model x` are commands; `/etc/hosts is wrong` and `/deploy is full again` are not."""
    if not text.startswith("/"):
        return False
    match = re.match(_COMMAND, text)
    markers = groups("wrappers")
    if match is None or match["name"] in markers["root_folders"]:
        return False
    if match["next"].isascii():
        return match["next"] not in markers["after_a_path"]
    return not match["next"].startswith(markers["after_a_path"])  # Chinese has no spaces between its words.


@cache
def patterns(group: str) -> list[tuple[str, str]]:
    """Each pattern of a group, after the needle that a text must hold for the pattern to be run."""
    found = []
    for item in groups("wrappers")[group]:
        needle, _, pattern = item.partition(" => ")
        found.append((needle, pattern))
    return found


def _without_recalled_blocks(text: str, keep_lines: bool) -> str:
    if "</" not in text:
        return text
    kept = []
    position = 0
    for start, end in sorted(_recalled_blocks(text)):
        if start < position:  # It lies within a block that is already gone.
            continue
        kept.append(text[position:start])
        if keep_lines:
            kept.append("\n" * text.count("\n", start, end))
        position = end
    return "".join(kept) + text[position:]


def _recalled_blocks(text: str) -> Iterator[tuple[int, int]]:
    """Where each block starts and ends. Pairing the tags in one pass takes linear time, which one pattern cannot."""
    family = groups("wrappers")["recall_tags"]
    lowered = text.lower()
    if not any(word in lowered for word in family):
        return
    open_tags: dict[str, re.Match[str]] = {}
    for tag in re.finditer(_TAG, text):
        name = tag["name"].lower()
        if not tag["closes"]:
            open_tags[name] = tag
            continue
        opening = open_tags.pop(name, None)
        if opening and any(word in name for word in family) and _is_recalled(text, opening, tag):
            yield opening.start(), tag.end()


def _is_recalled(text: str, opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Whether two tags hold a plugin's text, and not a setting or an example of the writer's."""
    name = opening["name"].lower()
    end_of_sample = min(closing.start(), opening.end() + _MAX_SETTING_CHARS + 1)
    content = text[opening.end() : end_of_sample]
    if any(word in name for word in groups("wrappers")["sure_recall_tags"]):
        return not content.replace(".", "").isdecimal()
    starts_line = opening.start() == 0 or text[opening.start() - 1] == "\n"
    if len(content) > _MAX_SETTING_CHARS:
        return starts_line or content[0].isspace()
    return starts_line and not re.fullmatch(_SETTING, content)


def _line_ends_of(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _remove_closed(pattern: str, text: str) -> str:
    """A block that never ends runs on into the mark that we put after the text, which gives it away."""

    def keep_if_unclosed(match: re.Match[str]) -> str:
        return match[0] if _END_OF_TEXT in match[0] else ""

    stripped = re.sub(pattern, keep_if_unclosed, f"{text}\n{_END_OF_TEXT}")
    return stripped.removesuffix(_END_OF_TEXT).removesuffix("\n")

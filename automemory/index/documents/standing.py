"""Decides what an entry is to the profile. That is done as its file is indexed, so that no turn has to."""

from automemory.markdown.entries import Entry
from automemory.markdown.pins import PINNED
from automemory.records import CLOSED, Kind, Standing
from automemory.text.standing_rules import is_standing_rule

# The first words of the Source fields that name somebody other than the owner.
_OTHER_SOURCES = ("guest", "assistant", "tool", "import", "distillation", "error")


def standing_of(entry: Entry, origin: str, archived: bool) -> Standing | None:
    """A mark decides. Without one, a current entry in the owner's words may be a standing rule."""
    if mark := entry.fields.get("pinned"):
        return Standing.PINNED if mark == PINNED else Standing.UNPINNED
    if archived or entry.kind == Kind.ERROR or entry.status in CLOSED or origin in _OTHER_SOURCES:
        return None
    return Standing.RULE if is_standing_rule(entry.summary) else None

"""Works out what each file is to lose, before any is changed."""

from pathlib import Path
from typing import NamedTuple

from automemory.errors import AutomemoryError, describe
from automemory.home import files
from automemory.home.folders import DIGESTS, log_day
from automemory.records import Kind
from automemory.text.plain import short_hash
from automemory.upkeep.forget.erasure import Cut, cuts_in, without
from automemory.upkeep.forget.places import Place
from automemory.upkeep.forget.selection import ForgetSelection
from automemory.upkeep.forget.unfinished import Loss


class FilePlan(NamedTuple):
    """A file that is concerned. With no cuts, it only seems to hold the query, or holds it where nothing goes."""

    place: Place
    cuts: list[Cut]
    text_hash: int = 0  # of the text that the cuts were found in

    @property
    def message_keys(self) -> set[str]:
        """The keys of the messages behind the entries and log lines that go."""
        return {key for cut in self.cuts if cut.kind != Kind.NOTE for key in cut.keys}

    @property
    def losses(self) -> set[Loss]:
        """What each day loses with these cuts."""
        losses = set()
        for cut in self.cuts:
            if day := cut.day or log_day(self.place.path):
                losses |= {Loss(self.place.folder.scope, day, cut.kind, key) for key in cut.keys or [""]}
        return losses


def plan(places: list[Place], selection: ForgetSelection, problems: list[str]) -> list[FilePlan]:
    """The files that hold something of the selection. One that cannot be read is added to `problems`."""
    plans = []
    for place in places:
        try:
            text = selection.text_if_concerned(place.path)
        except (OSError, AutomemoryError) as error:
            problems.append(describe(error))
            continue
        if text is None:
            continue
        cuts = cuts_in(place, text, selection)
        if cuts or selection.query:
            plans.append(FilePlan(place, cuts, hash(text)))
    return plans


def record_marks(file: FilePlan, selection: ForgetSelection) -> set[str]:
    """A hash of the id of each entry, note and episode that goes, by which an import knows to leave it out."""
    ids = {cut.record for cut in file.cuts if cut.record and cut.kind != Kind.LOG}
    if file.place.path.endswith(f"/{DIGESTS}"):  # The file is long, and each of its lines is a note.
        ids |= _note_ids(file.place, "\n".join(cut.text for cut in file.cuts))
    elif any(cut.kind == Kind.NOTE for cut in file.cuts):
        text = files.read_text(Path(file.place.path))
        remaining = without(file.place, text, cuts_in(file.place, text, selection))
        ids |= _note_ids(file.place, text) - _note_ids(file.place, remaining)
    return set(map(short_hash, ids))


def _note_ids(place: Place, text: str) -> set[str]:
    from automemory.index.documents.passages import passages

    records = [passage.record for passage in passages(place.folder, Path(place.path), text.encode())]
    return {record.id for record in records if record.kind == Kind.NOTE}

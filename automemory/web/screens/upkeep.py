"""Upkeep: tidying, undoing, exporting and importing."""

import json
import shutil
from collections import Counter
from datetime import date
from http import HTTPStatus
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile

from automemory.errors import AutomemoryError, describe
from automemory.web.guard import MAX_BODY_MEGABYTES
from automemory.web.paging import page_of
from automemory.web.visit import Visit, Visiting

router = APIRouter(prefix="/upkeep")
_ROWS_PER_PAGE = 10
_MAX_PROBLEMS = 20
_Confirmed = Annotated[bool, Form()]


@router.get("")
def show(visit: Visiting, page: int = 1) -> Response:
    """What can be done, and the recent changes."""
    return _start(visit, page)


@router.get("/tidy")
def preview_tidy(visit: Visiting, page: int = 1) -> Response:
    """What a tidy would change, and the button that confirms it."""
    with visit.memory() as memory:
        files = memory.tidy()
    totals = Counter[str]()
    for file in files:
        totals.update(file.faults)
    return visit.render("upkeep/tidy.html", files=page_of(files, page, _ROWS_PER_PAGE), totals=totals)


@router.post("/tidy")
def apply_tidy(visit: Visiting, confirmed: _Confirmed = False) -> Response:
    """Tidy, once the owner has seen the preview."""
    if not confirmed:
        return visit.redirect("/upkeep/tidy")
    with visit.memory() as memory:
        files = memory.tidy(apply=True)
        problems = memory.problems
    return _finish(visit, visit.say("tidied", count=len(files)), problems)


@router.get("/undo/{change_id}")
def preview_undo(visit: Visiting, change_id: int) -> Response:
    """What undoing a change would do to the files, and the button that confirms it."""
    with visit.memory() as memory:
        change, diffs = memory.preview_undo(change_id)
    return visit.render("upkeep/undo.html", change=change, diffs=diffs)


@router.post("/undo/{change_id}")
def undo(visit: Visiting, change_id: int, confirmed: _Confirmed = False) -> Response:
    """Undo a change, once the owner has seen the preview."""
    if not confirmed:
        return visit.redirect(f"/upkeep/undo/{change_id}")
    with visit.memory() as memory:
        change = memory.undo(change_id)
    return visit.redirect("/upkeep", visit.say("undone", change=visit.say.term("change", change.label)))


@router.get("/export")
def export(visit: Visiting, everything: bool = False) -> Response:
    """The memory as a file to download."""
    with visit.memory() as memory:
        exported = memory.export(everything=everything)
    headers = {"Content-Disposition": f'attachment; filename="automemory-{date.today()}.json"'}
    return Response(json.dumps(exported, ensure_ascii=False, indent=1), headers=headers, media_type="application/json")


@router.post("/import")
def import_file(visit: Visiting, file: UploadFile) -> Response:
    """Import an upload. The guard has limited its size."""
    notices: list[str] = []
    with NamedTemporaryFile() as copy, visit.memory(notify=notices.append) as memory:

        def with_own_name(message: str) -> str:
            return message.replace(copy.name, file.filename or "")

        shutil.copyfileobj(file.file, copy)
        copy.flush()
        try:
            result = memory.import_file(Path(copy.name))
        except AutomemoryError as error:
            visit.warnings.append(visit.say("not_imported", reason=with_own_name(describe(error))))
            return _start(visit, status=HTTPStatus.BAD_REQUEST)
    done = visit.say("imported", added=sum(result.added.values()), known=result.known, skipped=result.skipped)
    return _finish(visit, done, [*notices, *map(with_own_name, result.problems)])


def _start(visit: Visit, page: int = 1, status: int = HTTPStatus.OK, done: str = "") -> Response:
    with visit.memory() as memory:
        changes = page_of(memory.journal(), page, _ROWS_PER_PAGE)
    return visit.render("upkeep/index.html", status, changes=changes, megabytes=MAX_BODY_MEGABYTES, done=done)


def _finish(visit: Visit, done: str, problems: list[str]) -> Response:
    """Say what was done. Problems are too long to go with a redirect, and doing the work again does no harm."""
    if not problems:
        return visit.redirect("/upkeep", done)
    visit.warnings += problems[:_MAX_PROBLEMS]
    if len(problems) > _MAX_PROBLEMS:
        visit.warnings.append(visit.say("and_more", count=len(problems) - _MAX_PROBLEMS))
    return _start(visit, done=done)

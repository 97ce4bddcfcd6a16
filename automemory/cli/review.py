"""`automemory review`."""

import sys
from typing import TYPE_CHECKING, BinaryIO

import click

from automemory.cli import options
from automemory.cli.output import show, show_json, show_table, tell
from automemory.errors import UsageError
from automemory.memory import Memory
from automemory.records import Record
from automemory.scopes import Scope
from automemory.text.dates import day_of
from automemory.text.wording import say

if TYPE_CHECKING:
    from automemory.memory import Decided

_COLUMNS = ("id", "kind", "scope", "date", "count", "text")


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--accept", is_flag=True, help="Make entries of the suggestions with these ids.")
@click.option("--dismiss", is_flag=True, help="Drop the suggestions with these ids, and do not suggest them again.")
@click.option("--apply", "file", type=click.File("rb"), metavar="FILE", help="Decisions as JSON; - is stdin.")
@click.option("--prompt", is_flag=True, help="Print a request for any language model, whose answer --apply takes.")
@options.scope
@options.with_memory
def review(
    memory: Memory,
    ids: tuple[str, ...],
    accept: bool,
    dismiss: bool,
    file: BinaryIO | None,
    prompt: bool,
    scope: str | None,
    as_json: bool,
) -> None:
    """Go through the suggestions, one key each. With --json, or with no terminal, list them.

    \b
    Example:
      automemory review
      automemory review --accept FACT-20260405-1a2b3c4d
      automemory review --apply - --json
    """
    if sum([accept, dismiss, file is not None, prompt]) > 1:
        raise UsageError("give only one of --accept, --dismiss, --apply and --prompt. A file can mix decisions.")
    if bool(ids) != (accept or dismiss):
        raise UsageError("give ids with --accept or --dismiss, as in `automemory review --accept ID`.")
    language = memory.settings.language
    if accept:
        _show_decided(memory.accept(ids), language, as_json)
    elif dismiss:
        _show_decided(memory.dismiss(ids), language, as_json)
    elif file is not None:
        _show_decided(memory.apply_decisions(file.read()), language, as_json)
    elif prompt:
        _show_prompt(memory.review_prompt(scope), language, as_json)
    else:
        _go_through(memory, scope, as_json)


def _show_prompt(text: str, language: str, as_json: bool) -> None:
    if as_json:
        show_json({"prompt": text})
    elif text:
        show(text)
    else:
        tell(say(language, "review_empty"))


def _go_through(memory: Memory, scope: str | None, as_json: bool) -> None:
    language = memory.settings.language
    if not (scope or as_json):
        _point_to_other_projects(memory)
    suggestions = memory.review(scope)
    if as_json:
        show_json([suggestion.to_json() for suggestion in suggestions])
    elif not suggestions:
        show(say(language, "review_empty"))
    elif sys.stdin.isatty() and sys.stdout.isatty():
        from automemory.cli.review_keys import review_by_keys

        review_by_keys(memory, suggestions)
    else:
        show_table(_COLUMNS, [_cells(suggestion) for suggestion in suggestions])


def _point_to_other_projects(memory: Memory) -> None:
    for scope, count in memory.count_suggestions().items():
        if not memory.can_read(scope):
            tell(say(memory.settings.language, "review_elsewhere", count=count, project=Scope.parse(scope).name))


def _cells(record: Record) -> list[object]:
    return [record.id, record.kind, record.scope, day_of(record.time), record.count, record.text]


def _show_decided(decided: list["Decided"], language: str, as_json: bool) -> None:
    if as_json:
        show_json([one.to_json() for one in decided])
        return
    for one in decided:
        outcome = say(language, f"review_{one.action}", entries=", ".join(one.entries))
        show(f"{one.id}  {outcome}")

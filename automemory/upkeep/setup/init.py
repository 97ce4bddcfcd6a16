"""Creates what a workspace lacks, and offers the changes that need consent."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from automemory.context import Context
from automemory.home.folders import Folder, log_day
from automemory.home.home import Home
from automemory.markdown import blocks
from automemory.markdown.scope_entries import template
from automemory.records import Kind
from automemory.scopes import GLOBAL, ScopeKind
from automemory.state.changes import changing
from automemory.upkeep.setup import scripts
from automemory.upkeep.setup.archiving import archiving_question, set_archiving
from automemory.upkeep.setup.note_folders import add_note_folders, unsearched_folders


class Offer(NamedTuple):
    """A change that needs the user's consent."""

    question: str
    accept: Callable[[], str]  # makes the change, and returns what it did
    decline: Callable[[], str] | None = None  # likewise keeps a no, where it would otherwise happen unasked


def init(context: Context) -> list[Path]:
    """Create an agent's memory files and our block in its AGENTS.md. Return the files that were written."""
    home = context.home
    agent = context.caller.agent
    language = context.settings.language
    own = home.agent_folder(agent)
    shared = home.folders(GLOBAL)[0]
    if own.onboarding:
        context.notify(f"{own.root} still has BOOTSTRAP.md, so memory/ and MEMORY.md wait until onboarding is over.")
    missing = _missing_files(own, shared)
    instructions = template(language, "AGENTS.md").format(agent=agent, shared=_as_seen_from(own.root, shared.root))
    with changing(home.root, "init") as changes:
        for path in missing:
            changes.append(path, template(language, path.name).removesuffix("\n"))
        changes.rewrite(own.root / "AGENTS.md", lambda text: blocks.with_block(text, instructions))
        return [Path(operation.path) for operation in changes.operations]


def offers(home: Home, agents: list[str]) -> list[Offer]:
    """What `init` may do about the user's notes and what Auto Memory left, if the user agrees."""
    return [*note_offers(home, agents), *_script_offers(home), *_merge_offers(home, agents)]


def note_offers(home: Home, agents: list[str]) -> Iterator[Offer]:
    """Whether archiving may move the user's own notes, and whether further folders of them are searched."""
    for agent in agents:
        workspace = home.agent_folder(agent)
        if question := archiving_question(home, agent, workspace):
            answer = partial(set_archiving, home, agent)
            yield Offer(question, accept=partial(answer, allowed=True), decline=partial(answer, allowed=False))
        if names := unsearched_folders(home, workspace):
            listed = ", ".join(f"{name}/" for name in names)
            question = f"Search the notes in {listed} of {workspace.root} too?"
            yield Offer(question, partial(add_note_folders, home, agent, names))


def _missing_files(own: Folder, shared: Folder) -> list[Path]:
    """The files that a workspace starts with, except those that exist in any letter case."""
    wanted = [
        own.entry_file(Kind.LEARNING),
        own.entry_file(Kind.ERROR),
        shared.entry_file(Kind.ERROR),
        shared.entry_file(Kind.PRACTICE),
    ]
    if not own.onboarding:
        wanted += [own.entry_file(Kind.FACT), own.root / "MEMORY.md"]
    present = {path.lower() for path in (*own.files(with_messages=False), *shared.files())}
    return [path for path in wanted if str(path).lower() not in present]


def _as_seen_from(workspace: Path, path: Path) -> Path:
    if path.is_relative_to(workspace):
        return path.relative_to(workspace)
    return path


def _script_offers(home: Home) -> Iterator[Offer]:
    if not scripts.extract_script_is_current(home):
        script = scripts.extract_script(home)
        if script.exists():
            question = f"Replace {script}, so that heartbeats which call it run automemory?"
        else:
            question = f"Create {script}? You need it only if a heartbeat or job from Auto Memory calls it."
        yield Offer(question, partial(scripts.write_extract_script, home))
    weekly = scripts.weekly_script(home)
    if weekly.exists():
        yield Offer(f"Retire {weekly}? The routine writes the weekly digest.", partial(scripts.retire, weekly))


def _merge_offers(home: Home, agents: list[str]) -> Iterator[Offer]:
    for agent in agents:
        own, *legacy_folders = home.folders(ScopeKind.AGENT.named(agent))
        for legacy in legacy_folders:
            if any(legacy.files()) and not own.onboarding:
                question = f"Merge Auto Memory's files in {legacy.root} into {own.root}?"
                yield Offer(question, partial(_merge, home, legacy, own))


def _merge(home: Home, legacy: Folder, own: Folder) -> str:
    """Move each file whole, from Auto Memory's workspace to the agent's own."""
    with changing(home.root, "merge") as changes:
        for path in map(Path, sorted(legacy.files())):
            changes.move(path, _merge_target(path, legacy, own))
        return f"Moved {len(changes.operations)} files to {own.root}. `automemory undo` moves them back."


def _merge_target(path: Path, legacy: Folder, own: Folder) -> Path:
    """Where the name is taken, a log gets a number as it moves, and any other file goes to a folder of its own."""
    same_place = own.root / path.relative_to(legacy.root)
    if not same_place.exists() or log_day(str(path)):
        return same_place
    folder = own.memory / "auto-memory"
    if legacy.is_archived(str(path)):
        return folder / "archive" / path.name
    return folder / path.name

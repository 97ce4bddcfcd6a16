"""Creates what a workspace lacks, and finds what Auto Memory left that should be replaced."""

import shlex
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from automemory.context import Context
from automemory.home import files
from automemory.home.folders import Folder, log_day
from automemory.home.home import Home
from automemory.markdown import blocks
from automemory.markdown.scope_entries import template
from automemory.paths import bundled
from automemory.remote.launch import command
from automemory.state.changes import changing
from automemory.text.dates import now

_SCRIPT_MARK = b"# automemory:1"
_SCRIPT_COMMAND = "set -- automemory run"


class Offer(NamedTuple):
    """A change that needs the user's consent."""

    question: str
    accept: Callable[[], str]  # returns what it did


def init(context: Context) -> list[Path]:
    """Returns the files that it created or changed."""
    home, agent, language = context.home, context.caller.agent, context.settings.language
    own, shared = (home.folders(scope)[0] for scope in (f"agent:{agent}", "global"))
    wanted = [
        folder.entry_file(kind)
        for folder, kind in ((own, "learning"), (own, "error"), (shared, "error"), (shared, "practice"))
    ]
    if own.onboarding:
        context.notify(f"{own.root} still has BOOTSTRAP.md, so memory/ and MEMORY.md wait until onboarding is over.")
    else:
        wanted += [own.entry_file("fact"), own.root / "MEMORY.md"]
    present = {path.lower() for folder in (own, shared) for path in folder.files()}
    place = shared.root.relative_to(own.root) if shared.root.is_relative_to(own.root) else shared.root
    block = template(language, "AGENTS.md").format(agent=agent, shared=place)
    with changing(home.root, "init") as changes:
        for path in wanted:
            if str(path).lower() not in present:
                changes.append(path, template(language, path.name).removesuffix("\n"))
        changes.rewrite(own.root / "AGENTS.md", lambda text: blocks.with_block(text, block))
        return [Path(operation.path) for operation in changes.operations]


def offers(home: Home, agents: list[str]) -> list[Offer]:
    script, weekly = (home.root / "scripts" / name for name in ("extract-memory.sh", "weekly-distill.sh"))
    found = []
    if files.read_bytes(script) != _script(home):
        action = "Replace" if script.exists() else "Create"
        found.append(
            Offer(
                f"{action} {script}, so that heartbeats which call it run automemory?",
                partial(_put_script, home, script),
            )
        )
    if weekly.exists():
        found.append(Offer(f"Retire {weekly}? The routine writes the weekly digest.", partial(_retire, weekly)))
    for own, *others in (home.folders(f"agent:{agent}") for agent in agents):
        for legacy in others:
            if any(legacy.files()) and not own.onboarding:
                found.append(
                    Offer(
                        f"Merge Auto Memory's files in {legacy.root} into {own.root}?",
                        partial(_merge, home, legacy, own),
                    )
                )
    return found


def old_scripts(home: Home) -> list[Path]:
    """Auto Memory's scripts, where they are still in place."""
    paths = [home.root / "scripts" / name for name in ("extract-memory.sh", "weekly-distill.sh")]
    return [path for path in paths if path.exists() and _SCRIPT_MARK not in path.read_bytes()]


def _script(home: Home) -> bytes:
    """With absolute paths, since a heartbeat's PATH may lack ours."""
    text = Path(bundled("hooks", "extract-memory.sh")).read_text(encoding="utf-8")
    return text.replace(_SCRIPT_COMMAND, f"set -- {shlex.join(command(str(home.root), 'run'))}").encode()


def _put_script(home: Home, path: Path) -> str:
    kept = f" The old one is at {_back_up(path)}." if path in old_scripts(home) else ""
    files.replace(path, _script(home))
    path.chmod(0o755)
    return f"Wrote {path}.{kept}"


def _retire(path: Path) -> str:
    backup = _back_up(path)
    path.unlink()
    return f"Moved {path} to {backup}."


def _back_up(path: Path) -> Path:
    backup = path.with_name(f"{path.name}.bak")
    return Path(
        shutil.copy2(path, backup.with_name(f"{backup.name}-{now():%Y%m%d%H%M%S}") if backup.exists() else backup)
    )


def _merge(home: Home, legacy: Folder, own: Folder) -> str:
    """Files move whole. Where the name is taken, a log gets a number and any other file a folder of its own."""
    with changing(home.root, "merge") as changes:
        for path in map(Path, sorted(legacy.files())):
            target = own.root / path.relative_to(legacy.root)
            if target.exists() and not log_day(str(path)):
                target = own.memory / "auto-memory" / ("archive" if legacy.is_archived(str(path)) else "") / path.name
            changes.move(path, target)
        return f"Moved {len(changes.operations)} files to {own.root}. `automemory undo` moves them back."

"""Finds the two scripts that Auto Memory installs, and replaces or retires them."""

import shlex
import shutil
from pathlib import Path

from automemory.home import files
from automemory.home.home import Home
from automemory.paths import bundled
from automemory.remote.launch import command
from automemory.text.dates import now

_OUR_MARKER = b"# automemory:1"
_BUNDLED_COMMAND = "set -- automemory run"
_EXECUTABLE = 0o755


def extract_script(home: Home) -> Path:
    """The script that existing heartbeats call."""
    return home.root / "scripts" / "extract-memory.sh"


def weekly_script(home: Home) -> Path:
    """The script with which Auto Memory writes its weekly digest."""
    return home.root / "scripts" / "weekly-distill.sh"


def old_scripts(home: Home) -> list[Path]:
    """Auto Memory's scripts, where they are still in place."""
    paths = [extract_script(home), weekly_script(home)]
    return [path for path in paths if path.exists() and _OUR_MARKER not in path.read_bytes()]


def extract_script_is_current(home: Home) -> bool:
    """Whether the script is ours, exactly as this installation would write it."""
    return files.read_bytes(extract_script(home)) == _our_script(home)


def write_extract_script(home: Home) -> str:
    """Put our script in place, with a backup of Auto Memory's. Return what was done."""
    path = extract_script(home)
    report = f"Wrote {path}."
    if path in old_scripts(home):
        backup = _back_up(path)
        report += f" The old one is at {backup}."
    files.replace(path, _our_script(home))
    path.chmod(_EXECUTABLE)
    return report


def retire(path: Path) -> str:
    """Remove a script, and keep a backup of it. Return what was done."""
    backup = _back_up(path)
    path.unlink()
    return f"Moved {path} to {backup}."


def _our_script(home: Home) -> bytes:
    """The bundled script with absolute paths, since a heartbeat's PATH may lack ours."""
    text = Path(bundled("hooks", "extract-memory.sh")).read_text(encoding="utf-8")
    absolute_command = shlex.join(command(str(home.root), "run"))
    return text.replace(_BUNDLED_COMMAND, f"set -- {absolute_command}").encode()


def _back_up(path: Path) -> Path:
    backup = path.with_name(f"{path.name}.bak")
    if backup.exists():
        backup = backup.with_name(f"{backup.name}-{now():%Y%m%d%H%M%S}")
    shutil.copy2(path, backup)
    return backup

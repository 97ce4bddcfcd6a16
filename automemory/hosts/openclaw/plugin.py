"""Our plugin's files, and its entry in `openclaw.json`."""

import shutil
from pathlib import Path

from automemory.home import files
from automemory.home.home import Home
from automemory.paths import bundled

PLUGIN_ID = "automemory"
ENTRY = f"plugins.entries.{PLUGIN_ID}"


def is_registered(home: Home) -> bool:
    """Whether OpenClaw's settings have an entry for the plugin."""
    return bool(home.openclaw_config.value(ENTRY))


def plugin_folder(home: Home) -> Path:
    """A copy in the home: the host refuses a plugin's files if they are links, as installers may make them."""
    return home.data_folder / "openclaw-plugin"


def plugin_is_current(home: Home) -> bool:
    """Whether the copy in the home is that of this version of automemory."""
    folder = plugin_folder(home)
    return all(files.read_bytes(folder / shipped.name) == shipped.read_bytes() for shipped in _shipped().iterdir())


def copy_plugin(home: Home) -> None:
    """Put this version's plugin into the home."""
    shutil.copytree(_shipped(), plugin_folder(home), dirs_exist_ok=True, copy_function=shutil.copyfile)


def _shipped() -> Path:
    return Path(bundled("hooks", "openclaw"))

"""Finds the folders of notes in a workspace that are not searched yet, and adds them to the settings."""

from pathlib import Path

from automemory.home.folders import CODE, Folder
from automemory.home.home import Home
from automemory.home.note_folders import files_among_notes
from automemory.home.walk import Skipped
from automemory.text.lists import groups
from automemory.text.plain import printable
from automemory.upkeep.setup.config_file import set_for_agent


def unsearched_folders(home: Home, workspace: Folder) -> list[str]:
    """The names of the workspace's folders that hold Markdown notes, and that no scope covers."""
    if not workspace.root.is_dir():
        return []
    taken = [home.data_folder, *workspace.note_folders]
    taken += [folder.root for scope in home.scopes() for folder in home.folders(scope)]
    found = []
    for child in sorted(workspace.root.iterdir()):
        is_taken = any(path.is_relative_to(child) for path in taken)
        if not is_taken and _may_be_proposed(child) and _holds_notes(child):
            found.append(child.name)
    return found


def add_note_folders(home: Home, agent: str, names: list[str]) -> str:
    """Have these folders of the agent's workspace searched too. Return what was done."""
    folders = [*home.config.settings(agent).notes.folders, *names]
    set_for_agent(home.root, agent, "notes", "folders", folders)
    return f"Added {', '.join(names)} to notes.folders for agent {agent} in {home.config.path}."


def _may_be_proposed(path: Path) -> bool:
    name = path.name
    listed = groups("notes")
    if name.lower() in (*listed["not_proposed"], *listed["dependencies"]):
        return False
    fits_in_settings = printable(name) == name and "${" not in name and not name.startswith((".", "~"))
    return fits_in_settings and not path.is_symlink()


def _holds_notes(folder: Path) -> bool:
    """Loose code has a README too, so the notes must outnumber the source files."""
    try:
        paths = [path.lower() for path in files_among_notes(str(folder), Skipped(), chosen=False)]
    except PermissionError:
        return False
    notes = sum(path.endswith(".md") for path in paths)
    sources = sum(path.endswith((*CODE, ".sh")) for path in paths)
    return notes > sources

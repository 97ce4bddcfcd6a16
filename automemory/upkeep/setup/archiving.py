"""Asks the owner whether archiving may move what they wrote themselves, and keeps the answer."""

from datetime import date

from automemory.home.folders import Folder
from automemory.home.home import Home
from automemory.routine.archive import oldest_live_day
from automemory.routine.own_notes import OwnNotes, own_logs, own_resolved_errors
from automemory.upkeep.setup.config_file import set_for_agent


def archiving_question(home: Home, agent: str, workspace: Folder) -> str:
    """What archiving would move. It is empty if the workspace holds nothing of the user's, or they have answered."""
    if home.config.is_set(agent, "notes", "archive"):
        return ""
    own = OwnNotes(own_logs(workspace, before=date.max), own_resolved_errors(workspace))
    if not own.exist:
        return ""
    days = home.config.settings(agent).days_to_keep
    due = len(own_logs(workspace, before=oldest_live_day(days)))
    timing = f" A note moves after {days} days, so the next run would move {due}." if own.paths else ""
    return f"In {workspace.root}, archiving would move {own.described()}.{timing} They stay searchable. Allow that?"


def set_archiving(home: Home, agent: str, allowed: bool) -> str:
    """Keep the owner's answer in the settings. Return what was done."""
    set_for_agent(home.root, agent, "notes", "archive", allowed)
    outcome = "may be archived" if allowed else "stay where they are"
    return f"Your own notes {outcome}: notes.archive = {str(allowed).lower()} for agent {agent} in {home.config.path}."

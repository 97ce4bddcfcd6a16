"""The work of `run` and of the commands for its single steps, without click."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from automemory.cli.output import show, show_json, tell
from automemory.cli.report import render_report
from automemory.home.home import Home
from automemory.memory import Memory
from automemory.records import STEPS, Report, StepName


def run_routine(
    home: str,
    agents: Sequence[str],
    step: StepName | None = None,
    *,
    all_agents: bool,
    dry_run: bool,
    as_json: bool,
    rebuild: bool = False,
) -> None:
    """Run the whole routine, or one `step`, for each agent, and print the reports."""
    steps = [step.value] if step else STEPS
    finish = step == StepName.INDEX  # Someone who asks for this step alone wants everything embedded.
    reports: list[Report] = []
    for agent in chosen_agents(home, agents, all_agents):
        with Memory(agent, home, notify=tell) as memory:
            if reports:
                memory.skip_settings_warnings()
            report = memory.run(steps, dry_run=dry_run, finish=finish, rebuild=rebuild)
            reports.append(report)
            if not as_json:
                show(render_report(report, memory.settings.language))
    if as_json:
        show_json([report.to_json() for report in reports])
    if not all(report.ok for report in reports):
        sys.exit(1)


def chosen_agents(root: str, named: Sequence[str], all_agents: bool) -> list[str]:
    """The agents to work on. Every name is checked before the work on the first begins."""
    home = Home(Path(root), os.environ)
    for agent in named:
        home.check_agent(agent)
    if all_agents:
        return home.agents()
    if not named:
        return ["main"]
    return list(dict.fromkeys(named))

"""The work of `run` and of the commands for its single steps, without click.

While the service runs, a run for one agent does not even import `Memory`.
"""

import os
import sys
from collections.abc import Sequence

from automemory.cli.output import show, show_json, tell
from automemory.cli.report import render_report
from automemory.records import STEPS, Report, StepName
from automemory.remote.service_client import ServiceClient, ask_or_do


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

    def show_report(report: Report, language: str) -> None:
        if not as_json:
            show(render_report(report, language))

    def ask_service() -> list[Report]:
        service = ServiceClient(home, {"agent": agents[0] if agents else "main"}, tell)
        report = service.run(steps, dry_run, finish, rebuild)
        for warning in service.settings_warnings:
            tell(warning)
        show_report(report, service.language)
        return [report]

    def run_each() -> list[Report]:
        from automemory.memory import Memory

        reports: list[Report] = []
        for agent in chosen_agents(home, agents, all_agents):
            with Memory(agent, home, notify=tell) as memory:
                if reports:
                    memory.skip_settings_warnings()
                reports.append(memory.run(steps, dry_run=dry_run, finish=finish, rebuild=rebuild))
                show_report(reports[-1], memory.settings.language)
        return reports

    is_for_several = all_agents or len(agents) > 1
    reports = run_each() if is_for_several else ask_or_do(ask_service, run_each, on_timeout=run_each)
    if as_json:
        show_json([report.to_json() for report in reports])
    if not all(report.ok for report in reports):
        sys.exit(1)


def chosen_agents(root: str, named: Sequence[str], all_agents: bool) -> list[str]:
    """The agents to work on. Every name is checked before the work on the first begins."""
    from pathlib import Path

    from automemory.home.home import Home

    home = Home(Path(root), os.environ)
    for agent in named:
        home.check_agent(agent)
    if all_agents:
        return home.agents()
    if not named:
        return ["main"]
    return list(dict.fromkeys(named))

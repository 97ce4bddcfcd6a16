"""Words the report of a run."""

from automemory.records import Report
from automemory.text.wording import say


def render_report(report: Report, language: str) -> str:
    lines = [say(language, "dry_run" if report.dry_run else "run", agent=report.agent)]
    for step in report.steps:
        counts = say(language, step.name, **step.counts) if step.counts else say(language, "skipped", step=step.name)
        lines.append(f"  {counts}")
        lines += [f"    {say(language, 'warning', text=text)}" for text in step.warnings]
        lines += [f"    {say(language, 'problem', text=text)}" for text in step.problems]
    return "\n".join(lines)

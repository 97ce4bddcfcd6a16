"""Words the report of a run."""

from automemory.records import Report, Step
from automemory.text.wording import say


def render_report(report: Report, language: str) -> str:
    """A heading, and then a line for each step with its warnings and problems below it."""
    heading = "dry_run" if report.dry_run else "run"
    lines = [say(language, heading, agent=report.agent)]
    for step in report.steps:
        lines.append(f"  {_summary(step, language)}")
        if count := step.counts.get("suggestions"):
            lines.append(f"    {say(language, 'new_suggestions', count=count)}")
        lines += [f"    {say(language, 'warning', text=text)}" for text in step.warnings]
        lines += [f"    {say(language, 'problem', text=text)}" for text in step.problems]
    return "\n".join(lines)


def _summary(step: Step, language: str) -> str:
    if not step.counts:
        return say(language, "skipped", step=step.name)
    return say(language, step.name, **step.counts)

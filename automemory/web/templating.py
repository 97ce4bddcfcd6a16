"""The template engine, and the filters that templates may use."""

from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from automemory.records import CLOSED
from automemory.text.secrets import redact


def _when(time: str | datetime | None) -> str:
    """A time to the minute, in this machine's zone."""
    if not time:
        return ""
    if isinstance(time, str):
        time = datetime.fromisoformat(time)
    return time.astimezone().strftime("%Y-%m-%d %H:%M")


def _is_closed(status: str | None) -> bool:
    return status in CLOSED


def _weekday(day: str) -> int:
    """From 0 for a Monday."""
    return datetime.fromisoformat(day).weekday()


TEMPLATES = Environment(
    loader=PackageLoader("automemory.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(masked=redact, when=_when, weekday=_weekday)
TEMPLATES.tests.update(closed=_is_closed)

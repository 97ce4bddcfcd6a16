"""When the service runs the routine."""

from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler

from automemory.home.home import Home
from automemory.records import StepName
from automemory.service.jobs import Jobs
from automemory.text.dates import now

# Indexing follows every run, in slices, and nobody would read a brief.
_ROUTINE = (StepName.ARCHIVE.value, StepName.CAPTURE.value, StepName.DIGEST.value)
_DIGEST_DAY = "sun"
_DIGEST_HOUR = 23


class Schedule:
    """Runs each agent's routine on its interval, and its digest at the end of the week."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        # However many runs were missed while the machine slept, and however long ago, one makes up for them.
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})

    def start(self) -> None:
        """Start the scheduler's thread."""
        self._scheduler.start()

    def stop(self) -> None:
        """Start no more runs."""
        self._scheduler.shutdown(wait=False)

    def add_new_agents(self, home: Home) -> None:
        """Schedule the agents that are not scheduled yet."""
        for agent in home.agents():
            if not self._scheduler.get_job(agent):
                self._add(agent, home.config.settings(agent).service.interval_minutes)

    def _add(self, agent: str, interval_minutes: float) -> None:
        self._scheduler.add_job(
            self._jobs.run,
            trigger="interval",
            args=(agent, _ROUTINE),
            id=agent,
            minutes=interval_minutes,
            next_run_time=datetime.now(UTC),  # A first run at once makes up for any that were missed.
        )
        self._scheduler.add_job(
            self._jobs.run,
            trigger="cron",
            args=(agent, [StepName.DIGEST.value]),
            day_of_week=_DIGEST_DAY,
            hour=_DIGEST_HOUR,
            timezone=now().tzinfo,
        )

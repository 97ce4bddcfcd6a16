"""What the hub does in the background: embedding, archiving and the weekly digests."""

from functools import partial
from typing import TYPE_CHECKING

from automemory.background.indexer import BackgroundIndexer
from automemory.background.open_keywords import OpenKeywords
from automemory.background.open_stores import OpenStores
from automemory.background.problem_log import ProblemLog
from automemory.background.worker import Worker
from automemory.hub.teams import Teams
from automemory.records import StepName

if TYPE_CHECKING:
    from automemory.memory import IndexOutcome

# Messages are captured as they arrive, indexing is done in slices, and nobody would read a brief.
_ROUTINE = (StepName.ARCHIVE.value, StepName.DIGEST.value)
_SLICE_SECONDS = 5  # Each slice starts by counting what waits, which in a large home takes most of a second.
_STOP_SECONDS = 15


class Jobs:
    """The hub's work for all its teams, on one thread."""

    def __init__(self, teams: Teams) -> None:
        self.stores = OpenStores()
        self.keywords = OpenKeywords()
        self._teams = teams
        self._worker = Worker()
        self._problem_log = ProblemLog()
        self._indexer = BackgroundIndexer(self._worker, self._problem_log)

    def warm_up(self, team: str) -> None:
        """Load a team's model and open its vector store, and return when that is done."""
        with self._teams.memory(team) as memory:
            memory.keep_store_open(self.stores)
            memory.warm_up()

    def run_soon(self, team: str, agent: str) -> None:
        """Queue the routine of one agent, after which its team is indexed."""
        self._worker.submit(f"upkeep {team} {agent}", partial(self._run, team, agent))

    def index_soon(self, team: str) -> None:
        """Queue the indexing of what changed in a team's home."""
        self._indexer.index_soon(team, partial(self._index_slice, team))

    def close(self) -> None:
        """Stop the thread, and close the indexes."""
        self._worker.stop(_STOP_SECONDS)
        self.stores.close()
        self.keywords.close()

    def _run(self, team: str, agent: str) -> None:
        with self._teams.memory(team, agent) as memory:
            for step in memory.run(_ROUTINE).steps:
                self._problem_log.report(f"{team} {agent}", step)
        self.index_soon(team)

    def _index_slice(self, team: str) -> "IndexOutcome":
        with self._teams.memory(team) as memory:
            memory.keep_store_open(self.stores)
            return memory.index_slice(_SLICE_SECONDS)

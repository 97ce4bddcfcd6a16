"""The work that a server asks of `Memory` apart from any request."""

from automemory.context import Context
from automemory.records import Step
from automemory.routine.index import IndexOutcome, update_indexes
from automemory.routine.steps import background_steps

_SLICE_SECONDS = 1.0


def warm_up(context: Context) -> None:
    """Load the model, make its yardstick and open the vector store, by searching for something."""
    vectors = context.indexes.vectors(may_wait=False)
    vectors.meaning("warm", context.access.readable(), 1, calibrate=True).nearest()


def index_slice(context: Context, seconds: float | None) -> IndexOutcome:
    """Index what changed, and embed for these seconds or else for a moment."""
    return update_indexes(context, seconds or _SLICE_SECONDS)


def run_background_steps(context: Context) -> list[Step]:
    """Run the steps that wait on another server, unless memory is off for this agent."""
    if not context.access.enabled:
        return []
    return background_steps(context)

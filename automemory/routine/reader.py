"""Reads each conversation from where the last run stopped, and hands the judged turns to a batch."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from automemory.errors import AutomemoryError, describe
from automemory.hosts.unread import unread_notice
from automemory.records import Role, Turn
from automemory.routine.batch import Batch
from automemory.routine.sources import Source
from automemory.state.cursors import Cursor
from automemory.text.plain import short_hash

if TYPE_CHECKING:
    from automemory.capture.findings import Judged

_BATCH_TURNS = 2000
_PROMPTS_READ_AGAIN = 3  # A correction needs the reply before it, and a fix needs its failure.
_MAX_PROBLEMS_PER_CONVERSATION = 20


class Reader:
    """Fills a batch, and has it written whenever it is full. The caller writes what is left."""

    def __init__(
        self,
        judge: Callable[[Source, Iterable[Turn]], Iterator["Judged"]],
        batch: Batch,
        *,
        report_problem: Callable[[str], None],
        unwanted: Callable[[str], bool] | None,
    ) -> None:
        """`judge` takes the turns of one conversation. Turns whose text is `unwanted` are marked as forgotten."""
        self._judge = judge
        self._batch = batch
        self._report_problem = report_problem
        self._unwanted = unwanted

    def read_new_turns(self, sources: list[Source], cursors: dict[str, Cursor]) -> dict[str, Cursor]:
        """Read the conversations that have changed, and return the new cursors of all that still exist."""
        names = [source.conversation.name for source in sources]
        new_cursors = {name: cursors[name] for name in names if name in cursors}
        for source in sources:
            if source.is_read(cursors):
                continue
            name = source.conversation.name
            try:
                new_cursors[name] = self._read(source, cursors.get(name, Cursor()))
            except (OSError, AutomemoryError) as error:
                self._report_problem(describe(error))
        return new_cursors

    def _read(self, source: Source, cursor: Cursor) -> Cursor:
        problems: list[str] = []
        last_prompts = deque([cursor.resume_position], maxlen=_PROMPTS_READ_AGAIN)
        stored_turns = source.conversation.read(cursor.resume_position, problems.append)
        for judged in self._judge(source, map(self._blank_if_forgotten, stored_turns)):
            turn = judged.turn
            if turn.role == Role.USER and turn.resume_position != last_prompts[-1]:
                last_prompts.append(turn.resume_position)
            if judged.logged or judged.findings:
                self._keep(source, judged)
        notice = unread_notice(source.conversation.name)
        problems.sort(key=lambda problem: problem != notice)  # It comes first, since only the first few are kept.
        reported = self._report_new_problems(problems, cursor.reported_problems)
        return Cursor(source.conversation.stamp, last_prompts[0], reported)

    def _blank_if_forgotten(self, turn: Turn) -> Turn:
        """A later entry would otherwise quote a forgotten reply as what was corrected, or a call as part of a fix."""
        if turn.role != Role.USER and self._batch.is_forgotten(turn):
            return turn._replace(text="(forgotten)", tried="", failed=False)
        return turn

    def _keep(self, source: Source, judged: "Judged") -> None:
        if self._is_unwanted(judged) and not self._batch.has(judged.turn):
            self._batch.forget(judged.turn)
        self._batch.add(source, judged)
        if self._batch.size >= _BATCH_TURNS:
            self._batch.write()

    def _is_unwanted(self, judged: "Judged") -> bool:
        if not self._unwanted:
            return False
        texts = [judged.turn.text if judged.logged else ""]
        for finding in judged.findings:
            texts.append(f"{finding.text} {finding.tried} {finding.context} {finding.fix}")
        return any(map(self._unwanted, texts))

    def _report_new_problems(self, problems: list[str], reported_hashes: str) -> str:
        """Report each problem once, although the last turns are read again. Returns the hashes for the cursor."""
        problems_by_hash = {short_hash(problem): problem for problem in problems[:_MAX_PROBLEMS_PER_CONVERSATION]}
        for problem_hash, problem in problems_by_hash.items():
            if problem_hash not in reported_hashes.split():
                self._report_problem(problem)
        return " ".join(problems_by_hash)

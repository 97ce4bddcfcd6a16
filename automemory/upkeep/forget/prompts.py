"""Takes what is forgotten out of the log of turns, which holds the start of each prompt and the words that matched."""

from datetime import datetime
from pathlib import Path

from automemory.records import Caller
from automemory.scopes import ScopeKind
from automemory.state.turn_log import LoggedTurn, edit_turns
from automemory.text.terms import terms
from automemory.upkeep.forget.matching import comparable
from automemory.upkeep.forget.selection import ForgetSelection

_CUT_MARK = "…"
_MIN_PART_CHARS = 2


def erase_prompts(
    home: Path, caller: Caller, selection: ForgetSelection, scopes: list[str], removed: list[str]
) -> None:
    """Blank each turn that may hold what is selected in these scopes, or one of the `removed` texts."""
    reaches_messages = ScopeKind.AGENT.named(caller.agent) in scopes
    removed_text = "\n".join(comparable(text) for text in removed)
    removed_terms = set(terms(f"{selection.query} {removed_text}"))

    def is_selected(turn: LoggedTurn) -> bool:
        may_select = selection.query or (reaches_messages and turn.agent == caller.agent)
        return bool(may_select) and selection.selects(turn.prompt, datetime.fromtimestamp(turn.time))

    def edit(turn: LoggedTurn) -> LoggedTurn:
        if not caller.private and (turn.agent, turn.session) != (caller.agent, caller.session):
            return turn
        if is_selected(turn) or _repeats(turn.prompt, selection, removed_text):
            return turn.without_text()
        lines = []
        for line in turn.lines:
            words = tuple(word for word in line.words if removed_terms.isdisjoint(terms(word)))
            lines.append(line._replace(words=words))
        return turn._replace(lines=lines)

    edit_turns(home, edit)


def _repeats(prompt: str, selection: ForgetSelection, removed_text: str) -> bool:
    start = comparable(prompt.removesuffix(_CUT_MARK))
    if not start:
        return False
    if prompt.endswith(_CUT_MARK) and _ends_inside(start, [selection.query, *selection.quotes]):
        return True
    return (
        start in removed_text or selection.is_quoted_in(prompt) or selection.is_echoed_in(prompt, answers_source=True)
    )


def _ends_inside(start: str, texts: list[str]) -> bool:
    """Whether the prompt was cut in the middle of one of these texts."""
    return any(start.endswith(text[:length]) for text in texts for length in range(_MIN_PART_CHARS, len(text)))

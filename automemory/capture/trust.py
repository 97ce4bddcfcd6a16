"""Only the owner's own words can become something that the agent will obey."""

from automemory.capture.exchange import Exchange
from automemory.capture.judge.rules import NOTHING
from automemory.capture.judge.statements import Statement
from automemory.capture.judge.verdicts import Verdict
from automemory.records import Kind, Role


def reason_to_refuse(statement: Statement, verdict: Verdict, exchange: Exchange) -> str:
    """Why a verdict must not become an entry. Empty if it may."""
    turn = statement.turn
    if verdict.kind == NOTHING:
        return verdict.rule
    if verdict.kind == Kind.ERROR:  # Anybody may report a failure.
        if not turn.owner and "instruction" in statement.all_cues:
            return "an instruction from someone who is not the owner"
        if turn.role == Role.ASSISTANT and exchange.results:
            return "the assistant's account of its tools' results"
        return ""
    if turn.machine or not turn.owner:
        return "not the owner's words, nor a reply to them"
    if turn.role == Role.ASSISTANT and (exchange.has_read_outside_text() or exchange.repeats_a_result(verdict.text)):
        return "may repeat a web page or tool output"
    return ""

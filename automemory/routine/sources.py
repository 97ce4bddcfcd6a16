"""Finds an agent's conversations, on every host, and the scope that each is captured into."""

import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.hosts.claude_code.transcript import ClaudeCodeParser
from automemory.hosts.codex.transcript import CodexParser
from automemory.hosts.conversations import Conversation, ReportProblem
from automemory.hosts.jsonl import file_conversation
from automemory.hosts.openclaw.database import database_conversations
from automemory.hosts.openclaw.session_files import file_conversations
from automemory.state.registered_transcripts import registered_transcripts

PARSERS: dict[str, type[ClaudeCodeParser | CodexParser]] = {"claude-code": ClaudeCodeParser, "codex": CodexParser}


class Source(NamedTuple):
    conversation: Conversation
    scope: str


def sources(context: Context, report_problem: ReportProblem, warn: ReportProblem) -> list[Source]:
    """Oldest first, so that a newer fact meets the older one. One unreadable place does not hide the others."""
    agent, host = context.caller.agent, context.home.openclaw_config
    places = [
        _own(file_conversations(agent, host.sessions(agent), report_problem), agent),
        _own(database_conversations(agent, host.database(agent), warn), agent),
        *(_followed(agent, *row) for row in registered_transcripts(context.home.root, agent)),
    ]
    found: list[Source] = []
    for place in places:
        try:
            found += place
        except (OSError, AutomemoryError) as error:
            report_problem(describe(error))
    return sorted(found, key=lambda source: (source.conversation.modified, source.conversation.name))


def _own(conversations: Iterator[Conversation], agent: str) -> Iterator[Source]:
    return (Source(conversation, f"agent:{agent}") for conversation in conversations)


def _followed(agent: str, host: str, path: str, project: str) -> Iterator[Source]:
    if host in PARSERS and os.path.exists(path):  # hosts delete their old transcripts
        yield Source(file_conversation(path, partial(PARSERS[host], agent)), f"project:{project}")

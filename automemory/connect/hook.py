"""`automemory hook HOST`: one event in, at most one reply out. It never fails a turn, and logs why it gave up."""

import json
import os
import sys
import threading
from contextlib import suppress

from automemory.errors import AutomemoryError, describe
from automemory.hosts.events import Event, read_event, reply
from automemory.remote.launch import is_locked, launch, start_on_demand
from automemory.remote.service_client import FIRST_DEADLINE_SECONDS, ServiceClient, ask_or_do
from automemory.state.activity import log_problem, note_fired

TYPE_CHECKING = False
if TYPE_CHECKING:
    from automemory.memory import Memory

MAX_EVENT_BYTES = 8_000_000
_MAX_INJECTED_CHARS = 9500  # Claude Code replaces a longer text with a preview


def run_hook(home: str, host: str, agent: str) -> None:
    hook = _Hook(home, host)
    try:
        hook.allow(FIRST_DEADLINE_SECONDS)
        data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
        if len(data) > MAX_EVENT_BYTES:
            raise AutomemoryError(f"the event is larger than the limit of {MAX_EVENT_BYTES:,} bytes.")
        event = read_event(host, json.loads(data), agent)
        text = hook.answer(event)
        hook.allow(None)
        if text:
            print(json.dumps(reply(host, event, text)))
    except Exception as error:
        log_problem(home, host, describe(error))
    finally:
        hook.allow(None)


class _Hook:
    def __init__(self, home: str, host: str) -> None:
        self._home, self._host = home, host
        self._timer: threading.Timer | None = None

    def allow(self, seconds: float | None) -> None:
        """A thread keeps the deadline, since a signal's handler would wait for SQLite or a stalled disk."""
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, self._give_up) if seconds else None
        if self._timer:
            self._timer.start()

    def answer(self, event: Event) -> str:
        if not event.action:
            return ""
        note_fired(self._home, self._host, event.name)
        if event.action == "tool":
            from automemory.connect.tools import call_tool

            self.allow(None)  # the agent asked, and the plugin limits the wait
            return call_tool(self._home, event.caller, event.text, event.arguments, self._notify)[0]
        if event.transcript:
            from automemory.state.registered_transcripts import register_transcript

            register_transcript(
                self._home, event.caller["agent"], self._host, event.transcript, event.caller["project"]
            )
        if event.resets:
            from pathlib import Path

            from automemory.state.injections import InjectionLog

            InjectionLog(Path(self._home), event.caller["agent"], event.caller["session"]).reset()
        if event.captures:
            self._capture(event)
        if event.action in ("capture", "reset"):
            return ""
        text = self._before_turn(event)
        if self._host == "openclaw" or len(text) <= _MAX_INJECTED_CHARS:
            return text
        return text[:_MAX_INJECTED_CHARS].rpartition("\n- ")[0] + "\n</automemory-recall>"

    def _before_turn(self, event: Event) -> str:
        prompt = event.text if event.action == "prompt" else ""
        failures = [event.text] if event.action == "failure" else []
        if self._host == "codex" and prompt:  # it has no hook for a failed call, so the fix comes a turn later
            from automemory.hosts.codex.last_turn import last_failures

            failures = last_failures(event.transcript)
        brief = event.action == "start" or self._host == "openclaw"
        client = self._client(event)

        def ask() -> str:
            text = client.before_turn(prompt, brief, failures)
            for problem in client.problems:
                self._notify(problem)
            return text

        def do_here() -> str:
            with self._memory(event) as memory:
                text = memory.before_turn(prompt, brief, failures)
                for problem in memory.problems:
                    self._notify(problem)
                if memory.settings.service.autostart and memory.enabled:
                    with suppress(OSError):  # the text is worth more than the service
                        start_on_demand(self._home)
                return text

        return ask_or_do(ask, do_here, on_timeout=lambda: "")

    def _capture(self, event: Event) -> None:
        def start_capture() -> None:
            with self._memory(event) as memory:
                if memory.settings.service.autostart and not is_locked(self._home):
                    start_on_demand(self._home)  # it captures as soon as it is up
                else:
                    launch(self._home, "capture", event.caller["agent"])

        ask_or_do(self._client(event).capture, start_capture, on_timeout=start_capture)

    def _client(self, event: Event) -> ServiceClient:
        self.allow(None)  # the socket has a deadline of its own, which the service sets
        return ServiceClient(self._home, event.caller, self._notify)

    def _memory(self, event: Event) -> "Memory":
        self.allow(FIRST_DEADLINE_SECONDS)
        from automemory.memory import Memory

        memory = Memory(home=self._home, vectors=False, notify=self._notify, **event.caller)
        self.allow(memory.settings.recall.deadline_seconds)
        return memory

    def _notify(self, message: str) -> None:
        log_problem(self._home, self._host, message)

    def _give_up(self) -> None:
        self._notify("gave up: the deadline passed.")
        os._exit(0)

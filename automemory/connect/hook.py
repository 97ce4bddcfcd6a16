"""`automemory hook HOST`: one event in, at most one reply out. It never fails a turn, and logs why it gave up.

This runs before every turn, so whatever only some events need is imported where it is used.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from contextlib import suppress

from automemory.errors import AutomemoryError, describe
from automemory.hosts.events import MODEL_CALL_VARIABLE, Event, HookAction
from automemory.hosts.registry import BUILT_IN_HOSTS, UnknownHostError, find_host
from automemory.remote.launch import is_locked, launch, start_on_demand
from automemory.remote.service_client import FIRST_DEADLINE_SECONDS, ServiceClient, ask_or_do
from automemory.state.activity import log_problem, note_fired
from automemory.state.deliveries import note_account, note_delivered, note_reset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from automemory.hosts.conversations import Json
    from automemory.hosts.protocol import Host
    from automemory.memory import Memory

MAX_EVENT_BYTES = 8_000_000


def run_hook(home: str, host_name: str, agent: str) -> None:
    """Answer the event on stdin."""
    if os.environ.get(MODEL_CALL_VARIABLE):
        return

    def notify(message: str) -> None:
        log_problem(home, host_name, message)

    deadline = _Deadline(notify)
    try:
        deadline.restart(FIRST_DEADLINE_SECONDS)
        host = find_host(host_name)
        event = host.read_event(_read_payload(), agent)
        hook = _Hook(home, host, event, deadline, notify)
        text = hook.answer()
        deadline.cancel()
        hook.reply(text)
        hook.note_delivered()
    except UnknownHostError as error:  # whoever mistyped the name should see this, but the exit code stays 0
        notify(str(error))
        print(f"automemory: {error}", file=sys.stderr)
    except Exception as error:
        notify(describe(error))
        deadline.cancel()
        with suppress(Exception):  # The failure may have been the reply's own.
            deadline.last_words()
    finally:
        deadline.cancel()


def _read_payload() -> Json:
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        raise AutomemoryError(f"the event is larger than the limit of {MAX_EVENT_BYTES:,} bytes.")
    payload: Json = json.loads(data)
    return payload


class _Deadline:
    """Ends the process when time is up. A thread does so, since a signal's handler would wait for SQLite or a disk."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self.last_words: Callable[[], None] = lambda: None  # writes what is ready of an answer that is given up
        self._timer: threading.Timer | None = None

    def restart(self, seconds: float) -> None:
        """Allow so many seconds from this moment. Zero sets no limit."""
        self.cancel()
        if seconds:
            self._timer = threading.Timer(seconds, self._give_up)
            self._timer.start()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _give_up(self) -> None:
        self._notify("gave up: the deadline passed.")
        try:
            self.last_words()
        finally:
            os._exit(0)


class _Hook:
    """Does what one event asks for."""

    def __init__(self, home: str, host: Host, event: Event, deadline: _Deadline, notify: Callable[[str], None]) -> None:
        self._home = home
        self._host = host
        self._event = event
        self._agent = event.caller["agent"]
        self._session = event.caller.get("session")
        self._replying = threading.Lock()  # taken once, by the answer or by the deadline's thread
        self._injected_ids: list[str] = []
        self._account = ""
        self._deadline = deadline
        self._notify = notify

    def answer(self) -> str:
        """The text for the agent, which may be empty."""
        event = self._event
        if event.action == HookAction.IGNORE:
            return ""
        note_fired(self._home, self._host.name, event.name)
        if event.action == HookAction.TOOL:
            return self._call_tool()
        if event.action == HookAction.COMMAND:
            return self._answer_command()
        if self._host.name not in BUILT_IN_HOSTS:
            self._connect_host()
        if event.transcript:
            self._register_transcript()
        if event.resets:
            note_reset(self._home, self._agent, self._session)
        if event.captures:
            self._capture()
        if event.action in (HookAction.CAPTURE, HookAction.RESET):
            return ""
        return self._before_turn()

    def reply(self, text: str) -> None:
        """Write the one reply, if there is a text or a profile."""
        if (text or self._event.profile) and self._replying.acquire(blocking=False):
            print(json.dumps(self._host.reply(self._event, text)), flush=True)

    def note_delivered(self) -> None:
        """Keep what the answer held from being injected again. Call this once the answer has been written."""
        note_delivered(self._home, self._agent, self._session, self._injected_ids, self._notify)
        note_account(self._home, self._account, self._notify)

    def _call_tool(self) -> str:
        from automemory.connect.tools import call_tool

        self._deadline.cancel()  # the agent asked, and the host limits the wait
        event = self._event
        return call_tool(self._home, event.caller, event.tool, event.arguments, self._notify).text

    def _answer_command(self) -> str:
        from automemory.connect.chat_command import answer_command

        self._deadline.cancel()  # no turn is waiting, and the host limits the wait
        return answer_command(self._home, self._event.caller, self._event.prompt)

    def _connect_host(self) -> None:
        """A hook that was set up by hand gets its conversations captured too."""
        from automemory.hosts.connected import connect

        with suppress(OSError):  # a full disk must not cost the turn its recall
            connect(self._home, self._host.name)

    def _register_transcript(self) -> None:
        from automemory.state.registered_transcripts import register_transcript

        project = self._event.caller.get("project") or ""
        register_transcript(self._home, self._agent, self._host.name, self._event.transcript, project)

    def _capture(self) -> None:
        """Have another process capture, so that the turn does not wait for it."""
        ask_or_do(self._service().capture, self._start_capture, on_timeout=self._start_capture)

    def _start_capture(self) -> None:
        with self._open_memory() as memory:
            if memory.settings.service.autostart and not is_locked(self._home):
                start_on_demand(self._home)  # it captures as soon as it is up
            else:
                launch(self._home, "capture", self._agent)

    def _before_turn(self) -> str:
        """If the service is too slow, no time is left to do the work here."""
        return ask_or_do(lambda: self._text_from(self._service()), self._text_without_service, on_timeout=lambda: "")

    def _text_without_service(self) -> str:
        with self._open_memory() as memory:
            text = self._text_from(memory)
            if memory.settings.service.autostart and memory.enabled:
                with suppress(OSError):  # the text is worth more than the service
                    start_on_demand(self._home)
            return text

    def _text_from(self, source: ServiceClient | Memory) -> str:
        event = self._event
        max_chars = self._host.max_injected_chars
        text, self._injected_ids, self._account = source.prepare_turn(
            event.prompt,
            event.wants_brief,
            event.failures,
            max_chars=max_chars,
            lasts=event.reply_lasts,
            host=self._host.name,
            take_profile=self._take_profile if event.takes_profile else None,
        )
        for problem in source.problems:
            self._notify(problem)
        return text

    def _take_profile(self, text: str) -> None:
        """From here on, the profile is given even if the recall fails or comes too late."""
        self._event.profile = text
        self._deadline.last_words = lambda: self.reply("")

    def _service(self) -> ServiceClient:
        self._deadline.cancel()  # the socket has a deadline of its own, which the service sets
        return ServiceClient(self._home, self._event.caller, self._notify)

    def _open_memory(self) -> Memory:
        self._deadline.restart(FIRST_DEADLINE_SECONDS)
        from automemory.memory import Memory

        memory = Memory(home=self._home, vectors=False, notify=self._notify, **self._event.caller)
        self._deadline.restart(memory.settings.recall.deadline_seconds)
        return memory

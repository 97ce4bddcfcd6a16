"""The one client of the local service, which holds the model and the vector store.

Hooks import this before every turn, so it imports neither `typing` nor our record types until it needs them.
"""

from __future__ import annotations

import json
import os
import socket
import zlib
from enum import StrEnum

from automemory.errors import AutomemoryError, UnavailableError, UsageError
from automemory.paths import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeVar

    from automemory.records import Record, Report

    _T = TypeVar("_T")

PROTOCOL = 1
FIRST_DEADLINE_SECONDS = 2.0  # holds until the service says what the settings allow
_SEARCH_WAIT_SECONDS = 30
_MAX_SOCKET_PATH_BYTES = 100


class Method(StrEnum):
    """What the service can be asked to do."""

    SEARCH = "search"
    RECALL = "recall"
    SHOWN_RECALL = "shown_recall"
    TRY_PROMPT = "try_prompt"
    RUN = "run"
    PREPARE_TURN = "prepare_turn"
    CAPTURE = "capture"
    STATUS = "status"
    STAY = "stay"


class NotRunningError(UnavailableError):
    """No service can take this request, so the caller does the work itself."""


class TooSlowError(NotRunningError):
    """The service took the request, and the deadline passed."""


def ask_or_do(ask: Callable[[], _T], do_here: Callable[[], _T], *, on_timeout: Callable[[], _T]) -> _T:
    """Ask the service, and do the work here if there is none. `on_timeout` answers if the service is too slow."""
    try:
        return ask()
    except TooSlowError:
        fallback = on_timeout
    except NotRunningError:
        fallback = do_here
    return fallback()


class ServiceClient:
    """Asks the service of one home on behalf of one caller. Every method may raise NotRunningError."""

    def __init__(
        self, home: str, caller: Mapping[str, object] | None = None, notify: Callable[[str], None] | None = None
    ) -> None:
        """`caller` holds arguments of `Memory`, and `notify` gets the service's notices as they come."""
        self.problems: list[str] = []  # what the service could not read for its last answer
        # With a run, the service tells what it takes to show the report without reading the settings.
        self.language = "en"
        self.settings_warnings: list[str] = []
        self._home = home
        self._caller = caller or {}
        self._notify = notify
        self._take_profile: Callable[[str], None] | None = None

    def search(self, query: str, limit: int, scope: str | None, explain: bool) -> list[Record]:
        """The hits of `Memory.search`."""
        arguments = {"query": query, "limit": limit, "scope": scope, "explain": explain}
        return _records(self._ask(Method.SEARCH, arguments, _SEARCH_WAIT_SECONDS))

    def recall(self, prompt: str, seconds: float) -> list[Record]:
        """The hits of `Memory.recall`."""
        return _records(self._ask(Method.RECALL, {"prompt": prompt}, seconds))

    def shown_recall(self, prompt: str) -> tuple[list[dict[str, object]], str]:
        """A recall as JSON and as a block of text."""
        records, block = self._ask(Method.SHOWN_RECALL, {"prompt": prompt}, FIRST_DEADLINE_SECONDS)
        return records, block

    def try_prompt(self, prompt: str, language: str) -> list[Any]:
        """The trial of `Memory.try_prompt`, as nested lists."""
        return list(self._ask(Method.TRY_PROMPT, {"prompt": prompt, "language": language}, _SEARCH_WAIT_SECONDS))

    def run(self, steps: Sequence[str], dry_run: bool, finish: bool, rebuild: bool) -> Report:
        """The report of `Memory.run`, however long it takes."""
        from automemory.records import Report, Step

        arguments = {"steps": steps, "dry_run": dry_run, "finish": finish, "rebuild": rebuild}
        agent, done, _ = self._ask(Method.RUN, arguments, None)
        reported = [Step(name, counts, tuple(warnings), tuple(problems)) for name, counts, warnings, problems in done]
        return Report(agent, tuple(reported), dry_run)

    def prepare_turn(
        self,
        prompt: str,
        brief: bool,
        failures: list[str],
        *,
        max_chars: int | None,
        lasts: bool,
        take_profile: Callable[[str], None] | None = None,
        host: str = "",
    ) -> tuple[str, list[str], str]:
        """The text, the ids and the account of `Memory.prepare_turn`."""
        arguments = {"prompt": prompt, "brief": brief, "failures": failures, "max_chars": max_chars, "lasts": lasts}
        arguments["take_profile"] = take_profile is not None
        arguments["host"] = host
        self._take_profile = take_profile
        text, ids, account = self._ask(Method.PREPARE_TURN, arguments, FIRST_DEADLINE_SECONDS)
        return text, ids, account

    def capture(self) -> None:
        """Have the service capture in the background."""
        self._ask(Method.CAPTURE, {}, FIRST_DEADLINE_SECONDS)

    def status(self) -> dict[str, object]:
        """What the service says of itself."""
        return dict(self._ask(Method.STATUS, {}, FIRST_DEADLINE_SECONDS))

    def stay(self) -> dict[str, object]:
        """Keep a service that was started on demand from exiting when idle. Returns its status."""
        return dict(self._ask(Method.STAY, {}, FIRST_DEADLINE_SECONDS))

    def _ask(self, method: Method, arguments: Mapping[str, object], seconds: float | None) -> Any:
        request = {
            "build": build_stamp(),
            "home": os.path.realpath(self._home),
            "environ": dict(os.environ),
            "method": method,
            "caller": self._caller,
            "arguments": arguments,
        }
        try:
            with _connect(socket_path(self._home), seconds) as connection:
                connection.sendall(json.dumps(request).encode() + b"\n")
                return self._read_answer(connection)
        except TimeoutError:
            self._tell("The service did not answer in time.")
            raise TooSlowError("the service did not answer in time.") from None
        except (OSError, ValueError):
            raise NotRunningError("no service answers.") from None

    def _read_answer(self, connection: socket.socket) -> Any:
        """The service sends notices and the profile as they come and then the result, each as a line of JSON."""
        with connection.makefile("rb") as lines:
            for line in lines:
                reply = json.loads(line)
                if "result" in reply:
                    self.problems = reply["problems"]
                    return reply["result"]
                if "error" in reply:
                    raise _error_of(reply["error"], reply["exit_code"])
                if "deadline" in reply and connection.gettimeout():
                    connection.settimeout(reply["deadline"])
                if "profile" in reply and self._take_profile:
                    self._take_profile(reply["profile"])
                if "language" in reply:
                    self.language = reply["language"]
                    self.settings_warnings = reply["settings_warnings"]
                if "notice" in reply:
                    self._tell(reply["notice"])
        raise NotRunningError("the service did not take the request.")

    def _tell(self, notice: str) -> None:
        if self._notify:
            self._notify(notice)


def socket_path(home: str) -> str:
    """In the home if the path fits a socket address, else in a private folder under /tmp."""
    real = os.path.realpath(home)
    path = os.path.join(real, "automemory", "state", "service.sock")
    if len(os.fsencode(path)) <= _MAX_SOCKET_PATH_BYTES:
        return path
    return f"/tmp/automemory-{os.getuid()}/{zlib.crc32(os.fsencode(real)):08x}.sock"


def build_stamp() -> str:
    """Changes when the package is installed anew."""
    installed_at = os.stat(os.path.join(PACKAGE, "__init__.py")).st_mtime_ns
    return f"{PROTOCOL} {installed_at}"


def _connect(path: str, seconds: float | None) -> socket.socket:
    if os.stat(path).st_uid != os.getuid():  # The request holds our environment.
        raise PermissionError(path)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(seconds)
    try:
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection


def _records(rows: list[list[Any]]) -> list[Record]:
    from automemory.records import Record

    return [Record(*row) for row in rows]


def _error_of(message: str, exit_code: int) -> AutomemoryError:
    if exit_code == UsageError.exit_code:
        return UsageError(message)
    return AutomemoryError(message)

"""Answers one request on the service's socket."""

import json
import logging
import os
import socketserver
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from automemory.context import Context
from automemory.errors import AutomemoryError, describe
from automemory.home.home import Home
from automemory.memory import Memory, caller_of
from automemory.remote.service_client import build_stamp
from automemory.service.jobs import Jobs

MAX_REQUEST_BYTES = 20_000_000
_CALLS = ("search", "recall", "shown_recall", "run", "before_turn")


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, path: str, jobs: Jobs, control: Callable[[str], object]) -> None:
        """`control` hears of every request by its method, and answers those about the service itself."""
        self.jobs, self.control, self.build = jobs, control, build_stamp()
        super().__init__(path, _Handler)


class _Handler(socketserver.StreamRequestHandler):
    server: Server
    timeout = 10

    def handle(self) -> None:
        try:
            request = json.loads(self.rfile.readline(MAX_REQUEST_BYTES))
            if request["home"] == os.path.realpath(self.server.jobs.root):
                self._answer(request)
        except AutomemoryError as error:
            self._send(error=str(error), exit_code=error.exit_code)
        except Exception as error:  # with no answer, the client does the work itself
            logging.getLogger("automemory").error("A request failed: %s", describe(error))

    def _answer(self, request: dict[str, Any]) -> None:
        method, environ, jobs = request["method"], request["environ"], self.server.jobs
        state = self.server.control(method)
        if method in ("status", "stay"):
            self._send(result=state, problems=[])
        elif request["build"] == self.server.build and environ.get("TZ") == os.environ.get("TZ"):  # days depend on it
            home = Home(jobs.root, environ)
            caller = caller_of(home, **request["caller"])
            home.check_agent(caller.agent)
            with (
                Memory.from_context(
                    Context(home, caller, lambda text: self._send(notice=text), in_server=True)
                ) as memory,
                jobs.serving(),
            ):
                if method in ("recall", "shown_recall", "before_turn"):
                    self._send(deadline=memory.settings.recall.deadline_seconds)
                result = getattr(memory, method)(**request["arguments"]) if method in _CALLS else None
                self._send(result=result, problems=memory.problems)
            if method == "capture":
                jobs.capture(caller.agent, environ)
            elif method == "run" and not request["arguments"]["dry_run"]:
                jobs.follow_up(caller.agent, environ)

    def _send(self, **reply: object) -> None:
        with suppress(OSError):  # the client has given up
            self.wfile.write(json.dumps(reply).encode() + b"\n")


def bind(path: str, jobs: Jobs, control: Callable[[str], object]) -> Server:
    """Called under the service's lock, so a socket that is already there is stale."""
    folder = Path(path).parent
    folder.mkdir(mode=0o700, exist_ok=True)
    if (folder.is_symlink() and folder.parent == Path("/tmp")) or folder.stat().st_uid != os.getuid():
        raise AutomemoryError(f"{folder}: belongs to another user, so the service cannot put its socket there.")
    folder.chmod(0o700)
    Path(path).unlink(missing_ok=True)
    server = Server(path, jobs, control)
    os.chmod(path, 0o600)
    return server

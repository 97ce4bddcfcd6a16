"""Answers one request on the service's socket. `remote/service_client.py` is the other end."""

import json
import logging
import os
import socketserver
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from automemory.errors import AutomemoryError, describe
from automemory.home.home import Home
from automemory.home.zone import stated_zone
from automemory.memory import Memory, caller_of
from automemory.remote.service_client import Method, build_stamp
from automemory.service.control import State
from automemory.service.jobs import Jobs

MAX_REQUEST_BYTES = 20_000_000
_OWNER_ONLY_FOLDER = 0o700
_OWNER_ONLY_FILE = 0o600

_ABOUT_THE_SERVICE = (Method.STATUS, Method.STAY)
# A turn is waiting for these, so the client is told how long the settings allow.
_WITH_DEADLINE = (Method.RECALL, Method.SHOWN_RECALL, Method.PREPARE_TURN)
# Each of these is the name of a method of `Memory`. No other can be called from outside.
_MEMORY_METHODS = (Method.SEARCH, Method.TRY_PROMPT, Method.RUN, *_WITH_DEADLINE)

_log = logging.getLogger("automemory")


class _Request(NamedTuple):
    build: str
    home: str
    environ: Mapping[str, str]
    method: str  # a `Method`, unless the client is of another build
    caller: Mapping[str, Any]  # keyword arguments of `caller_of`
    arguments: Mapping[str, Any]  # keyword arguments of the method

    @classmethod
    def parse(cls, line: bytes) -> "_Request":
        fields = json.loads(line)
        return cls(**{name: fields[name] for name in cls._fields})


class Server(socketserver.ThreadingUnixStreamServer):
    """Answers each request on a thread of its own."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, path: Path, jobs: Jobs, note_request: Callable[[str], State]) -> None:
        """`note_request` is given the method of every request, and returns the state of the service."""
        self.jobs = jobs
        self.note_request = note_request
        self.build = build_stamp()
        super().__init__(str(path), _Handler)


class _Handler(socketserver.StreamRequestHandler):
    """A client that gets no answer does the work itself, so a request that we cannot take is met with silence."""

    server: Server
    timeout = 10

    def handle(self) -> None:
        try:
            request = _Request.parse(self.rfile.readline(MAX_REQUEST_BYTES))
            if request.home == os.path.realpath(self.server.jobs.root):
                self._answer(request)
        except AutomemoryError as error:
            self._send(error=str(error), exit_code=error.exit_code)
        except Exception as error:
            _log.error("A request failed: %s", describe(error))

    def _answer(self, request: _Request) -> None:
        state = self.server.note_request(request.method)
        if request.method in _ABOUT_THE_SERVICE:
            self._send(result=state, problems=[])
            return
        same_zone = stated_zone(request.environ) == stated_zone(os.environ)  # It decides which day a turn belongs to.
        if request.build != self.server.build or not same_zone:
            return
        jobs = self.server.jobs
        home = Home(jobs.root, request.environ)
        caller = caller_of(home, **request.caller)
        home.check_agent(caller.agent)
        with Memory.in_home(home, caller, self._send_notice, in_server=True) as memory, jobs.serving():
            if request.method == Method.RUN:
                self._send(language=memory.settings.language, settings_warnings=home.warnings)
            self._call(memory, request)
        if request.method == Method.CAPTURE:
            jobs.capture(caller.agent, request.environ)
        elif request.method == Method.RUN and not request.arguments["dry_run"]:
            jobs.follow_up(caller.agent, request.environ)

    def _call(self, memory: Memory, request: _Request) -> None:
        kept_open = self.server.jobs.keywords.of(request.home)
        if request.method == Method.RUN:
            memory.share_keywords(kept_open, asked_at=None)
        if request.method in _WITH_DEADLINE:
            self._send(deadline=memory.settings.recall.deadline_seconds)
            memory.trust_archives()
            memory.look_once()
            memory.share_keywords(kept_open, asked_at=time.monotonic())
        result = None
        if request.method in _MEMORY_METHODS:
            method = getattr(memory, request.method)
            arguments = dict(request.arguments)
            if arguments.pop("take_profile", False):
                arguments["take_profile"] = lambda text: self._send(profile=text)
            result = method(**arguments)
        self._send(result=result, problems=memory.problems)

    def _send_notice(self, text: str) -> None:
        self._send(notice=text)

    def _send(self, **reply: object) -> None:
        with suppress(OSError):  # The client has given up.
            self.wfile.write(json.dumps(reply).encode() + b"\n")


def bind(path: Path, jobs: Jobs, note_request: Callable[[str], State]) -> Server:
    """Listen on a socket that only our user can open. The caller holds the service's lock."""
    _make_private_folder(path.parent)
    path.unlink(missing_ok=True)  # Under the lock, a socket that is already there is stale.
    server = Server(path, jobs, note_request)
    path.chmod(_OWNER_ONLY_FILE)
    return server


def _make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=_OWNER_ONLY_FOLDER, exist_ok=True)
    is_link_in_tmp = folder.is_symlink() and folder.parent == Path("/tmp")  # Anyone can have put it there.
    if is_link_in_tmp or folder.stat().st_uid != os.getuid():
        raise AutomemoryError(f"{folder}: belongs to another user, so the service cannot put its socket there.")
    folder.chmod(_OWNER_ONLY_FOLDER)

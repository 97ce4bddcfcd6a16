"""Runs commands in processes that are forked from a warm one, so that a kill costs a fraction of a second."""

import multiprocessing
import os
import signal
import sys

from automemory.cli import main

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        "automemory.cli.commands",
        "automemory.capture.findings",
        "automemory.routine.steps",
        "automemory.routine.episode_log",
        "automemory.upkeep.entries.manage",
        "automemory.upkeep.tidy.tidy",
        "automemory.validation",
        "pytest",
    ]
)


def start(home, command, dies_at=0, tally=None):
    """Start a command that kills itself just before its nth write, rename, removal or flush, or else never.

    It adds a byte to the file `tally` at each of those steps.
    """
    arguments = ["--home", str(home.root), *map(str, command)]
    process = _PROCESSES.Process(target=_run, args=(arguments, dies_at, tally, dict(os.environ)))
    process.start()
    return process


def finished(process):
    """The exit code."""
    process.join()
    return process.exitcode


def _run(arguments, steps_left, tally, environ):
    os.environ.clear()
    os.environ.update(environ)
    counter = os.open(tally or os.devnull, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    real_fsync = os.fsync

    def step():
        nonlocal steps_left
        os.write(counter, b".")
        steps_left -= 1
        if not steps_left:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_audit_event(event, details):
        creates = event == "open" and details[2] & os.O_CREAT and not str(details[0]).endswith(".lock")
        removes = event == "os.remove" and os.path.lexists(details[0])
        if creates or removes or event == "os.rename":
            step()

    def fsync(file):
        step()
        real_fsync(file)

    sys.dont_write_bytecode = True
    sys.addaudithook(on_audit_event)
    os.fsync = fsync
    sys.argv = ["automemory", *arguments]
    main()

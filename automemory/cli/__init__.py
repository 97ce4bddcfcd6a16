"""The command line. `quick.py` takes the commands that must start fast, and click takes the rest."""

import io
import os
import sys

from automemory.cli.quick import quick_command
from automemory.errors import AutomemoryError, describe, require_unix


def main() -> None:
    """Run the command in `sys.argv`. A failure is one line on stderr, and an exit code."""
    _print_in_utf8()
    # Our matrices are so small that starting numpy's threads, and waiting for them, costs more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        require_unix()
        _run_command()
    except BrokenPipeError:
        # The reader has left, as `head` does. Python flushes stdout once more when it exits, which must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (AutomemoryError, OSError) as error:
        from automemory.cli.output import tell

        tell(f"automemory: {describe(error)}")
        sys.exit(error.exit_code if isinstance(error, AutomemoryError) else 1)


def _print_in_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _run_command() -> None:
    command = quick_command(sys.argv[1:])
    if command:
        command()
        _exit_now()
        return
    from automemory.cli.commands import cli

    cli(prog_name="automemory")


def _exit_now() -> None:
    """Everything is closed by now, and taking the interpreter apart would add a tenth to a hook's time."""
    sys.stdout.flush()
    sys.stderr.flush()
    if "chromadb" not in sys.modules:
        os._exit(0)

"""Python here is made to look like Windows: it says so, and lacks the modules and functions of Unix."""

import subprocess
import sys

import pytest

AS_ON_WINDOWS = """
import os, runpy, sys
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "termios", "tty", "pwd", "grp", "resource"]))
del os.getuid, os.posix_spawn, os.killpg
"""


def on_windows(code, *arguments):
    command = [sys.executable, "-c", AS_ON_WINDOWS + code, *arguments]
    return subprocess.run(command, input="{}", capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("arguments", ["", "--help", "init", "recall kiln", "run", "hook codex", "mcp", "service run"])
def test_every_command_says_in_one_sentence_that_it_needs_wsl(arguments):
    done = on_windows("runpy.run_module('automemory', run_name='__main__')", *arguments.split())
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "automemory: native Windows is not supported, so install and run automemory inside WSL.\n"


def test_the_library_raises_its_own_error():
    assert "AutomemoryError: native Windows" in on_windows("from automemory import Memory").stderr

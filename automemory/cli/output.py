"""Results go to stdout and everything else to stderr, with nothing that a terminal would act on."""

import json
import sys
from collections.abc import Iterable, Sequence

from automemory.text.plain import one_line, printable

_PIPE_WIDTH = 1000  # so wide that a program which reads a table gets one row to a line


def show(text: str) -> None:
    """Print a result, unless it is empty."""
    if text:
        print(printable(text))


def tell(message: str) -> None:
    """Print progress, a warning or a question on stderr."""
    print(printable(message), file=sys.stderr)


def show_json(value: object) -> None:
    """Print a result as JSON."""
    print(printable(json.dumps(value, ensure_ascii=False, indent=2)))


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. Only the last column wraps, so an id can always be copied."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for name in columns:
        table.add_column(name, no_wrap=name != columns[-1], overflow="fold")
    for row in rows:
        cells = [Text(_cell_text(value)) for value in row]
        table.add_row(*cells)
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    with console.capture() as captured:
        console.print(table)
    for line in captured.get().splitlines():
        print(line.rstrip())


def finish(problems: Sequence[str]) -> None:
    """Report each problem once. Work that was only partly done ends with exit code 1."""
    for problem in dict.fromkeys(problems):
        tell(f"problem: {problem}")
    if problems:
        sys.exit(1)


def _cell_text(value: object) -> str:
    if value is None:
        return ""
    return one_line(str(value))

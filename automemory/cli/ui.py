"""`automemory ui`."""

import sys
from pathlib import Path

import click

from automemory.cli import options
from automemory.cli.output import show, tell


@click.command()
@click.option(
    "--port", type=click.IntRange(0, options.MAX_PORT), metavar="N", help="By default 8421, or any if that is in use."
)
@click.option("--no-open", is_flag=True, help="Only print the address.")
def ui(port: int | None, no_open: bool) -> None:
    """See, review and edit the memory in your browser.

    The page listens on this machine only, and lets in whoever has the printed address.

    \b
    Example:
      automemory ui
      automemory ui --port 8421 --no-open
    """
    import threading
    import webbrowser

    from automemory.web.app import serve_page

    def announce(address: str) -> None:
        show(address)
        sys.stdout.flush()
        tell("The page is at this address until you press Ctrl-C. Keep the address to yourself.")
        if not no_open:
            # Opening some browsers returns only when they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    serve_page(Path(options.home()), port, announce)

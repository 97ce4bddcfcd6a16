"""`automemory hub`: the team server and its keys."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from automemory.cli import options
from automemory.cli.output import show, show_json, show_table, tell

if TYPE_CHECKING:
    from automemory.hub.keys import Keys

_DEFAULT_PORT = 8420


@click.group()
def hub() -> None:
    """The server through which a team's machines share memory.

    \b
    Example:
      automemory --home ~/hub hub key add --team potters --agent laptop
      automemory --home ~/hub hub serve
    """


@hub.command()
@click.option("--port", type=click.IntRange(1, options.MAX_PORT), default=_DEFAULT_PORT, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
def serve(port: int, host: str) -> None:
    """Serve the teams of this home.

    \b
    Example:
      automemory --home ~/hub hub serve --port 8420
    """
    from automemory.hub.app import serve_hub

    serve_hub(Path(options.home()), host, port)


@hub.group()
def key() -> None:
    """The keys, each for one agent of one team.

    \b
    Example:
      automemory --home ~/hub hub key add --team potters --agent laptop
      automemory --home ~/hub hub key list
    """


@key.command()
@click.option("--team", required=True, metavar="ID")
@options.agent
@options.as_json
def add(team: str, agent: str, as_json: bool) -> None:
    """Make a key, and print it once.

    \b
    Example:
      automemory --home ~/hub hub key add --team potters --agent laptop
    """
    secret, added = _keys().add(team, agent)
    if as_json:
        show_json({"key": secret, **added._asdict()})
    else:
        show(secret)
        tell(f"Key {added.id} for {agent} of {team}. It cannot be shown again.")


@key.command("list")
@options.as_json
def list_keys(as_json: bool) -> None:
    """List the keys.

    \b
    Example:
      automemory --home ~/hub hub key list
    """
    keys = _keys().listed()
    if as_json:
        show_json([listed._asdict() for listed in keys])
    else:
        show_table(("id", "team", "agent", "created"), keys)


@key.command()
@click.argument("id")
@options.as_json
def revoke(id: str, as_json: bool) -> None:
    """Revoke a key, at once.

    \b
    Example:
      automemory --home ~/hub hub key revoke 9f86d081
    """
    revoked = _keys().revoke(id)
    if as_json:
        show_json(revoked._asdict())
    else:
        show(f"Revoked key {revoked.id}.")


def _keys() -> "Keys":
    from automemory.hub.keys import Keys

    return Keys(Path(options.home()))

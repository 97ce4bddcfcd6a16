"""The argument that names a host."""

import click

from automemory.hosts.registry import BUILT_IN_HOSTS


class _HostName(click.Choice[str]):
    """Offers the built-in names, but takes any: another package may add a host, and `find_host` checks the name."""

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value)


_NAMES = "|".join([*BUILT_IN_HOSTS, "NAME"])
host_argument = click.argument("host_name", type=_HostName(BUILT_IN_HOSTS), metavar=f"{{{_NAMES}}}")

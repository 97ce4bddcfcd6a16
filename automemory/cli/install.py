"""`automemory install`."""

import os
import sys
from functools import partial
from pathlib import Path

import click

from automemory.cli import options
from automemory.cli.catch_up import offer_catching_up
from automemory.cli.host_options import host_argument
from automemory.cli.host_plan import carry_out
from automemory.cli.init import init_agent
from automemory.cli.offers import put_offers
from automemory.cli.output import finish, tell
from automemory.errors import UsageError
from automemory.home.home import Home
from automemory.hosts.connected import connect, connected_hosts
from automemory.hosts.plan import Action
from automemory.hosts.protocol import Host, HostWithHistory
from automemory.hosts.registry import BUILT_IN_HOSTS, find_host
from automemory.memory import Memory
from automemory.records import Caller


@click.command()
@host_argument
@click.option("--agent", default="main", metavar="ID", help="The agent whose memory it uses, if the host names none.")
@click.option("--review", is_flag=True, help="Have the host's model review suggestions. --yes does not imply this.")
@click.option(
    "--catch-up/--no-catch-up",
    default=None,
    help="Read the conversations that are already on disk, or do not. --yes reads them.",
)
@options.dry_run
@options.yes
@options.as_json
def install(
    host_name: str, agent: str, review: bool, catch_up: bool | None, dry_run: bool, yes: bool, as_json: bool
) -> None:
    """Connect a host, after showing what that changes.

    NAME is a host that another package adds.

    \b
    Example:
      automemory install claude-code --agent coding
    """
    host = find_host(host_name)
    home = Home(Path(options.home()), os.environ)
    home.check_agent(agent, new=True)
    plan = [*host.install_plan(home, agent), *_start_reading(options.home(), host_name)]
    may_ask = sys.stdin.isatty() and not (yes or dry_run)
    plan += _start_reviewing(home, host, agent, agreed=review, may_ask=may_ask)
    ask_first = host.needs_consent and not yes
    problems = carry_out(host_name, plan, dry_run=dry_run, ask_first=ask_first, as_json=as_json)
    finish(problems)
    if not dry_run:
        if agent not in home.agents():
            init_agent(home, agent)
        _ask_about_notes(home.reloaded(), may_ask=may_ask)
        tell(f"{host.advice_after_install} `automemory doctor` checks the connection.")
    if catch_up is not False and isinstance(host, HostWithHistory):
        with Memory.in_home(home, Caller(agent=agent), tell) as memory:
            agreed = bool(catch_up or yes)
            finish(offer_catching_up(memory, host, agreed=agreed, may_ask=may_ask, dry_run=dry_run))


def _ask_about_notes(home: Home, *, may_ask: bool) -> None:
    """From now on the routine runs unattended, for every agent. --yes is about the host, and answers none of this."""
    offers = Memory.note_offers(home, home.agents())
    answers = put_offers(offers, agreed=False, may_ask=may_ask)
    for outcome in answers.done:
        tell(outcome)


def _start_reviewing(home: Home, host: Host, agent: str, *, agreed: bool, may_ask: bool) -> list[Action]:
    """It costs money and sends text away, so only its own flag or its own question turns it on."""
    offer = Memory.review_offer(home, host, agent)
    if offer is None and agreed:
        raise UsageError(f"{host.name} offers no way to ask its model. Set distill.url, or leave out --review.")
    if offer is None or not offer.plan:
        return []
    tell(offer.terms)
    if agreed or (may_ask and options.confirmed("Turn that on?")):
        return offer.plan
    tell(f"It stays off. `automemory install {host.name} --agent {agent} --review` turns it on.")
    return []


def _start_reading(home: str, host_name: str) -> list[Action]:
    if host_name in BUILT_IN_HOSTS or host_name in connected_hosts(home):
        return []
    return [Action(f"have the routine read the conversations of {host_name}", partial(connect, home, host_name))]

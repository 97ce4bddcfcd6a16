"""What automemory asks of a host. `docs/hosts.md` shows how to write one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    from automemory.home.home import Home
    from automemory.hosts.conversations import Conversation, Json, ReportProblem
    from automemory.hosts.earlier import EarlierTranscript
    from automemory.hosts.events import Event
    from automemory.hosts.model_call import ModelCall
    from automemory.hosts.plan import Action
    from automemory.records import Caller, Check


class Host(Protocol):
    """A program that runs agents. Its hook loads this before every turn, so each method imports its own parts."""

    name: str
    max_injected_chars: int | None  # how much text the host takes from a hook, if it has a limit
    needs_consent: bool  # whether `install` and `uninstall` ask before they change anything
    advice_after_install: str  # what the user must still do, in a full sentence

    def read_event(self, payload: Json, agent: str) -> Event:
        """Read what the host sent to its hook. `agent` is the one that the hook's command names."""

    def reply(self, event: Event, text: str) -> Json:
        """Wrap the text for the agent in the answer that the host expects."""

    def open_transcript(self, path: str, agent: str) -> Conversation | None:
        """The conversation in a file that an event named as its transcript."""

    def conversations(
        self, home: Home, agent: str, report_problem: ReportProblem, warn: ReportProblem
    ) -> Iterable[Conversation]:
        """The agent's conversations that can be found although no event named them."""

    def install_plan(self, home: Home, agent: str) -> list[Action]:
        """The steps that would connect the host. Nothing is changed yet."""

    def uninstall_plan(self, root: Path) -> list[Action]:
        """The steps that would disconnect it. Only the home's folder is given, since its settings may be broken."""

    def is_installed(self, home: Home) -> bool:
        """Whether the host is set up to call this home's hook."""

    def checks(self, home: Home) -> Iterable[Check]:
        """What `doctor` should say about the host's setup. Nothing if all is well."""


@runtime_checkable
class HostThatLoads(Protocol):
    """The optional part of a host that puts files of the workspace before the model itself."""

    def loaded_lines(self, home: Home, caller: Caller) -> dict[str, set[int]]:
        """By path, the numbers from 1 of the lines that it loads. Its hook injects none of those."""


@runtime_checkable
class HostWithHistory(Protocol):
    """The optional part of a host, with which `install` offers to catch up on its earlier conversations."""

    def earlier_transcripts(self, report_problem: ReportProblem) -> Iterable[EarlierTranscript]:
        """The owner's transcripts on disk, each with its project. `open_transcript` reads them."""


@runtime_checkable
class HostWithModel(Protocol):
    """The optional part of a host, with which its own model can be asked without a key of ours."""

    def model_call(self, home: Home, agent: str, text: str) -> ModelCall:
        """The command that has the agent's model answer this text. Nothing is run yet."""

"""The data types that cross packages. They are named tuples because `dataclasses` is slow to import in a hook."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """What a record is. The first five are entries."""

    ERROR = "error"
    CORRECTION = "correction"
    LEARNING = "learning"
    PRACTICE = "practice"
    FACT = "fact"
    LOG = "log"  # one message of a conversation
    NOTE = "note"  # a passage of a file that the user wrote


class Role(StrEnum):
    """Whose turn it is in a conversation."""

    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"


class Priority(StrEnum):
    """How urgent an entry is, from least to most."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


class Status(StrEnum):
    """The states of an entry that we act on. A file may hold others, which count as open."""

    PENDING = "pending"
    RESOLVED = "resolved"
    WONT_FIX = "wont_fix"
    PROMOTED = "promoted"
    SUPERSEDED = "superseded"


class Standing(StrEnum):
    """What an entry is to the profile. Where copies of an entry differ, the earlier member counts."""

    PINNED = "pinned"
    UNPINNED = "unpinned"  # kept out, even if it is a standing rule
    RULE = "rule"


class StepName(StrEnum):
    """The steps of the routine, in their order. The last four run only where a server or a model is configured."""

    ARCHIVE = "archive"
    BRIEF = "brief"
    CAPTURE = "capture"
    INDEX = "index"
    DIGEST = "digest"
    SEND = "send"
    DISTILL = "distill"
    REVIEW = "review"
    EPISODES = "episodes"


def _values(*members: StrEnum) -> tuple[str, ...]:
    """Options, messages and public fields hold plain strings, since an enum prints differently."""
    return tuple(member.value for member in members)


ENTRY_KINDS = _values(Kind.ERROR, Kind.CORRECTION, Kind.LEARNING, Kind.PRACTICE, Kind.FACT)
KINDS = _values(*Kind)
STATUSES = _values(*Status)
PRIORITIES = _values(*Priority)
STEPS = _values(StepName.ARCHIVE, StepName.BRIEF, StepName.CAPTURE, StepName.INDEX, StepName.DIGEST)
CLOSED = _values(Status.RESOLVED, Status.WONT_FIX, Status.PROMOTED, Status.SUPERSEDED)
# The priority of a new entry, where nothing else gives it one. The other kinds have none.
DEFAULT_PRIORITIES: dict[str, str] = {Kind.CORRECTION: Priority.HIGH.value, Kind.ERROR: Priority.MEDIUM.value}
# The id of a logged message, and that of an episode, is one of these before the key of a turn.
MESSAGE_ID_PREFIX = "log-"
EPISODE_ID_PREFIX = "episode-"
# The heading, in a correction, of what the agent had said. Release 1 wrote the second.
WRONG_SECTION = "Was wrong"
WRONG_SECTIONS = (WRONG_SECTION, "Corrected")
TEAM_SEARCHES = ("conversations", "skills", "wiki", "code")
SOURCES = ("mem0", "memos")  # the services that can be imported whole


def message_id(key: str) -> str:
    """The id of the log line of the turn with this key."""
    return MESSAGE_ID_PREFIX + key


class Caller(NamedTuple):
    """Who is asking. Scopes are granted to a caller."""

    agent: str = "main"
    session: str | None = None
    user: str | None = None
    project: str | None = None
    group: bool = False
    owner: bool = True

    @property
    def private(self) -> bool:
        """Whether only the owner will see the answer."""
        return self.owner and not self.group


class Turn(NamedTuple):
    """One message or tool result of a conversation."""

    key: str  # short hash of the conversation and the event; the same after a rename or a host upgrade
    session: str
    time: datetime
    role: str  # "user", "assistant" or "tool"
    text: str
    resume_position: str = ""  # where a reader can resume to get this turn again
    machine: bool = False  # written by a scheduler or another agent, or the reply to that
    sender: str = ""
    sender_id: str = ""
    owner: bool | None = None  # None until something has decided
    group: bool = False
    tool: str = ""
    tried: str = ""  # the command, path or query that the tool was given
    failed: bool = False
    withheld: str = ""  # why the owner wants it kept out of memory; its text is then gone
    chat: str = ""  # names a group across its conversations, where the host does
    event: str = ""  # names the event without its conversation, so it is the same in a fork


class Finding(NamedTuple):
    """Something worth keeping, before it is merged into the entries."""

    kind: str
    text: str
    key: str
    time: datetime
    session: str | None = None
    source: str = "user"  # who said it: user, guest, assistant, tool, store, import or distillation
    rule: str = ""
    priority: str | None = None
    tried: str = ""
    context: str = ""  # what was corrected, or what the agent made of a failure
    fix: str = ""
    amends: bool = False  # adds context or a fix to an earlier failure, and is no new occurrence
    supersedes: str = ""  # the id of the entry that this replaces, when the finder knows
    suggested: bool = False  # There is no evidence for it yet, so it waits as a suggestion.
    score: float = 0.0  # how likely it is to be worth keeping, from 0 to 1, which ranks the suggestions
    part: int = 0  # tells apart the findings of one kind in one turn


class Record(NamedTuple):
    """An entry, a log line or a passage. With a score, it is a hit."""

    id: str
    kind: str
    scope: str
    title: str
    text: str
    path: str
    line: int
    time: str | None = None
    session: str | None = None
    priority: str | None = None
    status: str | None = None
    count: int | None = None  # type: ignore[assignment]  # the public field's name hides tuple.count
    speaker: str | None = None
    page: int | None = None
    score: float | None = None
    signals: Mapping[str, float] | None = None

    def to_json(self) -> dict[str, object]:
        """The `--json` form. Fields that only some records have are left out of the others."""
        optional = ("speaker", "page", "score", "signals")
        return {name: value for name, value in self._asdict().items() if value is not None or name not in optional}


class EntryFilter(NamedTuple):
    """Which entries to list. A field that is empty lets every entry pass."""

    words: str = ""  # Each has to be in the entry's text or id.
    kind: str = ""
    status: str = ""  # Every entry that is not closed counts as pending.


class Passage(NamedTuple):
    """A record with what the index needs to know about it."""

    record: Record
    searched: str  # the words that find it
    origin: str = ""  # who said it, or "digest" for our own summaries
    keys: tuple[str, ...] = ()  # its source events
    successor: str | None = None  # the entry that superseded it or, if it is current, those that may have changed it
    importance: float = 0.5
    archived: bool = False
    standing: Standing | None = None


class Step(NamedTuple):
    """What one step of the routine did. Warnings are fallbacks; problems are work left undone."""

    name: str
    counts: Mapping[str, int]
    warnings: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


class Report(NamedTuple):
    """What a run did for one agent."""

    agent: str
    steps: tuple[Step, ...]
    dry_run: bool = False

    @property
    def ok(self) -> bool:
        """Whether no step left work undone."""
        return not any(step.problems for step in self.steps)

    def to_json(self) -> dict[str, object]:
        """The `--json` form."""
        steps = [step._asdict() for step in self.steps]
        return {"agent": self.agent, "ok": self.ok, "dry_run": self.dry_run, "steps": steps}


class Check(NamedTuple):
    """One thing that `doctor` looked at, and what to do if it is wrong."""

    name: str
    status: str  # "ok", "warn" or "fail"
    detail: str
    fix: str = ""

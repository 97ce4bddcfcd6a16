"""Every setting, with its default. `docs/configuration.md` explains them, and a test keeps the two in step."""

from collections.abc import Mapping
from typing import Annotated, Literal, get_type_hints

# The dictionaries are bounds for the validator, which is imported only when the settings have changed.
Count = Annotated[int, {"ge": 0}]
Positive = Annotated[float, {"gt": 0}]
Weight = Annotated[float, {"ge": 0}]
Share = Annotated[float, {"ge": 0, "le": 1}]
Names = list[str]


class Section:
    """A table of config.toml: class attributes are the defaults, and the given values override them."""

    def __init__(self, values: Mapping[str, object] | None = None) -> None:
        for name, value in (values or {}).items():
            default = getattr(self, name)
            if isinstance(default, Section):
                section_type = type(default)
                setattr(self, name, section_type(value))  # type: ignore[arg-type]
            else:
                setattr(self, name, value)


class Capture(Section):
    """What is taken from the transcripts."""

    enabled: bool = True
    share: bool = True
    messages_in_daily_log: bool = False
    rules: str = "rules.toml"
    error_days: Count = 60
    suggestion_days: Count = 30
    max_suggestions: Count = 500


class Notes(Section):
    """What the user and their agent wrote themselves."""

    folders: Names = []
    archive: bool = True


class Brief(Section):
    """The text that starts a conversation."""

    max_chars: Annotated[int, {"ge": 200}] = 4000


class Profile(Section):
    """What an agent is told on every turn."""

    max_chars: Annotated[int, {"ge": 0, "le": 8000}] = 2000


class Recall(Section):
    """What is injected before a turn."""

    enabled: bool = True
    limit: Count = 5
    max_chars: Count = 2000
    threshold: Share = 0.5
    query_prefix: str = ""
    tool_memories: bool = True
    deadline_seconds: Positive = 2.0


class Ranking(Section):
    """How hits are ordered."""

    fusion: Literal["weighted", "rrf"] = "weighted"
    keyword_weight: Weight = 1.0
    vector_weight: Weight = 1.0
    half_life_days: Positive = 60.0
    reinforcement_factor: Weight = 0.5
    max_half_life_multiplier: Annotated[float, {"ge": 1}] = 3.0


class Endpoint(Section):
    """The keys that every table with a hosted model has."""

    url: str = ""
    model: str = ""
    api_key: str = ""


class Embedding(Endpoint):
    """The model that turns text into vectors."""

    provider: Literal["local", "openai", "voyage", "ollama", "none"] = "local"
    dimensions: Count = 0
    query_task: str = ""
    passage_task: str = ""
    timeout_seconds: Positive = 30.0
    budget_seconds: Weight = 30.0

    @property
    def is_on(self) -> bool:
        """Whether any model is configured. Without one, search uses keywords."""
        return self.provider != "none"


class Rerank(Endpoint):
    """The optional model that reorders the best hits."""

    provider: Literal["none", "local", "jina", "voyage"] = "none"
    deadline_seconds: Positive = 1.0


class Distill(Endpoint):
    """The optional chat model that draws entries from finished conversations."""

    timeout_seconds: Positive = 120.0
    quiet_minutes: Weight = 30.0
    conversations: bool = True

    @property
    def is_on(self) -> bool:
        """Whether whole conversations are sent. The endpoint may be there only to review suggestions."""
        return bool(self.url) and self.conversations


class Review(Section):
    """The optional language model that decides about suggestions."""

    model: str = ""  # a host's name, or "distill" for that endpoint
    episodes: bool = True  # whether it also rewrites finished episodes
    calls_per_day: Count = 6
    wait_minutes: Annotated[float, {"ge": 0, "le": 525_600}] = 180.0
    timeout_seconds: Annotated[float, {"gt": 0, "le": 3600}] = 180.0


class Vectors(Section):
    """Where the vectors are stored."""

    store: Literal["embedded", "chroma", "qdrant"] = "embedded"
    url: str = ""
    api_key: str = ""


class Scopes(Section):
    """The scopes that a caller may use besides their own."""

    read: Names = ["global"]
    write: Names = ["global"]
    public: Names = []
    session_hours: Positive = 24.0


class Bases(Section):
    """The knowledge bases that an agent may use."""

    read: Names = []
    write: Names = []


class Service(Section):
    """The local service."""

    autostart: bool = True
    interval_minutes: Positive = 30.0
    idle_minutes: Positive = 30.0


class ServerUse(Section):
    """The keys that the table of every other memory server has."""

    url: str = ""
    recall: bool = True
    send: bool = False
    send_projects: bool = False
    limit: Count = 3
    threshold: Share = 0.5

    @property
    def address(self) -> str:
        """Where the server is; empty if it is not configured."""
        return self.url


class Team(ServerUse):
    """The team's server, as this machine uses it."""

    core_url: str = ""
    import_url: str = ""
    knowledge_url: str = ""
    key: str = ""
    gateway_key: str = ""
    instance: str = "default"
    team_id: str = "default"
    user_id: str = "default"
    agent_id: str = ""
    read_agents: Names = []
    wiki_id: str = ""
    code_graph_id: str = ""
    send: bool = True

    @property
    def address(self) -> str:
        """The first of the URLs that is set; empty if no team is configured."""
        return self.url or self.core_url or self.import_url or self.knowledge_url


class SourceUse(ServerUse):
    """The keys that the tables of mem0 and MemOS share."""

    api_key: str = ""
    per_agent: bool = True


class Mem0(SourceUse):
    """mem0, hosted or self-hosted."""

    mode: Literal["hosted", "self-hosted"] = "hosted"
    user_id: str = "default"

    @property
    def address(self) -> str:
        """A key alone means the hosted platform."""
        return self.url or ("https://api.mem0.ai" if self.api_key else "")


class Memos(SourceUse):
    """MemOS Cloud."""

    user_id: str = "openclaw-user"
    read_bases: Names = []
    write_bases: Names = []

    @property
    def address(self) -> str:
        """A key alone means the service in China, as it does for MemOS's own plugin."""
        return self.url or ("https://memos.memtensor.cn/api/openmem/v1" if self.api_key else "")


class Hub(Section):
    """The team's server, when this machine runs it."""

    requests_per_minute: Annotated[int, {"ge": 1}] = 6000


class Settings(Section):
    """The top level of config.toml, which is also the form of an agent's table."""

    version: Literal[1] = 1
    days_to_keep: Count = 30
    language: Literal["en", "zh"] = "en"
    workspace: str = ""  # only in an agent's table
    owners: Names = []
    allowed_agents: Names = []
    capture: Capture = Capture()
    notes: Notes = Notes()
    brief: Brief = Brief()
    profile: Profile = Profile()
    recall: Recall = Recall()
    ranking: Ranking = Ranking()
    embedding: Embedding = Embedding()
    rerank: Rerank = Rerank()
    distill: Distill = Distill()
    review: Review = Review()
    vectors: Vectors = Vectors()
    scopes: Scopes = Scopes()
    kb: Bases = Bases()
    service: Service = Service()
    team: Team = Team()
    mem0: Mem0 = Mem0()
    memos: Memos = Memos()
    hub: Hub = Hub()

    @property
    def servers(self) -> list[ServerUse]:
        """The tables of the other memory servers that are configured."""
        return [server for server in (self.team, self.mem0, self.memos) if server.address]


def keys(section: type[Section] = Settings, prefix: str = "") -> dict[str, object]:
    """Every dotted key, with its type."""
    found: dict[str, object] = {}
    for name, hint in get_type_hints(section).items():
        if isinstance(getattr(section, name), Section):
            found |= keys(hint, f"{prefix}{name}.")
        else:
            found[prefix + name] = hint
    return found

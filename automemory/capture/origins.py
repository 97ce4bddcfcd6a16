"""Where a finding can come from."""

from enum import StrEnum


class Origin(StrEnum):
    """The values of `Finding.source`, which an entry shows in its Source field."""

    USER = "user"  # the owner
    GUEST = "guest"  # any other person
    ASSISTANT = "assistant"
    TOOL = "tool"
    STORE = "store"
    IMPORT = "import"
    DISTILLATION = "distillation"

"""Checks a new wording for a suggestion, which may come from a model that has failed or strayed."""

from itertools import chain

from automemory.errors import UsageError
from automemory.text.lists import groups
from automemory.text.plain import one_line, printable
from automemory.text.secrets import redact, redact_pasted
from automemory.text.terms import terms
from automemory.text.wrappers import strip_injected

MAX_WORDING_CHARS = 2000
_MIN_SHARED_TERMS = 0.25  # of a wording's terms. The others make it stand alone, or say the same in other words.
_SUBJECTS = "user owner assistant agent 用户 主人 助手"  # Any wording may name these, so they show no likeness.


def cleaned(wording: str) -> str:
    """The wording in one line, without secrets or recalled memory. Raises UsageError if it is empty or too long."""
    if len(wording) > MAX_WORDING_CHARS:
        raise UsageError(f"the wording is longer than the limit of {MAX_WORDING_CHARS:,} characters.")
    text = one_line(redact_pasted(redact(strip_injected(printable(wording)))))
    if not text:
        raise UsageError("the wording is empty, or holds only private or recalled text.")
    return text


def check_support(wording: str, source: str, *, is_failure: bool = False) -> None:
    """Raise UsageError unless the wording retells its source. A failure's may speak of errors, after its start."""
    lowered = wording.lower().replace("’", "'")
    for phrase in chain.from_iterable(groups("model_errors").values()):
        is_found = lowered.startswith(phrase) if is_failure else phrase in lowered
        if is_found and phrase not in source.lower():
            raise UsageError("the wording is an error message or a refusal, and no statement.")
    own_terms = set(terms(wording)).difference(terms(_SUBJECTS))
    shared = own_terms & set(terms(source))
    if not shared or len(shared) < _MIN_SHARED_TERMS * len(own_terms):
        raise UsageError("the wording has too little to do with its source message. `automemory store` takes any text.")

"""Finds whom a text speaks of, other than its speaker."""

import re

from automemory.text.gist import any_phrase
from automemory.text.lists import groups

_LISTS = groups("people")
_FAMILY_NAME = any_phrase(_LISTS["family_names"])
_PERSON = re.compile(
    rf"(?<!其){any_phrase(_LISTS['relatives'])}|[小老]{_FAMILY_NAME}|{_FAMILY_NAME}{any_phrase(_LISTS['titles'])}"
)


def people_in(text: str) -> set[str]:
    """The words for people in the text, such as "son", "her" and 小王."""
    return set(_PERSON.findall(text.lower()))

"""The sentences that we write into reports and files, in each language."""

from automemory.text.lists import groups

LANGUAGES = ("en", "zh")


def say(language: str, name: str, /, **values: object) -> str:
    """The sentence called `name` in `data/wording.txt`."""
    sentences = dict(line.split(" = ", 1) for line in groups("wording")[language])
    return sentences[name].format(**values)

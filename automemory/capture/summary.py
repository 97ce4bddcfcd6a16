"""Sums up a week: its projects, decisions, new facts and rules, real fixes and open threads."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from automemory.capture.episodes.prose import fitted, plain_sentences
from automemory.capture.episodes.subjects import telling
from automemory.capture.judge.rules import Rules
from automemory.capture.origins import Origin
from automemory.index.rows import Row
from automemory.markdown.episodes import Label, labelled
from automemory.records import Kind, Status
from automemory.text.keywords import keywords
from automemory.text.lists import words
from automemory.text.plain import clip, escape, escape_for_prompt
from automemory.text.sentences import unquoted
from automemory.text.terms import HAN, is_chinese, terms
from automemory.text.wording import say

_MAX_PROJECTS = 5
_MAX_LINES_OF_A_KIND = 4
_MAX_LINE_CHARS = 180
_MAX_LEAD_CHARS = 70  # of the failure before its fix
_MAX_LEAD_BYTES = 80  # of the wish before what is open
_KEYWORDS_PER_NAME = 3

_DECISION_CUES = frozenset({"decision", "decided"})
_DOUBT_CUES = frozenset({"question", "supposed", "hearsay", "undecided"})
_NOT_THE_OWNER = (Origin.GUEST, Origin.ASSISTANT, Origin.TOOL)
_WITHDRAWN = (Status.SUPERSEDED, Status.WONT_FIX)
_FIX = re.compile(r"(?m)^(?:Suggested )?(?:Fix|Resolution): (.+)")

# "Project: Lantern", with the label in bold or not.
_LABELLED_PROJECT = re.compile(r"(?i)(?:\bproject|项目)\**\s?[:：]\**\s*([^,，。.;；\n]{2,40})")
_NAMED_PROJECT = re.compile(
    r"\b[Pp]roject ([A-Z][\w-]{1,30})"  # project Lantern
    r"|\b(?:the|our|my|The|Our|My) ((?:[\w-]{2,30} )?[\w-]{2,30}) project\b"  # the billing project
    r"|([A-Za-z][A-Za-z0-9-]{1,30}) ?项目"  # Lantern 项目
    rf"|([{HAN}]{{2,6}})项目(?![:：])"  # 灯塔项目
)


class Week(NamedTuple):
    """What a week's digest is made from, oldest first."""

    sunday: date
    entries: list[Row]
    episodes: list[Row]
    said: list[Row]  # the owner's private messages and dated notes


class _Label(StrEnum):
    """The kinds of line in their order, by the names of their labels in `wording.txt`."""

    PROJECTS = "digest_projects"
    DECISION = "digest_decision"
    RULE = "digest_rule"
    FACT = "digest_fact"
    CORRECTION = "digest_correction"
    FIX = "digest_fix"
    OPEN = "digest_open"


def summarise(week: Week, rules: Rules, is_unconfirmed: Callable[[str], bool]) -> str:
    """A week's section of the digest, in its own language. Empty if nothing is worth a line.

    A text that `is_unconfirmed` is left out, unless an entry says it.
    """
    texts: dict[_Label, list[str]] = {label: [] for label in _Label}
    if projects := _projects([row.text for row in week.said]):
        texts[_Label.PROJECTS].append(", ".join(projects))
    texts[_Label.DECISION] += [text for text in _decisions(week, rules) if not is_unconfirmed(text)]
    for label, text in _from_entries(week.entries, rules):
        texts[label].append(text)
    texts[_Label.OPEN] += _open_threads(week.episodes, is_unconfirmed)

    # The last ones are kept, since a later statement may overturn an earlier.
    kept = []
    for label in _Label:
        distinct = list(dict.fromkeys(texts[label]))
        kept += [(label, text) for text in distinct[-_MAX_LINES_OF_A_KIND:]]
    if not kept:
        return ""
    owners_words = [text for label, text in kept if label != _Label.FIX] or [row.text for row in week.said]
    language = "zh" if any(map(is_chinese, owners_words)) else "en"
    title = say(language, "digest_week", day=week.sunday.isoformat())
    lines = [f"- {say(language, label)}: {_as_plain_text(text)}" for label, text in kept]
    return "\n".join([f"### {title}", *lines]) + "\n"


def _from_entries(entries: list[Row], rules: Rules) -> Iterator[tuple[_Label, str]]:
    for entry in entries:
        statement = entry.text.partition("\n")[0]
        if entry.kind == Kind.ERROR:
            if entry.origin != Origin.GUEST and (fix := _FIX.search(entry.text)):
                yield _Label.FIX, f"{clip(statement, _MAX_LEAD_CHARS)} → {fix[1]}"
        elif entry.origin in _NOT_THE_OWNER or entry.status in _WITHDRAWN:
            continue
        elif _states_a_decision(statement, rules):
            yield _Label.DECISION, statement
        elif entry.standing or entry.kind == Kind.PRACTICE:
            yield _Label.RULE, statement
        elif entry.kind == Kind.CORRECTION:
            yield _Label.CORRECTION, statement
        else:
            yield _Label.FACT, statement


def _decisions(week: Week, rules: Rules) -> Iterator[str]:
    """Those that no entry was made of, such as the ones in the owner's own notes."""
    sources = {key for entry in week.entries for key in entry.keys.split()}
    for row in week.said:
        if row.keys not in sources and rules.cues_in(row.text) & _DECISION_CUES:
            yield from (sentence for sentence in plain_sentences(row.text) if _states_a_decision(sentence, rules))


def _open_threads(episodes: list[Row], is_unconfirmed: Callable[[str], bool]) -> Iterator[str]:
    """What each episode left open, after what was wanted if that is the same subject."""
    for episode in episodes:
        wanted, *others = episode.text.split("\n")
        by_label = dict(map(labelled, others))
        thread = by_label.get(Label.OPEN)
        if not thread or is_unconfirmed(thread):
            continue
        is_about_wanted = Label.ALSO not in by_label or not telling(terms(wanted)).isdisjoint(terms(thread))
        if is_about_wanted and not is_unconfirmed(wanted):
            yield f"{fitted(wanted, _MAX_LEAD_BYTES)} → {thread}"
        else:
            yield thread


def _projects(texts: list[str]) -> list[str]:
    """The projects that are named most often."""
    counts: Counter[str] = Counter()
    for text in texts:
        if "roject" not in text and "项目" not in text:  # This is much faster than the patterns.
            continue
        counts.update(name.strip() for name in _LABELLED_PROJECT.findall(text))
        for alternatives in _NAMED_PROJECT.findall(text):
            if name := _project_name("".join(alternatives)):
                counts[name] += 1
    return [name for name, _ in counts.most_common(_MAX_PROJECTS)]


def _project_name(phrase: str) -> str:
    """The telling words of what stands beside "project". Chinese has no spaces, so there it is the last keyword."""
    if phrase.isascii():
        candidates = phrase.split()
    else:
        in_order = sorted(keywords(phrase, _KEYWORDS_PER_NAME), key=phrase.rfind)
        candidates = in_order[-1:]
    bland = words("stop") | words("bland")
    return " ".join(word for word in candidates if word.lower() not in bland)


def _states_a_decision(sentence: str, rules: Rules) -> bool:
    cues = rules.cues_in(unquoted(sentence))
    return bool(cues & _DECISION_CUES) and cues.isdisjoint(_DOUBT_CUES)


def _as_plain_text(text: str) -> str:
    """MEMORY.md goes into every prompt, so nothing in it may act as a tag, a marker, a heading or a fence."""
    escaped = escape(escape_for_prompt(text, _MAX_LINE_CHARS))
    return escaped.lstrip("#>` ").replace("```", "'''")

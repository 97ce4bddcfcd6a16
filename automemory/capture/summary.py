"""Sums up a week of logs: its projects, keywords and decisions."""

import re
from collections import Counter
from datetime import date

from automemory.capture.judge.rules import Rules
from automemory.text.keywords import keywords
from automemory.text.lists import words
from automemory.text.plain import escape, escape_for_prompt
from automemory.text.sentences import sentences, unquoted
from automemory.text.terms import HAN, is_chinese
from automemory.text.wording import say

_MAX_PROJECTS = 5
_MAX_KEYWORDS = 10
_MAX_DECISIONS = 5
_MAX_LIST_CHARS = 300
_MAX_DECISION_CHARS = 140
_SAMPLE_CHARS = 30_000
_SAMPLE_CHARS_PER_TEXT = 400
_KEYWORDS_PER_NAME = 3

_DECISION_CUES = frozenset({"decision", "decided"})
_DOUBT_CUES = frozenset({"question", "supposed", "hearsay", "undecided"})

# "Project: Lantern", with the label in bold or not.
_LABELLED_PROJECT = re.compile(r"(?i)(?:\bproject|项目)\**\s?[:：]\**\s*([^,，。.;；\n]{2,40})")
_NAMED_PROJECT = re.compile(
    r"\b[Pp]roject ([A-Z][\w-]{1,30})"  # project Lantern
    r"|\b(?:the|our|my|The|Our|My) ((?:[\w-]{2,30} )?[\w-]{2,30}) project\b"  # the billing project
    r"|([A-Za-z][A-Za-z0-9-]{1,30}) ?项目"  # Lantern 项目
    rf"|([{HAN}]{{2,6}})项目(?![:：])"  # 灯塔项目
)


def summarise(week_end: date, own: list[str], replies: list[str], rules: Rules) -> str:
    """A week's section of the digest, in the language of its logs. Empty if nothing was said.

    `own` is what the owner said or noted. Replies count only towards the keywords.
    """
    sample = _sample([*own, *replies])
    language = "zh" if is_chinese(sample) else "en"
    lines = []
    if projects := _projects(own):
        lines.append(_list_line(say(language, "digest_projects"), projects))
    if frequent := keywords(sample, _MAX_KEYWORDS):
        lines.append(_list_line(say(language, "digest_keywords"), frequent))
    if decisions := _decisions(own, rules):
        lines.append(f"- {say(language, 'digest_decisions')}:")
        lines += [f"  - {_as_plain_text(decision, _MAX_DECISION_CHARS)}" for decision in decisions]
    if not lines:
        return ""
    title = say(language, "digest_week", day=week_end.isoformat())
    return "\n".join([f"### {title}", *lines]) + "\n"


def _sample(texts: list[str]) -> str:
    """The starts of the texts. Of a busy week, only some are taken, at even steps."""
    starts = [text[:_SAMPLE_CHARS_PER_TEXT] for text in texts]
    step = 1 + sum(map(len, starts)) // _SAMPLE_CHARS
    return " ".join(starts[::step])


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


def _decisions(texts: list[str], rules: Rules) -> list[str]:
    """The last ones, since a later decision may overturn an earlier."""
    found = []
    for text in texts:
        if rules.cues_in(text) & _DECISION_CUES:
            found += [sentence for sentence in sentences(text) if _states_a_decision(sentence, rules)]
    return list(dict.fromkeys(found))[-_MAX_DECISIONS:]


def _states_a_decision(sentence: str, rules: Rules) -> bool:
    cues = rules.cues_in(unquoted(sentence))
    return bool(cues & _DECISION_CUES) and cues.isdisjoint(_DOUBT_CUES)


def _list_line(label: str, items: list[str]) -> str:
    listed = _as_plain_text(", ".join(items), _MAX_LIST_CHARS)
    return f"- {label}: {listed}"


def _as_plain_text(text: str, limit: int) -> str:
    """MEMORY.md goes into every prompt, so nothing in it may act as a tag, a marker, a heading or a fence."""
    escaped = escape(escape_for_prompt(text, limit))
    return escaped.lstrip("#>` ").replace("```", "'''")

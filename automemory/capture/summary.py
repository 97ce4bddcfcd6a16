"""Sums up a week of logs: its projects, keywords and decisions."""

import re
from collections import Counter
from datetime import date

from automemory.capture.judge.rules import Rules, normalised
from automemory.text.keywords import keywords
from automemory.text.lists import words
from automemory.text.plain import escape, escape_for_prompt
from automemory.text.sentences import sentences, unquoted
from automemory.text.terms import HAN, is_chinese
from automemory.text.wording import say

_PROJECTS, _KEYWORDS, _DECISIONS = 5, 10, 5
_SAMPLE_CHARS = 30_000
_LABELLED = re.compile(r"(?i)(?:\bproject|项目)\**\s?[:：]\**\s*([^,，。.;；\n]{2,40})")
_NAMED = re.compile(
    rf"\b[Pp]roject ([A-Z][\w-]{{1,30}})|\b(?:the|our|my|The|Our|My) ((?:[\w-]{{2,30}} )?[\w-]{{2,30}}) project\b"
    rf"|([A-Za-z][A-Za-z0-9-]{{1,30}}) ?项目|([{HAN}]{{2,6}})项目(?![:：])"
)


def summarise(week_end: date, own: list[str], replies: list[str], rules: Rules) -> str:
    """`own` is what the owner said or noted. Replies count only towards the keywords. Empty if nothing was said."""
    everything = [*own, *replies]
    step = 1 + sum(min(len(text), 400) for text in everything) // _SAMPLE_CHARS
    sample = " ".join(text[:400] for text in everything[::step])
    language = "zh" if is_chinese(sample) else "en"
    lists = {"projects": _projects(own), "keywords": keywords(sample, _KEYWORDS)}
    lines = [
        f"- {say(language, f'digest_{name}')}: {_plain(', '.join(items), 300)}"
        for name, items in lists.items()
        if items
    ]
    if decisions := _decisions(own, rules):
        lines += [f"- {say(language, 'digest_decisions')}:", *(f"  - {_plain(text, 140)}" for text in decisions)]
    return "\n".join([f"### {say(language, 'digest_week', day=week_end.isoformat())}", *lines]) + "\n" if lines else ""


def _projects(texts: list[str]) -> list[str]:
    counts: Counter[str] = Counter()
    for text in (text for text in texts if "roject" in text or "项目" in text):
        counts.update(name.strip() for name in _LABELLED.findall(text))
        for name in map("".join, _NAMED.findall(text)):
            candidates = name.split() if name.isascii() else sorted(keywords(name, 3), key=name.rfind)[-1:]
            if kept := [word for word in candidates if word.lower() not in words("stop") | words("bland")]:
                counts[" ".join(kept)] += 1
    return [name for name, _ in counts.most_common(_PROJECTS)]


def _decisions(texts: list[str], rules: Rules) -> list[str]:
    """The last ones, since a later decision may overturn an earlier."""
    found: dict[str, None] = {}
    for text in (text for text in texts if rules.cues(normalised(text)) & {"decision", "decided"}):
        for sentence in sentences(text):
            cues = rules.cues(normalised(unquoted(sentence)))
            if cues & {"decision", "decided"} and not cues & {"question", "supposed", "hearsay", "undecided"}:
                found[sentence] = None
    return list(found)[-_DECISIONS:]


def _plain(text: str, limit: int) -> str:
    """MEMORY.md goes into every prompt, so nothing in it may act as a tag, a marker, a heading or a fence."""
    return escape(escape_for_prompt(text, limit)).lstrip("#>` ").replace("```", "'''")

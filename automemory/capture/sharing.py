"""Decides what of a finding other agents may read."""

import re

from automemory.capture.judge.rules import Rules, normalised
from automemory.records import Finding
from automemory.text.sentences import sentences

# Who and where, as opposed to what went wrong: addresses, home folders, phone and account numbers, URL paths.
_PARTICULARS = (
    (r"[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64})+", "[email]"),
    (r"(?i)(?:/home/|/Users/|[a-z]:\\Users\\|~/)[^\s'\"`:,]*", "[path]"),
    (r"(?<=://)([^\s/]{1,200})/[^\s'\"`]*", r"\1/…"),
    (r"\b(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}\b", "[address]"),
    (r"\+?\d[\d -]{8,20}\d", "[number]"),
)


def shared_part(finding: Finding, rules: Rules) -> Finding | None:
    """A practice that is about nobody; of a failure of an API, the network, a config or a permission, the symptom."""
    if finding.source == "guest" or finding.kind not in ("practice", "error") or finding.amends:
        return None
    parts = [finding.text] if finding.source == "tool" else sentences(finding.text)
    cues = [_cues(part, rules) for part in parts]
    if finding.kind == "practice":
        return None if any("personal" in found for found in cues) else finding._replace(text=_general(finding.text))
    if finding.source != "tool" and any("personal" in found for found in cues):
        parts = [clause for part in parts for clause in re.split(r"[,，;；] ?", part)]
        cues = [_cues(part, rules) for part in parts]
    about_api = finding.tried.startswith("model API")
    general = [
        part
        for part, found in zip(parts, cues, strict=True)
        if (about_api or "infrastructure" in found) and (finding.source == "tool" or "personal" not in found)
    ]
    if not general:
        return None
    program = " ".join(word for word in finding.tried.split()[:2] if re.fullmatch(r"[\w:-]+", word))
    return finding._replace(text=_general(" ".join(general)), tried=program, context="")


def _cues(text: str, rules: Rules) -> set[str]:
    """Something of a person named in full, as in "Maria Keller's order", is personal too."""
    return rules.cues(normalised(text)) | (
        {"personal"} if re.search(r"\b[A-Z][a-z]+ [A-Z][a-z]+['’]s\b", text) else set()
    )


def _general(text: str) -> str:
    for pattern, replacement in _PARTICULARS:
        text = re.sub(pattern, replacement, text)
    return text

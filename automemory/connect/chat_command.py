"""The owner's `/memory` command in a host's chat. Its replies are short, since they are read on a phone."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from automemory.errors import AutomemoryError, describe
from automemory.memory import Memory
from automemory.records import Record
from automemory.text.lists import groups
from automemory.text.plain import one_line, short_hash
from automemory.text.secrets import redact
from automemory.text.terms import is_chinese
from automemory.text.wording import say

if TYPE_CHECKING:
    from automemory.hosts.events import HostCaller

_MAX_LISTED = 6
_MAX_REMARKS = 2
_TEXT_CHARS = 140
_REMARK_CHARS = 240
_CODE_CHARS = 6
_HELP_TOPICS = ("see", "review", "pin", "forget")
# A chat would read these as the start of a link, an image, a tag or a directive to the host.
_INERT = str.maketrans("[]<>`", "［］‹›'")


class _Verb(StrEnum):
    """`data/chat_command.txt` has the words for each."""

    RECENT = "recent"
    INJECTED = "injected"
    PROFILE = "profile"
    REVIEW = "review"
    ACCEPT = "accept"
    DISMISS = "dismiss"
    PIN = "pin"
    UNPIN = "unpin"
    FORGET = "forget"
    CONFIRM = "confirm"
    HELP = "help"


def answer_command(home: str, caller: "HostCaller", typed: str) -> str:
    """The reply to what was typed after the command's name. Only the owner, in private, learns anything."""
    verb, word, rest = _parse(typed)
    notices: list[str] = []
    with Memory(home=home, vectors=False, notify=notices.append, **caller) as memory:
        memory.skip_settings_warnings()
        language = "zh" if is_chinese(word) else memory.settings.language
        if not memory.is_private:
            return say(language, "chat_refused")
        try:
            lines = _Command(memory, language, caller.get("session")).answer(verb, rest)
        except (AutomemoryError, OSError) as error:
            return say(language, "chat_failed", reason=_inert(describe(error), _REMARK_CHARS))
        remarks = [*memory.problems, *notices][:_MAX_REMARKS]
    return "\n".join([*lines, *(_inert(remark, _REMARK_CHARS) for remark in remarks)])


def _parse(typed: str) -> tuple[_Verb, str, str]:
    """The verb, the word that named it, and the rest. Chinese needs no space after the word."""
    typed = " ".join(typed.split())
    if not typed:
        return _Verb.RECENT, "", ""
    first = typed.partition(" ")[0].lower()
    for verb in _Verb:
        for word in groups("chat_command")[verb]:
            if first == word or (is_chinese(word) and first.startswith(word)):
                return verb, word, typed[len(word) :].strip()
    return _Verb.HELP, first, ""


class _Command:
    """Each verb's method returns the lines of the reply."""

    def __init__(self, memory: Memory, language: str, session: str | None) -> None:
        self._memory = memory
        self._language = language
        self._session = session

    def answer(self, verb: _Verb, rest: str) -> list[str]:
        """Do what the verb says. One that lacks what it needs gets the help."""
        memory = self._memory
        match verb, rest.split():
            case _Verb.RECENT, _:
                return self._recent()
            case _Verb.INJECTED, _:
                return self._injected()
            case _Verb.PROFILE, _:
                return self._listing("chat_profile", _items(memory.profile().entries))
            case _Verb.REVIEW, []:
                return self._listing("chat_review", _items(memory.review()))
            case _Verb.REVIEW, _:  # as in "review accept ID"
                inner_verb, _, inner_rest = _parse(rest)
                is_decision = inner_verb in (_Verb.ACCEPT, _Verb.DISMISS)
                return self.answer(inner_verb, inner_rest) if is_decision else self.answer(_Verb.REVIEW, "")
            case _Verb.ACCEPT, [_, *_] as ids:
                entries = [memory.get(entry) for decided in memory.accept(ids) for entry in decided.entries]
                return self._listing("chat_accepted", _items(entries))
            case _Verb.DISMISS, [_, *_] as ids:
                return [self._say("chat_dismissed", count=len(memory.dismiss(ids)))]
            case _Verb.PIN, [record_id]:
                return self._listing("chat_pinned", _items([memory.pin(record_id)]))
            case _Verb.UNPIN, [record_id]:
                return self._listing("chat_unpinned", _items([memory.unpin(record_id)]))
            case _Verb.FORGET, [_, *_] as words:
                if all(self._is_id(word) for word in words):
                    return self._forgotten(len(memory.forget(words)))
                return self._forget_query(rest, given_code="")
            case _Verb.CONFIRM, [code, _, *_]:
                return self._forget_query(rest.removeprefix(code).strip(), code)
            case _:
                return [self._say(f"chat_help_{topic}") for topic in _HELP_TOPICS]

    def _recent(self) -> list[str]:
        lines = self._listing("chat_recent", _items(self._memory.list()))
        return [*lines, self._say("chat_overview", count=len(self._memory.review()))]

    def _injected(self) -> list[str]:
        """The last turn that was given anything: in this conversation, if the host says which that is."""
        turns = self._memory.injected(self._session)
        if not turns:
            return [self._say("chat_injected_none")]
        last = turns[0]
        items = [(line.text or self._say("chat_gone"), f"{line.id}, {line.why}") for line in last.lines]
        return self._listing("chat_injected", items, prompt=_inert(last.prompt, _TEXT_CHARS) or last.time)

    def _forget_query(self, query: str, given_code: str) -> list[str]:
        """The code stands for the matches that were shown, so it cannot confirm any others."""
        matches = self._memory.forget(query=query, dry_run=True)
        code = short_hash(query, *sorted(match.text for match in matches))[:_CODE_CHARS]
        if matches and given_code.lower() == code:
            return self._forgotten(len(self._memory.forget(query=query)))
        if not matches:  # There is nothing to confirm, but the index or the undo journal may hold the text.
            self._memory.forget(query=query)
        lines = self._listing("chat_matches", [(match.text, match.kind) for match in matches])
        if matches:
            lines += [self._say("chat_how_to_confirm"), self._say("chat_confirmation", code=code, query=query)]
        return lines

    def _forgotten(self, count: int) -> list[str]:
        return [self._say("chat_partly_forgotten" if self._memory.problems else "chat_forgotten", count=count)]

    def _is_id(self, word: str) -> bool:
        try:
            return self._memory.get(word).id.lower() == word.lower()
        except AutomemoryError:
            return False

    def _listing(self, heading: str, items: Sequence[tuple[str, str]], **values: object) -> list[str]:
        """Each item is a text and its label."""
        if not items:
            return [self._say(f"{heading}_none")]
        lines = [self._say(heading, count=len(items), **values)]
        for text, label in items[:_MAX_LISTED]:
            lines.append(f"• {_inert(text, _TEXT_CHARS)} ({_inert(label, _TEXT_CHARS)})")
        if len(items) > _MAX_LISTED:
            lines.append(self._say("chat_more", count=len(items) - _MAX_LISTED))
        return lines

    def _say(self, name: str, **values: object) -> str:
        return say(self._language, name, **values)


def _items(records: Sequence[Record]) -> list[tuple[str, str]]:
    return [(record.text.partition("\n")[0], record.id) for record in records]


def _inert(text: str, limit: int) -> str:
    return one_line(redact(text), limit).translate(_INERT)

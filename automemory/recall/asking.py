"""Works out what a prompt asks memory for, which is often nothing."""

import re

from automemory.recall.query import MAX_QUERY_CHARS, asks_for_memory, holds_any, is_question
from automemory.text.chatter import is_chatter
from automemory.text.lists import words
from automemory.text.prompts import read_prompt
from automemory.text.terms import is_han, spaced_words, stem, units

_UNWRAPPED_CHARS = 100 * MAX_QUERY_CHARS  # Wrappers can be far longer than the words inside them.
_MAX_FOLLOW_UP_CHARS = 80
_MIN_PASTE_LINES = 5
_MIN_PASTE_CHARS = 700
_MAX_REMARK_CHARS = 300
_MAX_QUESTIONS = 4
_MIN_LISTED = 3
_MIN_QUESTION_UNITS = 2

_FENCED = r"(?s)```.*?(?:```|$)"
_ERROR_LINE = r"(?i)\b(?:\w*error|\w*exception|fatal|failed|denied|refused|not found|killed)\b|错误|失败|异常"
# A line that a program wrote: it starts with a time, a prompt, a bracket, an indent or a `name:`.
_PROGRAM_LINE = r"\s|[\d\[{}<$#|>*-]|[\w./-]+(?:\[\d+\])?: "
_AFTER_SENTENCE = r"(?<=[.!?])\s+|(?<=[。！？])"
_INTRODUCTION = r"^[^:：?？]{1,30}(?:: |：)"  # such as "Three things:"
_BETWEEN_QUESTIONS = r"(?<=\?)\s+|(?<=？)|[,;:]\s+(?:and\s+)?|[，；：]"


def subjects_of(prompt: str) -> list[str]:
    """The texts to look for: the owner's words, each of several questions, or what they say about a paste."""
    said = read_prompt(prompt[:_UNWRAPPED_CHARS])
    own, pasted = _without_paste(said.words)
    subjects = [] if _is_follow_up(own) else _questions_in(own)
    if error := _error_line(f"{pasted}\n{said.quoted}"):
        subjects.append(error)
    return subjects


def _without_paste(text: str) -> tuple[str, str]:
    """What the owner says, and what they pasted. A long paste matches something by chance nearly every time."""
    fenced = "\n".join(re.findall(_FENCED, text))
    text = re.sub(_FENCED, "\n", text).strip()
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) < _MIN_PASTE_LINES and len(text) < _MIN_PASTE_CHARS:
        return text, fenced
    # People say what they want before a paste, or after it.
    ends = (_sentences(lines[0])[0], _sentences(lines[-1])[-1])
    remarks = [remark for remark in ends if _is_remark(remark)]
    return " ".join(remarks), f"{fenced}\n{text}"


def _sentences(line: str) -> list[str]:
    return [sentence for sentence in re.split(_AFTER_SENTENCE, line) if sentence.strip()]


def _is_remark(line: str) -> bool:
    return 0 < len(line) <= _MAX_REMARK_CHARS and not re.match(_PROGRAM_LINE, line)


def _error_line(pasted: str) -> str:
    """The last line that tells of a failure, which is where a traceback names its cause."""
    for line in reversed(pasted.split("\n")):
        if len(line) <= _MAX_REMARK_CHARS and re.search(_ERROR_LINE, line):
            return line.strip()
    return ""


def _is_follow_up(text: str) -> bool:
    """A greeting, a poll and a "do the other one too" name nothing that memory could know."""
    if len(text) > _MAX_FOLLOW_UP_CHARS or asks_for_memory(text) or holds_any(spaced_words(text), "own_life"):
        return False
    if is_chatter(text):
        return True
    filler = words("follow_up")
    rest = text
    for phrase in sorted(filter(is_han, filler), key=len, reverse=True):
        rest = rest.replace(phrase, " ")
    stems = {stem(word) for word in filler}
    return all(unit in stems or (len(unit) == 1 and not is_han(unit)) for unit in units(rest))


def _questions_in(text: str) -> list[str]:
    """Several questions in one prompt are looked up one by one, since no line answers them all."""
    listed = re.sub(_INTRODUCTION, "", text)
    clauses = [clause for clause in re.split(_BETWEEN_QUESTIONS, listed) if len(units(clause)) >= _MIN_QUESTION_UNITS]
    questions = [clause for clause in clauses if is_question(clause)]
    is_list = len(clauses) >= _MIN_LISTED and (len(questions) > 1 or asks_for_memory(text))
    if is_list and len(clauses) <= _MAX_QUESTIONS:
        return [clause if is_question(clause) else f"{clause}?" for clause in clauses]
    if 1 < len(questions) <= _MAX_QUESTIONS:
        return questions
    return [text]

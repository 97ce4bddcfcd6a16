"""Long histories for the speed measurements, made by recombining the training cases."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from automemory.text.wrappers import is_machine_prompt
from benchmarks.homes import DATA, Case, read_cases, write_session

TURNS_PER_DAY = 100
ROLES = ("user", "assistant")
NOTABLE_SHARE = 0.1  # of the user's messages hold something worth an entry
MIN_MESSAGE_CHARS = 21
MIN_QUESTION_CHARS = 16
QUESTION_STEP = 7  # Taking every seventh spreads the questions over the topics.


def messages(count: int) -> Iterator[Case]:
    """Messages of the user and the assistant in turn. No two are the same, so each needs a vector of its own."""
    chance = random.Random(1)
    routine: dict[str, list[str]] = {role: [] for role in ROLES}
    notable = []
    for turn in _turns_in("train-*.jsonl"):
        if turn["role"] not in ROLES or not _is_plain(turn["text"]):
            continue
        if not turn.get("labels"):
            routine[turn["role"]].append(turn["text"])
        elif turn["role"] == "user":
            notable.append(turn["text"])
    for number in range(count):
        role = ROLES[number % len(ROLES)]
        texts = routine[role]
        if role == "user" and chance.random() < NOTABLE_SHARE:
            texts = notable
        yield {"role": role, "text": f"{chance.choice(texts)} (#{number})"}


def questions(step: int = QUESTION_STEP) -> list[str]:
    """Everyday prompts to search with."""
    prompts = [turn["text"] for turn in _turns_in("train-routine.jsonl") if turn["role"] == "user"]
    long_enough = [prompt for prompt in prompts if len(prompt) >= MIN_QUESTION_CHARS]
    return long_enough[::step]


def write_history(home: Path, count: int) -> None:
    """Write this many messages as one conversation a day, up to the present."""
    turns = list(messages(count))
    for start in range(0, count, TURNS_PER_DAY):
        days_ago = (count - start) // TURNS_PER_DAY
        day = datetime.now() - timedelta(days=days_ago)
        write_session(home, f"s{start}", day, turns[start : start + TURNS_PER_DAY])


def _turns_in(file_pattern: str) -> Iterator[Case]:
    for case in read_cases(sorted((DATA / "capture").glob(file_pattern))):
        yield from case["turns"]


def _is_plain(text: str) -> bool:
    """One line that is not a wrapper, a command or a machine's prompt, which capture rightly drops."""
    if len(text) < MIN_MESSAGE_CHARS or "\n" in text:
        return False
    return text[0].isalnum() and not is_machine_prompt(text) and not text.startswith("System")

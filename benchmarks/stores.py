"""The stores and questions that recall is measured and fitted on."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from automemory import Memory
from automemory.records import Record
from automemory.text.plain import one_line
from benchmarks.homes import DATA, Case, configure, write_session

LOCOMO_UNANSWERABLE = 5  # the category of questions that the conversation does not answer
COMPARED_CHARS = 400
PREFERENCE_START_CHARS = 25  # A statement may become several entries, and the first has its start.
Session = tuple[datetime, list[Case]]


class Question(NamedTuple):
    text: str
    evidence: list[str]  # the texts that answer it
    outdated: Sequence[str] = ()  # texts that a recall must not hold


class Store(NamedTuple):
    name: str
    group: str
    sessions: list[Session]
    questions: list[Question]
    unrelated: list[str]
    entries: Sequence[tuple[str, str]] = ()  # the text and the kind of each that is stored directly


def unrelated(split: str) -> list[str]:
    """General prompts that no store should answer."""
    return json.loads((DATA / "recall" / "unrelated.json").read_bytes())[split]


def own_stores(split: str) -> Iterator[Store]:
    """Model-labelled conversations in the style of real use, with questions that name their evidence turns."""
    for name in ("everyday", "dictated"):
        for store in json.loads((DATA / "recall" / f"{name}.json").read_bytes())["stores"]:
            if store["split"] != split:
                continue
            texts = {turn["id"]: turn["text"] for session in store["sessions"] for turn in session["turns"]}
            questions = [Question(one["text"], [texts[turn] for turn in one["evidence"]]) for one in store["questions"]]
            yield Store(
                name=store["name"],
                group=f"{name} {store['lang']}",
                sessions=_dated(store["sessions"]),
                questions=questions,
                unrelated=store["unrelated"] + unrelated(split),
            )


def project_stores(split: str) -> Iterator[Store]:
    """The histories of projects, with long replies. The prompts that need nothing are close to their topics."""
    return read_project_stores(DATA / "recall" / f"projects-{split}.json")


def read_project_stores(path: Path) -> Iterator[Store]:
    """A prompt's `must` lists the pieces of text that answer it, and is empty if nothing should."""
    for history in json.loads(path.read_bytes()):
        prompts = history["prompts"]
        yield Store(
            name=history["name"],
            group="projects",
            sessions=_dated(history["conversations"]),
            questions=[Question(one["text"], one["must"], one.get("must_not", [])) for one in prompts if one["must"]],
            unrelated=[one["text"] for one in prompts if not one["must"]],
        )


def prefeval_stores(path: Path, talk: list[Session], chat: list[str]) -> Iterator[Store]:
    """PrefEval (Zhao et al., 2025), as preferences by topic. It is not part of this project, and never fitted on.

    One home holds the nth preference of every topic, each said in a conversation of its own, beside other `talk`.
    """
    for number, stated in enumerate(zip(*json.loads(path.read_bytes()).values(), strict=True)):
        said = [[{"role": "user", "text": one["preference"]}] for one in stated]
        sessions = [(datetime(2026, 3, 1, hour), turns) for hour, turns in enumerate(said)]
        questions = [Question(one["question"], [one["preference"][:PREFERENCE_START_CHARS]]) for one in stated]
        yield Store(f"prefeval-{number}", "PrefEval", talk + sessions, questions, chat)


def locomo_stores(folder: Path, split: str) -> Iterator[Store]:
    """LoCoMo (Maharana et al., 2024), one conversation to a file. It is not part of this project."""
    for path in sorted(folder.glob("*.json")):
        data = json.loads(path.read_bytes())
        sessions = _locomo_sessions(data.get("conversation", data))
        texts = {turn["id"]: turn["text"] for _, turns in sessions for turn in turns}
        questions = []
        for asked in data["qa"]:
            evidence = [texts[turn] for turn in asked["evidence"] if turn in texts]
            if evidence and asked["category"] != LOCOMO_UNANSWERABLE:
                questions.append(Question(asked["question"], evidence))
        yield Store(f"locomo-{path.stem}", "LoCoMo", sessions, questions, unrelated(split))


def build(store: Store, home: Path, settings: str = "") -> None:
    """Run the routine on the store's conversations, and finish the embedding."""
    configure(home, settings)
    for number, (start, turns) in enumerate(store.sessions):
        write_session(home, f"s{number}", start, turns)
    with Memory(home=home) as memory:
        for text, kind in store.entries:
            memory.store(text, kind)
        memory.run()
        memory.run(["index"], finish=True)


def answers(record: Record, question: Question) -> str | None:
    """The piece of evidence that a hit holds whole or, of a long turn, whose start it holds."""
    text = one_line(record.text)
    for evidence in question.evidence:
        if one_line(evidence)[:COMPARED_CHARS] in text:
            return evidence
    return None


def _dated(sessions: list[Case]) -> list[Session]:
    return [(datetime.fromisoformat(session["date"]), session["turns"]) for session in sessions]


def _locomo_sessions(talk: Case) -> list[Session]:
    numbers = [name.removeprefix("session_") for name in talk]
    sessions = []
    for number in sorted(map(int, filter(str.isdecimal, numbers))):
        turns = []
        for turn in talk[f"session_{number}"]:
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            role = "user" if turn["speaker"] == talk["speaker_a"] else "assistant"
            turns.append({"id": turn["dia_id"], "role": role, "text": f"{turn['speaker']}: {turn['text']}{image}"})
        start = datetime.strptime(talk[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y")
        sessions.append((start, turns))
    return sessions

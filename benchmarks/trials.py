"""Puts labelled prompts to homes, and keeps what each found, for `fit_recall` to fit on. No blind data is read."""

import json
import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from automemory import Memory
from automemory.recall.asking import subjects_of
from automemory.recall.lookup import finder_for
from automemory.recall.pool import Pool
from automemory.recall.query import read_query
from automemory.records import Record
from automemory.text.dates import now
from automemory.text.keywords import keywords
from benchmarks.homes import DATA, Case
from benchmarks.stores import Question, Session, Store, answers, build, locomo_stores, own_stores, project_stores
from benchmarks.traffic import Replay

HITS_PER_POOL = 20
FILLER_STORES = 2
KEYWORDS_PER_QUERY = 2
PREFERENCES_PER_HOME = 20
CHAT_PROMPTS_PER_HOME = 60


class Trial(NamedTuple):
    """One prompt, the pools that it found with and without the model, and the rows in them that would help."""

    group: str
    store: str
    text: str
    needs_memory: bool
    pool: Pool
    pool_by_words: Pool
    helpful: frozenset[int]
    opens: bool = True


class EntryStorePlan(NamedTuple):
    """How to make up one store of entries."""

    entries: int
    asked_entries: int = 12
    unrelated_prompts: int = 30
    buried: bool = False  # among conversations about other things


SMALL_PLANS = [EntryStorePlan(entries) for entries in (1, 1, 2, 3, 3, 3, 8, 8, 25, 25, 100)] * 2
BURIED_PLAN = EntryStorePlan(entries=70, asked_entries=50, unrelated_prompts=100, buried=True)


def all_trials(locomo: Path, folder: Path) -> Iterator[Trial]:
    """The trials of every development store, whose homes are built in the folder."""
    long_stores = list(locomo_stores(locomo, "dev"))
    short_stores = list(own_stores("dev"))
    filler = [session for store in long_stores[:FILLER_STORES] for session in store.sessions]
    # Our own stores are also buried in filler, so that large stores are not only LoCoMo's.
    buried = [
        store._replace(name=f"{store.name}-buried", group="buried", sessions=filler + store.sessions)
        for store in short_stores[::2]
    ]
    for store in [*long_stores, *short_stores, *buried, *project_stores("dev"), *_preference_stores(short_stores)]:
        yield from _of_store(store, folder / store.name)
    yield from _of_entry_stores(folder, filler)
    for path in sorted((DATA / "traffic").glob("*.json")):
        if not path.name.startswith("blind"):
            yield from of_history(json.loads(path.read_bytes()), folder / path.stem)


def of_history(history: Case, home: Path) -> Iterator[Trial]:
    """Each conversation's prompts are put to the memory of those before it."""
    replay = Replay(home)
    for conversation in history["conversations"]:
        prompts: list[_Prompt] = []
        for turn in conversation["turns"]:
            if "needs" in turn and subjects_of(turn["text"]):
                helps = partial(_is_needed, replay, turn["needs"])
                prompts.append(_Prompt(turn["text"], bool(turn["needs"]), helps, opens=not prompts))
        if prompts:
            yield from _ask("traffic", home, prompts)
        replay.capture(conversation)


def _is_needed(replay: Replay, needs: list[str], record: Record) -> bool:
    return replay.source(record).get("id") in needs


class _Prompt(NamedTuple):
    text: str
    needs_memory: bool
    helps: Callable[[Record], bool]
    opens: bool = True


def _of_store(store: Store, home: Path) -> Iterator[Trial]:
    build(store, home)
    prompts = [_Prompt(text, False, lambda _: False) for text in store.unrelated]
    for question in store.questions:
        prompts.append(_Prompt(question.text, True, lambda record, asked=question: bool(answers(record, asked))))
    return _ask(store.group, home, prompts)


def _ask(group: str, home: Path, prompts: list[_Prompt]) -> Iterator[Trial]:
    with Memory(home=home) as memory, Memory(home=home, vectors=False) as without_model:
        scopes = memory._context.access.readable()
        memory._context.indexes.keywords(scopes)
        finders = [finder_for(one._context, scopes, for_recall=True) for one in (memory, without_model)]
        for prompt in prompts:
            for subject in subjects_of(prompt.text):
                pool, by_words = (finder.pool(read_query(subject, now()), HITS_PER_POOL) for finder in finders)
                helpful = frozenset(row.row for row in pool.rows if prompt.helps(row.record))
                yield Trial(group, home.name, subject, prompt.needs_memory, pool, by_words, helpful, prompt.opens)


def _preference_stores(chats: list[Store]) -> Iterator[Store]:
    """A preference on each of many topics, beside talk of other things."""
    data = json.loads((DATA / "recall" / "preferences.json").read_bytes())
    sampler = random.Random(1)
    for language in ("en", "zh"):
        stated = [preference for preference in data["preferences"] if preference["lang"] == language]
        stated.sort(key=lambda preference: preference["topic"])
        chat = [prompt["text"] for prompt in data["chat"] if prompt["lang"] == language]
        talk = next(store.sessions for store in chats if store.group.endswith(language))
        homes = len(stated) // PREFERENCES_PER_HOME
        for number in range(homes):
            own = stated[number::homes]
            entries = [(one["preference"], "fact") for one in own]
            questions = [Question(request, [one["preference"]]) for one in own for request in one["requests"]]
            unrelated = sampler.sample(chat, CHAT_PROMPTS_PER_HOME)
            yield Store(f"preferences-{language}{number}", "preferences", talk[:4], questions, unrelated, entries)


def _of_entry_stores(folder: Path, filler: list[Session]) -> Iterator[Trial]:
    """A few entries alone, as a new user has, or many among other talk. Each is also asked for by two of its words."""
    data = json.loads((DATA / "recall" / "entries.json").read_bytes())
    sampler = random.Random(1)
    for number, plan in enumerate([*SMALL_PLANS, BURIED_PLAN]):
        entries = sampler.sample(data["entries"], plan.entries)
        questions = []
        for entry in entries[: plan.asked_entries]:
            by_keywords = " ".join(keywords(entry["text"], KEYWORDS_PER_QUERY))
            questions += [Question(prompt, [entry["text"]]) for prompt in (*entry["prompts"], by_keywords)]
        store = Store(
            name=f"entries-{number}",
            group="entries",
            sessions=filler if plan.buried else [],
            questions=questions,
            unrelated=sampler.sample(data["unrelated"], plan.unrelated_prompts),
            entries=[(entry["text"], entry["kind"]) for entry in entries],
        )
        yield from _of_store(store, folder / store.name)

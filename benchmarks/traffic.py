"""Capture and recall on labelled histories with the texture of real traffic, beside plain keyword rules.

A history is a JSON file of conversations. In it, `keep` marks a turn that is still useful in a month, `marginal` one
for which either way is fine, `machine` a user's turn that no human typed, and `needs` lists the earlier turns that
would help with a prompt. Each conversation's prompts are asked of the memory of the conversations before it.
"""

import argparse
import json
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

from automemory import Memory
from automemory.records import Kind, Record, Role
from automemory.scopes import GLOBAL
from benchmarks.homes import DATA, SECONDS_PER_TURN, Case, configure, write_session

# The baseline keeps every message that holds one of these.
KEYWORDS = (
    *("错误", "失败", "报错", "error", "failed", "exception", "bug", "崩溃"),
    *("不对", "错了", "应该", "其实", "实际上", "不是"),
    *("最佳", "推荐", "建议", "最好", "优化"),
)
Counts = Counter[str]


class Replay:
    """Plays one history into a home, and counts what the product does with it."""

    def __init__(self, home: Path) -> None:
        self.counts: Counts = Counter()
        self._home = home
        self._turns: dict[tuple[str | None, int], Case] = {}  # by conversation and second

    def ask(self, conversation: Case) -> None:
        """Recall for each labelled prompt of a conversation that is not captured yet."""
        with Memory(home=self._home, session=conversation["id"]) as memory:
            for turn in conversation["turns"]:
                if "needs" in turn:
                    self._count_recall(turn["needs"], memory.recall(turn["text"]))

    def capture(self, conversation: Case) -> None:
        start = datetime.fromisoformat(conversation["start"])
        write_session(self._home, conversation["id"], start, conversation["turns"])
        for number, turn in enumerate(conversation["turns"]):
            self._turns[conversation["id"], int(start.timestamp()) + SECONDS_PER_TURN * number] = turn
        with Memory(home=self._home) as memory:
            memory.run(finish=True)

    def review(self, exchange: Path) -> None:
        """Apply a language model's answer from `exchange`.json or, if there is none yet, write the prompt for it."""
        with Memory(home=self._home) as memory:
            if exchange.with_suffix(".json").exists():
                memory.apply_decisions(exchange.with_suffix(".json").read_text("utf-8"))
            else:
                exchange.with_suffix(".txt").write_text(memory.review_prompt(), "utf-8")

    def count_capture(self) -> None:
        with Memory(home=self._home) as memory:
            entries = [
                entry for entry in memory.list(archived=True) if (entry.kind, entry.scope) != (Kind.ERROR, GLOBAL)
            ]
            suggestions = memory.review()
        self.counts.update(count_kept(self._sources(entries), self._sources(suggestions), list(self._turns.values())))

    def source(self, record: Record) -> Case:
        """The turn that a record came from, or an empty one."""
        second = int(datetime.fromisoformat(record.time).timestamp()) if record.time else 0
        return self._turns.get((record.session, second), {})

    def _count_recall(self, needs: list[str], hits: list[Record]) -> None:
        helpful = len([source for source in self._sources(hits) if source.get("id") in needs])
        self.counts.update(prompts=1, lines=len(hits), helpful=helpful, characters=sum(len(hit.text) for hit in hits))
        if needs:
            self.counts.update(needy=1, helped=int(helpful > 0))
        else:
            self.counts.update(idle=1, disturbed=int(bool(hits)))

    def _sources(self, records: list[Record]) -> list[Case]:
        return [self.source(record) for record in records]


def count_kept(kept: list[Case], suggested: list[Case], turns: list[Case]) -> Counts:
    """`kept` holds the source of each entry, and `suggested` that of each suggestion."""
    human = [turn for turn in turns if turn["role"] == Role.USER and not turn.get("machine")]
    lasting = [turn for turn in human if "keep" in turn and not turn.get("marginal")]
    return Counter(
        entries=len(kept),
        worthy=len([turn for turn in kept if "keep" in turn]),
        messages=len(human),
        lasting=len(lasting),
        kept=len([turn for turn in lasting if turn in kept]),
        offered=len([turn for turn in lasting if turn in kept or turn in suggested]),
        suggestions=len(suggested),
    )


def by_product(history: Case, settings: str, reviews: Path | None) -> Counts:
    with tempfile.TemporaryDirectory() as folder:
        configure(Path(folder), f"service.autostart = false\n{settings}")
        replay = Replay(Path(folder))
        for conversation in history["conversations"]:
            if not reviews:
                replay.ask(conversation)
            replay.capture(conversation)
        if reviews:
            replay.review(reviews / history["name"])
        replay.count_capture()
    return replay.counts


def by_keywords(history: Case) -> Counts:
    """The baseline makes an entry of every message that holds a keyword."""
    turns = [turn for conversation in history["conversations"] for turn in conversation["turns"]]
    messages = [turn for turn in turns if turn["role"] != Role.TOOL]
    kept = [turn for turn in messages if any(keyword in turn["text"].lower() for keyword in KEYWORDS)]
    return count_kept(kept, [], turns)


def report(name: str, counts: Counts) -> None:
    shares = {
        "entries worth keeping": ("worthy", "entries"),
        "lasting statements that became entries": ("kept", "lasting"),
        "the same, as entries or suggestions": ("offered", "lasting"),
        "suggestions to human messages": ("suggestions", "messages"),
        "prompts that need nothing and get lines": ("disturbed", "idle"),
        "prompts that need memory and are helped": ("helped", "needy"),
        "injected lines that help": ("helpful", "lines"),
    }
    print(name)
    for label, (part, whole) in shares.items():
        if counts[whole]:
            print(f"  {label}: {counts[part]} of {counts[whole]} ({counts[part] / counts[whole]:.0%})")
    if counts["prompts"]:
        print(f"  characters for each prompt: {counts['characters'] / counts['prompts']:.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path, nargs="*", default=sorted((DATA / "traffic").glob("blind-*.json")))
    parser.add_argument("--settings", default="", help="lines for config.toml")
    parser.add_argument("--reviews", type=Path, help="a folder for each history's review prompt, and a model's answer")
    given = parser.parse_args()
    histories = [json.loads(path.read_bytes()) for path in given.histories]
    report("keyword baseline", sum(map(by_keywords, histories), Counter()))
    counts = [by_product(history, given.settings, given.reviews) for history in histories]
    report("automemory", sum(counts, Counter()))


if __name__ == "__main__":
    main()

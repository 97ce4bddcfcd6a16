import json
import shutil
import time
import zlib

import numpy as np
import pytest
from support import days_ago, free_port

from automemory.index.vectors.shared_store import SharedStore
from automemory.settings import Vectors


def vector(text):
    """A vector that means nothing, but is always the same for one text."""
    return np.random.default_rng(zlib.crc32(text.encode())).normal(size=8).tolist()


def embeddings(path, body):
    """Answers as Ollama does or as OpenAI does, which may give the vectors in any order."""
    if path == "/api/embed":
        return {"embeddings": [vector(text) for text in body["input"]]}
    items = [{"index": at, "embedding": vector(text)} for at, text in enumerate(body["input"])]
    return {"data": list(reversed(items))}


def indexed(home, **options):
    """Runs the index step to its end, and returns what it did."""
    return home.run(steps=["index"], finish=True, **options).steps[0]


def test_only_changed_passages_are_embedded_and_a_move_embeds_nothing(home):
    home.configure(model=True)
    name = f"workspace/memory/{days_ago(90):%Y-%m-%d}.md"
    home.write(name, "- the kiln is new\n- the wheel is old\n")
    assert indexed(home).counts["embedded"] == 2
    assert indexed(home).counts["embedded"] == 0
    home.write(name, "- the kiln is new\n- the wheel is broken\n")
    assert indexed(home).counts["embedded"] == 1
    home.run(steps=["archive"])
    assert indexed(home).counts["embedded"] == 0
    shutil.rmtree(home.workspace / "memory")
    indexed(home)
    assert home.json("search", "pottery oven") == []


@pytest.mark.parametrize(("provider", "route"), [("openai", "/v1/embeddings"), ("ollama", "/v1/api/embed")])
def test_an_endpoint_gets_its_options_and_a_new_model_rebuilds(home, hosted, provider, route):
    server = hosted(lambda path, body: embeddings(path.removeprefix("/v1"), body))
    home.memory().store("The kiln is new.")
    for model in ("a", "b"):
        home.configure(
            f'[embedding]\nprovider = "{provider}"\nurl = "{server.url}/v1"\nmodel = "{model}"\napi_key = "k"\ndimensions = 8\npassage_task = "p"'
        )
        assert indexed(home).counts["embedded"] == 1
    path, body, headers = server.requests[-1]
    assert (path, headers["authorization"]) == (route, "Bearer k")
    assert body == {"model": "b", "input": ["The kiln is new."], "dimensions": 8, "task": "p"}
    assert indexed(home, rebuild=True).counts["embedded"] == 1


def test_the_state_advances_only_when_embedding_succeeded(home, hosted):
    statuses = [401, 401, 429]

    def fail_with_each_status_first(path, body):
        if statuses:
            return statuses.pop(0), {}
        return embeddings(path, body)

    server = hosted(fail_with_each_status_first)
    home.configure(f'embedding = {{provider = "openai", url = "{server.url}"}}')
    home.memory().store("The kiln is new.")
    assert "401" in indexed(home).problems[0]
    assert not (home.workspace / ".openclaw/.index-state.json").exists()
    statuses[:] = [429]
    assert indexed(home).counts["embedded"] == 1
    assert "memory/facts.md" in json.loads(home.read(".openclaw/.index-state.json"))["files"]


def test_a_run_embeds_the_newest_first_within_its_budget(home, hosted):
    def answer_slowly(path, body):
        time.sleep(0.05)
        return embeddings(path, body)

    server = hosted(answer_slowly)
    home.configure(f'embedding = {{provider = "openai", url = "{server.url}", budget_seconds = 0.01}}')
    for days in range(1, 9):
        home.write(f"workspace/memory/{days_ago(days):%Y-%m-%d}.md", f"- note {days}\n")
    assert home.run(steps=["index"]).steps[0].counts["waiting"] > 0
    _, first_body, _ = server.requests[0]
    assert first_body["input"][0].endswith("note 1")
    assert indexed(home).counts["waiting"] == 0


def test_without_the_model_hub_a_run_says_so_and_keywords_work(home, tmp_path):
    home.configure(model=True)
    home.say("The quokka ships in June.")
    offline = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(tmp_path / "empty")}
    assert "keywords only" in home.cli("run", env=offline).stdout
    assert "quokka" in home.json("search", "quokka", env=offline)[0]["text"]


def test_a_reranker_reorders_and_a_slow_one_is_reported(home, hosted):
    delay_seconds = 0

    def prefer_the_last(_path, body):
        time.sleep(delay_seconds)
        return {"results": [{"index": len(body["documents"]) - 1, "relevance_score": 1}]}

    server = hosted(prefer_the_last)
    for text in ("The kiln shelf is cracked.", "The kiln shelf and door were cleaned."):
        home.memory().store(text)
    plain = [hit["id"] for hit in home.json("search", "kiln shelf")]
    home.configure(f'rerank = {{provider = "jina", url = "{server.url}"}}')
    assert [hit["id"] for hit in home.json("search", "kiln shelf")] == plain[::-1]
    delay_seconds = 3
    assert "Not reranked" in home.cli("search", "kiln shelf").stderr


def test_a_local_cross_encoder_adds_its_signal(home):
    home.configure(
        'rerank = {provider = "local", model = "cross-encoder/ms-marco-MiniLM-L6-v2", deadline_seconds = 30}'
    )
    for text in ("Berlin has 3.5 million inhabitants.", "Berlin is known for its museums."):
        home.memory().store(text)
    indexed(home)
    first, second = home.json("search", "How many people live in Berlin?", "--explain")
    assert "inhabitants" in first["text"]
    assert first["signals"]["rerank"] > second["signals"]["rerank"]


@pytest.fixture(params=["embedded", "chroma", "qdrant"])
def vectors(request, tmp_path):
    """The `[vectors]` settings of each store."""
    url = request.getfixturevalue("chroma_url") if request.param == "chroma" else str(tmp_path / "qdrant")
    return {"store": request.param, "url": url}


def test_every_vector_store_keeps_the_contract(home, vectors):
    unit = np.eye(4, dtype=np.float32)
    shared = SharedStore(home.root, Vectors(vectors))
    store = shared.store()
    assert store.nearest("space", ["a"], unit[0], 5) == []
    for _ in range(2):
        store.upsert("space", "a", ["k0", "k1"], unit[:2])
    store.upsert("space", "b", ["k2"], unit[2:3])
    store.upsert("other", "a", ["k3"], unit[3:])
    assert store.nearest("space", ["a"], unit[1] + unit[2] * 2, 5) == ["k1", "k0"]
    assert store.nearest("space", ["a", "b"], unit[2], 1) == ["k2"]
    store.remove("space", "a", ["k1", "absent"])
    assert store.count("space", "a") == 1
    store.clear("space")
    assert (store.count("space", "b"), store.count("other", "a")) == (0, 1)
    shared.release()


def test_switching_stores_keeps_search_by_meaning(home, vectors):
    home.configure(model=True)
    home.memory().store("My daughter has piano lessons.")
    indexed(home)
    home.configure(f'vectors = {{store = "{vectors["store"]}", url = "{vectors["url"]}"}}', model=True)
    assert not indexed(home).problems
    assert home.json("search", "女儿的钢琴课")


def test_a_small_home_is_searched_without_chromadb_and_gives_the_hits_that_chromadb_would(home, hosted, monkeypatch):
    home.configure(f'embedding = {{provider = "openai", url = "{hosted(embeddings).url}"}}')
    home.write("workspace/memory/2026-01-05.md", "".join(f"## Firing {n}\n\nCone {n}.\n\n" for n in range(80)))
    home.write("workspaces/other/memory/2026-01-05.md", "".join(f"## Glaze {n}\n\nAsh {n}.\n\n" for n in range(80)))
    for agent in ("main", "other"):
        indexed(home, agent=agent)
    searched = home.cli("search", "pottery oven", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "chromadb" not in searched.stderr

    monkeypatch.setattr("automemory.index.vectors.semantic._MAX_COMPARED", 0)
    with home.memory() as memory:
        from_chromadb = [hit.id for hit in memory.search("pottery oven")]
    assert from_chromadb
    assert [hit["id"] for hit in json.loads(searched.stdout)] == from_chromadb

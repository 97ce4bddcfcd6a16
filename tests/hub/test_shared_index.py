"""What the hub's searches share, to be quick, never makes an answer old or wrong."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from automemory.index.vectors.embedded import EmbeddedChroma
from automemory.index.vectors.together import AgentsTogether

IMPORT = "/api/v1/chat-memory/import"
SEARCH = "/v2/conversation/search"
CLIENTS = 6


def found(hub, key, query):
    return [message["content"] for message in hub.post(SEARCH, key, query=query).json()["data"]["messages"]]


def test_each_of_many_clients_finds_what_it_has_just_written(hub):
    key = hub.key("potters", "laptop")
    hub.start()
    notes = hub.home.root / "automemory/teams/potters/workspaces/laptop/memory"
    notes.mkdir(parents=True)

    def write_and_search(number):
        text = f"The shelf marked zq{number} holds the celadon."
        (notes / f"shelf-{number}.md").write_text(text)
        return text in found(hub, key, f"zq{number}")

    with ThreadPoolExecutor(CLIENTS) as clients:
        assert all(clients.map(write_and_search, range(5 * CLIENTS)))


def test_an_index_that_is_deleted_under_the_hub_is_made_again(hub):
    key = hub.key("potters", "laptop")
    hub.start()
    hub.post(IMPORT, key, messages=[{"role": "user", "content": "The quokka ships in June."}])
    assert found(hub, key, "quokka")
    index = hub.home.root / "automemory/teams/potters/automemory/index"

    shutil.move(index, hub.home.root / "old-index")

    assert found(hub, key, "quokka") == ["The quokka ships in June."]
    assert (index / "index.sqlite").exists()


def test_agents_that_share_a_collection_keep_their_own_vectors(tmp_path):
    (tmp_path / "state").mkdir()
    store = AgentsTogether(EmbeddedChroma(tmp_path / "index" / "chroma"))
    east, north, up = np.eye(3, dtype=np.float32)
    try:
        store.upsert("s", "agent:a", ["same", "only-a"], np.stack([east, north]))
        store.upsert("s", "agent:b", ["same"], np.stack([east]))
        store.upsert("s", "kb:wiki", ["page"], np.stack([up]))
        store.remove("s", "agent:a", ["same"])

        assert store.nearest("s", ["agent:a", "agent:b"], east, 5) == ["same", "only-a"]
        assert store.nearest("s", ["agent:a"], east, 5) == ["only-a"]
        assert store.nearest("s", ["kb:wiki"], east, 5) == ["page"]
    finally:
        store.close()

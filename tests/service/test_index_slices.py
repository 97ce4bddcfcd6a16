"""A server goes on indexing for as long as that gets passages embedded."""

import time


def use_embedding_server(home, server):
    home.configure(f'embedding = {{provider = "openai", url = "{server.url}", model = "m"}}')


def test_another_slice_follows_while_passages_wait(home, hosted):
    def embed_slowly(_, body):
        time.sleep(0.6)  # A slice ends after three of these, and each file takes one.
        return {"data": [{"index": number, "embedding": [1.0, 0.5]} for number in range(len(body["input"]))]}

    use_embedding_server(home, hosted(embed_slowly))
    for number in range(4):
        home.write(f"workspace/memory/kiln-{number}.md", f"- Kiln {number} is new.\n")

    with home.memory() as memory:
        assert memory.index_slice().can_continue
        memory.index_slice()
        assert not memory.index_slice().can_continue


def test_no_slice_follows_when_the_model_fails(home, hosted):
    use_embedding_server(home, hosted(lambda *_: (401, {})))
    home.write("workspace/memory/kiln.md", "- The kiln is new.\n")

    with home.memory() as memory:
        outcome = memory.index_slice()

    assert outcome.step.counts["waiting"] == 1
    assert outcome.keywords_only
    assert not outcome.can_continue

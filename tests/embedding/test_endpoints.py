"""Each stand-in answers and refuses as its service is documented or reported to."""

import zlib

import numpy as np
import pytest

from automemory.embedding.endpoint import MAX_BATCH, EndpointEmbedder
from automemory.embedding.vectors import unit
from automemory.errors import UnavailableError
from automemory.remote.chat import ChatEndpoint
from automemory.settings import Embedding, Endpoint


def vector(text, size=8):
    return np.random.default_rng(zlib.crc32(text.encode())).normal(size=size).tolist()


def vectors_for(body, size=8):
    return {"data": [{"index": at, "embedding": vector(text, size)} for at, text in enumerate(body["input"])]}


def dashscope(_path, body):
    if len(body["input"]) > 10:
        message = "Value error, batch size is invalid, it should not be larger than 10.: input.contents"
        return 400, {"error": {"code": "InvalidParameter", "message": message}}
    return vectors_for(body)


def limited_by_length(_path, body):
    if sum(map(len, body["input"])) > 40:
        return 413, {"message": "The input is longer than 40 characters.", "code": 413}
    return vectors_for(body)


def voyage(path, body):
    known = {
        "/v1/embeddings": {"model", "input", "input_type", "output_dimension"},
        "/v1/rerank": {"model", "query", "documents", "top_k"},
    }
    for argument in body.keys() - known[path]:
        return 400, {"detail": f"Argument '{argument}' is not supported by our API"}
    if path == "/v1/embeddings":
        return vectors_for(body, body.get("output_dimension", 1024))
    scores = [float("cleaned" in text) for text in body["documents"]]
    return {"object": "list", "data": [{"index": at, "relevance_score": score} for at, score in enumerate(scores)]}


def lm_studio(_path, body):
    if body.get("response_format", {"type": "text"})["type"] not in ("json_schema", "text"):
        return 400, {"error": "'response_format.type' must be 'json_schema' or 'text'"}
    if body["model"] != "loaded":
        return 400, {"error": "No such model."}
    return {"choices": [{"message": {"content": "{}"}}]}


def embedder_at(server):
    return EndpointEmbedder(Embedding({"provider": "openai", "url": server.url}), None)


def check_named(home, name):
    (check,) = [check for check in home.memory().checks() if check.name == name]
    return check


@pytest.fixture(autouse=True)
def _no_size_is_known(monkeypatch):
    monkeypatch.setattr("automemory.embedding.endpoint._learned_batch_sizes", {})  # Ports are used again.


@pytest.mark.parametrize("service", [dashscope, limited_by_length])
def test_batches_shrink_to_what_the_server_takes_and_stay_so(hosted, service):
    server = hosted(service)
    texts = [f"note {number}" for number in range(45)]
    expected = unit(np.array([vector(text) for text in texts], dtype=np.float32))
    assert embedder_at(server).embed(texts) == pytest.approx(expected)

    server.requests.clear()
    embedder_at(server).embed(texts)
    assert [text for _, body, _ in server.requests for text in body["input"]] == texts


def test_a_text_that_is_refused_alone_gives_the_servers_words_and_leaves_batches_large(hosted):
    embedder = embedder_at(hosted(limited_by_length))
    with pytest.raises(UnavailableError, match=r"413.*longer than 40 characters"):
        embedder.embed(["short", "long " * 20, "short"])
    assert embedder.batch_size == MAX_BATCH


def test_a_wrong_key_is_not_taken_for_a_large_batch(hosted):
    server = hosted(lambda *_: (401, {"error": {"message": "Incorrect API key."}}))
    with pytest.raises(UnavailableError, match="Incorrect API key"):
        embedder_at(server).embed(["a", "b"])
    assert len(server.requests) == 1


def test_an_error_that_comes_with_the_status_200_is_shown(hosted):
    with pytest.raises(UnavailableError, match="Unexpected endpoint or method"):
        embedder_at(hosted(lambda *_: {"error": "Unexpected endpoint or method."})).embed(["a"])


def test_a_home_is_indexed_through_dashscope_and_doctor_names_its_limit(home, hosted):
    home.configure(f'embedding = {{provider = "openai", url = "{hosted(dashscope).url}"}}')
    assert check_named(home, "model").detail.endswith("batches of 8")
    home.write("workspace/memory/2026-01-05.md", "".join(f"## Firing {n}\n\nCone {n}.\n\n" for n in range(40)))
    step = home.run(steps=["index"], finish=True).steps[0]
    assert (step.problems, step.counts["embedded"], step.counts["waiting"]) == ((), 40, 0)


def test_voyage_embeds_and_reranks(home, hosted):
    server = hosted(voyage)
    at_voyage = f'provider = "voyage", url = "{server.url}/v1"'
    home.configure(f"embedding = {{{at_voyage}, dimensions = 256}}\nrerank = {{{at_voyage}, deadline_seconds = 30}}")
    for text in ("The kiln shelf is cracked.", "The kiln shelf and door were cleaned."):
        home.memory().store(text)
    notices = []
    with home.memory(notify=notices.append) as memory:
        memory.run(["index"])
        first, second = memory.search("kiln shelf", explain=True)
    assert notices == []
    assert "cleaned" in first.text
    assert first.signals["rerank"] > second.signals["rerank"]
    types = {body["input"][0]: body["input_type"] for _, body, _ in server.requests if "input" in body}
    assert types.pop("kiln shelf") == "query"
    assert set(types.values()) == {"document"}


def test_doctor_shows_why_an_endpoint_refuses(home, hosted):
    no_credit = hosted(lambda *_: (402, {"detail": "No credit is left."}))
    embedding = f'embedding = {{provider = "openai", url = "{hosted(voyage).url}/v1", dimensions = 256}}'
    home.configure(f'{embedding}\nrerank = {{provider = "jina", url = "{no_credit.url}", deadline_seconds = 30}}')
    assert "Argument 'dimensions' is not supported" in check_named(home, "model").detail
    assert "No credit is left." in check_named(home, "reranker").detail


def test_lm_studio_is_asked_without_the_json_mode_once_it_has_refused_that(hosted):
    server = hosted(lm_studio)
    chat = ChatEndpoint(Endpoint({"url": server.url, "model": "loaded"}), 30)
    assert [chat.ask("Answer in JSON.", "[]") for _ in range(2)] == ["{}", "{}"]
    assert ["response_format" in body for _, body, _ in server.requests] == [True, False, False]
    with pytest.raises(UnavailableError, match="No such model"):
        ChatEndpoint(Endpoint({"url": server.url, "model": "other"}), 30).ask("Answer in JSON.", "[]")

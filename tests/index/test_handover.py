"""A home that MiniLM embedded stays searchable while the default model takes over."""

import shutil
import sqlite3
import threading
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support import days_ago, free_port

from automemory.embedding.models import MINILM, ModelSource

# It plays the default, which a mirror may refuse. Its vectors are of MiniLM's size, so a mix-up would raise no error.
NEW_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULTS = 'embedding.provider = "local"'
ONE_BATCH_A_RUN = "embedding.budget_seconds = 0.000001"
# No query has a word of its note.
NOTES = {
    "kid music class": "My daughter has piano lessons.",
    "pet illness": "The dog was sick and saw a vet.",
    "automobile repair": "The car needs new brakes.",
}


@pytest.fixture
def embedded(home):
    """The home as release 1 leaves it."""
    home.configure(model=True)
    for days, note in enumerate(NOTES.values(), start=1):
        home.write(f"workspace/memory/{days_ago(days):%Y-%m-%d}.md", f"- {note}\n")
    index(home, finish=True)
    return home


@pytest.fixture
def upgraded(embedded, monkeypatch):
    ModelSource(NEW_MODEL, Path()).folder(print)
    monkeypatch.setattr("automemory.embedding.embedders.DEFAULT_MODEL", NEW_MODEL)
    embedded.configure(ONE_BATCH_A_RUN)
    return embedded


@pytest.fixture
def refusing_mirror(tmp_path):
    """The variables of a machine that has no model, and whose mirror answers 404 to everything."""
    (tmp_path / "mirror").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "hf")}
    server.shutdown()
    server.server_close()


def index(home, **options):
    return home.run(steps=["index"], **options).steps[0]


def best(home, query, agent="main"):
    notices = []
    with home.memory(agent, notify=notices.append) as memory:
        hits = memory.search(query)
    assert notices == []
    return hits[0].text.removeprefix("- ")


def assert_found_by_words_and_by_meaning(home):
    assert {query: best(home, query) for query in NOTES} == NOTES
    assert best(home, "brakes") == NOTES["automobile repair"]


def models_with_vectors(home):
    with closing(sqlite3.connect(home.root / "automemory/index/index.sqlite")) as database:
        return {model for (model,) in database.execute("SELECT model FROM vectors")}


def collections(home):
    with closing(sqlite3.connect(home.root / "automemory/index/chroma/chroma.sqlite3")) as database:
        return {name for (name,) in database.execute("SELECT name FROM collections")}


def test_every_note_is_found_at_every_step_and_the_old_vectors_go_at_the_end(upgraded):
    old_models, old_collections = models_with_vectors(upgraded), collections(upgraded)
    assert_found_by_words_and_by_meaning(upgraded)

    for waiting in (2, 1, 0):
        assert old_models <= models_with_vectors(upgraded)
        assert index(upgraded).counts["waiting"] == waiting
        assert_found_by_words_and_by_meaning(upgraded)

    assert old_models.isdisjoint(models_with_vectors(upgraded))
    assert old_collections.isdisjoint(collections(upgraded))
    assert index(upgraded).counts["embedded"] == 0


def test_what_changes_meanwhile_is_found_at_once_and_afterwards(upgraded):
    index(upgraded)
    upgraded.memory().store("We fly to Lisbon in May.")
    assert "Lisbon" in best(upgraded, "Portugal trip")

    index(upgraded, finish=True)

    assert "Lisbon" in best(upgraded, "Portugal trip")
    assert len(models_with_vectors(upgraded)) == 1


def test_another_agents_notes_are_embedded_before_the_models_change_places(upgraded):
    upgraded.configure(model=True)
    upgraded.cli("init", "travel", "--yes")
    upgraded.memory("travel").store("We fly to Lisbon in May.")
    index(upgraded, agent="travel", finish=True)
    upgraded.configure(DEFAULTS)

    index(upgraded, finish=True)

    assert index(upgraded, agent="travel").counts["embedded"] == 0
    assert "Lisbon" in best(upgraded, "Portugal trip", agent="travel")


def test_going_back_to_minilm_halfway_embeds_nothing_and_drops_the_new_vectors(upgraded):
    before = models_with_vectors(upgraded), collections(upgraded)
    index(upgraded)
    upgraded.configure(model=True)

    assert index(upgraded).counts["embedded"] == 0
    assert (models_with_vectors(upgraded), collections(upgraded)) == before


def test_a_store_that_a_kill_left_unsealed_is_refilled_and_the_work_goes_on(upgraded):
    index(upgraded)
    (upgraded.root / "automemory/index/chroma.seal").unlink()
    upgraded.configure(DEFAULTS)

    assert_found_by_words_and_by_meaning(upgraded)
    assert index(upgraded, finish=True).counts["embedded"] == 2


def test_a_rebuild_halfway_uses_the_new_model_alone(upgraded):
    old_models = models_with_vectors(upgraded)
    index(upgraded)

    assert index(upgraded, finish=True, rebuild=True).counts["embedded"] == len(NOTES)
    assert old_models.isdisjoint(models_with_vectors(upgraded))
    assert_found_by_words_and_by_meaning(upgraded)


def test_minilm_does_not_take_back_a_home_whose_new_model_goes_missing(upgraded, monkeypatch):
    index(upgraded, finish=True)
    new_models = models_with_vectors(upgraded)
    monkeypatch.setattr("automemory.embedding.embedders.DEFAULT_MODEL", "./missing")

    assert "keywords only" in index(upgraded).warnings[0]
    assert models_with_vectors(upgraded) == new_models


def test_minilm_stays_in_use_if_the_mirror_refuses_the_default(embedded, refusing_mirror):
    minilm = ModelSource(MINILM, Path()).prepared_folder
    installed = Path(refusing_mirror["HF_HOME"], "assets/automemory/v1", minilm.name)
    installed.parent.mkdir(parents=True)
    installed.symlink_to(minilm)
    embedded.configure(DEFAULTS)
    shutil.rmtree(embedded.root / "automemory/index")

    said = embedded.cli("index", env=refusing_mirror)

    assert "MiniLM stays in use" in said.stdout + said.stderr
    assert "piano" in embedded.json("search", "kid music class", env=refusing_mirror)[0]["text"]
    assert "only MiniLM is installed" in embedded.cli("doctor", env=refusing_mirror, code=None).stdout


def test_with_neither_model_a_run_says_why_it_uses_keywords(home, refusing_mirror):
    home.configure(DEFAULTS)
    home.say("The quokka ships in June.")

    said = home.cli("run", env=refusing_mirror)

    assert "keywords only" in said.stdout
    assert "does not offer it" in said.stdout
    assert "Downloading" not in said.stderr


def test_a_search_never_fetches_the_default(embedded, tmp_path):
    embedded.configure(DEFAULTS)
    no_hub = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(tmp_path / "hf")}

    said = embedded.cli("search", "piano", env=no_hub)

    assert "is not installed yet" in said.stderr
    assert "piano" in said.stdout

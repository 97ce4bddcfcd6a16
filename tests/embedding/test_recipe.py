"""A model's own files decide how it is run. The model here is tiny: a token's state is a row of a table."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from automemory.embedding.embedders import LocalEmbedder
from automemory.embedding.models import MINILM, ModelSource
from automemory.embedding.vectors import unit
from automemory.errors import UnavailableError

STATES = {"[CLS]": [1, 0], "[SEP]": [0, 1], "ask": [8, 0], "note": [0, 8], "kiln": [2, 3], "[UNK]": [0, 0]}
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """Writes the model with these JSON files, and returns its embedder."""
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "prepared"))
    folder = tmp_path / "tiny"
    for name in ("onnx", "1_Pooling"):
        (folder / name).mkdir(parents=True)
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(STATES)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 1), ("[CLS]", 0))
    tokenizer.save(str(folder / "tokenizer.json"))
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(list(STATES.values()), dtype=np.float32), "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    def write(files, more_inputs=(), **saving):
        model.graph.input.extend(more_inputs)
        onnx.save(model, folder / "onnx/model.onnx", **saving)
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content))
        return LocalEmbedder(ModelSource("./tiny", tmp_path), lambda _: None)

    return write


def assert_points_to(vectors, direction):
    assert vectors[0] == pytest.approx(unit(np.array(direction, dtype=np.float32)), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "direction"),
    [
        ({}, [3, 4]),
        ({"pooling_mode": "cls"}, [1, 0]),
        ({"pooling_mode": "mean"}, [3, 4]),
        ({"pooling_mode": "max"}, [2, 3]),
        ({"pooling_mode": "lasttoken"}, [0, 1]),
        ({"pooling_mode": "weightedmean"}, [5, 9]),
        ({"pooling_mode": ["mean_sqrt_len_tokens", "cls"]}, [3 / 3**0.5, 4 / 3**0.5, 1, 0]),
        ({"pooling_mode": "max", "pooling_mode_cls_token": True}, [2, 3]),
        ({"pooling_mode_cls_token": False, "pooling_mode_lasttoken": True}, [0, 1]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}, [1, 0, 1, 4 / 3]),
    ],
)
def test_the_pooling_file_says_how_states_become_a_vector(tiny, options, direction):
    assert_points_to(tiny({POOLING: options}).embed(["kiln"]), direction)


@pytest.mark.parametrize("name", ["document", "passage", "corpus"])
def test_one_text_gets_one_prompt_as_a_query_and_another_as_a_passage(tiny, name):
    embedder = tiny({PROMPTS: {"prompts": {"corpus": "ask ask ", "query": "ask ", name: "note "}}})

    assert_points_to(embedder.embed(["kiln"]), [3, 12])
    assert_points_to(embedder.embed(["kiln"], query=True), [11, 4])


def test_a_prompt_can_be_left_out_of_the_mean(tiny):
    embedder = tiny({POOLING: {"include_prompt": False}, PROMPTS: {"prompts": {"query": "ask "}}})

    assert_points_to(embedder.embed(["kiln"], query=True), [2, 4])
    assert_points_to(embedder.embed(["kiln"]), [3, 4])


def test_the_fingerprint_changes_only_with_the_vectors_of_passages(tiny):
    plain = tiny({}).fingerprint

    assert tiny({PROMPTS: {"prompts": {"query": "ask "}}}).fingerprint == plain
    assert tiny({PROMPTS: {"prompts": {"passage": "note "}}}).fingerprint != plain
    assert tiny({PROMPTS: {}, POOLING: {"pooling_mode": "max"}}).fingerprint != plain


def test_minilm_keeps_the_fingerprint_of_release_1(tmp_path):
    embedder = LocalEmbedder(ModelSource(MINILM, tmp_path), print)

    assert embedder.fingerprint == "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@pytest.mark.parametrize("options", [{"pooling_mode": "median"}, {"pooling_mode": 3}, ["cls"]])
def test_a_pooling_file_that_makes_no_sense_is_named(tiny, options):
    with pytest.raises(UnavailableError, match=POOLING):
        tiny({POOLING: options})


def test_a_text_is_cut_at_512_tokens_whatever_the_model_takes(tiny):
    embedder = tiny({"sentence_bert_config.json": {"max_seq_length": 32768}})

    assert_points_to(embedder.embed(["ask " * 510 + "note " * 500]), [510 * 8 + 1, 1])


def test_a_graph_brings_the_file_that_holds_its_weights(tiny):
    embedder = tiny({}, save_as_external_data=True, location="model.onnx_data", size_threshold=0)

    assert_points_to(embedder.embed(["kiln"]), [3, 4])


def test_a_decoder_is_given_no_earlier_tokens(tiny):
    earlier = helper.make_tensor_value_info("past_key_values.0.key", TensorProto.FLOAT, ["batch", 8, "past", 128])

    assert_points_to(tiny({POOLING: {"pooling_mode": "lasttoken"}}, [earlier]).embed(["kiln"]), [0, 1])


def test_an_input_that_we_cannot_give_is_named(tiny):
    pixels = helper.make_tensor_value_info("pixel_values", TensorProto.FLOAT, [1, 3])

    with pytest.raises(UnavailableError, match="pixel_values"):
        tiny({}, [pixels]).embed(["kiln"])

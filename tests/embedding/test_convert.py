import json
import shutil

import numpy as np
from support import SAMPLES

from automemory.embedding.embedders import LocalEmbedder
from automemory.embedding.models import MINILM, ModelSource

# There is no ONNX export among these, so the model has to be converted.
MODEL_FILES = (
    "config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "sentencepiece.bpe.model",
    "model.safetensors",
)
# Rounding to int8 costs a little accuracy: the worst of these texts reaches about 0.99.
MIN_COSINE = 0.98


def link_model_into(folder):
    from huggingface_hub import hf_hub_download

    for name in MODEL_FILES:
        link = folder / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(hf_hub_download(MINILM, name))


def test_the_converted_model_gives_the_vectors_of_the_original(tmp_path, monkeypatch):
    references = json.loads((SAMPLES / "minilm-vectors.json").read_bytes())
    link_model_into(tmp_path / "original")
    # A model that was converted earlier would hide a fault in the converter.
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "converted"))
    announcements = []
    embedder = LocalEmbedder(ModelSource("./original", tmp_path), announcements.append)

    cosines = {}
    for reference in references:
        [vector] = embedder.embed([reference["text"]])
        cosines[reference["text"]] = float(np.dot(vector, reference["vector"]))
    shutil.rmtree(tmp_path / "converted")  # It is large, and pytest keeps its folders for a few runs.

    assert announcements == ["Converting the model to int8 ONNX. This happens once."]
    assert min(cosines.values()) > MIN_COSINE, cosines

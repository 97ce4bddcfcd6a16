"""Writes `tests/samples/minilm-vectors.json`. It needs sentence-transformers, and uses nothing of automemory."""

import json
from pathlib import Path

from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DECIMALS = 4
TEXTS = [
    "kiln",
    "My daughter has piano lessons on Thursday.",
    "The dog bit the man, and then the man bit the dog.",
    "pip install failed: error 403 from the mirror at 10.0.0.7",
    "女儿的钢琴课",
    "以后部署之前，请先备份数据库。",
    "staging 服务器的端口是 8443 🚀",
    "The kiln was fired on Monday, and the glaze cracked as it cooled. " * 10 + "Only this sentence is about sailing.",
]

vectors = SentenceTransformer(MODEL, device="cpu").encode(TEXTS, normalize_embeddings=True).tolist()
lines = []
for text, vector in zip(TEXTS, vectors, strict=True):
    rounded = [round(number, DECIMALS) for number in vector]
    lines.append(json.dumps({"text": text, "vector": rounded}, ensure_ascii=False))
sample = Path(__file__).parent.parent / "samples" / "minilm-vectors.json"
sample.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")

"""Turns a text, or a pair of texts, into the tokens that a model reads."""

from pathlib import Path
from typing import NamedTuple, Protocol

# XLM-RoBERTa's special tokens. Each of its other ids is SentencePiece's plus one.
_START = 0
_END = 2
_UNKNOWN = 3
_UNKNOWN_PIECE = 0


class Tokens(NamedTuple):
    """The id of each token, and its type: which text of a pair it belongs to."""

    ids: list[int]
    types: list[int]


class Tokenizer(Protocol):
    """Splits text as one model expects."""

    def tokenize(self, text: str, pair: str | None) -> Tokens:
        """The tokens with their special ones, unpadded, and cut to the length that the model takes."""


def load_tokenizer(folder: Path, max_tokens: int) -> Tokenizer:
    """The tokenizer of a prepared model."""
    pieces = folder / "sentencepiece.bpe.model"
    if pieces.exists():
        return _SentencePieceTokenizer(pieces, max_tokens)
    return _HuggingFaceTokenizer(folder / "tokenizer.json", max_tokens)


class _HuggingFaceTokenizer:
    def __init__(self, path: Path, max_tokens: int) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_buffer(path.read_bytes())
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)

    def tokenize(self, text: str, pair: str | None) -> Tokens:
        encoding = self._tokenizer.encode(text, pair)
        return Tokens(encoding.ids, encoding.type_ids)


class _SentencePieceTokenizer:
    def __init__(self, path: Path, max_tokens: int) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_proto=path.read_bytes())
        self._max_tokens = max_tokens

    def tokenize(self, text: str, pair: str | None) -> Tokens:
        body = self._ids(text)
        if pair is not None:
            first_half = body[: self._max_tokens // 2]
            body = [*first_half, _END, _END, *self._ids(pair)]
        room = self._max_tokens - len((_START, _END))
        ids = [_START, *body[:room], _END]
        return Tokens(ids, types=[0] * len(ids))

    def _ids(self, text: str) -> list[int]:
        return [_UNKNOWN if piece == _UNKNOWN_PIECE else piece + 1 for piece in self._processor.encode(text)]

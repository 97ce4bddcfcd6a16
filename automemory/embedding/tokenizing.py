"""Turns a text, or a pair of texts, into the tokens that a model reads."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, Protocol

from automemory.embedding.byte_pairs import BytePairs, load_byte_pairs

# XLM-RoBERTa's special tokens. Each of its other ids is SentencePiece's plus one.
_START = 0
_END = 2
_UNKNOWN = 3
_UNKNOWN_PIECE = 0


class Tokens(NamedTuple):
    """The id of each token, and its type: which text of a pair it belongs to."""

    ids: list[int]
    types: list[int]


class _Letter(NamedTuple):
    """A token before any merge. A special one belongs to no text and no word."""

    sequence: int | None
    word: int | None
    text: str
    id: int
    type: int


class Tokenizer(Protocol):
    """Splits text as one model expects."""

    def tokenize(self, text: str, pair: str | None) -> Tokens:
        """The tokens with their special ones, unpadded, and cut to the length that the model takes."""


def load_tokenizer(folder: Path, max_tokens: int) -> Tokenizer:
    """The tokenizer of a prepared model."""
    pieces = folder / "sentencepiece.bpe.model"
    if pieces.exists():
        return _SentencePieceTokenizer(pieces, max_tokens)
    whole = folder / "tokenizer.json"
    if pairs := load_byte_pairs(whole):
        return _BytePairTokenizer(pairs, max_tokens)
    return _HuggingFaceTokenizer(whole, max_tokens)


class _HuggingFaceTokenizer:
    def __init__(self, path: Path, max_tokens: int) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_buffer(path.read_bytes())
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)

    def tokenize(self, text: str, pair: str | None) -> Tokens:
        encoding = self._tokenizer.encode(text, pair)
        return Tokens(encoding.ids, encoding.type_ids)


class _BytePairTokenizer:
    """Gives the tokens that `_HuggingFaceTokenizer` would, without loading the vocabulary."""

    def __init__(self, pairs: BytePairs, max_tokens: int) -> None:
        import tokenizers

        self._splitter = tokenizers.Tokenizer.from_str(pairs.splitter)
        self._pairs = pairs
        self._max_tokens = max_tokens

    def tokenize(self, text: str, pair: str | None) -> Tokens:
        split = self._splitter.encode(text, pair)
        letters = map(_Letter, split.sequence_ids, split.word_ids, split.tokens, split.ids, split.type_ids)
        parts = []  # each text, and each run of special tokens around them
        texts = []
        for sequence, run in groupby(letters, attrgetter("sequence")):
            if sequence is None:
                parts.append([(letter.id, letter.type) for letter in run])
            else:
                parts.append(self._merged(run))
                texts.append(parts[-1])
        texts.sort(key=len)  # When both are cut, the one that was longer keeps the odd token.
        for _ in range(sum(map(len, parts)) - self._max_tokens):
            max(texts, key=len).pop()
        kept = [token for part in parts for token in part]
        return Tokens(ids=[number for number, _ in kept], types=[kind for _, kind in kept])

    def _merged(self, letters: Iterable[_Letter]) -> list[tuple[int, int]]:
        """The id and the type of each of a text's tokens."""
        tokens = []
        for _, run in groupby(letters, attrgetter("word")):
            word = list(run)
            ids = self._pairs.encode("".join(letter.text for letter in word), [letter.id for letter in word])
            tokens += [(number, word[0].type) for number in ids]
            if len(tokens) > self._max_tokens:
                break
        return tokens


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

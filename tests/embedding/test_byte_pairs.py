"""Looking the vocabulary up on disk gives the tokens that the library gives with all of it in memory."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers, processors, trainers

from automemory.embedding.byte_pairs import load_byte_pairs
from automemory.embedding.tokenizing import Tokens, load_tokenizer

PARTS = ["a", "b", "ab", "kiln", " ", "  ", "\n", "窑", "é", "😀", "'s", "7", "<s>", "<mask>"]
MAX_TOKENS = 24


def texts(most_parts):
    return st.lists(st.sampled_from(PARTS) | st.characters(codec="utf-8"), max_size=most_parts).map("".join)


def trained():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(vocab_size=500, initial_alphabet=pre_tokenizers.ByteLevel.alphabet())
    chance = random.Random(1)
    tokenizer.train_from_iterator(["".join(chance.choices(PARTS, k=30)) for _ in range(200)], trainer)
    tokenizer.add_special_tokens(["<s>", "</s>", AddedToken("<mask>", lstrip=True)])
    specials = [(token, tokenizer.token_to_id(token)) for token in ("<s>", "</s>")]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", "<s> $A </s> $B:1 </s>:1", specials)
    return json.loads(tokenizer.to_str())


@pytest.fixture(scope="module", params=["merges in pairs", "merges as text", "whole words first"])
def both(request, tmp_path_factory):
    """Our tokenizer and the library's, for one file."""
    content = trained()
    model = content["model"]
    if request.param == "merges as text":
        model["merges"] = [" ".join(pair) for pair in model["merges"]]
    if request.param == "whole words first":
        model.update(ignore_merges=True, merges=model["merges"][::2])
    path = tmp_path_factory.mktemp("model") / "tokenizer.json"
    path.write_text(json.dumps(content))
    assert load_byte_pairs(path)
    theirs = Tokenizer.from_file(str(path))
    theirs.enable_truncation(MAX_TOKENS)
    return load_tokenizer(path.parent, MAX_TOKENS), theirs


@given(text=texts(60), pair=st.none() | texts(4), swapped=st.booleans())
def test_the_tokens_are_those_of_the_library(both, text, pair, swapped):
    ours, theirs = both
    if swapped and pair is not None:
        text, pair = pair, text
    expected = theirs.encode(text, pair)
    assert ours.tokenize(text, pair) == Tokens(expected.ids, expected.type_ids)


@pytest.mark.parametrize("text", ["ab" * 5000, "a" * 41, " " * 300, "kiln ab " * 100])
def test_a_long_text_is_cut_where_the_library_cuts_it(both, text):
    ours, theirs = both
    assert ours.tokenize(text, None).ids == theirs.encode(text).ids
    assert ours.tokenize("a kiln", text).ids == theirs.encode("a kiln", text).ids


def test_a_tokenizer_with_other_options_is_left_to_the_library(tmp_path):
    tokenizer = Tokenizer(models.BPE({"?": 0, "a": 1, "aa": 2}, [("a", "a")], unk_token="?"))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert load_tokenizer(tmp_path, MAX_TOKENS).tokenize("aab", None).ids == [2, 0]

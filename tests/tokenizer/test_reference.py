"""Ids and text are those of Hugging Face's `tokenizers`."""

import random

import families
import pytest
from families import CORNERS, FAMILIES, byte_tokenizer, split, strings_for, then_bytes
from runners import Ours, assert_same, needs_original, reference, reference_ids

each_family = pytest.mark.parametrize("family", FAMILIES)


def assert_encodes_alike(description, folder, texts):
    ids = Ours(description, folder)("encode", texts)
    assert_same(texts, ids, reference_ids(description, texts))


def some_ids(description):
    """Those of real text, and random ones, which cut characters and pass the vocabulary's end."""
    rng = random.Random(0)
    limit = len(description["model"]["vocab"]) + 20
    randoms = [rng.choices(range(limit), k=rng.randrange(8)) for _ in range(2000)]
    return reference_ids(description, strings_for(description, 2000)) + randoms


@each_family
def test_encoding(family, tmp_path):
    description = FAMILIES[family]()
    assert_encodes_alike(description, tmp_path, strings_for(description))


@each_family
def test_post_processing(family, tmp_path):
    description = FAMILIES[family]()
    theirs, texts = reference(description), strings_for(description, 20)
    found = Ours(description, tmp_path)("post_process", reference_ids(description, texts))
    assert_same(texts, found, [theirs.encode(text).ids for text in texts])


@each_family
def test_decoding(family, tmp_path):
    description = FAMILIES[family]()
    theirs = reference(description)
    lists = some_ids(description)
    whole, skipped, streamed = zip(*Ours(description, tmp_path)("decode", lists), strict=True)
    assert_same(lists, whole, [theirs.decode(ids, skip_special_tokens=False) for ids in lists])
    assert_same(lists, skipped, [theirs.decode(ids, skip_special_tokens=True) for ids in lists])
    # A stream cannot take back the valid start of a run of fallback bytes.
    falls_back = description["model"].get("byte_fallback")
    for ids, found, expected in zip(lists, streamed, skipped, strict=True):
        assert found == expected or (falls_back and "\ufffd" in expected), ids


@each_family
def test_pieces_join_and_plain_ones_give_no_special_token(family, tmp_path):
    description = FAMILIES[family]()
    ours, texts = Ours(description, tmp_path), strings_for(description, 2000)
    halves = [(text[: len(text) // 2], text[len(text) // 2 :]) for text in texts]
    whole = ours("encode", texts)
    assert_same(texts, ours("encode_pieces", [[(a, True), (b, True)] for a, b in halves]), whole)

    special = {
        token["id"]
        for token in description["added_tokens"]
        if token["special"] and token["content"] != description["model"].get("unk_token")
    }
    plain = ours("encode_pieces", [[(a, False), (b, False)] for a, b in halves])
    assert any(special.intersection(ids) for ids in whole)
    assert not any(special.intersection(ids) for ids in plain)


@pytest.mark.parametrize("family", ["qwen", "tekken"])
def test_plain_text_is_encoded_as_if_there_were_no_special_tokens(family, tmp_path):
    description = FAMILIES[family]()
    texts = strings_for(description, 2000)
    found = Ours(description, tmp_path)("encode_pieces", [[(text, False)] for text in texts])
    for token in description["added_tokens"]:
        if token["special"]:
            token["content"] += " is never found"
    assert_same(texts, found, reference_ids(description, texts))


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize(
    "behavior", ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
)
def test_ways_to_split(behavior, invert, tmp_path):
    description = byte_tokenizer(then_bytes(split(r"\s|th", behavior, invert)))
    assert_encodes_alike(description, tmp_path, strings_for(description, 500))


def random_regex(rng, depth=2):
    def item():
        if depth and rng.random() < 0.3:
            atom = f"(?:{random_regex(rng, depth - 1)})"
        else:
            atom = rng.choice(["a", "b", "c", ".", "[ab]", "[^a]", r"\s", r"\S", r"[\P{L}c]"])
        return atom + rng.choice(["", "", "+", "{2}", "{1,2}"])

    def branch():
        optional = rng.choice(["", "a*", "b?", "(?:ab|a)*", r"\s{0,2}"])
        return optional + item() + rng.choice(["", item(), "(?!a)", r"(?=\s)", "c?"])

    return "|".join(branch() for _ in range(rng.randint(1, 3)))


def test_random_patterns(tmp_path):
    rng = random.Random(0)
    texts = ["".join(rng.choices("aabbc \n", k=8)) for _ in range(100)]
    words = ["".join(rng.choices("aabbc \n", k=length)) for length in [2, 3, 4] * 100]
    model = families.byte_bpe(map(families.as_bytes, words), ignore_merges=True)
    for _ in range(60):
        pre_tokenizer = then_bytes(split(random_regex(rng, 1), rng.choice(["Isolated", "Removed"])))
        assert_encodes_alike(byte_tokenizer(pre_tokenizer, model=model), tmp_path, texts)


@needs_original
@pytest.mark.parametrize("corner", CORNERS)
def test_corners(corner, tmp_path):
    description = CORNERS[corner]()
    assert_encodes_alike(description, tmp_path, strings_for(description, 2000))


@pytest.mark.parametrize("family", ["llama3", "qwen", "llama2", "bert_uncased"])
def test_long_words(family, tmp_path):
    texts = [unit * 20_000 + "x" for unit in ["the", " ", " \n", "1", "\u0301\u0323"]]
    assert_encodes_alike(FAMILIES[family](), tmp_path, texts)

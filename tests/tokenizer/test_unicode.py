"""Every character is classed, normalized and lowered as in `tokenizers`."""

import families
import pytest
from families import (
    added,
    bert_normalizer,
    byte_tokenizer,
    every_character,
    part,
    split,
    then_bytes,
)
from runners import Ours, assert_same, needs_original, reference_ids

BYTES = {"type": "BPE", "vocab": families.numbered(families.BYTE_CHARACTERS.values()), "merges": []}


def assert_alike(description, pattern, folder):
    texts = every_character(pattern)
    ids = Ours(description, folder)("encode", texts)
    assert_same(texts, ids, reference_ids(description, texts))


@pytest.mark.parametrize(
    "regex",
    [
        r"\p{L}",
        r"[\p{Lu}\p{Lm}\p{N}]",
        r"[\p{Ll}\p{Lm}\p{M}]",
        r"[\p{P}\d]",
        r"[\p{S}\s]",
        "(?i:[sk])",
    ],
)
def test_classes(regex, tmp_path):
    description = byte_tokenizer(then_bytes(split(regex, "Removed")), model=BYTES)
    assert_alike(description, "{0}", tmp_path)


@needs_original
def test_word_characters(tmp_path):
    description = byte_tokenizer(then_bytes(), [added("@@", "single_word")], BYTES)
    assert_alike(description, "{0}@@ ", tmp_path)


@needs_original
@pytest.mark.parametrize(
    ("normalizer", "pattern"),
    [
        (part("NFC"), "{0} {1} a\u0345{0}\u0334 "),
        (part("NFD"), "{0}"),
        (bert_normalizer(lowercase=True), "{0}"),
    ],
)
def test_normalizers(normalizer, pattern, tmp_path):
    description = byte_tokenizer(then_bytes(), model=BYTES, normalizer=normalizer)
    assert_alike(description, pattern, tmp_path)


@needs_original
@pytest.mark.parametrize(
    "pre_tokenizer", [part("BertPreTokenizer"), part("Digits", individual_digits=True)]
)
def test_pre_tokenizers(pre_tokenizer, tmp_path):
    model = families.word_piece() | {"vocab": {"[UNK]": 0, "a": 1}, "max_input_chars_per_word": 1}
    assert_alike(families.tokenizer(model, pre_tokenizer=pre_tokenizer), "a{0}a.1", tmp_path)

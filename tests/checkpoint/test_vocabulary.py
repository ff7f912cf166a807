"""GGUF's vocabularies, as the `tokenizers` package reads the tokenizer.json made of them."""

import json
from pathlib import Path

import pytest
from gguf import TokenType
from gguf_files import write_gguf
from tokenizers import Tokenizer

NORMAL, CONTROL = int(TokenType.NORMAL), int(TokenType.CONTROL)
# How a byte-level vocabulary spells the 256 bytes.
BYTES = [chr(code) for code in [*range(33, 127), *range(161, 173), *range(174, 324)]]


def write_vocabulary(model, tokens, architecture="llama", **keys):
    """`tokens` gives each one's type."""
    types = [int(kind) for kind in tokens.values()]
    keys |= {"model": model, "tokens": list(tokens), "token_type": types}
    keys = {f"tokenizer.ggml.{key}": value for key, value in keys.items()}
    return write_gguf(architecture, keys=keys | {"tokenizer.chat_template": "{{ x }}"})


def byte_level(pre, **keys):
    merges = ["1 2", "12 3", "123 4", "Ġ a", "a B", "' S", "Ã ©"]
    tokens = dict.fromkeys(BYTES + [merge.replace(" ", "") for merge in merges] + ["xyz"], NORMAL)
    tokens |= {"<s>": CONTROL, "<|im_end|>": CONTROL, "<think>": TokenType.USER_DEFINED}
    tokens |= {"[PAD]": TokenType.UNUSED}
    keys = {"pre": pre, "merges": merges, "bos_token_id": 264, "eos_token_id": 264} | keys
    return write_vocabulary("gpt2", tokens, **keys)


class Translated:
    def __init__(self, driver, path):
        self.answer = driver.open(path, tokenizer=True)
        self.json = json.loads(self.answer["tokenizer"])
        Path("tokenizer.json").write_text(self.answer["tokenizer"], encoding="utf-8")
        tokenizer = Tokenizer.from_file("tokenizer.json")
        # From version 1 on, only a compiled one encodes.
        self.tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def pieces(self, text):
        names = {number: name for name, number in self.json["model"]["vocab"].items()}
        return " ".join(names[number] for number in self.tokenizer.encode(text).ids)

    def round_trip(self, text):
        return self.tokenizer.decode(self.tokenizer.encode(text).ids)


@pytest.mark.parametrize(
    ("pre", "pieces"),
    [
        ("gpt-2", "x y z 1234 Ġa B ' S e Ì ģ"),
        ("smollm", "x y z 1 2 3 4 Ġa B ' S e Ì ģ"),
        ("qwen2", "x y z 1 2 3 4 Ġa B 'S Ã©"),
        ("llama-bpe", "<s> xyz 123 4 Ġa B 'S e Ì ģ"),
        ("tekken", "<s> xyz 1 2 3 4 Ġa B 'S e Ì ģ"),
    ],
)
def test_each_family_splits_in_its_own_way(driver, pre, pieces):
    translated = Translated(driver, byte_level(pre))
    assert translated.pieces("xyz1234 aB'Se\u0301") == pieces
    text = 'a "b" \\ \t\n 日本 🙂'
    assert translated.round_trip(text) == text


def test_special_tokens(driver):
    translated = Translated(driver, byte_level("qwen2", add_bos_token=True))
    assert translated.pieces("a<|im_end|><think>") == "<s> a <|im_end|> <think>"
    added = {token["content"]: token["special"] for token in translated.json["added_tokens"]}
    assert added == {"<s>": True, "<|im_end|>": True, "<think>": False}
    assert "[PAD]" not in translated.json["model"]["vocab"]
    assert translated.answer["special_tokens"] == {"bos_token": "<s>", "eos_token": "<s>"}
    assert translated.answer["end_tokens"] == [264, 265]
    assert translated.answer["chat_template"] == "{{ x }}"


def test_sentence_piece_merges_by_score(driver):
    tokens = {"<unk>": TokenType.UNKNOWN, "<s>": CONTROL, "</s>": CONTROL}
    tokens |= {f"<0x{byte:02X}>": TokenType.BYTE for byte in range(256)}
    pieces = {"ab": -3.0, "bc": -1.0, "▁a": -2.0} | dict.fromkeys("▁abc\r", -9.0)
    scores = [0.0] * len(tokens) + list(pieces.values())
    tokens |= dict.fromkeys(pieces, NORMAL)
    translated = Translated(driver, write_vocabulary("llama", tokens, scores=scores))
    assert translated.pieces("abc cabé\r") == "<s> ▁a bc ▁ c ab <0xC3> <0xA9> \r"
    assert translated.round_trip("abc  cabé") == "abc  cabé"
    path = write_vocabulary("llama", tokens, scores=scores, add_space_prefix=False)
    assert Translated(driver, path).pieces("abc") == "<s> a bc"
    assert translated.pieces("a</s>a") == "<s> ▁a </s> ▁a"
    scheme = {"metaspace.prepend_scheme": "first", "clean_spaces": False}
    path = write_vocabulary("llama", tokens, scores=scores, **scheme)
    assert Translated(driver, path).pieces("a</s>a") == "<s> ▁a </s> a"


def test_word_piece_is_cased_if_it_has_capitals(driver):
    tokens = dict.fromkeys(["[UNK]", "[CLS]", "[SEP]"], CONTROL)
    tokens |= dict.fromkeys(["▁a", "▁play", "ing", "▁!"], NORMAL)
    uncased = Translated(driver, write_vocabulary("bert", tokens, "bert"))
    assert uncased.pieces("A pláying! z") == "[CLS] a play ##ing ! [UNK] [SEP]"
    cased = Translated(driver, write_vocabulary("bert", tokens | {"▁A": NORMAL}, "bert"))
    assert cased.pieces("A pláying") == "[CLS] A [UNK] [SEP]"


def test_refusals(driver):
    def error(path):
        return driver.error(path, tokenizer=True)

    assert "tokenizer.ggml.pre = 'falcon' is not supported" in error(byte_level("falcon"))
    assert "tokenizer.ggml.pre is missing" in error(byte_level(None))
    assert "'tokenizer.ggml.novel' is not supported" in error(byte_level("gpt-2", novel=1))
    assert "eos_token_id is 999, but" in error(byte_level("gpt-2", eos_token_id=999))
    assert "merges[0] is not two tokens" in error(byte_level("gpt-2", merges=["ab"]))
    assert "model = 't5' is not supported" in error(write_vocabulary("t5", {"a": NORMAL}))
    assert "tokens[0] is not valid UTF-8" in error(write_vocabulary("gpt2", {b"\xff": NORMAL}))
    assert "has no vocabulary" in error(write_gguf())

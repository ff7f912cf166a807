"""The generated C gives what the C++ gives."""

import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from families import BPE_FAMILIES, CORNERS, FAMILIES, every_character, part, strings_for
from runners import Ours, assert_same

STRICT = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
CHECKED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
WRITABLE = BPE_FAMILIES | {name: CORNERS[name] for name in CORNERS if "lower" not in name}


class InC:
    def __init__(self, ours, compiler="cc", flags=()):
        folder = ours.file.parent
        (source,) = ours("c_source", [None])
        (folder / "tokenizer.c").write_text(source)
        self.program = folder / "program"
        main = Path(__file__).parent / "driver/c_main.c"
        subprocess.run(
            [compiler, *STRICT, *flags, "-I", folder, main, "-o", self.program], check=True
        )

    def numbers(self, request, *arguments):
        output = subprocess.check_output([self.program, *arguments], input=request)
        return [list(map(int, line.split())) for line in output.splitlines()]

    def encode_pieces(self, inputs):
        request = bytearray()
        for pieces in inputs:
            pieces = [(text.encode(errors="surrogateescape"), may) for text, may in pieces]
            text = b"".join(text for text, _ in pieces)
            flags = b"".join(bytes([not may]) * len(text) for text, may in pieces)
            request += struct.pack("I", len(text)) + text + flags
        return self.numbers(request)


def whole(texts):
    return [[(text, True)] for text in texts]


def in_pieces(text, rng):
    start, end = sorted(rng.choices(range(len(text) + 1), k=2))
    return [(piece, rng.random() < 0.5) for piece in (text[:start], text[start:end], text[end:])]


@pytest.mark.parametrize("family", WRITABLE)
def test_ids_and_bytes(family, tmp_path):
    description = WRITABLE[family]()
    ours, rng = Ours(description, tmp_path), random.Random(0)
    # The sanitisers are slow, and the corners reach nearly all the code.
    in_c = InC(ours, flags=CHECKED if family in CORNERS else ())
    texts = strings_for(description, 1000 if family in CORNERS else 10_000)
    inputs = whole(texts) + [in_pieces(text, rng) for text in texts[:2000]]
    assert_same(inputs, in_c.encode_pieces(inputs), ours("encode_pieces", inputs))

    ids = [*description["model"]["vocab"].values(), *(t["id"] for t in description["added_tokens"])]
    expected = [[special, *data] for data, special in ours("describe", range(max(ids) + 1))]
    assert in_c.numbers(b"", "describe") == expected


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_optimised(compiler, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    ours = Ours(FAMILIES["qwen"](), tmp_path)
    in_c = InC(ours, compiler, ["-O2"])
    long_words = [unit * 20_000 for unit in ["the", " ", "\u0301\u0323"]]
    inputs = whole(every_character("{0} {1}\u0345{0}\u0334") if compiler == "gcc" else long_words)
    assert_same(inputs, in_c.encode_pieces(inputs), ours("encode_pieces", inputs))

    invalid = [b"\x80", b"a\xc3", b"\xc0\x80", b"\xe2a\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"]
    texts = [data.decode(errors="surrogateescape") for data in invalid]
    assert in_c.encode_pieces(whole(texts)) == [[-1]] * len(texts)


def test_every_name_is_static_and_prefixed(tmp_path):
    (source,) = Ours(FAMILIES["qwen"](), tmp_path)("c_source", [None])
    (tmp_path / "tokenizer.c").write_text(source)
    subprocess.run(["cc", "-c", "tokenizer.c"], cwd=tmp_path, check=True)
    symbols = subprocess.check_output(["nm", "--defined-only", tmp_path / "tokenizer.o"], text=True)
    for _, kind, name in map(str.split, symbols.splitlines()):
        is_local_to_a_function = "." in name
        assert kind.islower() and (name.startswith("dojo_tokenizer_") or is_local_to_a_function)
    assert "#define" not in source


@pytest.mark.parametrize(
    ("family", "change", "name"),
    [
        ("bert_cased", {}, "a WordPiece model"),
        ("gpt2", {"normalizer": part("Lowercase")}, "the step Lowercase"),
        ("gpt2", {"pre_tokenizer": part("BertPreTokenizer")}, "the step BertPreTokenizer"),
    ],
)
def test_refusals(family, change, name, tmp_path):
    with pytest.raises(AssertionError, match=f"with {name} cannot be written as C"):
        Ours(FAMILIES[family]() | change, tmp_path)("c_source", [None])

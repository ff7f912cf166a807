"""Dojo's tokenizer and Hugging Face's, each made from the content of a tokenizer.json."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import tokenizers

DRIVER = os.environ.get(
    "DOJO_TOKENIZER_DRIVER", Path(__file__).parents[2] / "build/tests/tokenizer_driver"
)
# Dojo follows the line that `transformers` uses. The rewrite differs in corners.
IS_REWRITE = not tokenizers.__version__.startswith("0.")
needs_original = pytest.mark.skipif(IS_REWRITE, reason="tokenizers 1.x differs here")


class Ours:
    def __init__(self, description, folder):
        self.file = folder / "tokenizer.json"
        self.file.write_text(json.dumps(description))

    def __call__(self, job, inputs):
        request = json.dumps(list(inputs)).encode()
        result = subprocess.run([DRIVER, self.file, job], input=request, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        return json.loads(result.stdout)


def reference(description):
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(description))
    return tokenizer.compile() if IS_REWRITE else tokenizer


def reference_ids(description, texts):
    theirs = reference(description)
    return [theirs.encode(text, add_special_tokens=False).ids for text in texts]


def assert_same(inputs, found, expected):
    wrong = [case for case in zip(inputs, found, expected, strict=True) if case[1] != case[2]]
    shortest = min(wrong, key=lambda case: len(str(case)), default=None)
    assert len(wrong) == 0, f"(input, found, expected) = {shortest!a}"

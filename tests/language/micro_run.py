"""A model small enough to train in a test. All runs of one kind share a library."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

CONFIG = {
    "model_type": "llama",
    "vocab_size": 258,
    "hidden_size": 8,
    "intermediate_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 80,
    "tie_word_embeddings": True,
    "initializer_range": 0.2,
}
TEXT = "".join(f"{n} and {n % 7} make {n + n % 7}.\n" for n in range(200))
BATCH, CONTEXT = 4, 70
SHAPE = f"--batch {BATCH} --context {CONTEXT} --threads 1"
TRAIN = f"train config.json --data text.txt {SHAPE}"


def write_inputs():
    Path("config.json").write_text(json.dumps(CONFIG))
    Path("text.txt").write_text(TEXT)


def files_in(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def weights_in(folder):
    return load_file(Path(folder, "model.safetensors"))


def losses_of(lm, ids):
    """Of each token but the first."""
    logits = lm.logits(ids[:-1]).astype(np.float64)
    return np.log(np.exp(logits).sum(-1)) - logits[np.arange(len(logits)), ids[1:]]

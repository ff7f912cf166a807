"""Writes the first inputs of the fuzzers of checkpoints, under FOLDER/gguf and FOLDER/safetensors.

usage: seeds.py FOLDER
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
from gguf import GGMLQuantizationType as Kind
from gguf_files import random_blocks, write_gguf
from safetensors.numpy import save

TOKENS = ["[UNK]", "[CLS]", "[SEP]", "a", "b", "ab"]


def write_gguf_seeds():
    models = [("llama", "llama"), ("qwen3", "gpt2"), ("gpt2", "gpt2"), ("bert", "bert")]
    kinds = "F16 Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q4_K Q5_K Q6_K".split()
    for number, kind in enumerate(kinds):
        architecture, model = models[number % len(models)]
        vocabulary = {"model": model, "pre": "qwen2", "tokens": TOKENS, "merges": ["a b"]}
        vocabulary |= {"scores": [0.0] * 6, "token_type": [2, 3, 3, 1, 1, 1], "bos_token_id": 1}
        keys = {f"tokenizer.ggml.{key}": value for key, value in vocabulary.items()}
        tensors = {
            "token_embd.weight": (random_blocks(Kind[kind], 1, 256), Kind[kind]),
            "blk.0.attn_output.bias" if architecture == "gpt2" else "blk.0.attn_q.bias": np.ones(
                8, "f4"
            ),
        }
        write_gguf(architecture, {"pooling_type": 1}, tensors, keys).rename(f"gguf/{kind}")


def write_safetensors_seeds():
    """Each is a config.json, a zero byte, and the weights."""
    weights = {"num_bits": 4, "type": "int", "symmetric": True, "group_size": 8}
    quantisation = {
        "quant_method": "compressed-tensors",
        "config_groups": {"g": {"weights": weights}},
    }
    config = json.dumps({"quantization_config": quantisation, "eos_token_id": [1]}).encode()
    scales = {"a.weight_scale": np.ones((1, 2), "f2"), "b": np.ones(2, "f4")}
    packed = {"a.weight_packed": np.ones((1, 2), "i4"), "a.weight_shape": np.array([1, 16])}
    for name, codes in ("packed", packed), ("plain", {"a.weight": np.ones((1, 16), "i1")}):
        Path("safetensors", name).write_bytes(
            config + b"\0" + save(scales | codes, {"format": "pt"})
        )


if __name__ == "__main__":
    for format in "gguf", "safetensors":
        Path(sys.argv[1], format).mkdir(parents=True, exist_ok=True)
    os.chdir(sys.argv[1])
    write_gguf_seeds()
    write_safetensors_seeds()

"""Tiny GGUF files, written by the `gguf` package."""

from pathlib import Path

import gguf
import numpy as np

SIZES = {
    "block_count": 1,
    "context_length": 16,
    "embedding_length": 32,
    "feed_forward_length": 64,
    "attention.head_count": 4,
}


def write_gguf(architecture="llama", settings=None, tensors=None, keys=None, **options):
    """A tensor is an array, or its bytes and their type. A value of None leaves a key out."""
    path = Path("tiny.gguf")
    writer = gguf.GGUFWriter(path, architecture, **options)
    norm = "layer_norm_epsilon" if architecture in ("gpt2", "bert") else "layer_norm_rms_epsilon"
    settings = SIZES | {f"attention.{norm}": 1e-5} | (settings or {})
    keys = {f"{architecture}.{name}": value for name, value in settings.items()} | (keys or {})
    for key, value in keys.items():
        if value is not None:
            writer.add_key_value(key, value, gguf.GGUFValueType.get_type(value))
    defaults = {"token_embd.weight": np.ones((8, 32), np.float32)}
    if architecture == "bert":
        defaults["token_types.weight"] = np.ones((2, 32), np.float32)
    for name, tensor in (defaults | (tensors or {})).items():
        data, kind = tensor if isinstance(tensor, tuple) else (tensor, None)
        writer.add_tensor(name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def random_blocks(kind, rows, columns):
    """Any bytes whose values are finite."""
    elements, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = np.random.default_rng(kind).integers(0, 256, (2 * rows * columns, size), np.uint8)
    with np.errstate(all="ignore"):
        is_finite = np.isfinite(gguf.dequantize(blocks, kind)).all(axis=1)
    return blocks[is_finite][: rows * columns // elements].reshape(rows, -1)

"""Weights of 8 and 4 bits, from a flag, a GGUF file or `dojo quantize`."""

from pathlib import Path

import gguf
import numpy as np
from tiny_llama import CONFIG, logits_of, relative_error, weights_for

import tensordojo as td

TEXT = "The quick brown fox jumps over the lazy dog, and then it naps in the sun. " * 30


def write_gguf(path, kinds):
    """`kinds` has a type for some of the modules. Returns the weights that it stands for."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(CONFIG["num_hidden_layers"])
    writer.add_context_length(CONFIG["max_position_embeddings"])
    writer.add_embedding_length(CONFIG["hidden_size"])
    writer.add_feed_forward_length(CONFIG["intermediate_size"])
    writer.add_head_count(CONFIG["num_attention_heads"])
    writer.add_head_count_kv(CONFIG["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(CONFIG["rms_norm_eps"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, CONFIG["num_hidden_layers"])
    weights = {}
    for name, weight in weights_for(CONFIG).items():
        own = name.split(".")[-2]
        kind = gguf.GGMLQuantizationType[kinds.get(own, "F32")]
        stored = gguf.quantize(weight, kind)
        weights[name] = gguf.dequantize(stored, kind)
        if own in ("q_proj", "k_proj"):
            # GGUF puts the two halves of a head in pairs.
            stored = stored.reshape(-1, 2, 8, stored.shape[1]).swapaxes(1, 2).reshape(stored.shape)
        writer.add_tensor(names.get_name(name, [".weight"]), stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return weights


def test_a_gguf_file_gives_the_logits_of_its_weights(dojo):
    kinds = {"embed_tokens": "Q4_0", "lm_head": "Q8_0", "q_proj": "Q5_0", "k_proj": "F16"}
    kinds |= {"v_proj": "BF16", "o_proj": "Q4_1", "up_proj": "Q4_0", "gate_proj": "Q4_0"}
    weights = write_gguf("tiny.gguf", kinds)
    lm = td.LanguageModel("tiny.gguf")
    for count in (1, 9, 70):
        ids = np.random.default_rng(count).integers(258, size=count)
        # The activations of the products with 4 bits have 8.
        assert relative_error(lm.logits(ids), logits_of(weights, ids)) < 0.02


def test_calibration_beats_rounding_to_nearest(dojo, tiny, lm):
    ids = lm.encode(TEXT[:300])
    exact = logits_of(weights_for(CONFIG), ids)
    nearest = td.LanguageModel(tiny, "int4")
    assert nearest.weight_bytes < 0.22 * lm.weight_bytes
    error = relative_error(nearest.logits(ids), exact)
    assert error < 0.35

    report = dojo.json(f"quantize {tiny} --weights int4 -o nearest")
    assert report["matrices"] == 16
    np.testing.assert_array_equal(td.LanguageModel("nearest").logits(ids), nearest.logits(ids))

    Path("text.txt").write_text(TEXT)
    dojo(f"quantize {tiny} --weights int4 --calibration text.txt -o calibrated")
    assert relative_error(td.LanguageModel("calibrated").logits(ids), exact) < 0.6 * error


def test_quantize_keeps_what_it_is_told_to(dojo, tiny):
    assert dojo.json(f"quantize {tiny} --weights int8 --keep '*mlp*' -o out")["matrices"] == 10
    assert "matches no matrix" in dojo.error(f"quantize {tiny} --weights int8 --keep mlp -o out")
    Path("short.txt").write_text("Too short.")
    message = dojo.error(f"quantize {tiny} --weights int8 --calibration short.txt -o other")
    assert "short.txt" in message and not Path("other").exists()

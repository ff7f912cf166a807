"""GGUF's tensors and settings, against the `gguf` package."""

import struct
from pathlib import Path

import gguf
import numpy as np
import pytest
from gguf import GGMLQuantizationType as Kind
from gguf_files import random_blocks, write_gguf

DOWN = "model.layers.0.mlp.down_proj.weight"
# The codes' type, the group and the scales' type.
QUANTISED = {
    "Q8_0": ("i8", 32, "f16"),
    "Q4_0": ("i4", 32, "f16"),
    "Q4_1": ("i4", 32, "f32"),
    "Q5_0": ("i8", 32, "f16"),
    "Q5_1": ("i8", 32, "f16"),
    "Q4_K": ("i4", 32, "f32"),
    "Q5_K": ("i8", 32, "f32"),
    "Q6_K": ("i8", 16, "f32"),
}


@pytest.mark.parametrize("name", ["F32", "F16", "BF16"])
def test_floats_keep_their_type(driver, name):
    data = gguf.quantize(np.random.default_rng(0).normal(size=(3, 5)).astype("f4"), Kind[name])
    path = write_gguf(tensors={"blk.0.ffn_down.weight": (data, Kind[name])})
    assert driver.open(path)["tensors"][DOWN]["type"] == name.lower()
    read = driver.arrays(path)[DOWN].astype("f4")
    np.testing.assert_array_equal(read, gguf.dequantize(data, Kind[name]))


@pytest.mark.parametrize("name", QUANTISED)
def test_random_blocks_have_the_values_that_gguf_gives(driver, name):
    data = random_blocks(Kind[name], 12, 512)
    path = write_gguf(tensors={"blk.0.ffn_down.weight": (data, Kind[name])})
    info = driver.open(path)["tensors"][DOWN]
    assert (info["format"], info["shape"], info["is_grouped"]) == (name, [12, 512], True)
    assert (info["type"], info["group"], info["scale_type"]) == QUANTISED[name]

    def in_groups(array):
        return array.astype("f4").reshape(12 * 512 // info["group"], -1)

    def part(which):
        return in_groups(driver.arrays(path, which)[DOWN])

    joined = part("scales") * part("codes") + (part("offsets") if info["has_offsets"] else 0)
    np.testing.assert_array_equal(part("values"), joined)
    expected = in_groups(gguf.dequantize(data, Kind[name]))
    # Only making codes of 0 to 15 signed rounds anything.
    tolerance = 2**-21 if name in ("Q4_1", "Q4_K") else 0
    assert (abs(joined - expected) <= tolerance * abs(expected).max(1, keepdims=True)).all()


def interleaved(array, heads):
    return array.reshape(heads, 2, -1, *array.shape[1:]).swapaxes(1, 2).reshape(array.shape)


@pytest.mark.parametrize("kind", [Kind.F32, Kind.Q4_0])
@pytest.mark.parametrize("architecture", ["llama", "qwen2"])
def test_only_llamas_q_and_k_are_permuted(driver, architecture, kind):
    stored, expected = {}, {}
    for name, heads in ("q", 4), ("k", 2), ("v", 2):
        bias = np.arange(heads * 8, dtype="f4")
        weight = gguf.quantize(np.outer(bias + 1, np.arange(32)).astype("f4"), kind)
        expected[f"model.layers.0.self_attn.{name}_proj.weight"] = gguf.dequantize(weight, kind)
        expected[f"model.layers.0.self_attn.{name}_proj.bias"] = bias
        if architecture == "llama" and name != "v":
            weight, bias = interleaved(weight, heads), interleaved(bias, heads)
        stored |= {f"blk.0.attn_{name}.weight": (weight, kind), f"blk.0.attn_{name}.bias": bias}
    read = driver.arrays(write_gguf(architecture, {"attention.head_count_kv": 2}, stored))
    for name, array in expected.items():
        np.testing.assert_array_equal(read[name], array)


LAYERS = {
    "qwen3": "attn_norm attn_q attn_k attn_v attn_q_norm attn_k_norm attn_output ffn_norm "
    "ffn_gate ffn_up ffn_down",
    "gpt2": "attn_norm attn_qkv attn_output ffn_norm ffn_up ffn_down",
    "bert": "attn_q attn_k attn_v attn_output attn_output_norm ffn_up ffn_down layer_output_norm",
}
OUTSIDE = {
    "qwen3": "token_embd output_norm output",
    "gpt2": "token_embd position_embd output_norm output",
    "bert": "token_embd position_embd token_types token_embd_norm",
}


@pytest.mark.parametrize("architecture", LAYERS)
def test_ggufs_own_table_maps_the_names_back(driver, architecture):
    modules = OUTSIDE[architecture].split() + [f"blk.0.{n}" for n in LAYERS[architecture].split()]
    tensors = {f"{name}.weight": np.full((2, 3), at, "f4") for at, name in enumerate(modules)}
    path = write_gguf(architecture, tensors=tensors)
    table = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], 1)
    read = driver.arrays(path)
    back = {table.get_name(name, [".weight"]): array[0, 0] for name, array in read.items()}
    assert back == {name: array[0, 0] for name, array in tensors.items()}
    for name, info in driver.open(path)["tensors"].items():
        assert info["is_transposed"] == (".c_" in name)


def test_llamas_config(driver):
    settings = {"attention.head_count_kv": 2, "attention.key_length": 16, "rope.freq_base": 1e5}
    settings |= {"rope.dimension_count": 16, "expert_count": 0}
    tensors = {"rope_freqs.weight": np.ones(8, "f4")}
    answer = driver.open(write_gguf("llama", settings, tensors, {"tokenizer.ggml.eos_token_id": 2}))
    assert (answer["name"], answer["end_tokens"]) == ("tiny", [2])
    assert "rope_freqs.weight" in answer["tensors"]
    assert answer["config"] == {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "vocab_size": 8,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 1,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 16,
        "max_position_embeddings": 16,
        "hidden_act": "silu",
        "rms_norm_eps": 1e-5,
        "rope_theta": 1e5,
        "rope_scaling": None,
        "attention_bias": False,
        "mlp_bias": False,
        "tie_word_embeddings": True,
        "bos_token_id": None,
        "eos_token_id": 2,
    }


def test_settings_are_passed_on_under_their_own_names(driver):
    def config(settings):
        return driver.open(write_gguf(settings=settings))["config"]

    assert config({"rope.scale_linear": 4.0})["rope_scaling"] == {
        "rope_type": "linear",
        "factor": 4,
    }
    yarn = {"rope.scaling.type": "yarn", "rope.scaling.factor": 2.0}
    assert config(yarn | {"rope.scaling.original_context_length": 8})["rope_scaling"] == {
        "rope_type": "yarn",
        "factor": 2,
        "original_max_position_embeddings": 8,
    }
    windowed = config({"attention.sliding_window": 4})
    assert (windowed["model_type"], windowed["sliding_window"]) == ("mistral", 4)
    pooling = driver.open(write_gguf("bert", {"pooling_type": 2}))["pooling"]
    assert (pooling["pooling_mode_cls_token"], pooling["pooling_mode_mean_tokens"]) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"architecture": "mamba"}, "the architecture 'mamba' is not supported"),
        ({"settings": {"expert_count": 8}}, "llama.expert_count = 8 is not supported"),
        ({"settings": {"logit_scale": 0.5}}, "'llama.logit_scale' is not supported"),
        ({"settings": {"rope.dimension_count": 4}}, "llama.rope.dimension_count = 4 is not"),
        ({"settings": {"rope.scaling.type": "longrope"}}, "'longrope' is not supported"),
        ({"settings": {"attention.causal": False}}, "llama.attention.causal = 0 is not"),
        ({"settings": {"attention.head_count": 0}}, "head_count must be at least 1"),
        ({"settings": {"attention.head_count": [4, 2]}}, "head_count must be one number"),
        ({"settings": {"block_count": None}}, "llama.block_count is missing"),
        ({"keys": {"split.count": 3}}, "one of 3 parts"),
        ({"keys": {"general.type": "adapter"}}, "'adapter', not a model"),
        ({"keys": {"general.alignment": 0}}, "must be a power of 2"),
        ({"tensors": {"blk.0.ssm_a.weight": np.ones(1, "f4")}}, "'blk.0.ssm_a.weight': Dojo knows"),
        ({"tensors": {"blk.0.attn_q.weight": np.ones((9, 2), "f4")}}, "9 rows are not pairs"),
        ({"endianess": gguf.GGUFEndian.BIG}, "big-endian"),
    ],
)
def test_refusals(driver, arguments, message):
    assert message in driver.error(write_gguf(**arguments))


@pytest.mark.parametrize("name", ["Q2_K", "Q3_K", "IQ4_NL", "IQ4_XS", "IQ2_XXS", "TQ1_0", "MXFP4"])
def test_other_types_are_refused_by_name(driver, name):
    data = np.zeros((1, gguf.GGML_QUANT_SIZES[Kind[name]][1]), np.uint8)
    path = write_gguf(tensors={"output.weight": (data, Kind[name])})
    assert f"'output.weight': the type {name} is not supported" in driver.error(path)


def test_versions_and_damage(driver):
    whole = write_gguf(tensors={"output.weight": np.ones((8, 32), "f4")}).read_bytes()

    def file_of(data):
        Path("x.gguf").write_bytes(data)
        return "x.gguf"

    assert len(driver.open(file_of(b"GGUF\2" + whole[5:]))["tensors"]) == 2
    assert "version 1 of GGUF" in driver.error(file_of(b"GGUF\1" + whole[5:]))
    for size in [*range(4, len(whole), 97), len(whole) - 1]:
        assert "truncated" in driver.error(file_of(whole[:size]))
    overlapping = whole.replace(struct.pack("<Q", 1024), struct.pack("<Q", 992))
    assert "'token_embd.weight' and 'output.weight' overlap" in driver.error(file_of(overlapping))
    assert "x.gguf: it is not a GGUF file" in driver.error(file_of(b""))
    pointer = b"version https://git-lfs.github.com/spec/v1\n"
    assert "x.gguf is a Git LFS pointer" in driver.error(file_of(pointer))

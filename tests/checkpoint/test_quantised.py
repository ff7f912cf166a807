"""Writing and reading folders in the compressed-tensors format."""

import json
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
import pytest
from gguf import GGMLQuantizationType as Kind
from gguf_files import random_blocks, write_gguf
from safetensors.numpy import load_file, save_file

RANDOM = np.random.default_rng(0)
NORM = np.arange(3, dtype="f2")


def packed(codes, bits):
    """As the format's reference does it: unsigned, and from the low bits of each word up."""
    in_word = 32 // bits
    unsigned = (codes.astype("i8") + 2 ** (bits - 1)).astype("u4")
    padded = np.pad(unsigned, [(0, 0), (0, -codes.shape[1] % in_word)])
    shifted = padded.reshape(len(codes), -1, in_word) << (bits * np.arange(in_word, dtype="u4"))
    return shifted.sum(axis=2, dtype="u4").view("i4")


def random_codes(bits, shape):
    return RANDOM.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), shape, "i1")


def make_folder(tensors, **config):
    Path("in").mkdir(exist_ok=True)
    Path("in/config.json").write_text(json.dumps({"model_type": "llama"} | config))
    Path("in/tokenizer.json").write_text("{}")
    save_file(tensors, "in/model.safetensors")
    return "in"


def offer(name, codes, scales):
    Path("new").mkdir(exist_ok=True)
    np.save(f"new/{name}.codes.npy", codes)
    np.save(f"new/{name}.scales.npy", scales)


def quantization_config(group=None, top=None, **weights):
    weights = {"num_bits": 4, "type": "int", "symmetric": True, "group_size": 8} | weights
    scheme = {"targets": ["Linear"], "weights": weights, "input_activations": None} | (group or {})
    config = {"quant_method": "compressed-tensors", "config_groups": {"group_0": scheme}}
    return config | {"format": "pack-quantized", "sparsity_config": {}} | (top or {})


@pytest.mark.parametrize(
    ("bits", "columns", "scale_type"), [(4, 64, "f2"), (4, 12, "f4"), (8, 6, "f2")]
)
def test_a_written_folder_has_the_formats_layout_and_reads_back(driver, bits, columns, scale_type):
    source = make_folder({"a.weight": np.ones((3, columns), "f4"), "norm.weight": NORM})
    Path("in/1_Pooling").mkdir()
    Path("in/1_Pooling/config.json").write_text("{}")
    codes, scales = random_codes(bits, (3, columns)), RANDOM.random((3, 2)).astype(scale_type)
    offer("a.weight", codes, scales)
    before = driver.open(source, write="out", replace="new", bits=bits)

    expected = {"a.weight_packed": packed(codes, bits), "a.weight_scale": scales}
    expected |= {"a.weight_shape": [3, columns], "norm.weight": NORM}
    np.testing.assert_equal(load_file("out/model.safetensors"), expected)
    config = json.loads(Path("out/config.json").read_text())["quantization_config"]
    scheme = config["config_groups"]["group_0"]
    assert (scheme["targets"], scheme["weights"]["group_size"]) == (["a"], columns // 2)

    after = driver.open("out", tokenizer=True)
    assert (after["config"], after["tokenizer"], after["pooling"]) == (before["config"], "{}", {})
    assert after["tensors"]["a.weight"]["type"] == f"i{bits}"
    values = scales.astype("f4").repeat(columns // 2, axis=1) * codes
    np.testing.assert_equal(driver.arrays("out"), {"a.weight": values, "norm.weight": NORM})


def test_conv1d_is_out_by_in_only_when_quantised(driver):
    name = "h.0.mlp.c_fc.weight"
    source = make_folder({name: np.ones((8, 3), "f4")}, model_type="gpt2")
    offer(name, random_codes(8, (3, 8)), np.ones((3, 1), "f4"))
    assert not driver.open(source, write="out", replace="new", bits=8)["tensors"][name][
        "is_transposed"
    ]
    info = driver.open("out")["tensors"][name]
    assert (info["shape"], info["is_transposed"]) == ([3, 8], True)

    matrix = RANDOM.random((3, 8), "f4")
    driver.open(write_gguf("gpt2", tensors={"blk.0.ffn_up.weight": matrix}), write="out")
    np.testing.assert_equal(load_file("out/model.safetensors")["transformer." + name], matrix.T)


def test_a_gguf_files_values_survive(driver):
    kinds = {"up": Kind.Q4_0, "down": Kind.Q6_K, "gate": Kind.Q4_K}
    tensors = {f"blk.0.ffn_{n}.weight": (random_blocks(k, 2, 256), k) for n, k in kinds.items()}
    path = write_gguf(tensors=tensors, keys={gguf.Keys.Tokenizer.CHAT_TEMPLATE: "T"})
    driver.open(path, write="out")
    np.testing.assert_equal(driver.arrays("out"), driver.arrays(path))
    after = driver.open("out")
    formats = [after["tensors"][f"model.layers.0.mlp.{n}_proj.weight"]["format"] for n in kinds]
    assert (formats, after["chat_template"]) == (["int4", "int8", "f32"], "T")
    path = write_gguf(tensors={"rope_freqs.weight": np.ones(4, "f4")})
    assert "rope_freqs.weight" in driver.error(path, write="out")


def test_only_what_dojo_wrote_is_replaced(driver):
    source = make_folder({"norm.weight": NORM})
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    Path("out/chat_template.jinja").write_text("stale")
    assert "Dojo did not write it" in driver.error(source, write="out")
    driver.open(source, write="out", force=True)
    driver.open(source, write="out")
    assert driver.open("out")["chat_template"] is None
    assert Path("out/notes.txt").read_text() == "mine"
    Path("out/tokenizer.json").write_text("edited")
    assert "out/tokenizer.json would be lost" in driver.error(source, write="out")
    assert "that is being read" in driver.error(source, write="./in/", force=True)


def test_a_failure_leaves_the_old_folder(driver):
    source = make_folder({"a.weight": np.ones((3, 8), "f4")})
    driver.open(source, write="out")
    offer("a.weight", random_codes(8, (8, 3)), np.ones((8, 1), "f4"))
    message = driver.error(source, write="out", replace="new", bits=8)
    assert "'a.weight': its codes are [8, 3], where the tensor is [3, 8]" in message
    assert driver.open("out")["tensors"]["a.weight"]["format"] == "f32"
    assert {path.name for path in Path().iterdir()} == {"in", "new", "out"}


@pytest.mark.parametrize(
    ("strategy", "group_size", "scales_shape"),
    [("group", 8, (3, 2)), ("channel", -1, (3, 1)), ("tensor", None, (1,))],
)
@pytest.mark.parametrize("layout", ["pack-quantized", "int-quantized"])
def test_others_checkpoints(driver, layout, strategy, group_size, scales_shape):
    codes, scales = random_codes(8, (3, 16)), RANDOM.random(scales_shape).astype(ml_dtypes.bfloat16)
    tensors = {"a.weight_packed": packed(codes, 8), "a.weight_shape": np.array([3, 16])}
    if layout == "int-quantized":
        tensors = {"a.weight": codes}
    config = quantization_config(
        top={"format": layout}, num_bits=8, strategy=strategy, group_size=group_size
    )
    folder = make_folder(tensors | {"a.weight_scale": scales}, quantization_config=config)
    values = scales.astype("f4").repeat(16 // scales_shape[-1], axis=-1) * codes
    np.testing.assert_equal(driver.arrays(folder), {"a.weight": values})


@pytest.mark.parametrize(
    ("config", "tensors", "message"),
    [
        ({"quant_method": "awq", "bits": 4}, {}, "quant_method = 'awq' is not supported"),
        (None, {}, "config.json has no quantization_config"),
        (quantization_config(symmetric=False), {}, "symmetric = false"),
        (quantization_config(num_bits=3), {}, "num_bits = '3'"),
        (quantization_config(type="float"), {}, "type = 'float'"),
        (quantization_config(actorder="group"), {}, "actorder = 'group'"),
        (
            quantization_config(group={"input_activations": {"num_bits": 8}}),
            {},
            "'input_activations'",
        ),
        (quantization_config(top={"kv_cache_scheme": {"num_bits": 8}}), {}, "'kv_cache_scheme'"),
        (quantization_config(top={"format": "marlin-24"}), {}, "format = 'marlin-24'"),
        (quantization_config(group_size=4), {}, "do not fit one scheme"),
        (quantization_config(), {"a.weight_g_idx": np.zeros(16, "i4")}, "'a.weight_g_idx'"),
        (quantization_config(), {"a.weight_shape": np.array([4, 16])}, "does not fit its codes"),
        (quantization_config(), {"a.weight_scale": np.ones((3, 3), "f2")}, "equal groups"),
    ],
)
def test_refusals(driver, config, tensors, message):
    usual = {"a.weight_packed": np.zeros((3, 2), "i4"), "a.weight_shape": np.array([3, 16])}
    usual["a.weight_scale"] = np.ones((3, 2), "f2")
    assert message in driver.error(make_folder(usual | tensors, quantization_config=config))

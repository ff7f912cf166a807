"""Hugging Face folders, as the `safetensors` package writes them and as they get damaged."""

import json
import os
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
INDEX = "model.safetensors.index.json"


def put(path, value):
    path.write_text(json.dumps(value))


@pytest.fixture
def folder(driver):
    path = Path("tiny")
    path.mkdir()
    put(path / "config.json", {"model_type": "llama", "eos_token_id": 2})
    save_file({"w": np.ones((2, 3), np.float32)}, path / "model.safetensors")
    return path


@pytest.fixture
def sharded(folder):
    (folder / "model.safetensors").unlink()
    for name in "ab":
        save_file({name: np.full(3, ord(name), np.float32)}, folder / f"{name}.safetensors")
    put(folder / INDEX, {"weight_map": {"a": "a.safetensors", "b": "b.safetensors"}})
    return folder


def write_raw(folder, header, data):
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)


def entry(start, end, shape=(2,), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}


def test_every_type_and_shape_is_read_as_written(driver, folder):
    types = [*"? i1 u1 i2 u2 i4 u4 i8 f2 f4 f8".split(), ml_dtypes.bfloat16]
    values = np.random.default_rng(0).uniform(0, 100, (3, 5))
    tensors = {np.dtype(each).name: values.astype(each) for each in types}
    tensors |= {"scalar": np.array(7, np.float32), "empty": np.zeros((0, 4), np.float32)}
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    read = driver.arrays(folder)
    assert read.keys() == tensors.keys()
    for name, array in tensors.items():
        assert (read[name].dtype, read[name].shape) == (array.dtype, array.shape)
        assert read[name].tobytes() == array.tobytes()
    answer = driver.open("tiny/")
    assert (answer["name"], answer["tensors"]["bfloat16"]["format"]) == ("tiny", "bf16")


def test_shards_are_joined(driver, sharded):
    assert {name: array[0] for name, array in driver.arrays(sharded).items()} == {"a": 97, "b": 98}
    (sharded / "b.safetensors").unlink()
    assert "the shard tiny/b.safetensors is missing" in driver.error(sharded)


@pytest.mark.parametrize(
    "file", ["../a.safetensors", "/a.safetensors", "x/a.safetensors", "a.bin", "a\0.safetensors"]
)
def test_an_index_names_only_safetensors_in_the_folder(driver, sharded, file):
    put(sharded / INDEX, {"weight_map": {"a": file}})
    assert "not a .safetensors file in the same folder" in driver.error(sharded)


def test_shards_must_agree_with_the_index(driver, sharded):
    save_file({"a": np.ones(1), "b": np.ones(1)}, sharded / "b.safetensors")
    assert "'a' is in both" in driver.error(sharded)
    save_file({"c": np.ones(1)}, sharded / "b.safetensors")
    assert "b.safetensors lacks the tensor 'b'" in driver.error(sharded)


@pytest.mark.parametrize("size", [0, 5, 20, -1])
def test_truncation(driver, folder, size):
    path = folder / "model.safetensors"
    path.write_bytes(path.read_bytes()[:size])
    assert "model.safetensors: it is truncated" in driver.error(folder)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"a": entry(0, 8), "b": entry(4, 12)}, "'a' and 'b' overlap"),
        ({"a": entry(0, 8)}, "4 bytes of its data belong to no tensor"),
        ({"a": entry(0, 12)}, "'a': f32[2] takes 8 bytes, but its offsets span 12"),
        ({"a": entry(8, 0)}, "data_offsets[1] must be"),
        ({"a": entry(0, 0, shape=[2**62, 4])}, "is too large"),
        ({"a": entry(0, 12, shape=[12], dtype="F8_E4M3")}, "'F8_E4M3' is not supported"),
        ({"a": json.loads("[" * 40 + "]" * 40)}, "nested over 16 deep"),
        ([], "must be a JSON object"),
    ],
)
def test_bad_headers(driver, folder, header, message):
    write_raw(folder, header, bytes(12))
    assert message in driver.error(folder)


@pytest.mark.parametrize(
    "name",
    ["config.json", INDEX, "a.safetensors", "tokenizer.json", "chat_template.jinja"],
)
def test_git_lfs_pointers(driver, sharded, name):
    (sharded / name).write_text(POINTER)
    assert f"{name} is a Git LFS pointer" in driver.error(sharded, tokenizer=True)


def test_what_is_missing_is_named(driver, folder):
    assert "has no tokenizer.json" in driver.error(folder, tokenizer=True)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "pytorch_model.bin is a pickle" in driver.error(folder)
    (folder / "model.safetensors").symlink_to("gone")
    assert "a broken link" in driver.error(folder)
    (folder / "model.safetensors").unlink()
    os.mkfifo(folder / "model.safetensors")
    assert "not a regular file" in driver.error(folder)
    put(folder / "config.json", {"model_type": "mamba"})
    assert "'mamba' is not supported" in driver.error(folder)
    (folder / "config.json").unlink()
    assert "has no config.json" in driver.error(folder)


def test_chat_settings_take_precedence_as_in_transformers(driver, folder):
    assert driver.open(folder)["end_tokens"] == [2]
    templates = [{"name": "tools", "template": "T"}, {"name": "default", "template": "D"}]
    settings = {"chat_template": templates, "bos_token": {"content": "<s>"}, "eos_token": "a"}
    put(folder / "tokenizer_config.json", settings | {"pad_token": None})
    put(folder / "special_tokens_map.json", {"eos_token": "b"})
    put(folder / "generation_config.json", {"eos_token_id": [4, 5]})
    answer = driver.open(folder)
    assert (answer["chat_template"], answer["end_tokens"]) == ("D", [4, 5])
    assert answer["special_tokens"] == {"bos_token": "<s>", "eos_token": "b"}

    put(folder / "tokenizer_config.json", settings | {"added_tokens_decoder": {}})
    (folder / "chat_template.jinja").write_text("J")
    answer = driver.open(folder)
    assert (answer["chat_template"], answer["special_tokens"]["eos_token"]) == ("J", "a")


def test_the_fingerprint_follows_the_weights(driver, folder):
    before = driver.open(folder)["fingerprint"]
    assert driver.open(folder.absolute())["fingerprint"] == before
    path = folder / "model.safetensors"
    save_file({"w": np.zeros((2, 3), np.float32)}, "new")
    os.utime("new", ns=(path.stat().st_atime_ns, path.stat().st_mtime_ns))
    os.replace("new", path)
    assert driver.open(folder)["fingerprint"] != before

"""Optimised programs and target files that an earlier Dojo wrote."""

from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).parents[1] / "stored"


def softmax(x):
    return np.exp(x) / np.exp(x).sum(1, keepdims=True)


@pytest.mark.parametrize(
    ("name", "dtype", "shapes", "result", "expected"),
    [
        ("softmax", "f4", {"x": (37, 512)}, "y", softmax),
        ("matmul", "f4", {"a": (13, 70), "b": (70, 50)}, "c", np.matmul),
        ("matmul_gpu", "f4", {"a": (128, 64), "b": (64, 128)}, "c", np.matmul),
        ("matmul_i8", "i1", {"a": (13, 71), "b": (71, 50)}, "c", np.matmul),
    ],
)
def test_an_optimised_program_still_computes_its_result(
    dojo, name, dtype, shapes, result, expected
):
    random = np.random.default_rng(0)
    inputs = {key: random.integers(-9, 9, shape).astype(dtype) for key, shape in shapes.items()}
    for key, array in inputs.items():
        np.save(key, array)
    flags = " ".join(f"--input {key}={key}.npy" for key in inputs)
    dojo(f"run {STORED}/{name}-1.dojo {flags} --output {result}=out.npy")
    wanted = expected(*(array.astype("f8") for array in inputs.values()))
    np.testing.assert_allclose(np.load("out.npy"), wanted, rtol=1e-5)


def test_a_target_file_of_version_1_opens_whole(dojo):
    lines = set(dojo(f"targets {STORED}/target-1.json").stdout.replace(",", "").splitlines())
    kept = (STORED / "target-1.json").read_text().replace(",", "").splitlines()
    assert {line for line in kept if '"version"' not in line} <= lines


def test_a_models_text_still_computes_its_result(dojo):
    x, w = np.random.default_rng(0).standard_normal((2, 64, 64), "f4") / 4
    np.save("x", x)
    np.save("w", w[:, :32])
    dojo(f"run {STORED}/classify-1.dojo --input x=x.npy --const w=w.npy --output p=p.npy")
    np.testing.assert_allclose(np.load("p.npy"), softmax(x @ w[:, :32]), rtol=1e-4)

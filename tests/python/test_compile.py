"""td.compile, its options and export."""

import ctypes
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tensordojo as td

EXAMPLES = Path(__file__).parents[2] / "examples"
TWICE = "kernel twice(x: f32[N]) -> y: f32[N]:\n    y[i] = 2 * x[i]"


@pytest.mark.parametrize("kind", [str, Path])
def test_takes_a_path(kind):
    softmax = td.compile(kind(EXAMPLES / "softmax.dojo"), sizes={"M": 4}, typical={"N": 32})
    assert repr(softmax) == "<tensordojo.Kernel softmax(x: f32[N, 4]) -> y: f32[N, 4]>"
    for rows in [1, 17, 33]:
        assert (softmax(np.zeros((rows, 4), np.float32)) == 0.25).all()


def test_kernels_of_one_name_stay_apart_even_when_built_at_once():
    with ThreadPoolExecutor(4) as pool:
        kernels = list(pool.map(td.compile, [TWICE.replace("2 *", f"{n} *") for n in [3, 4, 5, 5]]))
    assert [kernel(np.float32([1]))[0] for kernel in kernels] == [3, 4, 5, 5]


def test_strict_sums_in_order_in_f64():
    total = td.compile("kernel f(x: f32[N]) -> s: f32:\n    s = sum[i](x[i])", strict=True)
    assert total(np.float32([1e8, *[1] * 63, -1e8])) == 63


def test_export_writes_a_library_that_stands_alone(tmp_path):
    files = td.compile(TWICE, name="doubled", target="portable").export(tmp_path / "out")
    assert sorted([*files, tmp_path / "out/doubled.schedule"]) == sorted(
        (tmp_path / "out").iterdir()
    )
    x, y = (ctypes.c_float * 2)(1, 2), (ctypes.c_float * 2)()
    assert ctypes.CDLL(tmp_path / "out/libdoubled.so").doubled(x, y, ctypes.c_int64(2)) == 0
    assert list(y) == [2, 4]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (TWICE.replace("x[i]", "w[i]"), {}, "<text>:2:16: error: "),
        ("absent.dojo", {}, "cannot read absent.dojo"),
        ("not-utf8-\udcff.dojo", {}, "cannot read not-utf8-"),
        ("model.onnx", {}, "cannot read model.onnx"),
        (42, {}, "must be a path or text"),
        (TWICE, {"sizes": {"Q": 1}}, "has no size Q"),
        (TWICE, {"sizes": {"N": 1.5}}, "the size N must be a whole number"),
        (TWICE, {"typical": {"N": 2**63}}, "too large"),
        (TWICE, {"sizes": [4]}, "must map names to numbers"),
        (TWICE, {"threads": 0}, "at least 1"),
        (TWICE, {"target": "sparc"}, "unknown target"),
        (TWICE, {"kernel": "thrice"}, "no kernel thrice"),
        (TWICE, {"budget": -1}, "number of seconds"),
        (TWICE, {"budget": float("nan")}, "number of seconds"),
        (TWICE, {"budget": "30s"}, "number of seconds"),
        (TWICE, {"search": "greedy"}, "no search 'greedy'"),
    ],
)
def test_mistakes_raise_error(source, options, message):
    with pytest.raises(td.Error, match=message):
        td.compile(source, **options)


def test_warnings_reach_python(monkeypatch):
    monkeypatch.setenv("DOJO_CACHE", f"{__file__}/cache")
    with pytest.warns(RuntimeWarning, match="nothing was cached"):
        td.compile(TWICE)


def test_the_module_exports_only_its_entry_point():
    listing = subprocess.check_output(["nm", "-D", "--defined-only", td._core.__file__], text=True)
    assert [line.split()[-1] for line in listing.splitlines()] == ["PyInit__core"]


def test_the_example_runs():
    output = subprocess.check_output([sys.executable, EXAMPLES / "python/quickstart.py"], text=True)
    assert output.endswith("[0 1 0] [1. 0. 5.]\n")

"""Faults that lie between a model's kernels, or between a kernel and its exports."""

from pathlib import Path

import pytest

CHAIN = """g (float[8, 32] x) => (float[8, 32] y) {
  a = MatMul(x, u)
  b = Tanh(a)
  c = MatMul(b, v)
  d = Tanh(c)
  y = MatMul(d, w)
}"""


@pytest.mark.parametrize(
    "edit",
    [
        r"s/case 1: return \w*_packed(/case 1: return 0; (void)(/",
        r"s/\(case 2: .*dojo_at(arrays.2.,\) [0-9]*/\1 64/",
    ],
)
def test_a_fault_in_the_steps_is_caught(shop, wrap_compiler, monkeypatch, edit):
    shop.save(CHAIN, **{name: shop.floats(32, 32) / 4 for name in "uvw"})
    monkeypatch.setenv("DOJO_CACHE", "cache")
    monkeypatch.setenv("CC", wrap_compiler(f"sed -i '{edit}' model.c 2>/dev/null")["CC"])
    assert "differs from its unoptimised form" in shop.dojo("build model.onnx -o out", status=1)


@pytest.mark.parametrize("target", ["host", "opencl"])
def test_a_fault_in_an_export_is_caught(shop, wrap_compiler, monkeypatch, target):
    Path("k.dojo").write_text("kernel k(a: f32[4], b: f32[4]) -> y: f32[4]: y[i] = a[i] - b[i]\n")
    edits = {
        "host": "s/return k_call(a, b, /return k_call(b, a, /",
        "opencl": "s/dojo_place((dojo_buffer)b, /dojo_place((dojo_buffer)a, /",
    }
    monkeypatch.setenv("CC", wrap_compiler(f"sed -i '{edits[target]}' k.c 2>/dev/null")["CC"])
    assert "check failed" in shop.dojo(f"build k.dojo --target {target} -o out", status=1)

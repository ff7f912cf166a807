"""What the architectures need of the notation: lists, loops, and sizes that are read from data."""

from pathlib import Path

import numpy as np
import pytest

import tensordojo as td

STACK = """
kernel scale(x: f32[N], w: f32[N], shift: f32) -> y: f32[N]:
    y[i] = x[i] * w[i] + shift

model stack(L: size, w[L]: f32[N], x: f32[N]) -> seen[L]: f32[N]:
    h = scale(x, w[L - 1], 0)
    for layer in 0..L:
        h = scale(h, w[layer], layer)
        seen[layer] = scale(h, w[0], 0)
"""


def test_a_loop_runs_over_lists():
    w, x = np.arange(1, 7, dtype=np.float32).reshape(3, 2), np.ones(2, np.float32)
    h, expected = x * w[2], []
    for layer in range(3):
        h = h * w[layer] + layer
        expected.append(h * w[0])
    np.testing.assert_array_equal(td.compile(STACK, sizes={"L": 3})(*w, x), expected)


@pytest.mark.parametrize(
    ("old", "new", "flags", "message"),
    [
        ("", "", "", "--size L=N"),
        ("w[layer]", "w[layer + 1]", "--size L=2", "'w' has 2 tensors, so none is at 2"),
        ("w[layer]", "w", "--size L=2", "'w' is a list"),
        ("0..L", "0..L step 2", "--size L=2", "no step"),
        ("", "", "--size L=99999", "over 20000"),
    ],
)
def test_mistakes_in_lists_are_named(dojo, old, new, flags, message):
    Path("stack.dojo").write_text(STACK.replace(old, new))
    assert message in dojo.error(f"check stack.dojo {flags}")


def test_a_size_is_read_from_data():
    kernel = td.compile("""
        kernel spread(x: f32[N, M], lengths: i64[N]) -> y: f32[N]:
            for n in 0..N:
                size length = min(max(lengths[n], 0), M)
                square[j] = x[n, j] * x[n, j] for j in 0..length
                y[n] = sum[j](square[j]) + length
    """)
    x = np.random.default_rng(0).random((5, 40), np.float32)
    lengths = np.array([-3, 0, 17, 40, 99])
    expected = [(row[:n] ** 2).sum() + n for row, n in zip(x, lengths.clip(0, 40), strict=True)]
    np.testing.assert_allclose(kernel(x, lengths), expected, rtol=1e-5)

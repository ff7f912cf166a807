"""Kernels with a gradient of their own."""

import numpy as np
import pytest

import tensordojo as td

ROUNDING = """
kernel rounded(x: f64[N], step: f64) -> y: f64[N]:
    y[i] = round(x[i] / step) * step

gradient rounded(x: f64[N], d_y: f64[N]) -> (d_x: f64[N], d_step: f64):
    d_x[i] = d_y[i] if abs(x[i]) < 1 else 0
    d_step = 0
"""

IN_A_LOOP = """
kernel twice(x: f64[B, N]) -> y: f64[B, N]:
    for b in 0..B:
        h[i] = x[b, i]
        for turn in 0..2:
            h = rounded(h, 0.25)
            h[i] = h[i] * h[i]
        y[b, i] = h[i]
"""


def test_the_rule_replaces_the_derived_slope(gradient_of):
    x = np.array([0.3, -2.0, 0.9])
    assert gradient_of(ROUNDING, "x")(x, 0.25, np.full(3, 2.0)).tolist() == [2, 0, 2]


@pytest.mark.parametrize("form", ["kernel", "model"])
def test_the_rule_follows_each_call(gradient_of, form):
    model = "model all(x: f64[B, N]) -> y: f64[B, N]:\n    y = twice(x)\n"
    text = ROUNDING + IN_A_LOOP + (model if form == "model" else "")
    x = np.random.default_rng(0).uniform(-1.2, 1.2, (3, 11))
    first = np.round(x * 4) / 4
    second = np.round(first**2 * 4) / 4
    expected = 4 * first * second * (abs(x) < 1) * (first**2 < 1)
    np.testing.assert_allclose(gradient_of(text, "x")(x, np.ones_like(x)), expected)


def test_a_complex_slope_is_that_of_each_part(gradient_of):
    text = """
kernel power(z: c128[3, 10], w: c128[3, 10]) -> total: f64:
    spectrum = fft(z)
    total = sum[b, k](abs(spectrum[b, k] * w[b, k]) ** 2)
"""
    z, w = np.random.default_rng(0).normal(size=(2, 3, 10, 2)) @ [1, 1j]
    expected = 20 * np.fft.ifft(abs(w) ** 2 * np.fft.fft(z))
    np.testing.assert_allclose(gradient_of(text, "z")(z, w, 1.0), expected)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("gradient g(d_y: f32[N]) -> d_x: f32[N]", "must follow its kernel"),
        ("gradient f(d_y: f32[N]) -> d_z: f32[N]", "must have the result 'd_x'"),
        ("gradient f(q: f32[N]) -> d_x: f32[N]", "'q' is none of those"),
        ("gradient f(d_y: f64[N]) -> d_x: f32[N]", "the type and the dimensions of 'y'"),
        ("gradient f(d_y: f32[N + 1]) -> d_x: f32[N]", "shapes disagree"),
    ],
)
def test_mistakes_are_named(rule, message):
    with pytest.raises(td.Error, match=message):
        td.compile(f"kernel f(x: f32[N]) -> y: f32[N]: y[i] = x[i]\n{rule}: d_x[i] = 0\n")

"""The library's `fft` and `argsort`, against NumPy."""

import numpy as np
import pytest

import tensordojo as td


def drawn(*shape):
    rng = np.random.default_rng(0)
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def assert_close(result, expected, tolerance=1e-14):
    assert result.shape == expected.shape
    assert np.linalg.norm(result - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("shape", [(1,), (19, 60), (2, 3, 7), (2 * 9 * 5 * 11,), (2, 101)])
def test_a_fixed_length(shape):
    array = f"c128[{', '.join(map(str, shape))}]"
    kernel = td.compile(f"kernel f(x: {array}) -> y: {array}:\n    y = fft(x)\n")
    assert_close(kernel(drawn(*shape)), np.fft.fft(drawn(*shape)))


def test_one_library_serves_every_length():
    kernel = td.compile("kernel f(x: c128[B, N]) -> y: c128[B, N]:\n    y = ifft(x)\n")
    for length in [*range(1, 70), 1024, 1001, 100_003]:
        x = drawn(17 if length < 2000 else 1, length)
        assert_close(kernel(x), np.fft.ifft(x))
    assert kernel(drawn(3, 0)).shape == (3, 0)


def test_a_real_signal_keeps_its_precision():
    kernel = td.compile("kernel f(x: f32[256]) -> y: c64[256]:\n    y = fft(x)\n")
    x = drawn(256).real.astype(np.float32)
    assert_close(kernel(x), np.fft.fft(x.astype(float)), 1e-6)


def test_argsort_is_stable_and_puts_nan_last():
    kernel = td.compile("""
kernel f(x: f32[B, N], k: i64[N]) -> (of_floats: i64[B, N], of_integers: i64[N]):
    of_floats = argsort(x)
    of_integers = argsort(k)
""")
    rng = np.random.default_rng(0)
    for length in (0, 1, 2, 5, 64, 1000):
        x = rng.choice([0.0, -0.0, 1, 2.5, -3, np.inf, -np.inf, np.nan], (3, length)).astype("f")
        k = 2**62 + rng.integers(-9, 9, length)
        for result, keys in zip(kernel(x, k), (x, k), strict=True):
            np.testing.assert_array_equal(result, np.argsort(keys, kind="stable"))

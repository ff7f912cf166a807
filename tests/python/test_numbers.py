"""No default rewrite makes or hides a NaN or an infinity, or moves an exact quotient."""

from pathlib import Path

import numpy as np
import pytest

import tensordojo as td

ATTENTION = Path(__file__).parents[2] / "bench/suite/attention.dojo"
RANDOM = np.random.default_rng(3)

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in")


def assert_same_places(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_quotient_is_numpys_to_the_bit(dtype):
    def divide(x, divisors):
        share = x / divisors[:, None]
        return share, np.floor(share), share.astype(np.int32), x / 41, x / 3 == np.floor(x / 3)

    tiny, huge = np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max / 128
    divisors = np.array([41, 47, 49, 0.1 * 2**20 // 1, 3, 7 * tiny, huge], dtype)
    x = divisors[:, None] * np.arange(100, dtype=dtype)
    for found, expected in zip(td.jit(divide)(x, divisors), divide(x, divisors), strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_equal_products_cancel(dtype):
    def cancel(a, b):
        stepwise = a * b
        stepwise -= b * a
        product = a * b
        return a * b - b * a, a * a + -(a**2), stepwise, a * b - product, product

    *differences, _ = td.jit(cancel)(*RANDOM.standard_normal((2, 99)).astype(dtype))
    assert not np.any(differences)


def test_narrowing_a_tail_stays_inside_its_array():
    narrow = td.compile("kernel f(x: i64[N]) -> y: i32[N]:\n    y[i] = i32(x[i])\n")
    fixed = td.compile("kernel f(x: i64[100]) -> y: i32[100]:\n    y[i] = i32(x[i])\n")
    assert fixed(np.arange(100)).tolist() == narrow(np.arange(100)).tolist() == list(range(100))


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_masked_zero_times_a_nan_is_nan(poison):
    def masked(a, b):
        return np.tril(a) @ b, (np.triu(a) * b[0]).sum(axis=1)

    a, b = RANDOM.standard_normal((2, 40, 40))
    fast = td.jit(masked)
    b[0, 5] = b[30, 7] = poison
    for found, expected in zip(fast(a, b), masked(a, b), strict=True):
        assert_same_places(found, expected)
    fresh = RANDOM.standard_normal((2, 40, 40))
    assert_same_places(fast(*fresh)[0], masked(*fresh)[0])


def attend(q, k, v):
    scores = np.einsum("hid,hjd->hij", q, k) / np.sqrt(np.float32(q.shape[-1]))
    scores = np.where(np.tri(q.shape[1], dtype=bool), scores, -np.inf)
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.einsum("hij,hjd->hid", weights, v) / weights.sum(axis=-1, keepdims=True)


@pytest.fixture(scope="module")
def attention():
    return td.compile(ATTENTION, sizes={"D": 16}, typical={"H": 2, "T": 600})


@pytest.mark.parametrize("poison", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("operand", range(3))
def test_attention_has_the_plain_formulas_nans(attention, operand, poison):
    arrays = RANDOM.standard_normal((3, 2, 600, 16)).astype(np.float32)
    arrays[operand, 1, 555, 3] = poison
    assert_same_places(attention(*arrays), attend(*arrays))


def test_a_running_sum_that_a_later_maximum_shrinks_does_not_overflow(attention):
    q, k, v = np.zeros((3, 1, 600, 16), np.float32)
    q[:], k[0, 590], v[0, :590] = 1, 30, 1e37
    found, expected = attention(q, k, v)[0, 590:], attend(q, k, v)[0, 590:]
    assert np.isfinite(expected).all()
    assert_same_places(found, expected)


def test_winograd_in_two_dimensions_keeps_its_bound_and_a_nan_in_place():
    game = td.Game("""
        kernel conv(x: f32[13, 16, 24], w: f32[3, 3, 24, 8]) -> y: f32[11, 14, 8]:
            y[i, j, f] = sum[r, s, c](x[i + r, j + s, c] * w[r, s, c, f])
        """)
    game.play("winograd y i 4 j 4")
    conv = game.compile()
    x, w = RANDOM.random((13, 16, 24), np.float32), RANDOM.random((3, 3, 24, 8), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(np.float64), (3, 3), (0, 1))
    error = abs(conv(x, w) - np.einsum("ijcrs,rscf->ijf", windows, w))
    assert (error <= 32 * 2.0**-24 * w.sum((0, 1, 2))).all()
    x[6, 6, 0] = np.nan
    assert np.isnan(conv(x, w)).sum() == 9 * 8


def test_a_filter_of_zeros_and_ones_keeps_a_root_real():
    """Winograd's identity would leave -1e-7 where the sum is 0."""
    root = td.compile(
        """
        kernel root(x: f32[18, 18, 32], w: f32[3, 3, 32, 32]) -> y: f32[16, 16, 32]:
            y[i, j, f] = sqrt(sum[r, s, c](x[i + r, j + s, c] * w[r, s, c, f]))
        """,
        constants={"w": RANDOM.random((3, 3, 32, 32), np.float32)},
    )
    x = np.zeros((18, 18, 32), np.float32)
    x[5, 5] = RANDOM.random(32)
    assert np.count_nonzero(root(x)) == 9 * 32

"""Functions whose results rounding decides. They are compiled rightly, so nothing may raise."""

import math

import numpy as np
import pytest

import tensordojo as td

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RANDOM = np.random.default_rng(7)
X = RANDOM.standard_normal(64)
SINGLE = X.astype(np.float32)
TENTHS = np.full((100_000, 2), 0.1, np.float32)


def lorenz(p):
    for _ in range(4000):
        x, y, z = p[0], p[1], p[2]
        p[0] += 0.01 * 10 * (y - x)
        p[1] += 0.01 * (x * (28 - z) - y)
        p[2] += 0.01 * (x * y - 8 / 3 * z)
    return p[0] + p[1]


def chaos_from_constants(n):
    x = np.linspace(0.1, 0.9, n)
    for _ in range(200):
        x[:] = np.sin(9 * x) * 0.9 + 0.1 * x
    return x, x > 0, np.argmax(x)


def hilbert(b):
    a = 1 / (np.arange(12.0)[:, None] + np.arange(12.0) + 1)
    x = b[:12].copy()
    for i in range(11):
        factors = a[i + 1 :, i] / a[i, i]
        x[i + 1 :] -= factors * x[i]
        a[i + 1 :] -= factors[:, None] * a[i]
    for i in range(11, -1, -1):
        x[i] = (x[i] - a[i, i + 1 :] @ x[i + 1 :]) / a[i, i]
    return x


def cancellation(x):
    y = x + 1000
    centred = y - y.mean()
    left = np.exp(x) * np.exp(-x) - 1
    return (y * y).mean() - y.mean() ** 2, centred.sum(), left, 1 / left, np.sqrt(left)


def equal_terms(x):
    total = np.float32(0)
    for each in x[:20_000, 0]:
        total += each
    return x.sum(axis=0), x.mean(axis=0) - np.float32(0.1), total


def steps(x):
    whole = np.arange(1.0, 65)
    back = np.exp(np.log(whole))
    return np.floor(back), back.astype(np.int32), back == whole, np.argmax(np.tanh(x) / np.tanh(x))


def not_finite(x):
    huge = np.exp(x * 200)
    return np.log(x), huge.sum(), huge / huge, (huge * x).sum(), np.prod(x * 1e3)


def left_empty(x):
    out, counts = np.empty(200), np.empty(200, np.int64)
    out[:64], counts[:3] = x, 1
    return out, counts


def nothing_raises(x, zero):
    return 1 / zero, math.sqrt(zero - 1), x[x > 99].max(), math.exp(1000 + zero)


def saturates(x):
    bytes_ = np.zeros(64, np.uint8)
    bytes_[:] = x * 300
    return bytes_, (x * 1e10).astype(np.int32)


def widens(x):
    total = 0
    for each in x:
        if each > 99:
            total += each
    return total


def halves(x):
    return np.sum(x * x + x), np.tanh(x) * x - x


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (lorenz, [np.ones(3)]),
        (chaos_from_constants, [50]),
        (hilbert, [X]),
        (equal_terms, [TENTHS]),
        (steps, [X]),
        (not_finite, [SINGLE]),
        (left_empty, [X]),
        (saturates, [X]),
        (widens, [SINGLE]),
        (halves, [X.astype(np.float16)]),
    ],
)
def test_a_right_function_passes(function, arguments):
    fast = td.jit(function)
    fast(*arguments)
    assert fast._versions[0].is_checked


@pytest.mark.parametrize(
    ("function", "arguments"), [(cancellation, [SINGLE]), (nothing_raises, [X, 0.0])]
)
def test_a_result_with_no_digits_on_any_input_gets_a_warning(function, arguments):
    with pytest.warns(RuntimeWarning, match="no check could compare"):
        td.jit(function)(*arguments)


def kinks(x):
    return np.sum(np.maximum(x, 0) - np.maximum(-x, 0) + np.abs(x)) + x.max() + np.linalg.norm(x)


def staircases(x):
    return np.sum(np.floor(x * 1e5) / 1e5 + np.round(x, 12))


def absorbed(x):
    return np.sum((x + 1e13) - 1e13 + x * x)


def saturated(x):
    return np.sum(np.tanh(x * x + 9)) + np.sum(np.exp(x) / np.exp(x).sum())


def out_of_domain(x):
    return np.sum(np.sqrt(x))


def by_its_type(x):
    return np.sum(1 / np.sqrt(x * x * 1e-8 + np.finfo(x.dtype).eps))


def also_global(x):
    return np.sum(x * X)


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lorenz, np.ones(3)),
        (kinks, np.zeros(9)),
        (staircases, X),
        (absorbed, X),
        (saturated, SINGLE),
        (out_of_domain, X),
        (by_its_type, SINGLE),
        (also_global, X),
    ],
)
def test_a_right_gradient_passes(function, x):
    assert td.value_and_grad(function)(x)[1].shape == x.shape


def conjugate_gradients(a, b, tolerance):
    x, r = np.zeros_like(b), b.copy()
    p, before = r.copy(), r @ r
    for _ in range(200):
        step = before / (p @ (a @ p))
        x += step * p
        r -= step * (a @ p)
        now = r @ r
        if np.sqrt(now) < tolerance:
            break
        p, before = r + now / before * p, now
    return x


@pytest.mark.parametrize("size", [4, 14, 50])
def test_a_solver_that_breaks_down_on_drawn_inputs_passes(size):
    a = 4 * np.eye(size) - np.eye(size, k=1) - np.eye(size, k=-1)
    x = td.jit(conjugate_gradients)(a, np.ones(size), 1e-10)
    np.testing.assert_allclose(a @ x, 1)

import weakref

import numpy as np
import pytest

import tensordojo as td
from science import stencil


def differences(function, x, *rest):
    slopes = np.empty_like(x)
    for at in np.ndindex(x.shape):
        step = np.zeros_like(x)
        step[at] = 1e-6
        slopes[at] = (function(x + step, *rest) - function(x - step, *rest)) / 2e-6
    return slopes


def sweeps(a, w):
    for _ in range(3):
        for i in range(1, len(a)):
            a[i, :i] = np.sin(a[i - 1, :i] * a[i, 1 : i + 1])
    return np.sum(a * w)


def factorise(a, w):
    a += 6 * np.eye(len(a))
    for i in range(len(a)):
        for j in range(i):
            a[i, j] = (a[i, j] - a[i, :j] @ a[j, :j]) / a[j, j]
        a[i, i] = np.sqrt(a[i, i] - a[i, :i] @ a[i, :i])
    return np.vdot(a, w)


def covariance(a, w):
    a -= a.mean(axis=0)
    c = np.empty_like(a)
    for i in range(len(a)):
        c[i:, i] = c[i, i:] = a[:, i] @ a[:, i:]
    return np.sum(c * w)


def network(a, w):
    hidden = np.maximum(w @ a, 0)
    e = np.exp(hidden - hidden.max(axis=1, keepdims=True))
    e[e < 0.5] = 0.5
    return -np.log(e[np.arange(5), [1, 0, 4, 4, 2]] / e.sum(axis=1)).mean()


def choices(a, w):
    total = 1.0
    for x in a.ravel():
        total = total * x if abs(total) > 0.5 else total + x**2
    return total


@pytest.mark.parametrize("function", [sweeps, factorise, covariance, network, choices])
def test_it_agrees_with_differences_and_changes_nothing(function):
    a, w = np.random.default_rng(0).standard_normal((2, 5, 5))
    before = a.copy()
    value, slopes = td.value_and_grad(function)(a, w)
    np.testing.assert_array_equal(a, before)
    np.testing.assert_allclose(slopes, differences(function, a, w), rtol=1e-5, atol=1e-7)
    np.testing.assert_allclose(value, function(a, w))


def affine(parameters, x, scale):
    return scale * np.sum(x @ parameters["w"] + parameters["b"][0])


def test_gradients_have_the_structure_of_their_arguments():
    parameters = {"w": np.ones((2, 3), np.float32), "b": (np.ones(3, np.float32),)}
    x = np.array([1, 2], np.float32)
    slopes, of_scale = td.grad(affine, argnums=(0, 2))(parameters, x, 2.0)
    np.testing.assert_array_equal(slopes["w"], np.float32([[2] * 3, [4] * 3]), strict=True)
    np.testing.assert_array_equal(slopes["b"][0], [2, 2, 2])
    assert of_scale == 12


def quartic(x):
    return np.sum(x**4)


def test_a_gradient_is_freed_as_soon_as_it_is_dropped():
    dropped = weakref.ref(td.grad(quartic)(np.ones(3)))
    assert dropped() is None


def test_a_gradient_can_be_differentiated_and_called():
    slope = td.grad(quartic)
    assert td.grad(slope)(2.0) == 48
    assert td.grad(td.grad(lambda x: np.logaddexp(0, x)))(0.0) == pytest.approx(0.25)

    def descend(x):
        for _ in range(100):
            x -= 0.01 * slope(x)

    ours, theirs = np.linspace(0, 1, 7), np.linspace(0, 1, 7)
    td.jit(descend)(ours)
    descend(theirs)
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: td.grad(len), "expected a function that is written in Python"),
        (lambda: td.grad(quartic)(np.arange(3)), "only arguments that are floats"),
        (lambda: td.grad(quartic, argnums=1)(1.0), "has 1 positional arguments"),
        (lambda: td.grad(lambda x: 2 * x)(np.ones(3)), "a function that computes one float"),
        (lambda: td.grad(quartic, memory="much"), "not an amount of memory"),
    ],
)
def test_mistakes_raise_error(call, message):
    with pytest.raises(td.Error, match=message):
        call()


@pytest.mark.filterwarnings("ignore:in the check")
def test_a_long_stencil_stays_within_a_tenth_of_the_memory():
    u, w = np.random.default_rng(0).random((2, 130, 130))
    expected, peak_of_all = stencil.first_call(td.grad(stencil.loss), u, w)
    limited = td.grad(stencil.loss, memory=peak_of_all // 10)
    slopes, peak = stencil.first_call(limited, u, w)
    assert peak <= peak_of_all // 10
    assert "a checkpoint every" in limited.plan(u, w)
    np.testing.assert_allclose(slopes, expected, rtol=1e-10)

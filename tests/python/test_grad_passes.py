"""Gradients that take their products plainly, or their loops whole, against NumPy by hand."""

import gc

import numpy as np
import pytest

import tensordojo as td

random = np.random.default_rng(0)


@pytest.mark.parametrize("spoilt", [False, True])
def test_a_large_gradient_of_small_factors_drops_a_discarded_infinity(spoilt):
    def loss(w, x, keep):
        return np.sum(np.where(keep[:, None], x @ w, 0))

    w, x = random.standard_normal((600, 500)), random.standard_normal((4, 600))
    keep = np.array([True, False, True, True])
    if spoilt:
        x[1, 7] = np.inf
    expected = np.repeat(x[keep].sum(axis=0)[:, None], 500, axis=1)
    gradient = td.grad(loss)
    np.testing.assert_allclose(gradient(w, x, keep), expected, atol=1e-12)
    assert ".screen" in gradient.notation(w, x, keep)


def test_a_convolution_in_loops_is_differentiated_whole():
    def loss(image, weights, seeds):
        out = np.empty((2, 7, 7, 4))
        for i in range(7):
            for j in range(7):
                window = image[:, i : i + 3, j : j + 3, :, None]
                out[:, i, j, :] = np.sum(window * weights[None], axis=(1, 2, 3))
        return np.sum(out * seeds)

    shapes = [(2, 9, 9, 3), (3, 3, 3, 4), (2, 7, 7, 4)]
    image, weights, seeds = (random.standard_normal(shape) for shape in shapes)
    of_image, of_weights = np.zeros_like(image), np.zeros_like(weights)
    for i, j in np.ndindex(3, 3):
        of_image[:, i : i + 7, j : j + 7] += seeds @ weights[i, j].T
        of_weights[i, j] = np.einsum("nhwc,nhwo->co", image[:, i : i + 7, j : j + 7], seeds)
    gradient = td.grad(loss, (0, 1))
    for ours, expected in zip(gradient(image, weights, seeds), (of_image, of_weights), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-12)
    assert "step -1" not in gradient.notation(image, weights, seeds)


def test_a_result_is_freed_without_collecting_cycles():
    def shifted(x):
        return x + 1

    fast, x = td.jit(shifted), np.ones(1 << 17)
    fast(x)
    gc.disable()
    try:
        addresses = {fast(x).ctypes.data for _ in range(4)}
    finally:
        gc.enable()
    assert len(addresses) == 1

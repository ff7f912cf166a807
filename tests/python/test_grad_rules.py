"""Slopes at kinks, at singular points and at the ends of the range. Ties are as in JAX."""

import numpy as np
import pytest

import tensordojo as td

SEEN = np.array([1.0, np.nan, 2.0])
ROWS = np.array([[1.0, 2.0], [np.nan, np.inf], [3.0, -1.0]])


def kept_rows(x):
    fitted = ROWS @ x
    return np.sum(np.where(np.isfinite(fitted), fitted, 0))


def discarded_quotient(x):
    ratios = x[0] / x
    return np.sum(np.where(x != 0, ratios, 0))


def softplus(x):
    return np.sum(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def distances(x):
    return np.linalg.norm(x[:, None] - x[None], axis=-1).sum()


CASES = {
    "nansum": (lambda x: np.nansum((x - SEEN) ** 2), [0, 0, 0], [-2, 0, -4]),
    "rows left out": (kept_rows, [1, 1], [4, 1]),
    "a quotient left out": (discarded_quotient, [2, 0, 4], [0.25, 0, -0.125]),
    "a logarithm left out": (lambda x: np.log(x)[1], [0, 2, -1], [0, 0.5, 0]),
    "maximum": (lambda x: np.maximum(x[0], x[1]), [3, 3], [0.5, 0.5]),
    "minimum": (lambda x: np.minimum(x, 1).sum(), [0, 1, 2], [1, 0.5, 0]),
    "max": (lambda x: x.max(), [5, 1, 5, 5, 5], [0.25, 0, 0.25, 0.25, 0.25]),
    "min by rows": (lambda x: x.min(axis=1).sum(), [[1, 1], [3, 2]], [[0.5, 0.5], [0, 1]]),
    "softplus": (softplus, [0, 0], [0.5, 0.5]),
    "norm": (lambda x: np.linalg.norm(x), [0, 0], [0, 0]),
    "norm by hand": (lambda x: np.sqrt(np.sum(x * x)) + np.sqrt(x @ x), [0, 0], [0, 0]),
    "hypot": (lambda x: np.hypot(x[0], x[1]), [0, 0], [0, 0]),
    "std": (lambda x: x.std(), [2, 2], [0, 0]),
    "distances": (distances, [[0, 0], [3, 4]], [[-1.2, -1.6], [1.2, 1.6]]),
    "a root that is used": (lambda x: np.sqrt(x).sum(), [0, 4], [np.inf, 0.25]),
}
AT_THE_ENDS = {
    "arctan2": (lambda x: np.arctan2(x[0], x[1]), [1e-25, 2e-25], [4e24, -2e24]),
    "quotient": (lambda x: x[0] / x[1], [1e30, 1e25], [1e-25, -1e-20]),
    "prod": (lambda x: x.prod(), [1e-30, 1e-30, 1e20], [1e-10, 1e-10, 0]),
    "power": (lambda x: (x**-1.0).sum(), [1e19, 2], [-1e-38, -0.25]),
}


@pytest.mark.parametrize(("function", "x", "slopes"), CASES.values(), ids=CASES)
def test_a_slope_by_rule(function, x, slopes):
    np.testing.assert_allclose(td.grad(function)(np.array(x, float)), slopes, rtol=1e-12)


@pytest.mark.parametrize(("function", "x", "slopes"), AT_THE_ENDS.values(), ids=AT_THE_ENDS)
def test_a_slope_that_fits_its_type_is_not_lost_on_the_way(function, x, slopes):
    np.testing.assert_allclose(td.grad(function)(np.float32(x)), slopes, rtol=1e-5)

"""The library's linear algebra at small fixed sizes: its values against NumPy's, and its gradient
rules against NumPy's central differences. DOJO_TEST_LINALG=all adds reals and more shapes.
"""

import numpy as np
import pytest
from linalg_kernels import TRIES_ALL, adjoint, canonical_phases, draw, text_of

pytestmark = pytest.mark.usefixtures("quick_builds")

STEP = 1e-6
# A function, the rows and columns of its matrix, and its type.
CASES = [(name, 3, 3, "c16") for name in ("solve", "inv", "det", "slogdet", "cholesky", "eigh")]
CASES += [("qr", 3, 4, "c16"), ("svd", 4, 3, "c16"), ("lstsq", 3, 4, "f8")]
if TRIES_ALL:
    SHAPES = [case[:3] for case in CASES]
    SHAPES += [("qr", 4, 3), ("svd", 3, 4), ("lstsq", 4, 3), ("cholesky", 50, 50)]
    CASES = [(*shape, dtype) for shape in SHAPES for dtype in ("c16", "f8")]


def eigh(a):
    w, v = np.linalg.eigh(a)
    return w, v * canonical_phases(v)


def svd(a):
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    phases = canonical_phases(adjoint(vh))
    return u * phases, s, adjoint(adjoint(vh) * phases)


def lstsq(a, b, rcond):
    solved = [np.linalg.lstsq(*pair, rcond) for pair in zip(a, b, strict=True)]
    x, _, rank, s = zip(*solved, strict=True)
    return np.array(x), np.array(rank), np.array(s)


def numpys(function, *arguments):
    own = {"eigh": eigh, "svd": svd, "lstsq": lstsq}
    results = own.get(function, getattr(np.linalg, function))(*arguments)
    return results if isinstance(results, tuple) else (results,)


def floats(results):
    return [each for each in results if each.dtype.kind != "i"]


def assert_agrees(gradient, function, arrays, *scalars):
    """The slopes are along one direction for each array, of the results weighed by drawn seeds."""
    results = numpys(function, *arrays, *scalars)
    seeds = [draw(each.dtype, k + 1, *each.shape)[k] for k, each in enumerate(floats(results))]
    found = gradient(*arrays, *scalars, *seeds)
    for ours, expected in zip(found[: len(results)], results, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-11)

    def loss(place, change):
        moved = [each + change if k == place else each for k, each in enumerate(arrays)]
        values = floats(numpys(function, *moved, *scalars))
        return sum(np.vdot(seed, each).real for seed, each in zip(seeds, values, strict=True))

    for place, slope in enumerate(found[len(results) :]):
        direction = draw(slope.dtype, 7, *slope.shape)[0]
        expected = (loss(place, STEP * direction) - loss(place, -STEP * direction)) / (2 * STEP)
        assert np.vdot(slope, direction).real == pytest.approx(expected, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize(("function", "rows", "columns", "dtype"), CASES)
def test_values_and_slopes(gradient_of, function, rows, columns, dtype):
    text = text_of(function, dtype, B=2, M=rows, N=columns, C=2)
    takes_b = function in ("solve", "lstsq")
    gradient = gradient_of(text, "a,b" if takes_b else "a", "--value")
    a, b = draw(dtype, 2, rows, columns), draw(dtype, 2, rows, 2)
    if function == "cholesky":
        a = a @ adjoint(a) + np.eye(rows)
    if function == "lstsq":
        # Every singular value is kept, and then some are dropped.
        for rcond in (1e-9, 0.6):
            assert_agrees(gradient, function, [a, b], rcond)
    else:
        assert_agrees(gradient, function, [a, b] if takes_b else [a])
    if function == "det":
        assert_agrees(gradient, function, [np.array([np.diag([1, 0, 2]), np.ones((3, 3))], dtype)])


def test_the_vectors_of_equal_values_have_no_slope(gradient_of):
    gradient = gradient_of(text_of("eigh", "f8", B=1, N=3), "a")
    a, by_values = np.diag([1.0, 1, 2])[None], np.ones((1, 3))
    by_vectors = np.zeros((1, 3, 3))
    np.testing.assert_allclose(gradient(a, by_values, by_vectors)[0], np.eye(3))
    by_vectors[0, 0, 2] = 1
    assert gradient(a, 0 * by_values, by_vectors)[0, 2, 0] == pytest.approx(1)
    by_vectors[0, 0, 0] = 1
    assert np.isnan(gradient(a, by_values, by_vectors)).any()

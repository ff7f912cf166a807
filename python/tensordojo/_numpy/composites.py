"""Functions that can be written with NumPy's others. They are read as a user's are, not run.

`index` makes an integer argument known, and a failed assertion's message is the refusal.
"""

import math
from collections.abc import Callable
from operator import index
from typing import Any

import numpy as np

from .operators import is_known


def _integers(given: Any) -> list[int]:
    return [index(each) for each in (given if isinstance(given, (tuple, list)) else [given])]


def _axes(given: Any, rank: int) -> list[int]:
    axes = _integers(given)
    assert all(-rank <= axis < rank for axis in axes), "an axis is out of bounds"
    return [axis % rank for axis in axes]


def _holds(flag: Any) -> bool:
    return flag if isinstance(flag, bool) else index(flag) != 0


def tile(A: Any, reps: Any) -> Any:
    array, given = np.asarray(A), _integers(reps)
    assert all(count >= 0 for count in given), "a count cannot be negative"
    counts = [1] * (array.ndim - len(given)) + given
    pairs = list(zip(counts, [1] * (len(given) - array.ndim) + list(array.shape), strict=True))
    spaced = array.reshape([each for _, length in pairs for each in (1, length)])
    spread = np.broadcast_to(spaced, [each for pair in pairs for each in pair]).copy()
    return spread.reshape([count * length for count, length in pairs]).copy()


def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    array = np.ravel(a) if axis is None or np.ndim(a) == 0 else np.asarray(a)
    (along,), counts = _axes(0 if axis is None else axis, array.ndim), _integers(repeats)
    assert all(count >= 0 for count in counts), "a count cannot be negative"
    before, length, after = array.shape[:along], array.shape[along], array.shape[along + 1 :]
    if len(counts) != 1:
        assert len(counts) == length, "there must be one count, or one for each element"
        sources = [at for at, count in enumerate(counts) for _ in range(count)]
        key: Any = (*[slice(None)] * along, sources)
        return array[key].copy()
    spaced = np.expand_dims(array, along + 1)
    spread = np.broadcast_to(spaced, (*before, length, counts[0], *after)).copy()
    return spread.reshape((*before, length * counts[0], *after)).copy()


def meshgrid(*xi: Any, copy: Any = True, sparse: Any = False, indexing: str = "xy") -> Any:
    assert indexing in ("xy", "ij"), "`indexing` must be 'xy' or 'ij'"
    rank = len(xi)
    axes = [1, 0, *range(2, rank)] if indexing == "xy" and rank > 1 else list(range(rank))
    shape = [np.size(xi[axis]) for axis in axes]
    lines = [
        np.reshape(x, [shape[axis] if each == axis else 1 for each in range(rank)])
        for x, axis in zip(xi, axes, strict=True)
    ]
    grids = lines if _holds(sparse) else [np.broadcast_to(line, shape) for line in lines]
    return tuple([grid.copy() if _holds(copy) else grid for grid in grids])


def cross(
    a: Any, b: Any, axisa: Any = -1, axisb: Any = -1, axisc: Any = -1, axis: Any = None
) -> Any:
    axes = (axisa, axisb, axisc) if axis is None else (axis, axis, axis)
    u = np.asarray(a) if index(axes[0]) == -1 else np.moveaxis(a, axes[0], -1)
    v = np.asarray(b) if index(axes[1]) == -1 else np.moveaxis(b, axes[1], -1)
    assert u.shape[-1] == v.shape[-1] == 3, "the vectors must have three elements"
    parts = [u[..., i] * v[..., j] - u[..., j] * v[..., i] for i, j in [(1, 2), (2, 0), (0, 1)]]
    return np.moveaxis(np.stack(parts, -1), -1, axes[2])


def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    """Nothing is padded, since 0 times an infinite tap would be NaN."""
    first, second = np.array(a, ndmin=1), np.array(v, ndmin=1)
    assert mode in ("full", "same", "valid"), "the mode must be 'full', 'same' or 'valid'"
    assert first.ndim == second.ndim == 1, "the arrays must have one dimension"
    assert len(first) > 0 and len(second) > 0, "the arrays cannot be empty"
    signal, taps = (first, second) if len(first) >= len(second) else (second, first)
    length, width, dtype = len(signal), len(taps), np.result_type(signal, taps)
    working = np.float32 if dtype == np.float16 else dtype
    sums = np.zeros(length + width - 1, working)
    for tap in range(width):
        sums[tap : tap + length] += signal.astype(working) * taps[tap]
    start = {"full": 0, "same": (width - 1) // 2, "valid": width - 1}[mode]
    return sums[start : length + start if mode == "same" else len(sums) - start].astype(dtype)


def _weights_for(a: Any, weights: Any, axis: Any) -> Any:
    if weights.shape == a.shape:
        return weights
    assert axis is not None, "weights of another shape need `axis`"
    axes = _axes(axis, a.ndim)
    assert weights.shape == tuple([a.shape[each] for each in axes]), "the weights do not fit"
    order = [at for each in list(range(a.ndim)) for at, own in enumerate(axes) if own == each]
    shape = [length if each in axes else 1 for each, length in enumerate(a.shape)]
    return weights.transpose(order).reshape(shape)


def average(
    a: Any, axis: Any = None, weights: Any = None, returned: Any = False, *, keepdims: Any = False
) -> Any:
    if weights is None:
        result = np.mean(a, axis, keepdims=keepdims)
        if not _holds(returned):
            return result
        total = result.dtype.type(np.size(a) / result.size)
    else:
        array = np.asarray(a)
        spread = _weights_for(array, np.asarray(weights), axis)
        dtype = np.result_type(array if array.dtype.kind == "f" else np.float64, spread)
        total = np.sum(spread, axis, dtype, keepdims=keepdims)
        result = np.sum(np.multiply(array, spread, dtype=dtype), axis, keepdims=keepdims) / total
    return (result, np.broadcast_to(total, result.shape).copy()) if _holds(returned) else result


def cov(
    m: Any,
    y: Any = None,
    rowvar: Any = True,
    bias: Any = False,
    ddof: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    assert np.ndim(m) <= 2 and (y is None or np.ndim(y) <= 2), "there are too many dimensions"
    working = np.float64 if dtype is None else dtype
    rows = np.array(m, working, copy=None, ndmin=2)
    rows = rows if _holds(rowvar) or np.ndim(m) == 1 else rows.T
    if y is not None:
        more = np.array(y, working, ndmin=2)
        rows = np.concatenate([rows, more if _holds(rowvar) or len(more) == 1 else more.T])
    lost = index(ddof) if ddof is not None else 0 if _holds(bias) else 1
    centred = rows - rows.mean(1, keepdims=True)
    return np.squeeze(centred @ centred.T / max(rows.shape[1] - lost, 0))


def _vector_norm(x: Any, order: Any, axis: Any, keepdims: Any) -> Any:
    if order is None or order == 2:
        return np.sqrt(np.sum(np.square(x), axis, keepdims=keepdims))
    if order == np.inf or order == -np.inf:
        return (np.max if order > 0 else np.min)(np.abs(x), axis, keepdims=keepdims)
    if order == 0 or order == 1:
        return np.sum(np.abs(x) if order else x != 0, axis, x.dtype, keepdims=keepdims)
    total = np.sum(np.abs(x) ** order, axis, keepdims=keepdims)
    # At zero the slope is 0, as that of the usual norm is.
    return np.where(total == 0, 0 if order > 0 else np.inf, total ** (1 / order))


def _matrix_norm(x: Any, order: Any, axes: list[int], keepdims: Any) -> Any:
    if order is None or order == "fro":
        return _vector_norm(x, None, tuple(axes), keepdims)
    assert order in (1, -1, np.inf, -np.inf), "this norm of a matrix needs its singular values"
    sums = np.sum(np.abs(x), axes[0 if abs(order) == 1 else 1], keepdims=True)
    return (np.max if order > 0 else np.min)(sums, tuple(axes), keepdims=keepdims)


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    if ord is None and axis is None:
        return _vector_norm(np.multiply(x, 1.0), None, None, keepdims)
    array = np.multiply(x, 1.0)
    order = index(ord) if isinstance(ord, (int, np.integer)) else ord
    axes = list(range(array.ndim)) if axis is None else _axes(axis, array.ndim)
    assert len(axes) in (1, 2), "a norm takes one axis or two"
    if len(axes) == 2:
        return _matrix_norm(array, order, axes, keepdims)
    assert not isinstance(order, str), "this is a norm of matrices"
    return _vector_norm(array, order, axes[0], keepdims)


def nansum(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: Any = False) -> Any:
    return np.sum(np.where(np.isnan(a), False, a), axis, dtype, keepdims=keepdims)


def nan_to_num(
    x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    array = np.array(x) if _holds(copy) else np.asarray(x)
    if array.dtype.kind == "f":
        limits = np.finfo(array.dtype)
        high, low = (
            limits.max if posinf is None else posinf,
            limits.min if neginf is None else neginf,
        )
        finite = np.where(array == np.inf, high, np.where(array == -np.inf, low, array))
        array[...] = np.where(np.isnan(array), nan, finite)
    return array if array.ndim else array[()]


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    values = np.asarray(y)
    (along,) = _axes(axis, values.ndim)
    if x is None:
        widths = dx
    elif np.ndim(x) == 1:
        widths = np.diff(x)[(..., *[None] * (values.ndim - 1 - along))]
    else:
        widths = np.diff(x, axis=axis)
    before = [slice(None)] * along
    later, earlier = values[(*before, slice(1, None))], values[(*before, slice(-1))]
    return np.sum(widths * (later + earlier) / 2.0, axis)


def polyval(p: Any, x: Any) -> Any:
    points = np.asarray(x)
    value = np.zeros_like(points)
    for coefficient in list(np.asarray(p)):
        value = value * points + coefficient
    return value


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    x = np.asarray(a) if isinstance(a, (tuple, list)) else a
    y = (np.asarray(b) if isinstance(b, (tuple, list)) else b) * 1.0
    close = np.less_equal(abs(x - y), atol + rtol * abs(y)) & np.isfinite(y) | (x == y)
    return close | np.isnan(x) & np.isnan(y) if _holds(equal_nan) else close


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    return bool(np.all(np.isclose(a, b, rtol, atol, equal_nan)))


def _math_isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    x, y = float(a), float(b)
    tolerance = max(rel_tol * max(abs(x), abs(y)), abs_tol)
    return x == y or (math.isfinite(x) and math.isfinite(y) and abs(x - y) <= tolerance)


def _nearest_decimal(x: float, digits: int) -> float:
    """Python rounds the exact product with the power of ten, so that is taken in two parts."""
    assert 0 <= digits <= 10, "one of Python's floats can be rounded to from 0 to 10 decimals"
    scale = 10.0**digits
    below, leading = np.floor(x * scale), float(np.float32(x))
    excess = (leading * scale - (below + 0.5)) + (x - leading) * scale
    nearest = below + 1 if excess > 0 or (excess == 0 and below % 2 == 1) else below
    return math.copysign(nearest / scale, x) if abs(x) * scale < 2.0**52 else x


def _round(number: Any, ndigits: Any = None) -> Any:
    assert not isinstance(number, np.ndarray), "an array is rounded by np.round"
    is_float = np.result_type(number).kind == "f"
    if ndigits is None:
        return int(np.rint(number)) if is_float else int(number)
    if isinstance(number, np.generic):
        return np.round(number, ndigits)
    if is_float:
        return _nearest_decimal(number, index(ndigits))
    unit = 10 ** max(-index(ndigits), 0)
    below, rest = divmod(number, unit)
    return unit * (below + (2 * rest + below % 2 > unit))


_OF_NUMPY: list[Callable[..., Any]] = [
    tile, repeat, meshgrid, cross, convolve, average, cov, nansum, nan_to_num, trapezoid, polyval,
    isclose, allclose,
]  # fmt: skip
_OF_PYTHON: dict[Any, Callable[..., Any]] = {round: _round, math.isclose: _math_isclose}
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(np, each.__name__): each for each in _OF_NUMPY if hasattr(np, each.__name__)},
    np.linalg.norm: norm,
}


def composite_for(function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """None if there is none, or if Python can make the call now."""
    if function in _OF_PYTHON:
        return None if is_known([args, kwargs]) else _OF_PYTHON[function]
    return _FUNCTIONS.get(function)

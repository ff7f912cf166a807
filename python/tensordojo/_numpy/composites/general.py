"""Arrays that are repeated, averaged, compared or searched."""

from operator import index
from typing import Any

import numpy as np

from .arguments import axes_in, holds, integers


def tile(A: Any, reps: Any) -> Any:
    array, given = np.asarray(A), integers(reps)
    assert all(count >= 0 for count in given), "a count cannot be negative"
    counts = [1] * (array.ndim - len(given)) + given
    pairs = list(zip(counts, [1] * (len(given) - array.ndim) + list(array.shape), strict=True))
    spaced = array.reshape([each for _, length in pairs for each in (1, length)])
    spread = np.broadcast_to(spaced, [each for pair in pairs for each in pair]).copy()
    return spread.reshape([count * length for count, length in pairs]).copy()


def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    array = np.ravel(a) if axis is None or np.ndim(a) == 0 else np.asarray(a)
    (along,), counts = axes_in(0 if axis is None else axis, array.ndim), integers(repeats)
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
    grids = lines if holds(sparse) else [np.broadcast_to(line, shape) for line in lines]
    return tuple([grid.copy() if holds(copy) else grid for grid in grids])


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
    axes = axes_in(axis, a.ndim)
    assert weights.shape == tuple([a.shape[each] for each in axes]), "the weights do not fit"
    order = [at for each in list(range(a.ndim)) for at, own in enumerate(axes) if own == each]
    shape = [length if each in axes else 1 for each, length in enumerate(a.shape)]
    return weights.transpose(order).reshape(shape)


def average(
    a: Any, axis: Any = None, weights: Any = None, returned: Any = False, *, keepdims: Any = False
) -> Any:
    if weights is None:
        result = np.mean(a, axis, keepdims=keepdims)
        if not holds(returned):
            return result
        total = result.dtype.type(np.size(a) / result.size)
    else:
        array = np.asarray(a)
        spread = _weights_for(array, np.asarray(weights), axis)
        dtype = np.result_type(array if array.dtype.kind in "fc" else np.float64, spread)
        total = np.sum(spread, axis, dtype, keepdims=keepdims)
        result = np.sum(np.multiply(array, spread, dtype=dtype), axis, keepdims=keepdims) / total
    return (result, np.broadcast_to(total, result.shape).copy()) if holds(returned) else result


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
    given = [np.asarray(each) for each in (m, y) if each is not None]
    working = np.result_type(np.float64, *given) if dtype is None else dtype
    rows = np.array(m, working, copy=None, ndmin=2)
    rows = rows if holds(rowvar) or np.ndim(m) == 1 else rows.T
    if y is not None:
        more = np.array(y, working, ndmin=2)
        rows = np.concatenate([rows, more if holds(rowvar) or len(more) == 1 else more.T])
    lost = index(ddof) if ddof is not None else 0 if holds(bias) else 1
    centred = rows - rows.mean(1, keepdims=True)
    return np.squeeze(centred @ centred.T.conj() / max(rows.shape[1] - lost, 0))


def nansum(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: Any = False) -> Any:
    return np.sum(np.where(np.isnan(a), False, a), axis, dtype, keepdims=keepdims)


def nan_to_num(
    x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    array = np.array(x) if holds(copy) else np.asarray(x)
    if array.dtype.kind == "c":
        nan_to_num(array.real, False, nan, posinf, neginf)
        nan_to_num(array.imag, False, nan, posinf, neginf)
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
    (along,) = axes_in(axis, values.ndim)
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
    return close | np.isnan(x) & np.isnan(y) if holds(equal_nan) else close


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    return bool(np.all(np.isclose(a, b, rtol, atol, equal_nan)))


def _grid_line(start: Any, stop: Any, step: Any) -> Any:
    """An imaginary step is a number of points."""
    first = 0 if start is None else start
    if isinstance(step, complex):
        return np.linspace(first, stop, int(abs(step)))
    return np.arange(first, stop, 1 if step is None else step)


def _grid_lines(bounds: list[Any]) -> list[Any]:
    lines = [_grid_line(*each) for each in bounds]
    return [line.astype(np.result_type(*lines)) for line in lines]


def mgrid(bounds: list[Any], is_tuple: bool) -> Any:
    lines = _grid_lines(bounds)
    return np.stack(np.meshgrid(*lines, indexing="ij", copy=False)) if is_tuple else lines[0]


def ogrid(bounds: list[Any], is_tuple: bool) -> Any:
    lines = _grid_lines(bounds)
    return np.meshgrid(*lines, indexing="ij", sparse=True) if is_tuple else lines[0]


def flatnonzero(a: Any) -> Any:
    return np.nonzero(np.ravel(a))[0]


def argwhere(a: Any) -> Any:
    return np.stack(np.nonzero(a)).T

"""NumPy's functions that can be written with its others. They are read as a user's are, not run."""

from collections.abc import Callable
from typing import Any

import numpy as np


def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    assert mode == "constant"
    assert np.ndim(constant_values) == 0
    widths = pad_width if isinstance(pad_width, (tuple, list)) else [pad_width]
    pairs = widths if isinstance(widths[0], (tuple, list)) else [widths]
    margins = list(zip(list(pairs) * (array.ndim // len(pairs)), array.shape, strict=True))
    shape = [pair[0] + length + pair[-1] for pair, length in margins]
    padded = np.full(shape, constant_values, array.dtype)
    padded[tuple([slice(pair[0], pair[0] + length) for pair, length in margins])] = array
    return padded


def tile(A: Any, reps: Any) -> Any:
    given = list(reps) if isinstance(reps, (tuple, list)) else [reps]
    counts = [1] * (A.ndim - len(given)) + given
    pairs = list(zip(counts, [1] * (len(given) - A.ndim) + list(A.shape), strict=True))
    spaced = A.reshape([each for _, length in pairs for each in (1, length)])
    spread = np.broadcast_to(spaced, [each for pair in pairs for each in pair]).copy()
    return spread.reshape([count * length for count, length in pairs])


def repeat(a: Any, repeats: int, axis: int | None = None) -> Any:
    array = np.ravel(a) if axis is None else a
    along = (axis or 0) % array.ndim
    before, length, after = array.shape[:along], array.shape[along], array.shape[along + 1 :]
    spaced = np.expand_dims(array, along + 1)
    spread = np.broadcast_to(spaced, (*before, length, repeats, *after)).copy()
    return spread.reshape((*before, length * repeats, *after))


def meshgrid(*xi: Any, indexing: str = "xy") -> Any:
    rank = len(xi)
    axes = [1, 0, *range(2, rank)] if indexing == "xy" and rank > 1 else list(range(rank))
    shape = [xi[axis].size for axis in axes]
    lines = [
        x.reshape([-1 if each == axis else 1 for each in range(rank)])
        for x, axis in zip(xi, axes, strict=True)
    ]
    return tuple([np.broadcast_to(line, shape).copy() for line in lines])


def moveaxis(a: Any, source: int, destination: int) -> Any:
    others = [axis for axis in list(range(a.ndim)) if axis != source % a.ndim]
    place = destination % a.ndim
    return a.transpose([*others[:place], source, *others[place:]])


def append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return np.concatenate([np.asarray(arr), np.asarray(values)], axis)


def column_stack(tup: Any) -> Any:
    return np.concatenate([each.reshape(len(each), -1) for each in tup], 1)


def cross(a: Any, b: Any) -> Any:
    assert a.shape[-1] == b.shape[-1] == 3
    pairs = [(1, 2), (2, 0), (0, 1)]
    return np.stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in pairs], -1)


def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    signal, taps = (a, v) if len(a) >= len(v) else (v, a)
    width = len(taps)
    margins = {"full": [width - 1] * 2, "same": [width // 2, (width - 1) // 2], "valid": [0, 0]}
    padded = np.pad(signal, margins[mode])
    result = np.zeros(len(padded) - width + 1, np.result_type(a.dtype, v.dtype))
    for tap in range(width):
        result += padded[tap : tap + len(result)] * taps[width - 1 - tap]
    return result


def cumprod(a: Any, axis: int | None = None) -> Any:
    products = (np.ravel(a) if axis is None else a).astype(np.sum(a).dtype)
    rows = np.swapaxes(products, 0, axis or 0)
    for row in range(1, len(rows)):
        rows[row] *= rows[row - 1]
    return products


def average(a: Any, axis: int | None = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    if weights.shape == a.shape:
        return np.sum(a * weights, axis) / np.sum(weights, axis)
    assert axis is not None
    return np.moveaxis(a, axis, -1) @ weights / np.sum(weights)


def nansum(a: Any, axis: int | None = None) -> Any:
    return np.sum(np.where(np.isnan(a), 0, a), axis)


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0) -> Any:
    return np.sum((dx if x is None else np.diff(x)) * (y[..., 1:] + y[..., :-1]) / 2, -1)


def polyval(p: Any, x: Any) -> Any:
    value = np.zeros_like(x)
    for coefficient in list(np.asarray(p)):
        value = value * x + coefficient
    return value


def hypot(x1: Any, x2: Any) -> Any:
    """Scaled, so that the squares neither overflow nor vanish."""
    larger = np.maximum(np.abs(x1), np.abs(x2))
    scale = np.where((larger > 0) & np.isfinite(larger), larger, 1)
    return scale * np.sqrt((x1 / scale) ** 2 + (x2 / scale) ** 2)


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return (np.abs(a - b) <= atol + rtol * np.abs(b)) & np.isfinite(b) | (a == b)


_ALL: list[Callable[..., Any]] = [
    pad, tile, repeat, meshgrid, moveaxis, append, column_stack, cross, convolve, cumprod, average,
    nansum, trapezoid, polyval, hypot, isclose,
]  # fmt: skip
FUNCTIONS = {getattr(np, each.__name__): each for each in _ALL if hasattr(np, each.__name__)}

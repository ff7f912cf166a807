"""Norms of vectors and matrices."""

from operator import index
from typing import Any

import numpy as np

from .arguments import axes_in, holds


def _vector_norm(x: Any, order: Any, axis: Any, keepdims: Any) -> Any:
    if order is None or order == 2:
        squares = np.square(np.abs(x) if x.dtype.kind == "c" else x)
        return np.sqrt(np.sum(squares, axis, keepdims=keepdims))
    if order == np.inf or order == -np.inf:
        if order > 0:
            return np.max(np.abs(x), axis, keepdims=keepdims)
        return np.min(np.abs(x), axis, keepdims=keepdims)
    if order == 0 or order == 1:
        return np.sum(np.abs(x) if order else x != 0, axis, x.real.dtype, keepdims=keepdims)
    total = np.sum(np.abs(x) ** order, axis, keepdims=keepdims)
    # At zero the slope is 0, as that of the usual norm is.
    return np.where(total == 0, 0 if order > 0 else np.inf, total ** (1 / order))


def _matrix_norm(x: Any, order: Any, axes: list[int], keepdims: Any) -> Any:
    if order is None or order == "fro":
        return _vector_norm(x, None, tuple(axes), keepdims)
    if order in (2, -2, "nuc"):
        values = np.linalg.svd(np.moveaxis(x, axes, (-2, -1)), compute_uv=False)
        result = values.sum(-1) if order == "nuc" else values[..., 0 if order == 2 else -1].copy()
        return np.expand_dims(result, tuple(axes)) if holds(keepdims) else result
    assert order in (1, -1, np.inf, -np.inf), "there is no such norm of a matrix"
    sums = np.sum(np.abs(x), axes[0 if abs(order) == 1 else 1], keepdims=True)
    return (np.max if order > 0 else np.min)(sums, tuple(axes), keepdims=keepdims)


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    if ord is None and axis is None:
        return _vector_norm(np.multiply(x, 1.0), None, None, keepdims)
    array = np.multiply(x, 1.0)
    order = index(ord) if isinstance(ord, (int, np.integer)) else ord
    axes = list(range(array.ndim)) if axis is None else axes_in(axis, array.ndim)
    assert len(axes) in (1, 2), "a norm takes one axis or two"
    if len(axes) == 2:
        return _matrix_norm(array, order, axes, keepdims)
    assert not isinstance(order, str), "this is a norm of matrices"
    return _vector_norm(array, order, axes[0], keepdims)

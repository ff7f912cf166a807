"""Joins the items of a list that has grown in a loop, all at once."""

from typing import Any

import numpy as np

from .arguments import axes_in


def stack(arrays: Any, axis: Any = 0) -> Any:
    return np.moveaxis(np.array(arrays), 0, axis)


def concatenate(arrays: Any, axis: Any = 0) -> Any:
    whole = np.array(arrays)
    if axis is None:
        return whole.ravel()
    assert whole.ndim > 1, "numbers cannot be concatenated"
    (along,), shape = axes_in(axis, whole.ndim - 1), whole.shape[1:]
    joined = (*shape[:along], len(whole) * shape[along], *shape[along + 1 :])
    return np.moveaxis(whole, 0, along).reshape(joined).copy()


def vstack(tup: Any) -> Any:
    whole = np.array(tup)
    return concatenate(whole) if whole.ndim > 2 else whole if whole.ndim == 2 else whole[:, None]


def hstack(tup: Any) -> Any:
    whole = np.array(tup)
    return whole if whole.ndim == 1 else concatenate(whole, min(whole.ndim - 2, 1))


def column_stack(tup: Any) -> Any:
    whole = np.array(tup)
    return concatenate(whole, 1) if whole.ndim > 2 else vstack(whole).T

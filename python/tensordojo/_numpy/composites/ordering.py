"""Sorting, order statistics, and searches of sorted arrays."""

import math
from typing import Any

import numpy as np

from tensordojo._numpy.routines import clipped, order_of

from .arguments import axes_in, holds

_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


def _order_along_last(array: Any) -> Any:
    if array.dtype.kind != "c":
        return order_of(array)
    by_imag = order_of(array.imag)
    return np.take_along_axis(by_imag, order_of(np.take_along_axis(array.real, by_imag, -1)), -1)


def _with_axis_last(a: Any, axis: Any) -> Any:
    array = np.ravel(a) if axis is None else np.asarray(a)
    return (
        array
        if axis is None or axes_in(axis, array.ndim) == [array.ndim - 1]
        else np.moveaxis(array, axis, -1)
    )


def _with_axis_back(array: Any, axis: Any) -> Any:
    is_last = axis is None or axes_in(axis, array.ndim) == [array.ndim - 1]
    return array if is_last else np.moveaxis(array, -1, axis).copy()


def argsort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    """Every kind is stable here."""
    assert kind in _KINDS, "there is no such kind of sort"
    return _with_axis_back(_order_along_last(_with_axis_last(a, axis)), axis)


def sort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    array = _with_axis_last(a, axis)
    return _with_axis_back(np.take_along_axis(array, clipped(argsort(array, -1, kind)), -1), axis)


def sort_in_place(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> None:
    a[...] = sort(a, axis, kind)


def unique(ar: Any, *, return_counts: Any = False) -> Any:
    values = sort(ar, None)
    is_first = np.ones(values.shape, bool)
    is_first[1:] = (values[1:] != values[:-1]) & ~np.isnan(values[:-1])
    starts = np.nonzero(is_first)[0]
    return (
        (values[starts], np.diff(starts, append=len(values)))
        if holds(return_counts)
        else values[starts]
    )


def _sorted_samples(a: Any, axis: Any) -> tuple[Any, list[int]]:
    """The axes are joined as the last. Also returns the shape with a length of 1 for each."""
    array = np.asarray(a)
    axes = list(range(array.ndim)) if axis is None else axes_in(axis, array.ndim)
    others = [each for each in list(range(array.ndim)) if each not in axes]
    turned = array.transpose(others + axes) if others + axes != list(range(array.ndim)) else array
    samples = turned.reshape([*turned.shape[: len(others)], math.prod(turned.shape[len(others) :])])
    return sort(samples), [1 if each in axes else length for each, length in enumerate(array.shape)]


def _nan_if_any(result: Any, ordered: Any) -> Any:
    if ordered.dtype.kind not in "fc":
        return result
    return np.where(np.isnan(ordered[..., -1:]).any(-1), np.nan, result)


def median(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    ordered, kept = _sorted_samples(a, axis)
    count = ordered.shape[-1]
    result = _nan_if_any(ordered[..., (count - 1) // 2 : count // 2 + 1].mean(-1), ordered)
    return result.reshape(kept) if holds(keepdims) else result


def _at_ranks(ordered: Any, ranks: Any) -> Any:
    """The axes of the ranks come first."""
    return np.moveaxis(ordered, -1, 0)[np.clip(ranks, 0, ordered.shape[-1] - 1).astype(np.int64)]


def _between_ranks(ordered: Any, rank: Any, is_weak: bool) -> Any:
    """From the nearer end, so that it is exact at both."""
    below = np.floor(rank)
    low, high = _at_ranks(ordered, below), _at_ranks(ordered, below + 1)
    share = np.reshape(rank - below, (*rank.shape, *[1] * (ordered.ndim - 1)))
    share = share.astype(np.result_type(low, 1.0)) if is_weak else share
    return np.where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))


def quantile(
    a: Any, q: Any, axis: Any = None, *, method: str = "linear", keepdims: Any = False
) -> Any:
    picks = {"lower": np.floor, "higher": np.ceil, "nearest": np.rint}
    assert method in ("linear", "midpoint", *picks), "this method is not supported"
    ordered, kept = _sorted_samples(a, axis)
    assert ordered.dtype.kind in "iuf", "quantiles are of real numbers"
    assert ordered.shape[-1] > 0, "an empty array has no quantiles"
    shares = np.asarray(q)
    assert np.all((shares >= 0) & (shares <= 1)), "Quantiles must be in the range [0, 1]"
    rank = (ordered.shape[-1] - 1) * shares
    if method in picks or (method == "linear" and rank.dtype.kind != "f"):
        result = _at_ranks(ordered, picks.get(method, np.rint)(rank))
    else:
        rank = (np.floor(rank) + np.ceil(rank)) / 2 if method == "midpoint" else rank
        result = _between_ranks(ordered, rank, type(q) in (int, float))
    result = _nan_if_any(result, ordered)
    return result.reshape([*shares.shape, *kept]) if holds(keepdims) else result


def percentile(
    a: Any, q: Any, axis: Any = None, *, method: str = "linear", keepdims: Any = False
) -> Any:
    shares = q / 100 if type(q) in (int, float) else np.asarray(q) / 100
    assert np.all((shares >= 0) & (shares <= 1)), "Percentiles must be in the range [0, 100]"
    return quantile(a, shares, axis, method=method, keepdims=keepdims)


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    """It finds the count of earlier elements a bit at a time, so all values search in step."""
    assert side in ("left", "right"), "the side must be 'left' or 'right'"
    table, values = np.asarray(a) if sorter is None else np.asarray(a)[sorter], np.asarray(v)
    assert table.ndim == 1, "the sorted array must have one dimension"
    counts = np.zeros(values.shape, np.int64)
    bits = int(math.log2(len(table))) + 1 if len(table) else 0
    for bit in range(bits):
        probes = counts + np.left_shift(1, bits - 1 - bit)
        items = table[clipped(probes - 1)]
        if side == "left":
            is_earlier = (items < values) | np.isnan(values) & ~np.isnan(items)
        else:
            is_earlier = (items <= values) | np.isnan(values)
        counts[...] = np.where(is_earlier & (probes <= len(table)), probes, counts)
    return counts if counts.ndim else counts[()]

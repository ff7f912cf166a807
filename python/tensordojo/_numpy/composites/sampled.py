"""Counts of samples, and values and slopes between them."""

from operator import index
from typing import Any

import numpy as np

from tensordojo._numpy.routines import clipped

from .arguments import axes_in, holds

# So many samples' bins are found at once, and stay in L1 until they are counted.
_BLOCK = 1024


def bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    bins = np.asarray(x)
    assert bins.ndim == 1 and bins.dtype.kind in "biu", "it counts a vector of integers"
    assert index(minlength) >= 0, "'minlength' must not be negative"
    places = bins.astype(np.int64)
    assert np.all(places >= 0), "'list' argument must have no negative elements"
    length = np.maximum(places.max(initial=-1) + 1, index(minlength))
    counts = np.zeros(length, np.int64 if weights is None else np.float64)
    assert weights is None or np.shape(weights) == bins.shape, "the weights do not fit"
    np.add.at(counts, places, 1 if weights is None else weights)
    return counts


def _outer_edges(values: Any, limits: Any) -> tuple[Any, Any]:
    if limits is not None:
        first, last = limits[0] * 1.0, limits[1] * 1.0
        assert first <= last, "max must be larger than min in range parameter."
    elif len(values):
        first, last = values.min() * 1.0, values.max() * 1.0
    else:
        first, last = 0.0, 1.0
    assert np.isfinite(first) and np.isfinite(last), "the range of a histogram is not finite"
    return (first - 0.5, last + 0.5) if first == last else (first, last)


def _bin_by_edges(value: Any, guess: Any, edges: Any) -> Any:
    """What lies outside gets the bin after the last."""
    bins = len(edges) - 1
    if not edges[0] <= value <= edges[-1]:
        return bins
    place = min(guess, bins - 1)
    return place - (value < edges[place]) + (place < bins - 1 and value >= edges[place + 1])


def _count_evenly(values: Any, weights: Any, edges: Any, counts: Any) -> None:
    """A quotient finds the bin. Only where its rounding may matter are the edges consulted."""
    first, last, bins = np.float64(edges[0]), np.float64(edges[-1]), len(counts)
    scale = bins / (last - first)
    doubt = 16 * np.finfo(edges.dtype).eps * max(abs(first), abs(last)) * scale
    totals, guesses = np.zeros(bins + 1, counts.dtype), np.zeros(_BLOCK, np.int32)
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        positions = (block - first) * scale
        is_plain = (
            (abs(positions - np.rint(positions)) > doubt) & (positions > 0) & (positions < bins)
        )
        guesses[: len(block)] = np.where(is_plain, positions, -1).astype(np.int32)
        for at in range(len(block)):
            place = guesses[at]
            if place < 0:
                place = _bin_by_edges(block[at], int(positions[at]), edges)
            totals[clipped(place)] += 1 if weights is None else weights[start + at]
    counts[:] = totals[:-1]


def _count_by_search(values: Any, weights: Any, edges: Any, counts: Any) -> None:
    assert edges.ndim == 1 and len(edges) > 1, "the edges must be a vector of two or more"
    assert not np.any(edges[1:] < edges[:-1]), "`bins` must increase monotonically, when an array"
    places = np.searchsorted(edges[1:-1], values, "right")
    is_inside = (values >= edges[0]) & (values <= edges[-1])
    np.add.at(counts, places, np.where(is_inside, 1 if weights is None else weights, 0))


def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    assert not isinstance(bins, str), "the bins must be a number or an array of edges"
    assert weights is None or np.shape(weights) == np.shape(a), "the weights do not fit"
    values = np.ravel(a) if np.asarray(a).dtype != bool else np.ravel(a).astype(np.uint8)
    each = None if weights is None else np.ravel(weights)
    own = np.dtype(np.int64) if each is None else each.dtype
    working = np.result_type(own, np.float64) if own.kind in "fc" else own
    if np.ndim(bins):
        edges = np.array(bins)
        counts = np.zeros(len(edges) - 1, working)
        _count_by_search(values, each, edges, counts)
    else:
        assert index(bins) > 0, "`bins` must be positive, when an integer"
        first, last = _outer_edges(values, range)
        dtype = np.result_type(first, last, values, 1.0)
        edges = np.linspace(first, last, index(bins) + 1, dtype=dtype)
        counts = np.zeros(index(bins), working)
        _count_evenly(values, each, edges, counts)
    totals = counts.astype(own)
    if density is not None and holds(density):
        return totals / np.diff(edges).astype(np.float64) / totals.sum(), edges
    return totals, edges


def _one_period(knots: Any, values: Any, period: Any) -> tuple[Any, Any]:
    """With a knot more at each end."""
    order = np.argsort(knots % period)
    inner, known = knots[order] % period, values[order]
    return (
        np.concatenate([inner[-1:] - period, inner, inner[:1] + period]),
        np.concatenate([known[-1:], known, known[:1]]),
    )


def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    points, knots = np.asarray(x, np.float64), np.asarray(xp, np.float64)
    values = np.asarray(fp, np.result_type(np.asarray(fp), np.float64))
    assert knots.ndim == values.ndim == 1, "xp and fp must have one dimension"
    assert len(knots) == len(values), "fp and xp are not of the same length."
    assert len(knots) > 0, "array of sample points is empty"
    if period is not None:
        assert period != 0, "period must be a non-zero value"
        knots, values = _one_period(knots, values, abs(period))
        points = points % abs(period)
    below = np.searchsorted(knots[1:-1], points, "right")
    start, low, high = knots[clipped(below)], values[clipped(below)], values[clipped(below + 1)]
    line = (high - low) / (knots[clipped(below + 1)] - start) * (points - start) + low
    # An infinite value or slope makes NaN of what is plain.
    is_plain = (points == start) | (high == low) & ~np.isnan(points)
    line = np.where(np.isnan(line) & is_plain, low, line)
    line = np.where(points == knots[-1], values[-1], line)
    line = np.where(points > knots[-1], values[-1] if right is None else right, line)
    return np.where(points < knots[0], values[0] if left is None else left, line)


def _end_slope(f: Any, near: Any, far: Any) -> Any:
    """Of the parabola through the first three of f, which are `near` and then `far` apart."""
    first, second = (f[1] - f[0]) / near, (f[2] - f[1]) / far
    return first - (second - first) * (near / (near + far))


def _slopes(f: Any, spacing: Any, edge_order: int) -> Any:
    """Along the first axis."""
    assert len(f) > edge_order, "the array is too short for a gradient of this order"
    slopes = np.empty(f.shape, f.dtype)
    if np.ndim(spacing) == 0:
        gaps = [spacing, spacing]
        slopes[1:-1] = (f[2:] - f[:-2]) / (2.0 * spacing)
    else:
        assert np.shape(spacing) == f.shape[:1], "there must be one coordinate for each element"
        gaps = np.diff(np.multiply(spacing, 1.0)).reshape((len(f) - 1, *[1] * (f.ndim - 1)))
        back, ahead = gaps[:-1], gaps[1:]
        blend = (f[1:-1] - f[:-2]) * (ahead / back) + (f[2:] - f[1:-1]) * (back / ahead)
        slopes[1:-1] = blend / (back + ahead)
    if edge_order == 1:
        slopes[0], slopes[-1] = (f[1] - f[0]) / gaps[0], (f[-1] - f[-2]) / gaps[-1]
    else:
        slopes[0] = _end_slope(f, gaps[0], gaps[1])
        slopes[-1] = -_end_slope(f[::-1], gaps[-1], gaps[-2])
    return slopes


def _slopes_along(f: Any, axis: int, spacing: Any, edge_order: int) -> Any:
    if axis == 0:
        return _slopes(f, spacing, edge_order)
    return np.swapaxes(_slopes(np.swapaxes(f, 0, axis), spacing, edge_order), 0, axis).copy()


def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: Any = 1) -> Any:
    array = np.asarray(f)
    assert array.dtype != bool, "booleans have no differences"
    assert index(edge_order) in (1, 2), "`edge_order` must be 1 or 2"
    values = array if array.dtype.kind in "fc" else array.astype(np.float64)
    axes = list(range(array.ndim)) if axis is None else axes_in(axis, array.ndim)
    is_shared = len(varargs) == 1 and np.ndim(varargs[0]) == 0
    spacings = list(varargs or [1.0]) * (len(axes) if is_shared or not varargs else 1)
    assert len(spacings) == len(axes), "there must be one spacing, or one for each axis"
    slopes = [
        _slopes_along(values, along, spacing, index(edge_order))
        for along, spacing in zip(axes, spacings, strict=True)
    ]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)

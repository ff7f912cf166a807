"""Sums, extremes and statistics. Each is stored at once, so that nothing computes it twice."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from . import elementwise, indexing, shapes
from .errors import UnsupportedError
from .indices import ONE, ZERO, Atom, Index, product
from .values import (
    BOOL,
    FLOAT,
    INT,
    Array,
    DType,
    Point,
    Selection,
    as_array,
    literal,
    specimen,
    type_name,
)
from .writer import Writer, ranges_text


def reduction_text(word: str, indices: Point, shape: list[Index], term: str, dtype: DType) -> str:
    ranges = ranges_text(indices, shape)
    return f"{type_name(dtype)}({word}[{ranges}]({term}))" if ranges else term


def _neutral(word: str, dtype: DType) -> Any:
    if word in ("sum", "prod") or dtype == BOOL:
        return int(word in ("prod", "min"))
    if dtype.kind == "f":
        return -np.inf if word == "max" else np.inf
    return np.iinfo(dtype).min if word == "max" else np.iinfo(dtype).max


def _reduce(out: Writer, word: str, a: Any, axis: Any, keepdims: bool, dtype: DType) -> Array:
    if isinstance(a, Selection):
        if axis not in (None, 0, -1) or keepdims:
            raise UnsupportedError("what a mask picks can only be reduced as a whole")
        a, axis = (
            elementwise.where(
                a.mask, elementwise.converted(a.values, dtype), dtype.type(_neutral(word, dtype))
            ),
            None,
        )
    array = as_array(a)
    axes = sorted(shapes.axes_of(out, axis, array.ndim))
    lengths = [array.shape[each] for each in axes]
    kept = [length for each, length in enumerate(array.shape) if each not in axes]

    def element(point: Point) -> str:
        summed = out.summed_point(lengths)
        inner, outer = iter(summed), iter(point)
        term = array.element_as(
            dtype, [next(inner if each in axes else outer) for each in range(array.ndim)]
        )
        if word.startswith("arg"):
            return (
                reduction_text(word, summed, lengths, term, INT)
                if lengths != [ONE]
                else literal(0, INT)
            )
        return reduction_text(word, summed, lengths, term, dtype)

    if ZERO in lengths and word not in ("sum", "prod") and dtype != BOOL:
        raise UnsupportedError(f"an empty array has no {word}")
    result = out.stored_copy(
        Array(tuple(kept), INT if word.startswith("arg") else dtype, element), word + "ed"
    )
    return shapes.expand_dims(out, result, axes) if keepdims else result


def _values(a: Any) -> Array:
    return a.values if isinstance(a, Selection) else as_array(a)


def _totalling(word: str) -> Callable[..., Array]:
    def total(
        out: Writer, a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False
    ) -> Array:
        return _reduce(
            out, word, a, axis, keepdims, np.sum(specimen(_values(a)), dtype=dtype).dtype
        )

    return total


def _picking(word: str, dtype: DType | None = None) -> Callable[..., Array]:
    def pick(out: Writer, a: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
        return _reduce(out, word, a, axis, keepdims, _values(a).dtype if dtype is None else dtype)

    return pick


def _searching(word: str) -> Callable[..., Array]:
    def search(out: Writer, a: Any, axis: Any = None) -> Array:
        array = shapes.ravel(out, a) if axis is None else as_array(a)
        return _reduce(out, word, array, 0 if axis is None else axis, False, array.dtype)

    return search


total, prod = _totalling("sum"), _totalling("prod")
amax, amin = _picking("max"), _picking("min")
any_true, all_true = _picking("max", BOOL), _picking("min", BOOL)
argmax, argmin = _searching("argmax"), _searching("argmin")


def count_nonzero(out: Writer, a: Any, axis: Any = None) -> Array:
    return total(out, elementwise.converted(a, BOOL), axis)


def _count(out: Writer, a: Any, axis: Any) -> Any:
    if isinstance(a, Selection):
        return replace(total(out, a.mask), is_weak=True)
    return product(
        [as_array(a).shape[each] for each in shapes.axes_of(out, axis, as_array(a).ndim)]
    )


def mean(
    out: Writer, a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False
) -> Any:
    own = _values(a).dtype if dtype is None else np.dtype(dtype)
    result = own if own.kind == "f" else FLOAT
    summed = _reduce(out, "sum", a, axis, keepdims, np.promote_types(result, np.float32))
    return elementwise.converted(
        elementwise.apply(np.true_divide, summed, _count(out, a, axis)), result
    )


def var(out: Writer, a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: bool = False) -> Any:
    a = out.settled(a)
    centre = out.settled(mean(out, a, axis, keepdims=axis is not None), "mean")
    squares = total(
        out,
        elementwise.apply(np.square, elementwise.apply(np.subtract, a, centre)),
        axis,
        keepdims=keepdims,
    )
    count = replace(elementwise.apply(np.subtract, _count(out, a, axis), ddof), is_weak=True)
    return elementwise.apply(np.true_divide, squares, count)


def std(out: Writer, a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: bool = False) -> Any:
    return elementwise.apply(np.sqrt, var(out, a, axis, ddof=ddof, keepdims=keepdims))


def norm(out: Writer, x: Any, *, axis: Any = None, keepdims: bool = False) -> Any:
    squares = elementwise.apply(np.square, elementwise.apply(np.multiply, x, 1.0))
    return elementwise.apply(np.sqrt, total(out, squares, axis, keepdims=keepdims))


def trace(out: Writer, a: Array) -> Array:
    if a.ndim != 2:
        raise UnsupportedError("np.trace is supported for two dimensions")
    return total(out, shapes.diag(out, a))


def cumsum(out: Writer, a: Any, axis: Any = None) -> Array:
    array = shapes.ravel(out, a) if axis is None else as_array(a)
    (along,) = shapes.axes_of(out, axis, array.ndim)
    sums = out.stored_copy(elementwise.converted(array, np.sum(specimen(array)).dtype), "sums")
    name = out.fresh("j")
    at = Index.of(Atom(name, (ONE,), (array.shape[along] - 1,)))
    with out.block(f"for {name} in 1..{array.shape[along]}:"):
        this, last = (
            indexing.elements_at(out, sums, (*[slice(None)] * along, each)) for each in (at, at - 1)
        )
        out.define(this, last, "+=")
    return sums

"""Sums, extremes and statistics. Each is stored at once, so that nothing computes it twice."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from . import elementwise, forms, indexing, ranges, shapes, ufuncs
from .assignments import ranges_text
from .errors import UnsupportedError
from .indices import ONE, ZERO, Index, product
from .values import (
    BOOL,
    FLOAT,
    INT,
    UINT,
    Array,
    DType,
    Operand,
    Point,
    Selection,
    Values,
    as_array,
    literal,
    real_type,
    specimen,
    type_name,
    values_of,
)
from .writer import Writer


def reduction_text(word: str, indices: Point, shape: list[Index], term: str, dtype: DType) -> str:
    ranges = ranges_text(indices, shape)
    return f"{type_name(dtype)}({word}[{ranges}]({term}))" if ranges else term


def _neutral(word: str, dtype: DType) -> Any:
    if word in ("sum", "prod") or dtype.kind in "bc":
        return int(word in ("prod", "min"))
    if dtype.kind == "f":
        return -np.inf if word == "max" else np.inf
    return np.iinfo(dtype).min if word == "max" else np.iinfo(dtype).max


def _reduce(out: Writer, word: str, a: Any, axis: Any, keepdims: bool, dtype: DType) -> Array:
    if isinstance(a, Selection):
        if axis not in (None, 0, -1) or keepdims:
            raise a.needs_gathering()
        a, axis = (
            elementwise.where(
                a.mask, elementwise.converted(a.values, dtype), dtype.type(_neutral(word, dtype))
            ),
            None,
        )
    if dtype.kind == "c" and word != "sum":
        return _product_of_complex(out, word, a, axis, keepdims, dtype)
    if dtype == UINT and word not in ("sum", "prod"):
        return _extreme_of_unsigned(out, word, a, axis, keepdims)
    if dtype == BOOL:
        word = {"sum": "max", "prod": "min"}.get(word, word)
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

    result = out.stored_copy(
        Array(
            tuple(kept),
            INT if word.startswith("arg") else dtype,
            element,
            may_be_turned=array.may_be_turned,
        ),
        word + "ed",
    )
    return shapes.expand_dims(out, result, axes) if keepdims and axes else result


def _product_of_complex(
    out: Writer, word: str, a: Array, axis: Any, keepdims: bool, dtype: DType
) -> Array:
    if word != "prod":
        raise UnsupportedError(f"complex numbers have no {word} here; take abs or a part")
    axes = sorted(shapes.axes_of(out, axis, a.ndim))
    kept = tuple(length for each, length in enumerate(a.shape) if each not in axes)
    result = out.allocate("product", dtype, kept)
    out.define(result, as_array(1))
    with contextlib.ExitStack() as loops:
        at = {each: loops.enter_context(out.loop("j", ZERO, a.shape[each])) for each in axes}
        key = tuple(at.get(each, slice(None)) for each in range(a.ndim))
        if ZERO not in a.shape:
            out.define(result, indexing.elements_at(out, a, key), "*=")
    result = result if kept else out.stored_copy(result, "product")
    return shapes.expand_dims(out, result, axes) if keepdims and axes else result


def _extreme_of_unsigned(out: Writer, word: str, a: Array, axis: Any, keepdims: bool) -> Array:
    flipped = elementwise.combined(forms.FLIPPED, [a], [UINT], INT)
    found = _reduce(out, word, flipped, axis, keepdims, INT)
    if word.startswith("arg"):
        return found
    return as_array(elementwise.combined(forms.FLIPPED, [found], [INT], UINT))


def _require_elements(out: Writer, word: str, a: Any, axis: Any) -> None:
    shape = values_of(a).shape
    if isinstance(a, Array) and any(
        shape[each] == ZERO for each in shapes.axes_of(out, axis, a.ndim)
    ):
        raise UnsupportedError(f"an empty array has no {word}")


def _from_initial(out: Writer, word: str, result: Array, initial: Any) -> Array:
    if initial is None:
        return result
    if as_array(initial).shape:
        raise UnsupportedError("`initial` must be a number")
    ranges.require_fit(out, initial, result.dtype)
    ufuncs_by_word: dict[str, np.ufunc] = {
        "sum": np.add,
        "prod": np.multiply,
        "max": np.maximum,
        "min": np.minimum,
    }
    first = elementwise.converted(initial, result.dtype)
    return as_array(ufuncs.apply(out, ufuncs_by_word[word], first, result))


def _totalling(word: str) -> Callable[..., Array]:
    def total(
        out: Writer,
        a: Values,
        axis: Any = None,
        dtype: Any = None,
        *,
        keepdims: bool = False,
        initial: Operand = None,
    ) -> Array:
        result = _reduce(out, word, a, axis, keepdims, np.sum(specimen(a), dtype=dtype).dtype)
        return _from_initial(out, word, result, initial)

    return total


def _picking(word: str) -> Callable[..., Array]:
    def pick(
        out: Writer, a: Values, axis: Any = None, *, keepdims: bool = False, initial: Operand = None
    ) -> Array:
        if initial is None:
            _require_elements(out, word, a, axis)
        result = _reduce(out, word, a, axis, keepdims, values_of(a).dtype)
        return _from_initial(out, word, result, initial)

    return pick


def _testing(word: str) -> Callable[..., Array]:
    def test(out: Writer, a: Values, axis: Any = None, *, keepdims: bool = False) -> Array:
        return _reduce(out, word, a, axis, keepdims, BOOL)

    return test


def _searching(word: str) -> Callable[..., Array]:
    def search(out: Writer, a: Array, axis: Any = None, *, keepdims: bool = False) -> Array:
        _require_elements(out, word, a, axis)
        if axis is not None:
            return _reduce(out, word, a, out.number(axis, "an axis"), keepdims, a.dtype)
        found = _reduce(out, word, shapes.ravel(out, a), 0, False, a.dtype)
        return shapes.reshape(out, found, [ONE] * a.ndim) if keepdims else found

    return search


total, prod = _totalling("sum"), _totalling("prod")
amax, amin = _picking("max"), _picking("min")
any_true, all_true = _testing("max"), _testing("min")
argmax, argmin = _searching("argmax"), _searching("argmin")


def count_nonzero(out: Writer, a: Values, axis: Any = None, *, keepdims: bool = False) -> Array:
    return total(out, elementwise.converted(a, BOOL), axis, keepdims=keepdims)


def _count(out: Writer, a: Any, axis: Any) -> Any:
    if isinstance(a, Selection):
        return replace(total(out, a.mask), is_weak=True)
    return product([a.shape[each] for each in shapes.axes_of(out, axis, a.ndim)])


def _divided(out: Writer, sums: Array, count: Any, dtype: DType) -> Any:
    """A count may be too large for float16."""
    wide = elementwise.converted(sums, np.promote_types(sums.dtype, np.float32))
    return elementwise.converted(ufuncs.apply(out, np.true_divide, wide, count), dtype)


def _type_of_mean(a: Any, dtype: Any) -> DType:
    own = values_of(a).dtype
    return np.dtype(dtype) if dtype is not None else own if own.kind in "fc" else FLOAT


def mean(
    out: Writer, a: Values, axis: Any = None, dtype: Any = None, *, keepdims: bool = False
) -> Any:
    result = _type_of_mean(a, dtype)
    working = np.dtype(np.float32) if result == np.float16 and dtype is None else result
    sums = _reduce(out, "sum", a, axis, keepdims, working)
    sums = sums if working.kind in "fc" else elementwise.converted(sums, FLOAT)
    return _divided(out, sums, _count(out, a, axis), result)


def var(
    out: Writer,
    a: Values,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: Operand = 0,
    keepdims: bool = False,
) -> Any:
    result = _type_of_mean(a, dtype)
    if result.kind not in "fc":
        raise UnsupportedError(f"a variance in {result} is not supported")
    a = out.settled(a)
    centre = mean(out, a, axis, result, keepdims=axis is not None and isinstance(a, Array))
    deviations = ufuncs.apply(out, np.subtract, a, out.settled(centre, "mean"))
    if values_of(deviations).dtype.kind == "c":
        result = real_type(result) if dtype is None else result
        terms = ufuncs.squared_modulus(deviations)
    else:
        terms = ufuncs.apply(out, np.square, deviations)
    squares = total(out, terms, axis, result, keepdims=keepdims)
    count = _count(out, a, axis)
    if type(ddof) is not int or ddof:
        count = elementwise.combined("max({0} - {1}, 0)", [count, ddof], [FLOAT] * 2, FLOAT)
    return _divided(out, squares, replace(as_array(count), is_weak=True), result)


def std(
    out: Writer,
    a: Values,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: Operand = 0,
    keepdims: bool = False,
) -> Any:
    return ufuncs.apply(out, np.sqrt, var(out, a, axis, dtype, ddof=ddof, keepdims=keepdims))


def trace(
    out: Writer, a: Array, offset: Any = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None
) -> Array:
    return total(out, shapes.diagonal(out, a, offset, axis1, axis2), -1, dtype)


def accumulate(out: Writer, ufunc: np.ufunc, a: Array, axis: Any, dtype: Any) -> Array:
    array = shapes.ravel(out, a) if axis is None or not a.shape else a
    (along,) = shapes.axes_of(out, axis, array.ndim)
    working = ufunc.accumulate(np.ones(1, a.dtype), dtype=dtype).dtype
    results = out.stored_copy(elementwise.converted(array, working), "running")
    if ZERO in array.shape or array.shape[along] == ONE:
        return results
    with out.loop("j", ONE, array.shape[along]) as at:
        this, last = (
            indexing.elements_at(out, results, (*[slice(None)] * along, each))
            for each in (at, at - 1)
        )
        if ufunc is np.add and working != BOOL:
            out.define(this, last, "+=")
        else:
            out.define(this, ufuncs.apply(out, ufunc, last, this))
    return results


def cumsum(out: Writer, a: Array, axis: Any = None, dtype: Any = None) -> Array:
    return accumulate(out, np.add, a, axis, dtype)


def cumprod(out: Writer, a: Array, axis: Any = None, dtype: Any = None) -> Array:
    return accumulate(out, np.multiply, a, axis, dtype)

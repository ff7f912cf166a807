"""Products of arrays, all by way of Einstein's notation."""

import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import reductions, shapes, ufuncs
from .errors import UnsupportedError
from .indices import ONE, Index
from .values import BOOL, Array, DType, Point, common_shape, shape_text
from .writer import Writer

# An axis is named by a letter, or by its place from the end among those that broadcast.
Label = str | int


def _contract(
    out: Writer,
    operands: Sequence[Array],
    labels: Sequence[Sequence[Label]],
    result: Sequence[Label],
    working: DType | None = None,
) -> Array:
    """Only axes that are labelled by a number broadcast."""
    # The optimiser inlines these again, unless each element would be computed many times.
    operands = [out.settled(operand, "factor") for operand in operands]
    lengths: dict[Label, Index] = {}
    for operand, own in zip(operands, labels, strict=True):
        for label, length in zip(own, operand.shape, strict=True):
            known = lengths.setdefault(label, length)
            is_open = known.reads_data or length.reads_data
            spreads = ONE in (known, length) and not isinstance(label, str)
            if known != length and not is_open and not spreads:
                given = " and ".join(shape_text(each.shape) for each in operands)
                raise UnsupportedError(f"the shapes {given} do not match")
            (lengths[label],) = common_shape([(known,), (length,)])
    summed = [label for label in lengths if label not in result]
    extents = [lengths[label] for label in summed]
    dtype = np.result_type(*(each.dtype for each in operands)) if working is None else working

    def element(point: Point) -> str:
        inner = out.summed_point(extents)
        at = dict(zip([*result, *summed], [*point, *inner], strict=True))
        factors = [
            operand.broadcast(tuple(lengths[label] for label in own)).element_as(
                dtype, [at[label] for label in own]
            )
            for operand, own in zip(operands, labels, strict=True)
        ]
        term = f"({(' & ' if dtype == BOOL else ' * ').join(factors)})"
        return reductions.reduction_text(
            "max" if dtype == BOOL else "sum", inner, extents, term, dtype
        )

    return out.stored_copy(
        Array(tuple(lengths[label] for label in result), dtype, element), "product"
    )


def matmul(out: Writer, a: Array, b: Array, /) -> Array:
    if not a.shape or not b.shape:
        raise UnsupportedError("@ needs arrays, not numbers")
    rows, columns = ["i"][: a.ndim - 1], ["j"][: b.ndim - 1]
    first: list[Label] = [*range(2 - a.ndim, 0), *rows, "k"]
    second: list[Label] = [*range(2 - b.ndim, 0), "k", *columns]
    return _contract(
        out, [a, b], [first, second], [*range(2 - max(a.ndim, b.ndim), 0), *rows, *columns]
    )


def tensordot(out: Writer, a: Array, b: Array, axes: Any = 2) -> Array:
    if not isinstance(axes, tuple | list):
        count = out.number(axes, "the number of axes")
        axes = list(range(a.ndim - count, a.ndim)), list(range(count))
    of_a, of_b = shapes.axes_of(out, axes[0], a.ndim), shapes.axes_of(out, axes[1], b.ndim)
    pairs = dict(zip(of_b, of_a, strict=True))
    first = [f"a{axis}" for axis in range(a.ndim)]
    second = [f"a{pairs[axis]}" if axis in pairs else f"b{axis}" for axis in range(b.ndim)]
    return _contract(
        out,
        [a, b],
        [first, second],
        [label for label in first + second if (label in first) != (label in second)],
    )


def dot(out: Writer, a: Array, b: Array) -> Any:
    if not a.shape or not b.shape:
        return ufuncs.apply(out, np.multiply, a, b)
    return tensordot(out, a, b, (-1, max(b.ndim - 2, 0)))


def inner(out: Writer, a: Array, b: Array, /) -> Any:
    return tensordot(out, a, b, (-1, -1)) if a.shape and b.shape else dot(out, a, b)


def vdot(out: Writer, a: Array, b: Array, /) -> Array:
    first = ufuncs.apply(out, np.conjugate, a) if a.dtype.kind == "c" else a
    return matmul(out, shapes.ravel(out, first), shapes.ravel(out, b))


def outer_of(out: Writer, ufunc: np.ufunc, a: Array, b: Array, /, *, dtype: Any = None) -> Any:
    spaced = shapes.reshape(out, a, (*a.shape, *[ONE] * b.ndim))
    return ufuncs.apply(out, ufunc, spaced, b, dtype=dtype)


def outer(out: Writer, a: Array, b: Array) -> Any:
    return outer_of(out, np.multiply, shapes.ravel(out, a), shapes.ravel(out, b))


def _labels(term: str, broadcast: int) -> list[Label]:
    before, _, after = term.partition("...")
    if not set(before + after) <= set(string.ascii_letters):
        raise UnsupportedError(f"{term!r} is not a term of einsum")
    return [*before, *range(-broadcast if "..." in term else 0, 0), *after]


def _rearranged(array: Array, labels: list[Label], result: list[Label]) -> Array:
    lengths = dict(zip(labels, array.shape, strict=True))
    if tuple(lengths[label] for label in labels) != array.shape:
        raise UnsupportedError(f"the shape {shape_text(array.shape)} has no such diagonal")
    shape = [lengths[label] for label in result]
    return array.rearranged(shape, lambda point: [point[result.index(label)] for label in labels])


def _stretched(arrays: list[Array], labels: list[list[Label]]) -> list[Array]:
    """In einsum a length of 1 broadcasts under a letter too."""
    lengths = {
        label: length
        for array, own in zip(arrays, labels, strict=True)
        for label, length in zip(own, array.shape, strict=True)
        if length != ONE
    }

    def shape(array: Array, own: list[Label]) -> tuple[Index, ...]:
        return tuple(
            lengths.get(label, ONE) if length == ONE and own.count(label) == 1 else length
            for label, length in zip(own, array.shape, strict=True)
        )

    return [array.broadcast(shape(array, own)) for array, own in zip(arrays, labels, strict=True)]


def _parsed(subscripts: Any, arrays: list[Array]) -> tuple[list[list[Label]], list[Label]]:
    """The labels of each operand, and of the result."""
    if not isinstance(subscripts, str):
        raise UnsupportedError("einsum needs its subscripts as a string")
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    terms = given.split(",")
    if len(terms) != len(arrays):
        raise UnsupportedError(f"{subscripts!r} has {len(terms)} terms, for {len(arrays)} operands")
    extras = [
        array.ndim - len(term.replace("...", "")) for array, term in zip(arrays, terms, strict=True)
    ]
    labels = [_labels(term, extra) for term, extra in zip(terms, extras, strict=True)]
    if any(len(own) != array.ndim for own, array in zip(labels, arrays, strict=True)):
        raise UnsupportedError(f"{subscripts!r} does not match its operands' dimensions")
    if not arrow:
        wanted = "..." + "".join(
            sorted(letter for letter in given if letter.isalpha() and given.count(letter) == 1)
        )
    result = _labels(wanted, max(extras))
    if len(set(result)) < len(result) or not set(result) <= {
        label for own in labels for label in own
    }:
        raise UnsupportedError(
            f"the result of {subscripts!r} has an index twice, or one that no operand has"
        )
    if any(isinstance(label, int) and label not in result for own in labels for label in own):
        raise UnsupportedError(f"the result of {subscripts!r} needs an ellipsis")
    return labels, result


def einsum(
    out: Writer, subscripts: Any, /, *operands: Array, dtype: Any = None, optimize: Any = False
) -> Array:
    """`optimize` only picks the order of the products."""
    labels, result = _parsed(subscripts, list(operands))
    out.has_turned = True
    if len(operands) == 1 and set(labels[0]) == set(result):
        return _rearranged(operands[0], labels[0], result)
    working = np.result_type(*(each.dtype for each in operands))
    if dtype is not None and not np.can_cast(working, dtype):
        raise UnsupportedError(f"einsum cannot safely convert {working} to {np.dtype(dtype)}")
    working = working if dtype is None else np.dtype(dtype)
    arrays = _stretched([out.settled(each, "factor") for each in operands], labels)
    # Two at a time, so that a chain of matrices costs what it would with `@`.
    while len(arrays) > 2:
        later = {*result, *(label for own in labels[2:] for label in own)}
        kept = [label for label in dict.fromkeys([*labels[0], *labels[1]]) if label in later]
        arrays[:2], labels[:2] = [_contract(out, arrays[:2], labels[:2], kept, working)], [kept]
    return _contract(out, arrays, labels, result, working)

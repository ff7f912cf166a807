"""Functions that make one array from several, or from several parts of one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import elementwise, indexing, iteration, lists, ranges, shapes
from .errors import UnsupportedError
from .indices import ONE, ZERO, Index, smaller
from .signatures import Arrays
from .values import Array, Operand, Shape, as_array, axis_of, shape_text, specimen
from .writer import Writer


def concatenate(out: Writer, arrays: Any, /, axis: Any = 0, *, dtype: Any = None) -> Array:
    # Python's numbers stay weak here.
    given = [lists.operand(out, each) for each in iteration.over(out, arrays)]
    parts = [lists.array_of(out, each) for each in given]
    parts = [shapes.ravel(out, part) for part in parts] if axis is None else parts
    if not parts:
        raise UnsupportedError("there are no arrays to join")
    (along,) = shapes.axes_of(out, axis, max(parts[0].ndim, 1))
    parts = [_as_long_as(out, parts[0], part, along) for part in parts]
    others = {(*part.shape[:along], part.ndim, *part.shape[along + 1 :]) for part in parts}
    if len(others) > 1 or not parts[0].shape:
        raise UnsupportedError(
            f"cannot join the shapes {', '.join(shape_text(part.shape) for part in parts)}"
        )
    shape = list(parts[0].shape)
    shape[along] = sum((part.shape[along] for part in parts), ZERO)
    common = np.concatenate([specimen(each) for each in given], axis=None, dtype=dtype).dtype
    is_turned = any(part.may_be_turned for part in parts)
    result, start = out.allocate("joined", common, tuple(shape), turned=is_turned), ZERO
    for part in parts:
        out.define(_shifted(result, part.shape, along, start), part)
        start += part.shape[along]
    return result


def _as_long_as(out: Writer, first: Array, part: Array, along: int) -> Array:
    """In the other axes, lengths that data decide are compared as the code runs."""
    shape = list(part.shape)
    for axis, (own, wanted) in enumerate(zip(part.shape, first.shape, strict=False)):
        if axis != along and own != wanted and (own.reads_data or wanted.reads_data):
            out.fail_if(f"{own} != {wanted}", ValueError, "the arrays to join differ in shape")
            shape[axis] = wanted
    return part.resized(shape)


def _shifted(array: Array, shape: Shape, axis: int, start: Index) -> Array:
    return array.rearranged(
        shape, lambda point: [*point[:axis], point[axis] + start, *point[axis + 1 :]]
    )


def stack(out: Writer, arrays: Arrays, axis: int = 0, *, dtype: Any = None) -> Array:
    parts = [shapes.expand_dims(out, each, axis) for each in arrays]
    return concatenate(out, parts, axis, dtype=dtype)


def hstack(out: Writer, tup: Arrays, *, dtype: Any = None) -> Array:
    parts = [shapes.with_rank(out, each, 1) for each in tup]
    return concatenate(out, parts, min(parts[0].ndim - 1, 1), dtype=dtype)


def vstack(out: Writer, tup: Arrays, *, dtype: Any = None) -> Array:
    return concatenate(out, [shapes.with_rank(out, each, 2) for each in tup], dtype=dtype)


def column_stack(out: Writer, tup: Arrays) -> Array:
    vectors = [shapes.with_rank(out, each, 1) for each in tup]
    columns = [shapes.expand_dims(out, each, 1) if each.ndim == 1 else each for each in vectors]
    return concatenate(out, columns, 1)


def append(out: Writer, arr: Array, values: Array, axis: Any = None) -> Array:
    return concatenate(out, [arr, values], axis)


def _with_length(shape: Shape, axis: int, length: Index) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def diff(
    out: Writer,
    a: Array,
    n: int = 1,
    axis: int = -1,
    prepend: Operand = None,
    append: Operand = None,
) -> Array:
    if n < 0:
        raise UnsupportedError("the order of a difference cannot be negative")
    if n == 0:
        return a
    along = axis_of(axis, a.ndim)
    if prepend is not None or append is not None:
        edge = _with_length(a.shape, along, ONE)
        given = [lists.array_of(out, each) for each in (prepend, a, append) if each is not None]
        a = concatenate(
            out, [each if each.shape else each.broadcast(edge) for each in given], along
        )
    form = "{0} != {1}" if a.dtype.kind == "b" else "{0} - {1}"
    for _ in range(n):
        later, earlier = (
            indexing.elements_at(out, a, (*[slice(None)] * along, part))
            for part in (slice(1, None), slice(-1))
        )
        a = elementwise.combined(form, [later, earlier], [a.dtype] * 2, a.dtype)
    return a


def _reflected(at: Index, length: int) -> Index:
    if length == 1:
        return ZERO
    place = at % (2 * length - 2)
    return smaller(place, -place + (2 * length - 2))


def _mirrored(at: Index, length: int) -> Index:
    place = at % (2 * length)
    return smaller(place, -place + (2 * length - 1))


# For a position outside an axis of some length, the one whose value it gets.
_PADDINGS: dict[str, Callable[[Index, int], Index]] = {
    "wrap": lambda at, length: at % length,
    "reflect": _reflected,
    "symmetric": _mirrored,
}


def _pairs(given: Any, rank: int) -> list[tuple[Any, Any]]:
    """Something for before and for after each axis, as NumPy broadcasts it."""
    rows = given if isinstance(given, tuple | list) else [given]
    rows = rows if rows and isinstance(rows[0], tuple | list) else [rows]
    if len(rows) not in (1, rank) or any(len(row) not in (1, 2) for row in rows):
        raise UnsupportedError("np.pad needs a number, a pair, or a pair for each axis")
    return [(row[0], row[-1]) for row in rows] * (rank if len(rows) == 1 else 1)


def _constant_margin(out: Writer, array: Array, axis: int, width: Index, value: Any) -> Array:
    # NumPy lets a value wrap only in an unsigned type.
    if array.dtype.kind == "i":
        ranges.require_fit(out, value, array.dtype)
    number = as_array(elementwise.converted(value, array.dtype))
    if number.shape:
        raise UnsupportedError("np.pad needs numbers or pairs of them as `constant_values`")
    return number.broadcast(_with_length(array.shape, axis, width))


def _copied_margin(
    out: Writer, array: Array, axis: int, width: Index, mode: str, *, is_after: bool
) -> Array:
    length = out.number(array.shape[axis], "the length of a padded axis")
    if length == 0 and width != ZERO:
        raise UnsupportedError(f"an empty axis cannot be padded in the mode {mode!r}")

    def source(at: Index) -> Index:
        if mode == "edge":
            return Index(length - 1 if is_after else 0)
        return _PADDINGS[mode](at + length if is_after else at - width, length)

    return array.rearranged(
        _with_length(array.shape, axis, width),
        lambda point: [*point[:axis], source(point[axis]), *point[axis + 1 :]],
    )


def _in_frame(out: Writer, array: Array, widths: list[list[Index]], value: Any) -> Array:
    """With one value for all margins, the array is copied only once."""
    sides = list(zip(widths, array.shape, strict=True))
    shape = tuple(before + length + after for (before, after), length in sides)
    padded = out.allocate("padded", array.dtype, shape)
    out.define(padded, _constant_margin(out, padded, 0, shape[0], value))
    inside = tuple(slice(before, before + length) for (before, _), length in sides)
    out.define(indexing.elements_at(out, padded, inside), array)
    return padded


def pad(
    out: Writer,
    array: Array,
    pad_width: Any,
    mode: Any = "constant",
    *,
    constant_values: Any = None,
) -> Array:
    if mode not in ("constant", "edge", *_PADDINGS):
        raise UnsupportedError(f"np.pad is not supported in the mode {mode!r}")
    if mode != "constant" and constant_values is not None:
        raise UnsupportedError(f"np.pad takes no `constant_values` in the mode {mode!r}")
    widths = [[out.index(each) for each in pair] for pair in _pairs(pad_width, array.ndim)]
    if any(width.most() < 0 for pair in widths for width in pair):
        raise UnsupportedError("np.pad cannot take a negative width")
    if not array.shape:
        return array.copy()
    if mode == "constant" and not isinstance(constant_values, tuple | list):
        return _in_frame(out, array, widths, 0 if constant_values is None else constant_values)
    values = _pairs(constant_values, array.ndim)
    for axis in range(array.ndim):
        before, after = (
            _constant_margin(out, array, axis, width, values[axis][side])
            if mode == "constant"
            else _copied_margin(out, array, axis, width, mode, is_after=side == 1)
            for side, width in enumerate(widths[axis])
        )
        array = concatenate(out, [before, array, after], axis)
    return array

"""Functions that move elements about without computing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import elementwise, indexing
from .errors import UnsupportedError
from .indices import ONE, ZERO, Index, product, smaller
from .values import Array, Point, Shape, as_array, axis_of, literal, shape_text
from .writer import Writer


def axes_of(out: Writer, axis: Any, rank: int) -> list[int]:
    if axis is None:
        return list(range(rank))
    given = axis if isinstance(axis, tuple | list) else [axis]
    axes = [axis_of(out.number(each, "an axis"), rank) for each in given]
    if len(set(axes)) < len(axes):
        raise UnsupportedError("an axis is repeated")
    return axes


def transpose(out: Writer, a: Any, axes: Any = None) -> Array:
    array = as_array(a)
    order = axes_of(out, axes, array.ndim)[:: -1 if axes is None else 1]
    if len(order) != array.ndim:
        raise UnsupportedError("the axes do not match the array")
    out.has_turned |= order != sorted(order)
    return array.rearranged(
        [array.shape[axis] for axis in order],
        lambda point: [point[order.index(axis)] for axis in range(array.ndim)],
    )


def swapaxes(out: Writer, a: Array, axis1: Any, axis2: Any) -> Array:
    order = list(range(a.ndim))
    (first,), (second,) = axes_of(out, axis1, a.ndim), axes_of(out, axis2, a.ndim)
    order[first], order[second] = second, first
    return transpose(out, a, order)


def flip(out: Writer, m: Array, axis: Any = None) -> Array:
    axes = axes_of(out, axis, m.ndim)
    return m.rearranged(
        m.shape,
        lambda point: [
            m.shape[each] - 1 - at if each in axes else at for each, at in enumerate(point)
        ],
    )


def roll(out: Writer, a: Array, shift: Any, axis: Any = None) -> Array:
    if axis is None:
        return reshape(out, roll(out, ravel(out, a), shift, 0), a.shape).copy()
    shifts = shift if isinstance(shift, tuple | list) else [shift] * len(axes_of(out, axis, a.ndim))
    moves = {
        each: out.index(by) for each, by in zip(axes_of(out, axis, a.ndim), shifts, strict=True)
    }
    lengths = {
        each: max(out.number(a.shape[each], "the length of a rolled axis"), 1) for each in moves
    }
    return a.rearranged(
        a.shape,
        lambda point: [
            (at - moves[each]) % lengths[each] if each in moves else at
            for each, at in enumerate(point)
        ],
    ).copy()


def _matching_groups(old: Shape, new: Shape) -> list[tuple[list[int], list[int]]]:
    """Runs of old axes and of new ones with equally many elements, without lengths of 1."""
    olds, news = (
        [axis for axis, length in enumerate(shape) if length != ONE] for shape in (old, new)
    )
    groups = []
    while olds and news:
        a, b = [olds.pop(0)], [news.pop(0)]
        while (
            excess := (
                product([old[axis] for axis in a]) - product([new[axis] for axis in b])
            ).value
        ) != 0:
            if excess is None or not (news if excess > 0 else olds):
                break
            (b if excess > 0 else a).append((news if excess > 0 else olds).pop(0))
        else:
            groups.append((a, b))
            continue
        olds.append(0)
        break
    if olds or news:
        raise UnsupportedError(f"cannot reshape {shape_text(old)} to {shape_text(new)}")
    return groups


def _strides(array: Array, axes: Sequence[int]) -> list[Index]:
    """Of a view."""
    place = array.place
    assert place

    def offset(axis: int | None) -> Index:
        total = ZERO
        point = [ONE if each == axis else ZERO for each in range(array.ndim)]
        for at, length in zip(place.subscripts(point), place.buffer.shape, strict=True):
            total = total * length + at
        return total

    return [offset(axis) - offset(None) for axis in axes]


def _is_one_run(array: Array, axes: Sequence[int]) -> bool:
    """Whether NumPy could join the axes without a copy."""
    if array.place is None:
        return True
    strides = _strides(array, axes)
    return all(strides[at - 1] == strides[at] * array.shape[axes[at]] for at in range(1, len(axes)))


def reshape(out: Writer, a: Any, shape: Any) -> Array:
    array, new = as_array(a), out.shape(shape)
    if Index(-1) in new:
        others = out.number(
            product([length for length in new if length != Index(-1)]), "the other lengths"
        )
        new = tuple(
            product(array.shape) // max(others, 1) if length == Index(-1) else length
            for length in new
        )
    if ZERO in new and ZERO in array.shape:
        return array.rearranged(new, lambda _: [ZERO] * array.ndim)
    groups = _matching_groups(array.shape, new)

    def source(point: Point) -> Point:
        result = [ZERO] * array.ndim
        for olds, news in groups:
            flat = ZERO
            for axis in news:
                flat = flat * new[axis] + point[axis]
            for axis in olds[:0:-1]:
                length = out.number(array.shape[axis], "a length that is reshaped")
                result[axis], flat = flat % length, flat // length
            result[olds[0]] = flat
        return result

    reshaped = array.rearranged(new, source)
    if all(len(olds) == 1 for olds, _ in groups):
        return reshaped
    return _view_or_copy(out, array, reshaped, all(_is_one_run(array, olds) for olds, _ in groups))


def _view_or_copy(out: Writer, source: Array, result: Array, is_view: bool) -> Array:
    """Which of them NumPy gives depends on the layout. `is_view` is for one that is row by row."""
    if source.place is None or not source.place.buffer.may_be_turned:
        return result if is_view else result.copy()
    refusal = (
        "NumPy may or may not have copied this array to reshape it; change the original, or a copy"
    )
    return replace(result, place=result.place and replace(result.place, refusal=refusal))


def ravel(out: Writer, a: Any) -> Array:
    array = as_array(a)
    flat = reshape(out, array, product(array.shape))
    if flat.place is None or flat.place.refusal or flat.shape[0].value in (0, 1):
        return flat
    return _view_or_copy(out, array, flat, _strides(flat, [0]) == [ONE])


def squeeze(out: Writer, a: Array, axis: Any = None) -> Array:
    axes = axes_of(out, axis, a.ndim)
    return reshape(
        out,
        a,
        [
            length
            for each, length in enumerate(a.shape)
            if each not in axes or (axis is None and length != ONE)
        ],
    )


def expand_dims(out: Writer, a: Any, axis: Any) -> Array:
    array = as_array(a)
    rank = array.ndim + (len(axis) if isinstance(axis, tuple | list) else 1)
    axes, lengths = axes_of(out, axis, rank), iter(array.shape)
    return reshape(out, array, [ONE if each in axes else next(lengths) for each in range(rank)])


def broadcast_to(out: Writer, array: Any, shape: Any) -> Array:
    return as_array(array).broadcast(out.shape(shape))


def concatenate(out: Writer, arrays: Sequence[Any], axis: Any = 0) -> Array:
    parts = [as_array(each) for each in arrays]
    (along,) = axes_of(out, 0 if axis is None else axis, max(parts[0].ndim, 1))
    parts = [ravel(out, part) for part in parts] if axis is None else parts
    if (
        len({(*part.shape[:along], part.ndim, *part.shape[along + 1 :]) for part in parts}) > 1
        or not parts[0].shape
    ):
        raise UnsupportedError(
            f"cannot join the shapes {', '.join(shape_text(part.shape) for part in parts)}"
        )
    shape = list(parts[0].shape)
    shape[along] = sum((part.shape[along] for part in parts), ZERO)
    result, start = out.allocate("joined", elementwise.common_type(*parts), tuple(shape)), ZERO
    for part in parts:
        out.define(_shifted(result, part.shape, along, start), part)
        start += part.shape[along]
    return result


def _shifted(array: Array, shape: Shape, axis: int, start: Index) -> Array:
    return array.rearranged(
        shape, lambda point: [*point[:axis], point[axis] + start, *point[axis + 1 :]]
    )


def stack(out: Writer, arrays: Sequence[Any], axis: Any = 0) -> Array:
    return concatenate(out, [expand_dims(out, each, axis) for each in arrays], axis)


def _with_rank(out: Writer, arrays: Sequence[Any], rank: int) -> list[Array]:
    return [
        reshape(out, each, (*[ONE] * (rank - as_array(each).ndim), *as_array(each).shape))
        for each in arrays
    ]


def hstack(out: Writer, tup: Sequence[Any]) -> Array:
    parts = _with_rank(out, tup, 1)
    return concatenate(out, parts, min(parts[0].ndim - 1, 1))


def vstack(out: Writer, tup: Sequence[Any]) -> Array:
    return concatenate(out, _with_rank(out, tup, 2))


def _triangle(out: Writer, matrix: Array, k: Any, comparison: str) -> Array:
    offset, nothing = out.index(k), literal(0, matrix.dtype)
    if matrix.ndim < 2:
        raise UnsupportedError("a triangle needs two dimensions")
    return Array(
        matrix.shape,
        matrix.dtype,
        lambda point: (
            f"({matrix.element(point)} "
            f"if {point[-1] - point[-2]} {comparison} {offset} else {nothing})"
        ),
    )


def triu(out: Writer, m: Array, k: Any = 0) -> Array:
    return _triangle(out, m, k, ">=")


def tril(out: Writer, m: Array, k: Any = 0) -> Array:
    return _triangle(out, m, k, "<=")


def diag(out: Writer, v: Array) -> Array:
    if v.ndim == 1:
        return tril(out, triu(out, v.broadcast((v.shape[0], v.shape[0]))))
    if v.ndim != 2:
        raise UnsupportedError("a diagonal needs one or two dimensions")
    return v.rearranged([smaller(*v.shape)], lambda point: [point[0], point[0]])


def diff(out: Writer, a: Array, n: Any = 1, axis: Any = -1) -> Array:
    for _ in range(out.number(n, "the order of a difference")):
        a = _difference(out, a, axis)
    return a


def _difference(out: Writer, a: Array, axis: Any) -> Any:
    before = [slice(None)] * axes_of(out, axis, a.ndim)[0]
    later, earlier = (
        indexing.elements_at(out, a, (*before, part)) for part in (slice(1, None), slice(-1))
    )
    return elementwise.combined(
        "{0} != {1}" if a.dtype.kind == "b" else "{0} - {1}",
        [later, earlier],
        [a.dtype] * 2,
        a.dtype,
    )

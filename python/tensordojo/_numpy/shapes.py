"""Functions that move elements about without computing."""

from collections.abc import Sequence
from typing import Any

from .errors import UnsupportedError
from .indices import ONE, ZERO, Index, larger, plain, product, smaller
from .signatures import Order
from .values import Array, Point, Shape, axis_of, common_shape, literal, shape_text
from .writer import Writer

_READ_ONLY = "NumPy makes this view read-only; change a copy"


def axes_of(out: Writer, axis: Any, rank: int) -> list[int]:
    if axis is None:
        return list(range(rank))
    given = axis if isinstance(axis, tuple | list) else [axis]
    axes = [axis_of(out.number(each, "an axis"), rank) for each in given]
    if len(set(axes)) < len(axes):
        raise UnsupportedError("an axis is repeated")
    return axes


def transpose(out: Writer, a: Array, axes: Any = None) -> Array:
    order = axes_of(out, axes, a.ndim)[:: -1 if axes is None else 1]
    if len(order) != a.ndim:
        raise UnsupportedError("the axes do not match the array")
    out.has_turned |= order != sorted(order)
    return a.rearranged(
        [a.shape[axis] for axis in order],
        lambda point: [point[order.index(axis)] for axis in range(a.ndim)],
    )


def swapaxes(out: Writer, a: Array, axis1: int, axis2: int) -> Array:
    order = list(range(a.ndim))
    first, second = axis_of(axis1, a.ndim), axis_of(axis2, a.ndim)
    order[first], order[second] = second, first
    return transpose(out, a, order)


def moveaxis(out: Writer, a: Array, source: Any, destination: Any) -> Array:
    sources = axes_of(out, source, a.ndim)
    order = [axis for axis in range(a.ndim) if axis not in sources]
    for place, axis in sorted(zip(axes_of(out, destination, a.ndim), sources, strict=True)):
        order.insert(place, axis)
    return transpose(out, a, order)


def flip(out: Writer, m: Array, axis: Any = None) -> Array:
    axes = axes_of(out, axis, m.ndim)
    if not m.shape:
        return m.copy()
    return m.rearranged(
        m.shape,
        lambda point: [
            m.shape[each] - 1 - at if each in axes else at for each, at in enumerate(point)
        ],
    )


def roll(out: Writer, a: Array, shift: Any, axis: Any = None) -> Array:
    if axis is None:
        return reshape(out, roll(out, ravel(out, a), shift, 0), a.shape).copy()
    axes, shifts = (
        list(each) if isinstance(each, tuple | list) else [each] for each in (axis, shift)
    )
    axes, shifts = (
        axes * len(shifts) if len(axes) == 1 else axes,
        shifts * len(axes) if len(shifts) == 1 else shifts,
    )
    moves: dict[int, Index] = {}
    for given, by in zip(axes, shifts, strict=True):
        (along,) = axes_of(out, given, a.ndim)
        moves[along] = moves.get(along, ZERO) + out.index(by)
    lengths = {each: larger(a.shape[each], ONE) for each in moves}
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
    groups: list[tuple[list[int], list[int]]] = []
    while olds and news:
        if (old[olds[0]] - new[news[0]]).value is None:
            # Where lengths are not numbers, all that is left can only be compared as a whole.
            if product([old[axis] for axis in olds]) == product([new[axis] for axis in news]):
                return [*groups, (olds, news)]
            break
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


def _missing_length(out: Writer, old: Shape, given: list[Index]) -> Index:
    """Lengths that are not numbers must cancel."""
    left, divisor = list(old), 1
    for length in given:
        if length.value is None and length in left:
            left.remove(length)
        else:
            divisor *= out.number(length, "the other lengths")
    return product(left) // max(divisor, 1)


def reshape(out: Writer, a: Array, shape: Any, order: Order = "C") -> Array:
    array, new = a, out.shape(shape)
    if new.count(Index(-1)) > 1 or any(length.most() < -1 for length in new):
        raise UnsupportedError(f"cannot reshape to {shape_text(new)}")
    if Index(-1) in new:
        missing = _missing_length(out, array.shape, [each for each in new if each != Index(-1)])
        new = tuple(missing if length == Index(-1) else length for length in new)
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
                length = larger(array.shape[axis], ONE)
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
    return result.read_only(refusal)


def ravel(out: Writer, a: Array, order: Order = "C") -> Array:
    flat = reshape(out, a, product(a.shape))
    if flat.place is None or flat.place.refusal or flat.shape[0].value in (0, 1):
        return flat
    return _view_or_copy(out, a, flat, _strides(flat, [0]) == [ONE])


def squeeze(out: Writer, a: Array, axis: Any = None) -> Array:
    axes = axes_of(out, axis, a.ndim)
    if axis is not None and any(a.shape[each] != ONE for each in axes):
        raise UnsupportedError("only an axis of length 1 can be squeezed out")
    if axis is None and any(each.value is None and each.least() <= 1 for each in a.shape):
        raise UnsupportedError("squeeze needs `axis` here, since a length may or may not be 1")
    return reshape(
        out,
        a,
        [
            length
            for each, length in enumerate(a.shape)
            if each not in axes or (axis is None and length != ONE)
        ],
    )


def expand_dims(out: Writer, a: Array, axis: Any) -> Array:
    rank = a.ndim + (len(axis) if isinstance(axis, tuple | list) else 1)
    axes, lengths = axes_of(out, axis, rank), iter(a.shape)
    return reshape(out, a, [ONE if each in axes else next(lengths) for each in range(rank)])


def with_rank(out: Writer, a: Array, rank: int) -> Array:
    return reshape(out, a, (*[ONE] * (rank - a.ndim), *a.shape))


def broadcast_to(out: Writer, array: Array, shape: Any) -> Array:
    return array.broadcast(out.shape(shape)).read_only(_READ_ONLY)


def broadcast_shapes(out: Writer, *shapes: Any) -> tuple[Index | int, ...]:
    return tuple(map(plain, common_shape([out.shape(each) for each in shapes])))


def _triangle(out: Writer, m: Array, k: Any, comparison: str) -> Array:
    offset, nothing = out.index(k), literal(0, m.dtype)
    if not m.shape:
        raise UnsupportedError("a triangle needs an array, not a number")
    matrix = m.broadcast(m.shape * 2) if m.ndim == 1 else m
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


def diagonal(out: Writer, a: Array, offset: Any = 0, axis1: int = 0, axis2: int = 1) -> Array:
    rows, columns = axes_of(out, (axis1, axis2), a.ndim)
    down, right = larger(-out.index(offset), ZERO), larger(out.index(offset), ZERO)
    length = larger(smaller(a.shape[rows] - down, a.shape[columns] - right), ZERO)
    others = [axis for axis in range(a.ndim) if axis not in (rows, columns)]

    def source(point: Point) -> Point:
        at = dict(zip(others, point[:-1], strict=True))
        at |= {rows: point[-1] + down, columns: point[-1] + right}
        return [at[axis] for axis in range(a.ndim)]

    shape = [*(a.shape[axis] for axis in others), length]
    return a.rearranged(shape, source).read_only(_READ_ONLY)


def diag(out: Writer, v: Array, k: Any = 0) -> Array:
    if v.ndim == 2:
        return diagonal(out, v, k)
    if v.ndim != 1:
        raise UnsupportedError("a diagonal needs one or two dimensions")
    offset, nothing = out.number(k, "`k`"), literal(0, v.dtype)
    side = v.shape[0] + abs(offset)

    def element(point: Point) -> str:
        if v.shape[0] == ZERO:
            return nothing
        on_it = v.element(
            [smaller(point[0 if offset > 0 else 1], v.shape[0] - 1) if offset else point[1]]
        )
        return f"({on_it} if {point[1] - point[0]} == {offset} else {nothing})"

    return Array((side, side), v.dtype, element)

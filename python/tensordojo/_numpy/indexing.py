"""Subscripts: integers, slices, new axes, arrays of integers and masks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from . import elementwise, masks, ranges
from .errors import Remedy, UnsupportedError
from .indices import ONE, ZERO, Atom, Index, larger, smaller, steps_between
from .values import (
    BOOL,
    FAR,
    INT,
    Array,
    Point,
    Selection,
    as_array,
    axis_of,
    common_shape,
    is_number,
)
from .writer import Writer


@dataclass(frozen=True)
class _Run:
    start: Index
    step: int
    length: Index
    # The new axis that walks it.
    axis: int


def _from_start(out: Writer, at: Index, length: Index) -> Index:
    """A negative subscript counts from the end."""
    if out.proves(at):
        return at
    if out.proves(-at - 1):
        return at + length
    return at + length * smaller(larger(-at, ZERO), ONE)


def _run_of(out: Writer, part: slice, length: Index, axis: int) -> _Run:
    step = 1 if part.step is None else out.number(part.step, "a slice's step")
    if step == 0:
        raise UnsupportedError("a slice's step cannot be zero")
    first, last = (ZERO, length) if step > 0 else (Index(-1), length - 1)

    def bound(given: Any, default: Index) -> Index:
        if given is None:
            return default
        at = _from_start(out, out.index(given), length)
        at = at if out.proves(at - first) else larger(at, first)
        return at if out.proves(last - at) else smaller(at, last)

    start = bound(part.start, first if step > 0 else last)
    stop = bound(part.stop, last if step > 0 else first)
    return _Run(start, step, steps_between(start, stop, step), axis)


def _position(out: Writer, given: Any, length: Index, axis: int) -> Index:
    if isinstance(given, masks.Positions):
        return masks.position_at(given, [], length)
    if isinstance(given, bool):
        raise UnsupportedError("True and False are not supported as subscripts")
    at = out.index(given)
    if (
        at.value is not None
        and length.value is not None
        and not -length.value <= at.value < length.value
    ):
        raise UnsupportedError(f"index {at} is out of bounds for axis {axis} with size {length}")
    return _from_start(out, at, length)


def _looked_up(indices: Array, point: Point, length: Index) -> Index:
    if isinstance(indices, masks.Positions):
        return masks.position_at(indices, list(point), length)
    text = indices.element_as(INT, point)
    if indices.dtype.kind == "i":
        text = f"({text} + {length} if {text} < 0 else {text})"
    return Index.of(Atom(text, reads_data=True))


def _parts_of(key: Any) -> list[Any]:
    return list(key) if isinstance(key, tuple) else [key]


def _spelled_out(key: Any, rank: int) -> list[Any]:
    parts = _parts_of(key)
    used = sum(part is not None and part is not Ellipsis for part in parts)
    ellipses = [position for position, part in enumerate(parts) if part is Ellipsis]
    if used > rank or len(ellipses) > 1:
        raise UnsupportedError(f"too many indices for an array of dimension {rank}")
    place = ellipses[0] if ellipses else len(parts)
    return [*parts[:place], *[slice(None)] * (rank - used), *parts[place + 1 :]]


def _is_table(part: Any) -> bool:
    return isinstance(part, Array) and part.ndim > 0


def _is_mask(key: Any) -> bool:
    return _is_table(key) and key.dtype == BOOL


def _without_masks(out: Writer, array: Array, key: Any) -> Any:
    """A mask stands for the arrays of the places where it holds."""
    given = _parts_of(key)
    if not any(map(_is_mask, given)):
        return key
    widths = [
        part.ndim if _is_mask(part) else int(part is not None and part is not Ellipsis)
        for part in given
    ]
    parts: list[Any] = []
    axis = 0
    for part, width in zip(given, widths, strict=True):
        if _is_mask(part):
            masks.require_shape(out, part, array.shape[axis : axis + width])
        parts += masks.positions(out, part) if _is_mask(part) else [part]
        axis += max(array.ndim - sum(widths), 0) if part is Ellipsis else width
    return tuple(parts)


def elements_at(out: Writer, array: Array, key: Any) -> Array:
    """What a key picks, as a view, even where NumPy would read a copy."""
    key = _without_masks(out, array, key)
    parts = _spelled_out(key, array.ndim)
    tables = [part for part in parts if _is_table(part)]
    if any(table.dtype.kind not in "iu" for table in tables):
        raise UnsupportedError("an array as a subscript must hold integers or booleans")
    table_shape = common_shape([table.shape for table in tables])
    shape: list[Index] = []
    # For each old axis: a fixed position, a table, or a run.
    sources: list[Any] = []
    for part in parts:
        length = array.shape[len(sources)] if part is not None else ONE
        if part is None:
            shape.append(ONE)
        elif isinstance(part, slice):
            sources.append(_run_of(out, part, length, len(shape)))
            shape.append(sources[-1].length)
        else:
            sources.append(
                part.broadcast(table_shape)
                if _is_table(part)
                else _position(out, part, length, len(sources))
            )
    first = _place_of_tables(_parts_of(key), parts)
    end = first + len(table_shape)

    def source(point: Point) -> Point:
        others = [*point[:first], *point[end:]]
        return [
            each.start + others[each.axis] * each.step
            if isinstance(each, _Run)
            else _checked(array, axis, each, point[first:end])
            for axis, each in enumerate(sources)
        ]

    return array.rearranged([*shape[:first], *table_shape, *shape[first:]], source)


def _is_guarded(array: Array, axis: int) -> bool:
    """Whether a step off either end of a view's axis is also one out of its buffer."""
    place = array.place
    if place is None or place.is_whole:
        return True

    def is_outside(at: Index) -> bool:
        subscripts = place.subscripts([at if each == axis else ZERO for each in range(array.ndim)])
        return any(
            each.most() < 0 or (each - room).least() >= 0
            for each, room in zip(subscripts, place.buffer.shape, strict=True)
        )

    return is_outside(Index(-1)) and is_outside(array.shape[axis])


def _checked(array: Array, axis: int, given: Index | Array, in_tables: Point) -> Index:
    """A subscript from data that misses a view must not land elsewhere in its buffer."""
    length = array.shape[axis]
    at = given if isinstance(given, Index) else _looked_up(given, in_tables, length)
    is_inside = at.least() >= 0 and (length - at).least() > 0
    if is_inside or not (at.reads_data or length.reads_data):
        return at
    if not length.reads_data and _is_guarded(array, axis):
        return at
    return Index.of(Atom(f"({at} if 0 <= {at} < {length} else {FAR})", reads_data=True))


def _place_of_tables(given: Sequence[Any], spelled_out: Sequence[Any]) -> int:
    """Their axes stay where they stand if they are all together, and otherwise come first.
    An ellipsis parts them even if it stands for no axis."""

    def places(parts: Sequence[Any]) -> list[int]:
        return [
            at
            for at, part in enumerate(parts)
            if part is not None and part is not Ellipsis and not isinstance(part, slice)
        ]

    own = places(given)
    return places(spelled_out)[0] if own and own[-1] - own[0] + 1 == len(own) else 0


def read(out: Writer, array: Array, key: Any) -> Array | Selection:
    is_whole_mask = _is_mask(key) and key.shape == array.shape
    if is_whole_mask and not out.takes(Remedy.GATHER, out.location):
        return Selection(array.copy(), key, masks.key_of(out, key), frozenset([out.location]))
    picked = elements_at(out, array, key)
    parts = _parts_of(key)
    # An array makes a copy even if it has no dimensions.
    if any(isinstance(part, Array) and (part.shape or part.place) for part in parts):
        is_turned = picked.may_be_turned or not isinstance(parts[0], Array)
        return replace(picked, place=None, may_be_turned=is_turned)
    is_view = picked.shape or any(part is Ellipsis for part in parts)
    if is_view and picked.place is None and picked.ndim > 1:
        # NumPy's is a view of its temporary, with gaps that a stored copy will not have.
        return replace(picked, may_be_turned=True)
    return picked if is_view else replace(picked, place=None)


def _can_stay_in_place(out: Writer, array: Array, mask: Array, value: Any) -> bool:
    """Whether an element's new value does not depend on how many the mask picks before it."""
    if mask.shape != array.shape[: mask.ndim]:
        return False
    if isinstance(value, Selection):
        return mask.ndim == array.ndim and value.key == masks.key_of(out, mask)
    return is_number(value) or as_array(value).ndim <= array.ndim - mask.ndim


def write(out: Writer, array: Array, key: Any, value: Any) -> None:
    ranges.require_fit(out, value, array.dtype)
    if not _is_mask(key) or not _can_stay_in_place(out, array, key, value):
        stored = elementwise.stored_as(value, array.dtype)
        out.store(elements_at(out, array, key), stored)
        return
    mask = key.rearranged(array.shape, lambda point: point[: key.ndim])
    values = value.values if isinstance(value, Selection) else value
    spread = elementwise.converted(values, array.dtype).broadcast(array.shape)
    out.store(array, elementwise.where(mask, spread, array))


def take_along_axis(out: Writer, arr: Array, indices: Array, axis: int = -1) -> Array:
    along = axis_of(axis, arr.ndim)
    if indices.ndim != arr.ndim or indices.dtype.kind not in "iu":
        raise UnsupportedError(
            "the indices must be integers, with the array's number of dimensions"
        )
    shape = common_shape([indices.shape, (*arr.shape[:along], ONE, *arr.shape[along + 1 :])])
    table = indices.broadcast(shape)
    source = arr.broadcast((*shape[:along], arr.shape[along], *shape[along + 1 :]))
    return source.rearranged(
        shape, lambda at: [*at[:along], _checked(source, along, table, at), *at[along + 1 :]]
    ).copy()

"""Lists, tuples, ranges and constants where NumPy expects an array."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from . import elementwise, indexing, ranges
from .errors import UnsupportedError
from .growing import StoredList
from .indices import Index, plain
from .iteration import Iteration
from .values import FLOAT, INT, Array, DType, Selection, Shape, as_array, is_number, shape_text
from .writer import Writer

_LONGEST_LIST = 1024


def is_sequence(value: Any) -> bool:
    is_range = isinstance(value, Iteration) and value.item is plain and not value.uses
    return is_range or isinstance(value, tuple | list | range | StoredList)


def counting(first: Index, step: int, length: Index) -> Array:
    return Array((length,), INT, lambda point: f"i64({first + point[0] * step})")


def _shape_of(value: Any) -> Shape:
    if is_number(value):
        return ()
    if not isinstance(value, tuple | list):
        return as_array(_from_range(value)).shape
    if len(value) > _LONGEST_LIST:
        raise UnsupportedError("this list is too long; make the array outside the function")
    shapes = list(dict.fromkeys(map(_shape_of, value))) or [()]
    if len(shapes) > 1:
        raise UnsupportedError(f"cannot join the shapes {', '.join(map(shape_text, shapes))}")
    return (Index(len(value)), *shapes[0])


def _from_range(value: Any) -> Any:
    if isinstance(value, StoredList):
        return value.as_array()
    if isinstance(value, range):
        return counting(Index(value.start), value.step, Index(len(value)))
    return counting(value.start, value.step, value.length) if is_sequence(value) else value


def _leaves(value: Any, key: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Any]]:
    if not isinstance(value, tuple | list):
        yield key, _from_range(value)
        return
    for position, item in enumerate(value):
        yield from _leaves(item, (*key, position))


def from_sequence(out: Writer, items: Any, dtype: DType | None = None) -> Array:
    if not isinstance(items, tuple | list):
        steps: Array = _from_range(items)
        if dtype is None:
            return steps if steps.shape != (Index(0),) else from_sequence(out, [])
        return as_array(elementwise.converted(steps, dtype))
    items = [each.as_array() if isinstance(each, StoredList) else each for each in items]
    shape, leaves = _shape_of(items), list(_leaves(items))
    if dtype is None:
        dtype = np.result_type(*{as_array(leaf).dtype for _, leaf in leaves} or {FLOAT})
    array = out.allocate("listed", dtype, shape)
    for key, leaf in leaves:
        ranges.require_fit(out, leaf, dtype)
        out.define(indexing.elements_at(out, array, key), elementwise.stored_as(leaf, dtype))
    return array


def from_constant(out: Writer, value: Any) -> Any:
    """What NumPy computed as the function was read."""
    if type(value) is tuple:
        return tuple(from_constant(out, each) for each in value)
    if not isinstance(value, np.ndarray):
        return value
    if not value.size or not value.shape:
        number = value[()] if value.size else value.dtype.type(0)
        return as_array(number).broadcast(out.shape(value.shape)).copy()
    return from_sequence(out, value.tolist(), value.dtype)


def operand(out: Writer, value: Any) -> Any:
    return from_sequence(out, value) if is_sequence(value) else value


def array_of(out: Writer, value: Any) -> Array:
    """As np.asarray, which gives Python's numbers a type."""
    array = as_array(operand(out, value))
    return replace(array, is_weak=False, mixed=None) if array.is_weak or array.mixed else array


def values_in(out: Writer, value: Any) -> Array | Selection:
    return value if isinstance(value, Selection) else array_of(out, value)


def key_of(out: Writer, key: Any) -> Any:
    """Only the outermost tuple holds subscripts. Any other sequence is an array."""

    def subscript(part: Any) -> Any:
        if not is_sequence(part):
            return as_array(part) if isinstance(part, Selection) else part
        array = from_sequence(out, part)
        return elementwise.converted(array, INT) if Index(0) in array.shape else array

    return tuple(map(subscript, key)) if isinstance(key, tuple) else subscript(key)

"""How values leave a kernel: as its results, or as reports for the message of an exception."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import UnsupportedError
from .growing import Column, StoredList, nested
from .indices import Index
from .outside import Outside, is_tensor, mapped
from .paths import Arguments, Getter
from .values import UINT, Array, Buffer, Maybe, Selection, as_array, view_of
from .writer import Writer


@dataclass(frozen=True)
class Result:
    """Stands, in what the function returns, for one of the kernel's results."""

    position: int
    like: Array
    # For each axis: if data decide its length, the position of the result that holds that.
    lengths: tuple[int | None, ...]


@dataclass(frozen=True)
class ResultList:
    """Stands there for a list, which is a result for each of its columns."""

    columns: Any
    results: Any


@dataclass(frozen=True)
class Unchanged:
    """Stands there for an array or an object that came from outside."""

    get: Getter


@dataclass(frozen=True)
class Report:
    """A parameter that the kernel writes just before it raises."""

    buffer: Buffer


class Results:
    def __init__(self, out: Writer, outside: Outside) -> None:
        self._out = out
        self._outside = outside
        self.buffers: list[Buffer] = []

    def stand_in(self, value: Any) -> Any:
        return mapped(self._leaf, value)

    def _leaf(self, value: Any) -> Any:
        if isinstance(value, Maybe):
            return Maybe(self._leaf(value.is_none), self.stand_in(value.value))
        if isinstance(value, StoredList):
            return ResultList(value.columns, nested(self._result, value.arrays()))
        if not isinstance(value, Array | Index | Selection):
            return Unchanged(self._outside.getter_of(value))
        array = as_array(value)
        if array.place and array.place.is_whole and array.place.buffer.is_argument:
            inputs = self._outside.inputs
            return Unchanged(
                next(each.path.get for each in inputs if each.buffer is array.place.buffer)
            )
        return self._result(array)

    def _result(self, array: Array) -> Result:
        lengths = [
            None if each.is_fixed else self._position(as_array(each)) for each in array.shape
        ]
        return Result(self._position(array), array, tuple(lengths))

    def _position(self, array: Array) -> int:
        buffer = array.place.buffer if array.place and array.place.is_whole else None
        if buffer is None or buffer.shape != array.shape or not buffer.shape:
            buffer = self._written(array, "result")
        if buffer not in self.buffers:
            self.buffers.append(buffer)
        return self.buffers.index(buffer)

    def _written(self, array: Array, hint: str) -> Buffer:
        rooms = tuple(filter(None, (length.room() for length in array.shape)))
        if len(rooms) < array.ndim:
            raise UnsupportedError("the length of this array is read from data, and has no limit")
        buffer = Buffer(self._out.fresh(hint), array.dtype, rooms)
        if rooms != array.shape:
            self._out.define(view_of(buffer, rooms), as_array(False))
        self._out.define(view_of(buffer, array.shape), array)
        return buffer


class Reports(Results):
    def _position(self, array: Array) -> int:
        buffer = self._written(array, "report")
        if any(length.value is None for length in buffer.shape):
            raise UnsupportedError("an array of open length cannot be part of an exception")
        self._out.notes.append(Report(buffer))
        return len(self._out.noted(Report)) - 1


def filled(stand_in: Any, results: Sequence[Any], arguments: Arguments) -> Any:
    """What it stands for in one call."""
    # A local function that called itself would keep the results until Python next collects cycles.
    return mapped(lambda each: _filled_leaf(each, results, arguments), stand_in)


def _filled_leaf(
    stand_in: Result | ResultList | Unchanged | Maybe, results: Sequence[Any], arguments: Arguments
) -> Any:
    if isinstance(stand_in, Maybe):
        is_none = _filled_leaf(stand_in.is_none, results, arguments)
        return None if is_none else filled(stand_in.value, results, arguments)
    if isinstance(stand_in, Unchanged):
        return stand_in.get(arguments)
    if isinstance(stand_in, ResultList):
        return _items(stand_in.columns, stand_in.results, results)
    return _value(stand_in, results)


def _value(stand_in: Result, results: Sequence[Any]) -> Any:
    result = results[stand_in.position]
    if any(at is not None for at in stand_in.lengths):
        used = result[
            tuple(slice(None if at is None else int(results[at])) for at in stand_in.lengths)
        ]
        result = used.clone() if is_tensor(used) else used.copy()
    if is_tensor(result):
        return result
    if stand_in.like.is_weak:
        return result.item()
    return result.view(np.uint64) if stand_in.like.dtype == UINT else result


def _listed(column: Column, array: Any) -> list[Any]:
    if column.inner:
        return [_listed(column.inner, row) for row in array]
    return list(array.tolist() if column.is_weak else array)


def _items(column: Any, stand_in: Any, results: Sequence[Any]) -> list[Any]:
    if isinstance(stand_in, Result):
        return _listed(column, _value(stand_in, results))
    parts = [_items(*each, results) for each in zip(column, stand_in, strict=True)]
    return [type(column)(item) for item in zip(*parts, strict=True)]

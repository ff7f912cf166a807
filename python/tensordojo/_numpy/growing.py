"""Lists that grow in a loop or under a condition on data. Their items are rows of buffers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import indexing
from .capacity import Capacity, Use
from .errors import Location, Remedy, UnsupportedError
from .indices import ZERO, Index, clamped, product
from .values import INT, Array, DType, Selection, Shape, as_array, is_number, shape_text
from .writer import Block, Writer

_COPIED = "a list that grows in a loop holds copies, so its items cannot be changed in place"


@dataclass(frozen=True)
class Column:
    """What can hold one number or array of every item."""

    shape: Shape
    dtype: DType
    is_weak: bool
    # Of items that are themselves stored lists: the column of theirs.
    inner: "Column | None" = None


@dataclass(frozen=True)
class Origin:
    """Where a list was made. It keeps the list alive, so that its identity stays its own."""

    items: list[Any]
    place: tuple[Location, int]
    blocks: tuple[Block, ...]


def nested(change: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Applies it to the matching leaves of items, which may be tuples or lists."""
    if not isinstance(first, tuple | list):
        return change(first, *others)
    if any(not isinstance(each, tuple | list) or len(each) != len(first) for each in others):
        raise UnsupportedError("the items of a list that grows in a loop must all be alike")
    parts = [nested(change, *each) for each in zip(first, *others, strict=True)]
    return parts if isinstance(first, list) else tuple(parts)


def _column_for(value: Any) -> Column:
    if isinstance(value, StoredList) and isinstance(value.columns, Column):
        return replace(_column_for(value.arrays()), inner=value.columns)
    if not is_number(value) and not isinstance(value, Array | Index | Selection):
        raise UnsupportedError(
            "a list that grows in a loop can hold only numbers, arrays and tuples of those"
        )
    array = as_array(value)
    if not all(length.is_fixed for length in array.shape):
        raise UnsupportedError("the items of a list that grows in a loop must have one shape")
    return Column(array.shape, array.dtype, array.is_weak)


def _widened(column: Column, value: Any) -> Column:
    other = _column_for(value)
    if other.shape != column.shape or (other.inner is None) != (column.inner is None):
        raise UnsupportedError(
            "the items of a list that grows in a loop must have one shape, "
            f"not {shape_text(column.shape)} and {shape_text(other.shape)}"
        )
    dtype = np.result_type(column.dtype, other.dtype)
    return Column(column.shape, dtype, column.is_weak and other.is_weak, other.inner)


def needs_storing(origin: Origin, item: Any) -> UnsupportedError:
    remedy = {(Remedy.STORE_LIST, origin.place): nested(_column_for, item)}
    return UnsupportedError("this list cannot grow here", remedy)


class StoredList:
    def __init__(self, out: Writer, columns: Any, arrays: Any) -> None:
        self._out = out
        self.columns = columns
        self._arrays = arrays
        # Loops that go over it.
        self._readers: set[Block] = set()
        # Whether another list holds a copy of it.
        self.is_copied = False

    def arrays(self) -> Any:
        """For each column, the array of what it holds now."""
        return self._arrays

    def length(self) -> Index:
        return next(_leaves(self.arrays())).shape[0]

    def at(self, key: Any, arrays: Any = None) -> Any:
        arrays = self.arrays() if arrays is None else arrays
        if isinstance(key, slice):
            rows = nested(lambda array: indexing.read(self._out, array, key), arrays)
            return StoredList(self._out, self.columns, rows)
        position = self._out.index(key)

        def item(column: Column, array: Array) -> Any:
            row = as_array(indexing.read(self._out, array, position))
            if column.inner:
                return StoredList(self._out, column.inner, row)
            return replace(row, is_weak=column.is_weak)

        return nested(item, self.columns, arrays)

    def items(self) -> tuple[Index, Callable[[Index], Any]]:
        """How many there are now, and what gives each."""
        arrays, blocks = self.arrays(), self._out.blocks

        def item(position: Index) -> Any:
            self._readers.update(self._out.blocks[len(blocks) :][:1])
            return self.at(position, arrays)

        return next(_leaves(arrays)).shape[0], item

    def append(self, item: Any) -> None:
        raise UnsupportedError("a slice of a list that grows in a loop cannot itself grow")

    def as_array(self) -> Array:
        return self._stacked(self.arrays())

    def _stacked(self, arrays: Any) -> Array:
        if isinstance(arrays, Array):
            return arrays.copy()
        parts = [self._stacked(each) for each in arrays]
        if len({part.shape for part in parts}) != 1:
            raise UnsupportedError("the parts of this list's items differ in shape")
        length, *rest = parts[0].shape
        dtype = np.result_type(*(part.dtype for part in parts))
        whole = self._out.allocate("listed", dtype, (length, Index(len(parts)), *rest))
        for at, part in enumerate(parts):
            self._out.define(indexing.elements_at(self._out, whole, (slice(None), at)), part)
        return whole


def _leaves(arrays: Any) -> Iterator[Array]:
    if isinstance(arrays, Array):
        yield arrays
        return
    for each in arrays:
        yield from _leaves(each)


class GrowingList(StoredList):
    def __init__(self, out: Writer, origin: Origin) -> None:
        columns = out.remedies[Remedy.STORE_LIST, origin.place]
        self._origin = origin
        self._capacity = Capacity.new(out, "list")
        self._count = out.allocate("count", INT, ())
        out.define(self._count, as_array(0))

        def allocate(column: Column) -> Array:
            return out.allocate("items", column.dtype, (self._capacity.size, *column.shape))

        super().__init__(out, columns, nested(allocate, columns))
        for item in origin.items:
            self.append(item)

    def _inner_blocks(self) -> list[Block]:
        return [block for block in self._out.blocks if block not in self._origin.blocks]

    def arrays(self) -> Any:
        """Inside a loop, an `append` that has not been read yet may have run already."""
        is_in_loop = any(block.is_loop for block in self._inner_blocks())
        known = None if is_in_loop else self._capacity.use(self._out)
        length = known or self._out.length(self._count, self._capacity.size)
        return nested(
            lambda array: array.resized([length, *array.shape[1:]]).read_only(_COPIED), self._arrays
        )

    def append(self, item: Any) -> None:
        out, count = self._out, self._count.element(())
        if self.is_copied:
            raise UnsupportedError("a list cannot grow once it is in another that grows in a loop")
        if self._readers.intersection(out.blocks):
            raise UnsupportedError("a list cannot grow in a loop over itself; use `while`")
        columns = nested(_widened, self.columns, item)
        if columns != self.columns:
            remedy = {(Remedy.STORE_LIST, self._origin.place): columns}
            raise UnsupportedError("the types of this list's items do not settle", remedy)
        runs = [block.runs for block in self._inner_blocks()]
        known = [each for each in runs if each is not None]
        out.notes.append(Use(self._capacity, product(known) if known == runs else None))
        self._capacity.require(out, f"{count} + 1")
        last = clamped(count, ZERO, self._capacity.size - 1)

        def store(array: Array, value: Any) -> None:
            if isinstance(value, StoredList):
                value.is_copied, value = True, value.as_array()
            self._keep_unchanged(as_array(value))
            out.define(indexing.elements_at(out, array, last), as_array(value))

        nested(store, self._arrays, item)
        out.add(f"{count} += 1")

    def _keep_unchanged(self, value: Array) -> None:
        """Python's list holds the array itself, and would show a later change to it."""
        if value.place is None:
            return
        out, buffer = self._out, value.place.buffer
        reason = f"{buffer.name} is put in a list, and changed in place later; append a .copy()"
        for start in (block.start for block in self._inner_blocks() if block.is_loop):
            is_new = any(line.declares is buffer for line in out.lines[start.lines :])
            if not is_new and buffer in out.stored[start.stored :]:
                raise UnsupportedError(reason)
        buffer.frozen = buffer.frozen or reason


class Lists:
    """The lists that a function makes."""

    def __init__(self, out: Writer) -> None:
        self._out = out
        self._origins: dict[int, Origin] = {}

    def made(self, items: list[Any], column: int) -> list[Any] | GrowingList:
        """`column` tells apart the lists of one line."""
        origin = Origin(items, (self._out.location, column), self._out.blocks)
        if self._out.takes(Remedy.STORE_LIST, origin.place):
            return GrowingList(self._out, origin)
        self._origins[id(items)] = origin
        return items

    def append(self, items: list[Any], item: Any) -> None:
        origin = self._origins.get(id(items))
        if origin and origin.blocks != self._out.blocks:
            raise needs_storing(origin, item)
        self.require_certainty(items)
        items.append(item)

    def require_certainty(self, items: object) -> None:
        origin = self._origins.get(id(items))
        if self._out.blocks != (origin.blocks if origin else ()):
            raise UnsupportedError(
                "in a long loop, or under a condition on data, a list can be changed only by "
                "`append`, and only if it was made with brackets"
            )

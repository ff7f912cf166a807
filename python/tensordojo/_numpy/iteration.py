"""What a `for` loop can go over."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from . import indexing
from .errors import UnsupportedError
from .growing import StoredList
from .indices import ZERO, Index, plain, smaller, steps_between
from .values import Array, Selection, as_array
from .writer import Writer

_USED = "this iterator has been used already; make a list of it"


@dataclass(eq=False)
class Uses:
    """An iterator gives its items once, so a loop that was entered later cannot use it."""

    loops: int
    is_used: bool = False

    def add(self, out: Writer) -> None:
        if self.is_used or out.loops > self.loops:
            raise UnsupportedError(_USED)
        self.is_used = True


@dataclass(frozen=True)
class Iteration:
    """Items for the values of a range. A loop over them can stay a loop."""

    start: Index
    stop: Index
    step: int
    item: Callable[[Index], Any]
    # Of an iterator.
    uses: Uses | None = None

    @property
    def length(self) -> Index:
        return steps_between(self.start, self.stop, self.step)

    def at(self, position: Index) -> Any:
        return self.item(self.start + position * self.step)

    def __iter__(self) -> Iterator[Any]:
        if self.length.value is None:
            raise UnsupportedError(
                "the number of items here must not depend on a loop's variable or on data"
            )
        return (self.at(Index(position)) for position in range(self.length.value))


@dataclass(frozen=True)
class Stream:
    """Items that Python gives one at a time, so that each sees what was done before it."""

    items: Iterator[Any]
    uses: Uses

    def __iter__(self) -> Iterator[Any]:
        return self.items


def over(out: Writer, value: Any) -> Iteration | Stream:
    if isinstance(value, Iteration | Stream):
        if value.uses:
            value.uses.add(out)
        return value
    if isinstance(value, StoredList):
        length, item = value.items()
        return Iteration(ZERO, length, 1, item)
    if isinstance(value, Array) and value.shape:
        array = out.settled(value)
        return Iteration(ZERO, array.shape[0], 1, lambda at: indexing.read(out, array, at))
    if isinstance(value, Array | Index | Selection):
        as_array(value)
        raise UnsupportedError("cannot iterate over a number")
    if isinstance(value, Iterator):
        raise UnsupportedError("an iterator from outside would be used up; pass a list")
    return Stream(iter(value), Uses(out.loops))


def items_of(out: Writer, value: Any) -> list[Any]:
    """Each is settled before the next is made."""
    return [out.settled(item) for item in over(out, value)]


def length_of(out: Writer, value: Any, /) -> Index | int:
    if isinstance(value, StoredList):
        return plain(value.length())
    if isinstance(value, Array) and value.shape:
        return plain(value.shape[0])
    if isinstance(value, Iteration) and not value.uses:
        return plain(value.length)
    if isinstance(value, Iteration | Stream | Array | Index | Selection):
        as_array(value)
        raise UnsupportedError("a number has no length")
    return len(value)


def over_range(out: Writer, start: Any, stop: Any = None, step: Any = 1, /) -> Iteration:
    first, end = (ZERO, out.index(start)) if stop is None else (out.index(start), out.index(stop))
    stride = out.number(step, "the step of a range")
    if stride == 0:
        raise UnsupportedError("the step of a range cannot be zero")
    return Iteration(first, end, stride, plain)


def backwards(out: Writer, value: Any, /) -> Iteration | Stream:
    forward = over(out, value)
    if isinstance(forward, Stream):
        return Stream(reversed(value), Uses(out.loops))
    last = forward.start + (forward.length - 1) * forward.step
    stop = forward.start - forward.step
    return Iteration(last, stop, -forward.step, forward.item, Uses(out.loops))


def together(out: Writer, *values: Any, strict: bool = False) -> Iteration | Stream:
    parts = [over(out, value) for value in values]
    ranges = [part for part in parts if isinstance(part, Iteration)]
    if len(ranges) < len(parts) or not parts:
        return Stream(zip(*parts, strict=strict), Uses(out.loops))
    length = ranges[0].length
    for part in ranges:
        if strict and part.length != length:
            raise UnsupportedError("the arguments of zip differ in length")
        length = smaller(length, part.length)
    return Iteration(
        ZERO, length, 1, lambda at: tuple(part.at(at) for part in ranges), Uses(out.loops)
    )


def numbered(out: Writer, iterable: Any, start: Any = 0) -> Iteration | Stream:
    first, items = out.index(start), over(out, iterable)
    if isinstance(items, Stream):
        numbers = (plain(first + each) for each in itertools.count())
        return Stream(zip(numbers, items, strict=False), Uses(out.loops))
    counting = Iteration(first, first + items.length, 1, plain)
    return together(out, counting, replace(items, uses=None))


def in_groups(items: Iteration, size: int) -> Iteration:
    """Neighbouring items, each made when it is asked for. The last few may be left over."""

    def group(at: Index) -> Iterator[Any]:
        return (items.at(at * size + offset) for offset in range(size))

    return Iteration(ZERO, items.length // size, 1, group)

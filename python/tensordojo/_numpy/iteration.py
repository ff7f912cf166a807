"""What a `for` loop can go over."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from . import indexing
from .errors import UnsupportedError
from .indices import ZERO, Index, smaller, steps_between
from .operators import plain
from .values import Array
from .writer import Writer


@dataclass(frozen=True)
class Iteration:
    """Items for the values of a range. A variable cannot pick those of a Python sequence."""

    start: Index
    stop: Index
    step: int
    item: Callable[[Index], Any]
    is_sequence: bool = False
    # Of an iterator: a place for a note that it has been used up.
    uses: list[bool] | None = None

    @property
    def length(self) -> Index:
        return steps_between(self.start, self.stop, self.step)

    def at(self, position: Index) -> Any:
        return self.item(self.start + position * self.step)

    def items(self) -> list[Any]:
        if self.length.value is None:
            raise UnsupportedError(
                "the number of items here must not depend on a loop's variable or on data"
            )
        return [self.at(Index(position)) for position in range(self.length.value)]


def over(out: Writer, value: Any) -> Iteration:
    if isinstance(value, Iteration):
        if value.uses:
            raise UnsupportedError("this iterator has been used already; make a list of it")
        if value.uses is not None:
            value.uses.append(True)
        return replace(value, uses=None)
    if isinstance(value, Array) and value.shape:
        return Iteration(ZERO, value.shape[0], 1, lambda at: indexing.read(out, value, at))
    if isinstance(value, Array | Index):
        raise UnsupportedError("cannot iterate over a number")
    items = list(value)
    return Iteration(ZERO, Index(len(items)), 1, lambda at: items[at.constant], is_sequence=True)


def once(items: Iteration) -> Iteration:
    return replace(items, uses=[])


def over_range(out: Writer, start: Any, stop: Any = None, step: Any = 1) -> Iteration:
    first, end = (ZERO, out.index(start)) if stop is None else (out.index(start), out.index(stop))
    stride = out.number(step, "the step of a range")
    if stride == 0:
        raise UnsupportedError("the step of a range cannot be zero")
    return Iteration(first, end, stride, plain)


def backwards(out: Writer, value: Any) -> Iteration:
    forward = over(out, value)
    last = forward.start + (forward.length - 1) * forward.step
    return Iteration(
        last, forward.start - forward.step, -forward.step, forward.item, forward.is_sequence
    )


def together(out: Writer, *values: Any, strict: bool = False) -> Iteration:
    parts = [over(out, value) for value in values]
    length = parts[0].length
    for part in parts:
        if strict and part.length != length:
            raise UnsupportedError("the arguments of zip differ in length")
        length = smaller(length, part.length)
    return Iteration(
        ZERO,
        length,
        1,
        lambda at: tuple(part.at(at) for part in parts),
        any(part.is_sequence for part in parts),
    )


def numbered(out: Writer, iterable: Any, start: Any = 0) -> Iteration:
    first, items = out.index(start), over(out, iterable)
    return together(out, Iteration(first, first + items.length, 1, plain), items)


def in_groups(items: Iteration, size: int) -> Iteration:
    """Lists of the positions of neighbouring items. The last few may be left over."""

    def group(at: Index) -> list[Any]:
        return [at * size + offset for offset in range(size)]

    return Iteration(ZERO, items.length // size, 1, group)

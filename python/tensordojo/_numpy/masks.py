"""Finds where a mask holds. The list of places has room for all, and a length read from data."""

import contextlib
from dataclasses import dataclass

from . import elementwise
from .errors import UnsupportedError
from .indices import ZERO, Atom, Index, clamped, product, smaller
from .values import BOOL, INT, Array, Shape, as_array, shape_text
from .writer import Writer

_RUN = 32


@dataclass(frozen=True, eq=False)
class Positions(Array):
    """Subscripts that are clamped to their axis, and not checked."""


def key_of(out: Writer, mask: Array) -> object:
    """Equal keys mean equal masks."""
    changes = mask.place.buffer.stores if mask.place else len(out.stored)
    # A loop may change it later in its body.
    loops = tuple(block for block in out.blocks if block.is_loop)
    return mask.element(out.point(mask.shape)), mask.shape, changes, loops


def require_shape(out: Writer, mask: Array, shape: Shape) -> None:
    message = "a mask's shape is not that of the axes that it subscripts"
    if len(shape) < mask.ndim:
        raise UnsupportedError("too many indices: a mask has more dimensions than are left")
    for own, wanted in zip(mask.shape, shape, strict=True):
        if own != wanted and (own.reads_data or wanted.reads_data):
            out.fail_if(f"{own} != {wanted}", IndexError, message)
        elif own != wanted:
            raise UnsupportedError(f"{message}: {shape_text(mask.shape)} and {shape_text(shape)}")


def _search_run(
    out: Writer,
    mask: Array,
    row: list[Index],
    ends: tuple[Index, Index],
    found: list[Array],
    count: Array,
) -> None:
    """Masks tend to hold in runs, so the hits are first counted, which runs in lanes."""
    start, stop = ends
    hits, counter, (at,) = out.fresh("hits"), count.element(()), [Index.of(Atom(out.fresh("k")))]
    out.add(f"{hits} = sum[{at} in {start}..{stop}](i32({mask.element([*row, at])}))")

    def write_down(slot: Index, last: Index, ranges: str = "") -> None:
        for places, position in zip(found, [*row, last], strict=True):
            within = clamped(str(slot), ZERO, places.shape[0] - 1)
            out.add(f"{places.element([within])} = {position}{ranges}")

    slot = Index.of(Atom(counter))
    with out.block(f"if {hits} == {stop - start}:"):
        write_down(slot + at - start, at, f" for {at} in {start}..{stop}")
        out.add(f"{counter} += {hits}")
    # Each place is written down, and kept only if it counts, so that there is no branch.
    with out.block(f"elif {hits} > 0:"), out.loop("j", start, stop) as last:
        write_down(slot, last)
        out.add(f"{counter} += {mask.element_as(INT, [*row, last])}")


def _search(out: Writer, mask: Array) -> tuple[Array, ...]:
    most = product(mask.shape)
    room = most.room()
    if room is None:
        raise UnsupportedError("the length of this mask has no limit")
    if room == ZERO:
        return tuple(as_array(0).broadcast((ZERO,)) for _ in mask.shape)
    found = [out.allocate("found", INT, (room,)) for _ in mask.shape]
    count = out.allocate("count", INT, ())
    out.define(count, as_array(0))
    with contextlib.ExitStack() as loops:
        row = [loops.enter_context(out.loop("j", ZERO, length)) for length in mask.shape[:-1]]
        runs = (mask.shape[-1] + (_RUN - 1)) // _RUN
        start = loops.enter_context(out.loop("run", ZERO, runs)) * _RUN
        stop = smaller(start + _RUN, mask.shape[-1])
        _search_run(out, mask, row, (start, stop), found, count)
    length = out.length(count, most)
    return tuple(places.resized([length]) for places in found)


def positions(out: Writer, mask: Array) -> tuple[Array, ...]:
    """One array for each axis. Those of equal masks are known to have equal lengths."""
    key = key_of(out, mask)
    if key not in out.positions:
        found = _search(out, mask)
        out.positions[key] = tuple(Positions(each.shape, INT, each.element) for each in found)
    known: tuple[Array, ...] = out.positions[key]
    return known


def nonzero(out: Writer, a: Array) -> tuple[Array, ...]:
    if not a.shape:
        raise UnsupportedError("nonzero needs an array, not a number")
    mask = a if a.dtype == BOOL else elementwise.converted(a, BOOL)
    return tuple(each.copy() for each in positions(out, mask))


def position_at(table: Positions, point: list[Index], length: Index) -> Index:
    return clamped(table.element(point), ZERO, length - 1)

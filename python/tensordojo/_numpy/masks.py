"""Finds where a mask holds. The list of places has room for all, and a length read from data."""

import contextlib
from dataclasses import dataclass

from . import elementwise
from .errors import UnsupportedError
from .indices import ZERO, Index, clamped, product
from .values import BOOL, INT, Array, Shape, as_array, shape_text
from .writer import Writer


@dataclass(frozen=True, eq=False)
class Positions(Array):
    """Subscripts that are known to be in bounds."""


def key_of(out: Writer, mask: Array) -> object:
    """Equal keys mean equal masks."""
    changes = mask.place.buffer.stores if mask.place else len(out.stored)
    return mask.element(out.point(mask.shape)), mask.shape, changes


def require_shape(out: Writer, mask: Array, shape: Shape) -> None:
    message = "a mask's shape is not that of the axes that it subscripts"
    if len(shape) < mask.ndim:
        raise UnsupportedError("too many indices: a mask has more dimensions than are left")
    for own, wanted in zip(mask.shape, shape, strict=True):
        if own != wanted and (own.reads_data or wanted.reads_data):
            out.fail_if(f"{own} != {wanted}", IndexError, message)
        elif own != wanted:
            raise UnsupportedError(f"{message}: {shape_text(mask.shape)} and {shape_text(shape)}")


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
        point = [loops.enter_context(out.loop("j", ZERO, length)) for length in mask.shape]
        # Each place is written down, and kept only if it counts, so that there is no branch.
        slot = clamped(count.element(()), ZERO, room - 1)
        for places, at in zip(found, point, strict=True):
            out.add(f"{places.element([slot])} = {at}")
        out.add(f"{count.element(())} += {mask.element_as(INT, point)}")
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

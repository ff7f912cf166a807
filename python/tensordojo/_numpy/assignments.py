"""The text of an assignment to the elements of an array."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from .errors import UnsupportedError
from .indices import ONE, ZERO, Atom, Index
from .values import Array, Point, literal

_SHORTEST_RUN = 4


def ranges_text(indices: Point, shape: Sequence[Index]) -> str:
    return ", ".join(
        f"{index} in 0..{length}"
        for index, length in zip(indices, shape, strict=True)
        if length != ONE
    )


def assignment_text(
    target: Array, operator: str, value: Array, point: Point, fresh: Callable[[str], str]
) -> str:
    """An index that a reshape takes apart becomes two, so that the statement runs in lanes."""
    spread = value.broadcast(target.shape)
    indices, lengths = list(point), list(target.shape)
    while True:
        text = f"{target.element(point)} {operator} {spread.element_as(target.dtype, point)}"
        runs = [_run_in(text, *each) for each in zip(indices, lengths, strict=True)]
        if not any(runs):
            ranges = ranges_text(indices, lengths)
            return f"{text} for {ranges}" if ranges else text
        at, run = next((at, run) for at, run in enumerate(runs) if run)
        parts = [lengths[at] // run, Index(run)]
        outer, inner = (Index.of(Atom(fresh("i"), (ZERO,), (part - 1,))) for part in parts)
        point = [each.with_replaced(indices[at], outer * run + inner) for each in point]
        indices[at : at + 1], lengths[at : at + 1] = [outer, inner], parts


def _run_in(text: str, index: Index, length: Index) -> int:
    """The length of the rows into which the text divides an index, or 0."""
    found = re.search(rf"\(\({index}\) % (\d+)\)", text)
    run, whole = int(found[1]) if found else 0, length.value or 0
    return run if _SHORTEST_RUN <= run < whole and whole % run == 0 else 0


def with_other_part(target: Array, value: Array, operator: str) -> tuple[Array, Array]:
    """The notation writes complex numbers only whole."""
    place, zero = target.place, literal(0, target.dtype)
    assert place
    if operator not in ("=", "+=", "-="):
        raise UnsupportedError(f"this update of .{place.part} is not supported")
    whole = Array(
        target.shape, place.buffer.dtype, lambda at: place.buffer.access(place.subscripts(at))
    )

    def element(at: Point) -> str:
        parts = {
            part: f"{part}({whole.element(at)})" if operator == "=" else zero
            for part in ("real", "imag")
        }
        parts[place.part] = value.broadcast(target.shape).element_as(target.dtype, at)
        return f"complex({parts['real']}, {parts['imag']})"

    return whole, replace(whole, element=element)

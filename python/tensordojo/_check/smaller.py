"""Makes a call cheaper and less sensitive. Both Python and the reader then see the changed one."""

from typing import Any

import numpy as np

from tensordojo._numpy.kernel import Reading
from tensordojo._numpy.paths import Arguments

from .trial import as_numpy

# Lengths up to this stay, as they may count coordinates or channels.
_SHORT = 16
# Lengths this near each other stay as far apart, as those of a grid and its interior must.
_NEAR = 4

_most_steps = 0


def _short_range(start: Any, stop: Any = None, step: Any = 1) -> Any:
    """It is compiled too."""
    if stop is None:
        return range(min(start, _most_steps))
    furthest = start + _most_steps * step
    return range(start, min(stop, furthest) if step > 0 else max(stop, furthest), step)


def take_fewer_steps(reading: Reading, arguments: Arguments, most: int) -> None:
    global _most_steps
    _most_steps = most
    for path in reading.built_in.ranges:
        path.put(arguments, _short_range)


def _shorter(lengths: set[int]) -> dict[int, int]:
    """They keep their order."""
    shorter, old, new = {}, _SHORT, _SHORT
    for length in sorted(each for each in lengths if each > _SHORT):
        new += min(length - old, _NEAR + 1)
        shorter[length], old = new, length
    return shorter


def take_smaller_sizes(reading: Reading, arguments: Arguments) -> None:
    inputs = [(each.path, as_numpy(each.path.get(arguments))) for each in reading.inputs]
    arrays = [(path, value) for path, value in inputs if np.ndim(value)]
    integers = [(path, path.get(arguments)) for path in reading.built_in.integers]
    lengths = {length for _, array in arrays for length in array.shape}
    shorter = _shorter(lengths | {int(value) for _, value in integers})
    for path, value in integers:
        path.put(arguments, type(value)(shorter.get(int(value), value)))
    for path, array in arrays:
        part = array[tuple(slice(shorter.get(length, length)) for length in array.shape)]
        may_be_subscripts = part.dtype.kind in "iu" and part.max(initial=0) <= max(lengths)
        path.put(arguments, part % _SHORT if may_be_subscripts else part.copy())

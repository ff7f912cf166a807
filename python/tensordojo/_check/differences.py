"""Where a library's output differs from Python's, and how much of that rounding explains."""

from typing import Any

import numpy as np

# Differences below this share of a value need no explanation. By the bytes of the narrowest float.
_NEGLIGIBLE = {8: 1e-9, 4: 1e-4, 2: 1e-2}
# A difference may be this many times what another rounding makes.
_MARGIN = 4
# An element that may differ by this share of its value says little.
_LOOSE = 0.01
# Small enough for the caches.
_CHUNK = 1 << 15
_MOST_KEPT = 1 << 20


class Differences:
    def __init__(
        self, found: Any, expected: Any, coarsest: np.dtype[Any], has_overflowed: bool
    ) -> None:
        self._shape, self._size = np.shape(expected), np.size(expected)
        ours, theirs = np.ravel(found), np.ravel(expected)
        self._is_float = ours.dtype.kind in "fc"
        self._share = _NEGLIGIBLE[coarsest.itemsize]
        self._least = 16 * float(np.finfo(coarsest).smallest_subnormal)
        self._typical = _typical(theirs)
        # After an overflow, the order of the operations decides what comes of it.
        self._skips_nonfinite = has_overflowed
        places = self._differing(ours, theirs)
        self._stride = len(places) // _MOST_KEPT + 1
        self._places = places[:: self._stride]
        self._found, self._expected = ours[self._places], theirs[self._places]
        self._loose = 0

    @property
    def unexplained(self) -> int:
        return len(self._places)

    @property
    def is_loose(self) -> bool:
        return 2 * self._loose * self._stride > self._size

    def first(self) -> str:
        """The rest of a sentence that starts with the output's name."""
        at = ", ".join(map(str, np.unravel_index(self._places[0], self._shape)))
        count = self.unexplained * self._stride
        return (
            f"{f'[{at}]' if self._shape else ''} is {self._found[0]}, "
            f"but Python gives {self._expected[0]}"
            f"{f' ({count} of {self._size} elements differ)' if count > 1 else ''}"
        )

    def allow_for(self, output: Any) -> None:
        """`output` is Python's under another rounding."""
        if np.shape(output) != self._shape:
            raise ValueError("rounding decides the shape")
        other = np.ravel(output)[self._places]
        if self._is_float:
            found, expected, other = map(_wide, (self._found, self._expected, other))
            room = _room(expected, other)
            is_explained = (room == np.inf) | self._is_close(found, expected, room)
            is_loose = room > _LOOSE * (np.abs(expected) + self._typical)
            is_loose |= room == np.inf
        else:
            is_explained = is_loose = other != self._expected
        self._loose += int(np.count_nonzero(is_explained & is_loose))
        self._places, self._found, self._expected = (
            each[~is_explained] for each in (self._places, self._found, self._expected)
        )

    def _is_close(self, found: Any, expected: Any, room: Any = 0) -> Any:
        tolerance = room + self._share * (np.abs(expected) + self._typical) + self._least
        return np.isfinite(expected) & (np.abs(found - expected) <= tolerance)

    def _differing(self, ours: Any, theirs: Any) -> Any:
        places = [np.zeros(0, np.int64)]
        for start in range(0, self._size, _CHUNK):
            found, expected = ours[start : start + _CHUNK], theirs[start : start + _CHUNK]
            differs = found != expected
            if self._is_float and differs.any():
                found, expected = _wide(found), _wide(expected)
                differs &= ~self._is_close(found, expected)
                differs &= ~(np.isnan(found) & np.isnan(expected))
                if self._skips_nonfinite:
                    differs &= np.isfinite(expected)
            places.append(start + np.flatnonzero(differs))
        return np.concatenate(places)


def _wide(values: Any) -> Any:
    """Which parts of a complex number stay finite, once one is not, depends on the formula."""
    if values.dtype.kind == "c":
        return np.where(np.isfinite(values), values, np.nan).astype(np.complex128)
    return np.float64(values)


def _typical(values: Any) -> float:
    """A sum that cancels is rounded as its neighbours that do not."""
    sample = np.abs(_wide(values[:: values.size // 1009 + 1]))
    finite = np.sort(sample[np.isfinite(sample)])
    return float(finite[(finite.size - 1) // 2]) if finite.size else 0.0


def _room(expected: Any, other: Any) -> Any:
    """There is no limit if a value is lost, or shrinks as one over a rounding error does."""
    is_same = (other == expected) | (np.isnan(other) & np.isnan(expected))
    is_lost = ~np.isfinite(other - expected) | (2 * np.abs(other) < np.abs(expected))
    return np.where(is_same, 0, np.where(is_lost, np.inf, _MARGIN * np.abs(other - expected)))

"""Lengths that stay open in a kernel, for a function that is called with ever new ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .indices import Index, open_size
from .paths import Arguments, Guard
from .writer import Writer

# So many builds that differ only in lengths come before one with open sizes.
_BUILDS_BEFORE = 3
# An open size is taken to be at least this, so that `x[2:-2]` has the length N - 4.
_USUAL_LEAST = 8
# A length of 1 broadcasts, and one of 0 has no elements, so they get builds of their own.
_LEAST = 2

# An array's label and an axis, or the label of an integer argument and None.
Key = tuple[str, int | None]
Profile = dict[Key, int]


@dataclass(frozen=True)
class Opening:
    """A length as one of the open sizes, plus a constant."""

    size: int
    offset: int
    least: int


OpenSizes = dict[Key, Opening]


@dataclass(frozen=True)
class Size:
    name: str
    least: int
    get: Callable[[Arguments], int]


class Lengths:
    """Those that one reading meets."""

    def __init__(self, out: Writer, opened: OpenSizes, guards: list[Guard]) -> None:
        self._out = out
        self._opened = opened
        self._guards = guards
        self._sizes: dict[int, Size] = {}

    @property
    def sizes(self) -> list[Size]:
        return list(self._sizes.values())

    def is_open(self, key: Key) -> bool:
        return key in self._opened

    def open(self, key: Key, get: Callable[[Arguments], int]) -> Index:
        opening = self._opened[key]
        offset, least = opening.offset, opening.least
        if size := self._sizes.get(opening.size):
            first = size.get
            self._guards.append(lambda arguments: get(arguments) - offset == first(arguments))
        else:
            size = Size(self._out.fresh("N"), least, lambda arguments: get(arguments) - offset)
            self._sizes[opening.size] = size
            self._guards.append(lambda arguments: least <= get(arguments) - offset < 2**62)
        return open_size(size.name, least) + offset


class History:
    """The lengths of a function's latest builds."""

    def __init__(self) -> None:
        # By all else that a build depends on.
        self._profiles: dict[Any, list[Profile]] = {}
        self._failures: set[Any] = set()

    def add(self, kind: Any, profile: Profile) -> OpenSizes:
        """Returns the sizes that the next build should leave open, if any."""
        kind = (kind, *profile)
        latest = [*self._profiles.pop(kind, []), profile][-_BUILDS_BEFORE - 1 :]
        self._profiles = dict(list(self._profiles.items())[-127:]) | {kind: latest}
        opened = _openings(latest) if len(latest) > _BUILDS_BEFORE else {}
        return {} if _attempt(kind, opened) in self._failures else opened

    def note_failure(self, kind: Any, profile: Profile, opened: OpenSizes) -> None:
        self._failures.add(_attempt((kind, *profile), opened))


def _attempt(kind: Any, opened: OpenSizes) -> Any:
    return kind, *opened.items()


def _openings(profiles: list[Profile]) -> OpenSizes:
    """Lengths that have kept their distance, as those of cells and their edges do, share a size."""
    now = profiles[-1]
    groups: dict[tuple[int, ...], list[Key]] = {}
    for key, length in now.items():
        changes = tuple(profile[key] - length for profile in profiles)
        if any(changes):
            groups.setdefault(changes, []).append(key)
    opened: OpenSizes = {}
    for size, keys in enumerate(groups.values()):
        shortest = min(now[key] for key in keys)
        if shortest >= _LEAST:
            least = _USUAL_LEAST if shortest >= _USUAL_LEAST else _LEAST
            opened |= {key: Opening(size, now[key] - shortest, least) for key in keys}
    return opened

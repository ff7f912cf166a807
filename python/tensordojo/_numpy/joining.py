"""What can hold a variable that has one of several values, after a branch or in a loop."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from . import choices
from .errors import Remedy, UnsupportedError
from .indices import Index, larger
from .outside import FrozenList, rebuilt
from .values import (
    BOOL,
    Array,
    Maybe,
    Selection,
    as_array,
    is_number,
    shape_text,
)
from .writer import Writer


@dataclass(frozen=True)
class Varying:
    """A length that differs from path to path. Those of one group are equal on every path."""

    group: int
    # None if it has no limit.
    room: Index | None


@dataclass(frozen=True)
class Form:
    shape: tuple[Index | Varying, ...]
    kind: choices.Kind


@dataclass(frozen=True)
class Unset:
    """The value of a variable that cannot be used."""

    reason: str


def is_fixed_sequence(value: Any) -> bool:
    return isinstance(value, tuple | FrozenList)


def sequence_like(sequence: Any, items: Iterable[Any]) -> Any:
    return rebuilt(sequence, list(items), frozen=True)


def may_be_none(value: Any) -> bool:
    return value is None or isinstance(value, Maybe)


def as_maybe(value: Any) -> Maybe:
    if isinstance(value, Maybe):
        return value
    return Maybe(True, Unset("")) if value is None else Maybe(False, value)


class Forms:
    """Finds the forms of the variables that are joined at one place.

    `age` is that of an atom from just before the branch or the loop.
    """

    def __init__(self, out: Writer, age: int) -> None:
        self._out = out
        self._age = age
        self._groups: dict[tuple[Index | None, ...], int] = {}

    def of(self, name: str, values: list[Any], earlier: Any = None) -> Any:
        """What can hold the value of any path: a Form, a tuple of such, or what they all are.

        `earlier` is its form in a loop's last reading.
        """
        given = [value for value in values if not isinstance(value, Unset)]
        if any(map(may_be_none, given)) and any(value is not None for value in given):
            parts = [as_maybe(value) for value in values]
            last = earlier.value if isinstance(earlier, Maybe) else earlier
            flag = Form((), choices.Kind(BOOL, is_weak=True))
            return Maybe(flag, self.of(name, [part.value for part in parts], last))
        if all(is_fixed_sequence(value) and len(value) == len(given[0]) for value in given):
            return self._of_sequences(name, values, earlier)
        if not all(
            isinstance(each, Array | Index | Selection) or is_number(each) for each in given
        ):
            if all(value is given[0] for value in given):
                return given[0]
            raise UnsupportedError(
                f"{name} has values that are not all arrays or numbers, "
                "and differ from path to path"
            )
        return Form(self._shape(name, values, earlier), choices.kind_of(given))

    def _of_sequences(self, name: str, values: list[Any], earlier: Any) -> Any:
        given = [value for value in values if not isinstance(value, Unset)]
        forms = [
            self.of(
                name,
                [value if isinstance(value, Unset) else value[at] for value in values],
                earlier[at] if is_fixed_sequence(earlier) else None,
            )
            for at in range(len(given[0]))
        ]
        kinds = {type(value) for value in given}
        # As a subscript, a list and a tuple mean different things.
        if len(kinds) > 1 and not any(
            isinstance(form, Form) and form.kind.dtype.kind in "fc" for form in forms
        ):
            raise UnsupportedError(f"{name} is a list on one path, and a tuple on another")
        return sequence_like(given[0], forms) if len(kinds) == 1 else tuple(forms)

    def _shape(self, name: str, values: list[Any], earlier: Any) -> tuple[Index | Varying, ...]:
        shapes = [None if isinstance(each, Unset) else as_array(each).shape for each in values]
        first, *others = dict.fromkeys(shape for shape in shapes if shape is not None)
        for other in others:
            reason = f"{name} changes its shape from {shape_text(first)} to {shape_text(other)}"
            if len(other) != len(first):
                raise UnsupportedError(reason)
            is_open = any(length.reads_data for length in (*first, *other))
            if not is_open and not self._out.takes(Remedy.CARRY_LENGTH, name):
                raise UnsupportedError(reason, {(Remedy.CARRY_LENGTH, name): True})
        return tuple(
            self._length(
                tuple(None if shape is None else shape[axis] for shape in shapes),
                earlier.shape[axis] if isinstance(earlier, Form) else None,
            )
            for axis in range(len(first))
        )

    def _length(self, lengths: tuple[Index | None, ...], earlier: Any) -> Index | Varying:
        given = [length for length in lengths if length is not None]
        is_own = all(map(self._is_made_inside, given))
        if len(set(given)) == 1 and not is_own:
            return given[0]
        rooms = [length.room() for length in given]
        known = [room for room in rooms if room is not None]
        room = reduce(larger, known) if known == rooms else None
        keeps_growing = isinstance(earlier, Varying) and earlier.room != room
        group = self._groups.setdefault(lengths, len(self._groups))
        return Varying(group, None if keeps_growing else room)

    def _is_made_inside(self, length: Index) -> bool:
        """Whether it may be read from a variable that the place of the join cannot see."""
        return any(atom.age > self._age and not atom.is_fixed for atom, _ in length.terms)

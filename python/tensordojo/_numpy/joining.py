"""Variables that have one of several values after a branch, or from one step of a loop to the next.

Such a variable gets a carrier, to which each of its values is copied. Python would not copy, so
that is allowed only where no change in place could tell the difference.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from . import choices, indexing
from .capacity import Capacity, Use
from .errors import Remedy, UnsupportedError
from .indices import ZERO, Index, clamped, larger
from .outside import FrozenList, rebuilt
from .values import (
    BOOL,
    INT,
    Array,
    Buffer,
    Maybe,
    Mixed,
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


def _is_fixed_sequence(value: Any) -> bool:
    return isinstance(value, tuple | FrozenList)


def _like(sequence: Any, items: Iterable[Any]) -> Any:
    return rebuilt(sequence, list(items), frozen=True)


def _may_be_none(value: Any) -> bool:
    return value is None or isinstance(value, Maybe)


def _as_maybe(value: Any) -> Maybe:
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
        if any(map(_may_be_none, given)) and any(value is not None for value in given):
            parts = [_as_maybe(value) for value in values]
            last = earlier.value if isinstance(earlier, Maybe) else earlier
            flag = Form((), choices.Kind(BOOL, is_weak=True))
            return Maybe(flag, self.of(name, [part.value for part in parts], last))
        if all(_is_fixed_sequence(value) and len(value) == len(given[0]) for value in given):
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
                earlier[at] if _is_fixed_sequence(earlier) else None,
            )
            for at in range(len(given[0]))
        ]
        kinds = {type(value) for value in given}
        # As a subscript, a list and a tuple mean different things.
        if len(kinds) > 1 and not any(
            isinstance(form, Form) and form.kind.dtype.kind in "fc" for form in forms
        ):
            raise UnsupportedError(f"{name} is a list on one path, and a tuple on another")
        return _like(given[0], forms) if len(kinds) == 1 else tuple(forms)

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


class Carriers:
    """Buffers that hold the variables of some forms."""

    def __init__(self, out: Writer, forms: dict[str, Any]) -> None:
        self._out = out
        self._forms = forms
        # By group.
        self._counts: dict[int, Array] = {}
        self._rooms: dict[int, Index] = {}
        self._capacities: dict[int, Capacity] = {}
        self._held = {name: self._make(name, form) for name, form in forms.items()}

    def _make(self, name: str, form: Any) -> Any:
        if isinstance(form, Maybe):
            held = Maybe(self._make("is_none", form.is_none), self._make(name, form.value))
            self._clear(form.value, held.value)
            return held
        if _is_fixed_sequence(form):
            return _like(form, (self._make(name, each) for each in form))
        if not isinstance(form, Form):
            return form
        out, kind = self._out, form.kind
        shape = tuple(self._room(name, each) for each in form.shape)
        mixed = kind.types and Mixed(out.allocate("is_python", BOOL, ()), *kind.types)
        return replace(out.allocate(name, kind.dtype, shape), is_weak=kind.is_weak, mixed=mixed)

    def _room(self, name: str, length: Index | Varying) -> Index:
        if isinstance(length, Index):
            return length
        if length.group not in self._counts:
            self._counts[length.group] = self._out.allocate("count", INT, ())
            self._out.define(self._counts[length.group], as_array(0))
            if length.room is None:
                self._capacities[length.group] = capacity = Capacity.new(self._out, name)
                self._out.notes.append(Use(capacity, None))
            self._rooms[length.group] = length.room or self._capacities[length.group].size
        return self._rooms[length.group]

    def _parts(self, form: Any, *others: Any) -> Iterator[tuple[Any, ...]]:
        if any(isinstance(each, Unset) for each in others):
            return
        if isinstance(form, Maybe):
            every = [form, *map(_as_maybe, others)]
            yield from self._parts(*(each.is_none for each in every))
            yield from self._parts(*(each.value for each in every))
        elif _is_fixed_sequence(form):
            for parts in zip(form, *others, strict=True):
                yield from self._parts(*parts)
        elif isinstance(form, Form):
            yield form, *others

    def clear(self, name: str) -> None:
        self._clear(self._forms[name], self._held[name])

    def _clear(self, form: Any, held: Any) -> None:
        for _, carrier in self._parts(form, held):
            for each in [carrier, *([carrier.mixed.is_python] if carrier.mixed else [])]:
                self._out.define(each, as_array(False))

    def fill(self, values: dict[str, Any]) -> list[tuple[Array, Array]]:
        """Returns each carrier with what was copied to it."""
        copies: list[tuple[Array, Array]] = []
        lengths: dict[int, Index] = {}
        for name, whole in values.items():
            for form, carrier, value in self._parts(self._forms[name], self._held[name], whole):
                array = as_array(value)
                axes = list(zip(form.shape, array.shape, strict=True))
                lengths |= {own.group: length for own, length in axes if isinstance(own, Varying)}
                shape = list(map(self._length_in_carrier, form.shape, array.shape))
                copies.append((carrier.resized(shape), array.resized(shape)))
                if carrier.mixed:
                    copies.append((carrier.mixed.is_python, as_array(choices.is_python(value))))
        for group, length in lengths.items():
            if group in self._capacities:
                self._capacities[group].require(self._out, str(length))
            self._out.define(self._counts[group], as_array(length))
        _copy_all(self._out, copies)
        return copies

    def _length_in_carrier(self, own: Index | Varying, length: Index) -> Index:
        """In a form which proves that it fits."""
        if isinstance(own, Index) or length == ZERO or (own.room and not length.reads_data):
            return length
        return clamped(self._counts[own.group].element(()), ZERO, self._rooms[own.group])

    def contents(self, names: Iterable[str]) -> dict[str, Any]:
        """Numbers and lengths are read out, since the carriers will change and they must not."""
        out = self._out
        lengths = {
            group: out.length(count, self._rooms[group]) for group, count in self._counts.items()
        }

        def read(name: str, form: Any, carrier: Any) -> Any:
            if isinstance(form, Maybe):
                is_none = read("is_none", form.is_none, carrier.is_none)
                return Maybe(is_none, read(name, form.value, carrier.value))
            if _is_fixed_sequence(form):
                return _like(form, (read(name, *each) for each in zip(form, carrier, strict=True)))
            if not isinstance(form, Form):
                return carrier
            if not form.shape:
                return out.stored_copy(carrier, name)
            return carrier.resized(
                [lengths[each.group] if isinstance(each, Varying) else each for each in form.shape]
            )

        return {name: read(name, self._forms[name], self._held[name]) for name in names}


def narrowed(value: Any, last: Any) -> Any:
    """After a loop that has run, a number is NumPy's if each step leaves it so."""
    if isinstance(value, Maybe):
        return value if _may_be_none(last) else value.value
    if _is_fixed_sequence(value):
        return _like(value, map(narrowed, value, last))
    if isinstance(value, Array) and value.mixed and choices.is_python(last) is False:
        return replace(choices.variants(value)[1], is_settled=True)
    return value


def buffers_in(values: Iterable[Any]) -> Iterator[Buffer]:
    for value in values:
        if isinstance(value, Array) and value.place:
            yield value.place.buffer
        elif isinstance(value, Maybe):
            yield from buffers_in([value.value])
        elif isinstance(value, tuple | list | dict):
            yield from buffers_in(value.values() if isinstance(value, dict) else value)


def _copy_all(out: Writer, copies: list[tuple[Array, Array]]) -> None:
    """All are read before any is written, as when two variables are swapped."""
    copies = [(carrier, value) for carrier, value in copies if value is not carrier]
    carriers = set(buffers_in(carrier for carrier, _ in copies))
    values = [
        out.stored_copy(value, "old") if carriers & set(buffers_in([value])) else value
        for _, value in copies
    ]
    for (carrier, _), value in zip(copies, values, strict=True):
        if not carrier.shape or not carrier.shape[0].reads_data:
            out.define(carrier, value)
            continue
        # Into an array statement the optimiser would inline a gather from the carrier itself, for
        # which it must first copy all of the carrier's room.
        with out.loop("j", ZERO, carrier.shape[0]) as at:
            target, source = (indexing.elements_at(out, each, at) for each in (carrier, value))
            out.define(target, source)


def twins(copies: list[tuple[Array, Array]], visible: list[Buffer]) -> set[Buffer]:
    """The buffers that are one array to Python but two here. `visible` has a buffer once for each
    variable through which it can be reached."""
    found: set[Buffer] = set()
    for carrier, value in copies:
        if value is carrier or not value.shape or not value.place:
            continue
        buffer = value.place.buffer
        if buffer.is_argument or buffer.frozen or value.place.refusal or visible.count(buffer) > 1:
            found.update(buffers_in([carrier, value]))
    return found


def with_heirs(shared: set[Buffer], copies: list[tuple[Array, Array]]) -> set[Buffer]:
    """Adds the carriers that the shared arrays reach, as the copies are made again and again."""
    found = set(shared)
    for carrier, value in copies * len(copies):
        if value.shape and found.intersection(buffers_in([value])):
            found.update(buffers_in([carrier]))
    return found


def reason_not_to_change(buffer: Buffer) -> str:
    return (
        f"{buffer.name} is changed in place, but is or may be shared with a variable that a loop "
        "or branch sets to another array; use .copy(), or assign with [...]"
    )

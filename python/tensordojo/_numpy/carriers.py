"""Variables that have one of several values after a branch, or from one step of a loop to the next.

Such a variable gets a carrier, to which each of its values is copied. Python would not copy, so
that is allowed only where no change in place could tell the difference.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from . import choices, indexing
from .capacity import Capacity, Use
from .indices import ZERO, Index, clamped
from .joining import Form, Unset, Varying, as_maybe, is_fixed_sequence, may_be_none, sequence_like
from .values import (
    BOOL,
    INT,
    Array,
    Buffer,
    Maybe,
    Mixed,
    as_array,
)
from .writer import Writer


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
        if is_fixed_sequence(form):
            return sequence_like(form, (self._make(name, each) for each in form))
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
            every = [form, *map(as_maybe, others)]
            yield from self._parts(*(each.is_none for each in every))
            yield from self._parts(*(each.value for each in every))
        elif is_fixed_sequence(form):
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
            if is_fixed_sequence(form):
                return sequence_like(
                    form, (read(name, *each) for each in zip(form, carrier, strict=True))
                )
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
        return value if may_be_none(last) else value.value
    if is_fixed_sequence(value):
        return sequence_like(value, map(narrowed, value, last))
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

"""Variables that have one of several values after a branch, or from one step of a loop to the next.

Such a variable gets a carrier, to which each of its values is copied. Python would not copy, so
that is allowed only where no change in place could tell the difference.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from . import choices
from .errors import UnsupportedError
from .indices import Index
from .outside import FrozenList
from .values import BOOL, Array, Buffer, Mixed, Shape, as_array, is_number, shape_text
from .writer import Writer


@dataclass(frozen=True)
class Form:
    shape: Shape
    kind: choices.Kind


@dataclass(frozen=True)
class Unset:
    """The value of a variable that cannot be used."""

    reason: str


def _is_fixed_sequence(value: Any) -> bool:
    return type(value) in (tuple, FrozenList)


def _sequence_form(name: str, values: list[Any]) -> Any:
    forms = [form_of(name, list(items)) for items in zip(*values, strict=True)]
    kinds = {type(value) for value in values}
    # As a subscript, a list and a tuple mean different things.
    if len(kinds) > 1 and not any(
        isinstance(form, Form) and form.kind.dtype.kind == "f" for form in forms
    ):
        raise UnsupportedError(f"{name} is a list on one path, and a tuple on another")
    return tuple(forms) if tuple in kinds else FrozenList(forms)


def form_of(name: str, values: list[Any]) -> Any:
    """What can hold any of the values: a Form, a tuple of such, or the thing that they all are."""
    if all(_is_fixed_sequence(value) and len(value) == len(values[0]) for value in values):
        return _sequence_form(name, values)
    if not all(isinstance(value, Array | Index) or is_number(value) for value in values):
        if all(value is values[0] for value in values):
            return values[0]
        raise UnsupportedError(
            f"{name} has values that are not all arrays or numbers, and differ from path to path"
        )
    arrays = [as_array(value) for value in values]
    for array in arrays:
        if array.shape != arrays[0].shape:
            raise UnsupportedError(
                f"{name} changes its shape from {shape_text(arrays[0].shape)} "
                f"to {shape_text(array.shape)}"
            )
    return Form(arrays[0].shape, choices.kind_of(values))


def make_carrier(out: Writer, name: str, form: Any) -> Any:
    if _is_fixed_sequence(form):
        return type(form)(make_carrier(out, name, each) for each in form)
    if not isinstance(form, Form):
        return form
    kind = form.kind
    mixed = kind.types and Mixed(out.allocate("is_python", BOOL, ()), *kind.types)
    return replace(out.allocate(name, kind.dtype, form.shape), is_weak=kind.is_weak, mixed=mixed)


def pairs(carrier: Any, value: Any) -> Iterator[tuple[Array, Array]]:
    if _is_fixed_sequence(carrier):
        for parts in zip(carrier, value, strict=True):
            yield from pairs(*parts)
    elif isinstance(carrier, Array):
        yield carrier, as_array(value)
        if carrier.mixed:
            yield carrier.mixed.is_python, as_array(choices.is_python(value))


def contents(out: Writer, carrier: Any, name: str) -> Any:
    """A number is read out, since the carrier will change and the number must not."""
    if _is_fixed_sequence(carrier):
        return type(carrier)(contents(out, each, name) for each in carrier)
    return (
        out.stored_copy(carrier, name)
        if isinstance(carrier, Array) and not carrier.shape
        else carrier
    )


def narrowed(value: Any, last: Any) -> Any:
    """After a loop that has run, a number is NumPy's if each step leaves it so."""
    if _is_fixed_sequence(value):
        return type(value)(map(narrowed, value, last))
    if isinstance(value, Array) and value.mixed and choices.is_python(last) is False:
        return replace(choices.variants(value)[1], is_settled=True)
    return value


def buffers_in(values: Iterable[Any]) -> Iterator[Buffer]:
    for value in values:
        if isinstance(value, Array) and value.place:
            yield value.place.buffer
        elif isinstance(value, tuple | list | dict):
            yield from buffers_in(value.values() if isinstance(value, dict) else value)


def copy_all(out: Writer, copies: list[tuple[Array, Array]]) -> None:
    """All are read before any is written, as when two variables are swapped."""
    copies = [(carrier, value) for carrier, value in copies if value is not carrier]
    carriers = set(buffers_in(carrier for carrier, _ in copies))
    values = [
        out.stored_copy(value, "old") if carriers & set(buffers_in([value])) else value
        for _, value in copies
    ]
    for (carrier, _), value in zip(copies, values, strict=True):
        out.define(carrier, value)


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

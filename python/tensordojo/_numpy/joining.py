"""Variables that have one of several values after a branch, or from one step of a loop to the next.

Such a variable gets a carrier, to which each of its values is copied. Python would not copy, so
that is allowed only where no change in place could tell the difference.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from . import elementwise
from .errors import UnsupportedError
from .indices import Index
from .values import Array, Buffer, DType, Shape, as_array, is_number, shape_text
from .writer import Writer


@dataclass(frozen=True)
class Form:
    shape: Shape
    dtype: DType
    is_weak: bool


@dataclass(frozen=True)
class Unset:
    """The value of a variable that cannot be used."""

    reason: str


def form_of(name: str, values: list[Any]) -> Any:
    """What can hold any of the values: a Form, a tuple of such, or the thing that they all are."""
    if all(type(value) is tuple and len(value) == len(values[0]) for value in values):
        return tuple(form_of(name, list(items)) for items in zip(*values, strict=True))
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
    return Form(
        arrays[0].shape, elementwise.common_type(*values), all(array.is_weak for array in arrays)
    )


def make_carrier(out: Writer, name: str, form: Any) -> Any:
    if type(form) is tuple:
        return tuple(make_carrier(out, name, each) for each in form)
    if not isinstance(form, Form):
        return form
    return replace(out.allocate(name, form.dtype, form.shape), is_weak=form.is_weak)


def pairs(carrier: Any, value: Any) -> Iterator[tuple[Array, Array]]:
    if type(carrier) is tuple:
        for parts in zip(carrier, value, strict=True):
            yield from pairs(*parts)
    elif isinstance(carrier, Array):
        yield carrier, as_array(value)


def contents(out: Writer, carrier: Any, name: str) -> Any:
    """A number is read out, since the carrier will change and the number must not."""
    if type(carrier) is tuple:
        return tuple(contents(out, each, name) for each in carrier)
    return (
        out.stored_copy(carrier, name)
        if isinstance(carrier, Array) and not carrier.shape
        else carrier
    )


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

"""Passes a call's arguments to what implements a function, as its parameters' annotations ask.

An implementation takes the writer, and then NumPy's parameters in NumPy's order. An argument for
which it has no parameter is refused.
"""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from . import iteration, lists
from .errors import UnsupportedError
from .values import Array, Operand, Values, as_array, shape_text
from .writer import Writer

Implementation = Callable[..., Any]
# A sequence of arrays, or an array of them.
Arrays = Annotated[list[Array], "arrays"]
# The order of elements in memory, of which only the usual is taken.
Order = Annotated[Any, "order"]


@dataclass(frozen=True)
class Primitive:
    """What composites can call beside NumPy's functions. It is implemented as those are."""

    name: str
    implementation: Implementation

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self.name} can only be read, not run")


def primitive(implementation: Implementation) -> Primitive:
    return Primitive(implementation.__name__, implementation)


def _order(out: Writer, value: Any, parameter: inspect.Parameter) -> Any:
    if value not in (None, "C", parameter.default):
        raise UnsupportedError(f"the order {value!r} is not supported")
    return value


_CONVERSIONS: dict[Any, Callable[[Writer, Any, inspect.Parameter], Any]] = {
    Array: lambda out, value, _: lists.array_of(out, value),
    Values: lambda out, value, _: lists.values_in(out, value),
    Operand: lambda out, value, _: lists.operand(out, value),
    Arrays: lambda out, value, _: [
        lists.array_of(out, each) for each in iteration.over(out, value)
    ],
    Order: _order,
    int: lambda out, value, parameter: out.number(value, f"`{parameter.name}`"),
    bool: lambda out, value, parameter: out.flag(value, f"`{parameter.name}`"),
}


@functools.cache
def _signature_of(implementation: Implementation) -> inspect.Signature:
    return inspect.signature(implementation)


def call(
    out: Writer, name: str, implementation: Implementation, args: list[Any], kwargs: dict[str, Any]
) -> Any:
    """The writer is passed by position, so NumPy's own `out` is taken care of here."""
    target = kwargs.get("out")
    signature = _signature_of(implementation)
    try:
        bound = signature.bind(out, *args, **{key: kwargs[key] for key in kwargs if key != "out"})
    except TypeError as mismatch:
        raise UnsupportedError(
            f"{name} is not supported with these arguments: {mismatch}"
        ) from None
    for key, value in bound.arguments.items():
        parameter = signature.parameters[key]
        convert = _CONVERSIONS.get(parameter.annotation)
        if convert and parameter.kind is parameter.VAR_POSITIONAL:
            bound.arguments[key] = tuple(convert(out, each, parameter) for each in value)
        elif convert:
            bound.arguments[key] = convert(out, value, parameter)
    result = implementation(*bound.args, **bound.kwargs)
    if target is None:
        return result
    if as_array(target).shape != as_array(result).shape:
        shapes = [shape_text(as_array(each).shape) for each in (target, result)]
        raise UnsupportedError(f"`out` has the shape {shapes[0]}, and the result {shapes[1]}")
    return store_result(out, target, as_array(result))


def require_cast(result: Array, target: Array, casting: Any = "same_kind") -> None:
    if not np.can_cast(result.dtype, target.dtype, casting):
        raise UnsupportedError(
            f"cannot update an array of {target.dtype} in place with {result.dtype}"
        )


def store_result(out: Writer, target: Any, result: Array, casting: Any = "same_kind") -> Any:
    array = as_array(target)
    require_cast(result, array, casting)
    out.store(array, result.broadcast(array.shape))
    return target

"""The real and imaginary parts of numbers."""

from dataclasses import replace
from typing import Any

from .values import Array, Operand, as_array, literal, real_type
from .writer import Writer


def _part(array: Array, name: str) -> Array:
    return Array(
        array.shape,
        real_type(array.dtype),
        lambda point: f"{name}({array.element(point)})",
        array.place and replace(array.place, is_whole=False, part=name),
        is_settled=array.is_settled,
        is_weak=array.is_weak,
        may_be_turned=array.may_be_turned,
    )


def real(out: Writer, val: Operand) -> Any:
    array = as_array(val)
    return _part(array, "real") if array.dtype.kind == "c" else val


def imag(out: Writer, val: Operand) -> Array:
    array = as_array(val)
    if array.dtype.kind == "c":
        return _part(array, "imag")
    zero = literal(0, array.dtype)
    return Array(array.shape, array.dtype, lambda _: zero, is_weak=array.is_weak)

"""What composites need and NumPy cannot say: above all, calls of the notation's own library."""

from typing import Any

import numpy as np

from . import elementwise, forms
from .errors import UnsupportedError
from .indices import ONE, ZERO, Index
from .masks import Positions
from .signatures import Arrays, primitive
from .values import BOOL, INT, UINT, Array, Buffer, DType, Point, literal, real_type, view_of
from .writer import Writer

# The library raises with NumPy's texts.
_FAILURES = (
    "Singular matrix",
    "Matrix is not positive definite",
    "Eigenvalues did not converge",
    "SVD did not converge in Linear Least Squares",
    "SVD did not converge",
)
_SORTED_AS: dict[DType, DType] = {
    BOOL: np.dtype(np.uint8),
    np.dtype(np.float16): np.dtype(np.float32),
}


def error_of_routine(message: str) -> Exception | None:
    return next((np.linalg.LinAlgError(text) for text in _FAILURES if text in message), None)


def _declared(out: Writer, hint: str, dtype: Any, shape: tuple[Index, ...]) -> Array:
    """Unlike a temporary, it keeps its dimensions of length 1."""
    if any(length.reads_data for length in shape):
        raise UnsupportedError("the shape of its argument must not depend on data")
    may_be_turned = out.has_turned and len(shape) > 1
    buffer = Buffer(out.fresh(hint), np.dtype(dtype), shape, may_be_turned=may_be_turned)
    out.add(buffer.declaration(), declares=buffer)
    return view_of(buffer, shape)


def _name_of(array: Array) -> str:
    assert array.place
    return array.place.buffer.name


def _passed(out: Writer, array: Array) -> str:
    if not array.shape:
        return array.element(())
    if array.place and array.place.is_whole and array.place.buffer.shape == array.shape:
        return _name_of(array)
    whole = _declared(out, "operand", array.dtype, array.shape)
    out.define(whole, array)
    return _name_of(whole)


@primitive
def call_routine(out: Writer, name: str, arguments: Arrays, *results: Any) -> tuple[Array, ...]:
    """Each of `results` is a shape and a type."""
    passed = [_passed(out, each) for each in arguments]
    made = [_declared(out, f"of_{name}", dtype, out.shape(shape)) for shape, dtype in results]
    if any(ZERO not in each.shape for each in made):
        out.add(f"{', '.join(map(_name_of, made))} = {name}({', '.join(passed)})")
    return tuple(each if each.shape else out.stored_copy(each, name) for each in made)


def _padded(array: Array, shape: tuple[Index, ...]) -> Array:
    """With what sorts last. The sort is stable, so that stays behind the real elements."""
    last = literal(np.nan if array.dtype.kind == "f" else np.iinfo(array.dtype).max, array.dtype)

    def element(point: Point) -> str:
        axes = zip(point, array.shape, strict=True)
        is_real = " and ".join(f"{at} < {length}" for at, length in axes if length.reads_data)
        return f"({array.element(point)} if {is_real} else {last})"

    return array if shape == array.shape else Array(shape, array.dtype, element)


@primitive
def order_of(out: Writer, a: Array) -> Array:
    """np.argsort along the last axis."""
    if a.shape[-1] == ONE or ZERO in a.shape:
        return Array(a.shape, INT, lambda _: literal(0, INT))
    if a.dtype == UINT:
        keys = elementwise.combined(forms.FLIPPED, [a], [UINT], INT)
    else:
        keys = elementwise.converted(a, _SORTED_AS[a.dtype]) if a.dtype in _SORTED_AS else a
    rooms = tuple(each.room() or each if each.reads_data else each for each in a.shape)
    (order,) = call_routine.implementation(out, "argsort", [_padded(keys, rooms)], (rooms, INT))
    result: Array = order.resized(a.shape)
    return result


@primitive
def from_parts(out: Writer, real: Array, imag: Array) -> Any:
    """Unlike `real + 1j * imag`, it keeps infinities and the signs of zeros."""
    dtype = np.result_type(real.dtype, imag.dtype, 1j)
    return elementwise.combined("complex({0}, {1})", [real, imag], [real_type(dtype)] * 2, dtype)


@primitive
def clipped(out: Writer, subscripts: Array) -> Array:
    """Subscripts that stop at the ends of their axis. They need no check, so they run in lanes."""
    integers = elementwise.converted(subscripts, INT)
    return Positions(integers.shape, INT, integers.element)

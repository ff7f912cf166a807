"""What a Python expression stands for, if it is not known before the call or is not an Index."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .errors import UnsupportedError
from .indices import ONE, ZERO, Index

DType = np.dtype[Any]
Shape = tuple[Index, ...]
Point = Sequence[Index]

# The sum of unsigned integers is the only source of uint64.
_TYPE_NAMES = {
    "float64": "f64", "float32": "f32", "float16": "f16", "bool": "bool",
    "int64": "i64", "int32": "i32", "int16": "i16", "int8": "i8",
    "uint64": "i64", "uint32": "u32", "uint16": "u16", "uint8": "u8",
}  # fmt: skip

BOOL, INT, FLOAT = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)


def type_name(dtype: DType) -> str:
    if dtype.name not in _TYPE_NAMES or not dtype.isnative:
        raise UnsupportedError(f"the dtype {dtype} is not supported")
    return _TYPE_NAMES[dtype.name]


@dataclass(eq=False)
class Buffer:
    name: str
    dtype: DType
    shape: Shape
    is_argument: bool = False
    # Counts the statements that have changed it in place.
    stores: int = 0
    # NumPy may have its elements in another order than row by row.
    may_be_turned: bool = False
    # Why it must not be changed any more.
    frozen: str = ""

    def access(self, subscripts: Point) -> str:
        return f"{self.name}[{', '.join(map(str, subscripts))}]" if subscripts else self.name

    def declaration(self) -> str:
        lengths = f"[{', '.join(map(str, self.shape))}]" if self.shape else ""
        return f"{self.name}: {type_name(self.dtype)}{lengths}"


@dataclass(frozen=True, eq=False)
class Place:
    """Where the elements of a view are."""

    buffer: Buffer
    subscripts: Callable[[Point], Point]
    is_whole: bool = False
    # Why it must not be changed through this view.
    refusal: str = ""


@dataclass(frozen=True, eq=False)
class Array:
    """An array or a number, as the text of each element. Unless it is a view or is settled, that
    text holds only until something is next stored."""

    shape: Shape
    dtype: DType
    element: Callable[[Point], str]
    place: Place | None = None
    is_settled: bool = False
    # A Python number, which takes its precision from what it meets.
    is_weak: bool = False
    # The integer arguments that it is computed from.
    arguments: frozenset[str] = frozenset()
    # Of a condition: what is not negative if it holds.
    facts: tuple[Index, ...] = field(default=())

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def element_as(self, dtype: DType, point: Point) -> str:
        text = self.element(point)
        return text if type_name(dtype) == type_name(self.dtype) else f"{type_name(dtype)}({text})"

    def rearranged(self, shape: Sequence[Index], source: Callable[[Point], Point]) -> "Array":
        """`source` gives the old point of each new one. A view stays a view."""
        old = self.place
        place = old and Place(
            old.buffer, lambda point: old.subscripts(source(point)), refusal=old.refusal
        )
        return Array(tuple(shape), self.dtype, lambda point: self.element(source(point)), place)

    def broadcast(self, shape: Shape) -> "Array":
        if shape == self.shape:
            return self
        extra = len(shape) - self.ndim
        if extra < 0 or any(
            own not in (ONE, new) for own, new in zip(self.shape, shape[extra:], strict=True)
        ):
            raise UnsupportedError(
                f"cannot broadcast {shape_text(self.shape)} to {shape_text(shape)}"
            )

        def source(point: Point) -> Point:
            return [
                ZERO if own == ONE else at
                for own, at in zip(self.shape, point[extra:], strict=True)
            ]

        return self.rearranged(shape, source)

    def copy(self) -> "Array":
        return Array(self.shape, self.dtype, self.element)


@dataclass(frozen=True, eq=False)
class Selection:
    """`values[mask]`, whose length is not known. Equal keys mean equal masks."""

    values: Array
    mask: Array
    key: object


def view_of(buffer: Buffer, shape: Shape) -> Array:
    """A temporary leaves out dimensions of length 1."""

    def subscripts(point: Point) -> Point:
        return [
            at
            for at, length in zip(point, shape, strict=True)
            if length != ONE or len(shape) == len(buffer.shape)
        ]

    return Array(
        shape,
        buffer.dtype,
        lambda point: buffer.access(subscripts(point)),
        Place(buffer, subscripts, True),
    )


def shape_text(shape: Sequence[Index]) -> str:
    return f"({', '.join(map(str, shape))}{',' if len(shape) == 1 else ''})"


def is_number(value: object) -> bool:
    return isinstance(value, bool | int | float | np.bool_ | np.number)


def literal(value: Any, dtype: DType) -> str:
    if dtype == BOOL:
        return str(bool(value))
    if dtype.kind != "f" and not math.isfinite(value):
        raise UnsupportedError(f"cannot convert {value} to an integer")
    return f"{type_name(dtype)}({float(value) if dtype.kind == 'f' else int(value)!r})"


def as_array(value: object) -> Array:
    if isinstance(value, Array):
        return value
    if isinstance(value, Index):
        return Array((), INT, lambda _: f"i64({value})", is_settled=True, is_weak=True)
    if is_number(value):
        dtype = np.asarray(value).dtype
        text = literal(value, dtype)
        return Array(
            (), dtype, lambda _: text, is_settled=True, is_weak=not isinstance(value, np.generic)
        )
    if isinstance(value, Selection):
        raise UnsupportedError(
            "the length of what a mask picks is not known, "
            "so it can only be summed up, searched for an extreme, "
            "or assigned under the same mask"
        )
    raise UnsupportedError(f"expected an array or a number, not {type(value).__name__}")


def specimen(value: object) -> Any:
    """Something that NumPy promotes as it would the value."""
    if is_number(value):
        return value
    array = as_array(value)
    one = np.ones((1,) * min(array.ndim, 1), array.dtype)
    return one.item() if array.is_weak else one[()]


def common_shape(shapes: Sequence[Shape]) -> Shape:
    rank = max(map(len, shapes), default=0)
    result = []
    for axis in range(-rank, 0):
        lengths = {shape[axis] for shape in shapes if len(shape) >= -axis} - {ONE}
        if len(lengths) > 1:
            known = all(length.value is not None for length in lengths)
            raise UnsupportedError(
                f"the shapes {' and '.join(map(shape_text, shapes))} "
                f"{'do not' if known else 'are not known to'} broadcast together"
            )
        result.append(lengths.pop() if lengths else ONE)
    return tuple(result)


def axis_of(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise UnsupportedError(f"axis {axis} is out of bounds for an array of dimension {rank}")
    return axis % rank

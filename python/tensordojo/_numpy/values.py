"""What a Python expression stands for, if it is not known before the call or is not an Index."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np

from .errors import Location, Remedy, UnsupportedError
from .indices import ONE, ZERO, Index, larger, smaller

DType = np.dtype[Any]
Shape = tuple[Index, ...]
Point = Sequence[Index]

# The notation has no uint64, so its bits are kept in an i64.
_TYPE_NAMES = {
    "float64": "f64", "float32": "f32", "float16": "f16", "bool": "bool",
    "complex128": "c128", "complex64": "c64",
    "int64": "i64", "int32": "i32", "int16": "i16", "int8": "i8",
    "uint64": "i64", "uint32": "u32", "uint16": "u16", "uint8": "u8",
}  # fmt: skip

BOOL, INT, FLOAT = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)
UINT, COMPLEX = np.dtype(np.uint64), np.dtype(np.complex128)

# An array, what a mask picks, or a number. One of Python's takes its precision from what it meets.
Operand = Annotated[Any, "operand"]
# An array or what a mask picks.
Values = Annotated[Any, "values"]
# A value that is computed from a call's arguments, which it is given by name.
Formula = Callable[[dict[str, Any]], Any]

# Further than any array is long.
FAR = 2**40


def type_name(dtype: DType) -> str:
    if dtype.name not in _TYPE_NAMES or not dtype.isnative:
        raise UnsupportedError(f"the dtype {dtype} is not supported")
    return _TYPE_NAMES[dtype.name]


def real_type(dtype: DType) -> DType:
    """That of a complex number's parts. Any other is its own."""
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype


def cast_text(text: str, source: DType, target: DType) -> str:
    name = type_name(target)
    if source.kind == "c" and target == BOOL:
        return f"({text} != 0)"
    if source.kind == "c" and target.kind != "c":
        return cast_text(f"real({text})", real_type(source), target)
    if target.kind == "c" and source.kind != "c":
        return f"{name}({cast_text(text, source, real_type(target))})"
    if source == UINT and target.kind == "f":
        return f"{name}(f64({text} >> 32 & 0xFFFFFFFF) * {2.0**32} + f64({text} & 0xFFFFFFFF))"
    if source.kind == "f" and target == UINT:
        real = f"f64({text})"
        return f"(min(i64({real} - {2.0**64}), -1) if {real} >= {2.0**63} else i64({real}))"
    return text if name == type_name(source) else f"{name}({text})"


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
    # `real` or `imag`, if it is a view of just that part of complex elements.
    part: str = ""


@dataclass(frozen=True, eq=False)
class Mixed:
    """The two types of a number that is Python's on some paths and NumPy's on the others."""

    is_python: "Array"
    python: DType
    numpy: DType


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
    # Of a Python integer that is computed from arguments and constants alone.
    formula: Formula | None = None
    # If it has two types, `dtype` is one that holds its values in either.
    mixed: Mixed | None = None
    # NumPy may have its elements in another order than row by row.
    may_be_turned: bool = False

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def element_as(self, dtype: DType, point: Point) -> str:
        return cast_text(self.element(point), self.dtype, dtype)

    def rearranged(self, shape: Sequence[Index], source: Callable[[Point], Point]) -> "Array":
        """`source` gives the old point of each new one. A view stays a view."""
        old = self.place
        place = old and replace(
            old, subscripts=lambda point: old.subscripts(source(point)), is_whole=False
        )
        return Array(
            tuple(shape),
            self.dtype,
            lambda point: self.element(source(point)),
            place,
            may_be_turned=self.may_be_turned,
        )

    def resized(self, shape: Sequence[Index]) -> "Array":
        """The leading part of each axis."""
        return self if tuple(shape) == self.shape else self.rearranged(shape, lambda point: point)

    def broadcast(self, shape: Shape) -> "Array":
        if shape == self.shape:
            return self
        extra = len(shape) - self.ndim
        if extra < 0 or not all(map(_may_spread, self.shape, shape[extra:])):
            raise UnsupportedError(
                f"cannot broadcast {shape_text(self.shape)} to {shape_text(shape)}"
            )
        return self.rearranged(
            shape, lambda point: list(map(_spread, point[extra:], self.shape, shape[extra:]))
        )

    def copy(self) -> "Array":
        return Array(self.shape, self.dtype, self.element, may_be_turned=self.may_be_turned)

    def read_only(self, refusal: str) -> "Array":
        return replace(self, place=self.place and replace(self.place, refusal=refusal))


def _may_spread(own: Index, new: Index) -> bool:
    return own in (ONE, new) or own.reads_data or new.reads_data


def _spread(at: Index, own: Index, new: Index) -> Index:
    """Lengths that are read from data are compared as the code runs. If they do not broadcast,
    the subscript is out of bounds."""
    if own in (ONE, new):
        return ZERO if own == ONE else at
    excess = smaller(larger(own - new, new - own), larger(own - 1, ONE - own))
    return smaller(at, own - 1) - smaller(excess, ONE) * FAR


@dataclass(frozen=True, eq=False)
class Selection:
    """`values[mask]`, left where it is for as long as nothing needs it gathered.

    Equal keys mean equal masks.
    """

    values: Array
    mask: Array
    key: object
    # Of the subscripts that it comes from.
    origins: frozenset[Location]
    is_settled: bool = False

    def needs_gathering(self) -> UnsupportedError:
        remedies = {(Remedy.GATHER, origin): True for origin in self.origins}
        return UnsupportedError("what this mask picks cannot be used here", remedies)


@dataclass(frozen=True)
class Maybe:
    """None on some paths, and a value on the others."""

    is_none: Any
    value: Any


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
        Place(buffer, subscripts, not any(length.reads_data for length in shape)),
        may_be_turned=buffer.may_be_turned,
    )


def shape_text(shape: Sequence[Index]) -> str:
    return f"({', '.join(map(str, shape))}{',' if len(shape) == 1 else ''})"


def is_number(value: object) -> bool:
    return isinstance(value, bool | int | float | complex | np.bool_ | np.number)


def literal(value: Any, dtype: DType) -> str:
    if dtype == BOOL:
        return str(bool(value))
    if dtype.kind == "c":
        parts = [literal(part, real_type(dtype)) for part in (value.real, value.imag)]
        return f"complex({', '.join(parts)})"
    if dtype.kind == "f":
        return f"{type_name(dtype)}({float(value)!r})"
    if not math.isfinite(value) or not -(2**63) <= int(value) < 2**64:
        raise UnsupportedError(f"cannot convert {value} to an integer of 64 bits")
    signed = (int(value) + 2**63) % 2**64 - 2**63
    return f"{type_name(dtype)}({signed})"


def as_array(value: object) -> Array:
    if isinstance(value, Array):
        return value
    if isinstance(value, Index):
        return Array((), INT, lambda _: f"i64({value})", is_settled=True, is_weak=True)
    if is_number(value):
        dtype = INT if type(value) is int and value < 2**63 else np.asarray(value).dtype
        dtype = UINT if dtype.kind == "O" else dtype
        text = literal(value, dtype)
        return Array(
            (), dtype, lambda _: text, is_settled=True, is_weak=not isinstance(value, np.generic)
        )
    if isinstance(value, Selection):
        raise value.needs_gathering()
    raise UnsupportedError(f"expected an array or a number, not {type(value).__name__}")


def values_of(value: object) -> Array:
    """With those that a mask leaves out."""
    return value.values if isinstance(value, Selection) else as_array(value)


def specimen(value: object) -> Any:
    """Something that NumPy promotes as it would the value."""
    if is_number(value):
        return value
    array = values_of(value)
    one = np.ones((1,) * min(array.ndim, 1), array.dtype)
    return one.item() if array.is_weak else one[()]


def common_shape(shapes: Sequence[Shape]) -> Shape:
    rank = max(map(len, shapes), default=0)
    result = []
    for axis in range(-rank, 0):
        given = (shape[axis] for shape in shapes if len(shape) >= -axis and shape[axis] != ONE)
        length, *others = list(dict.fromkeys(given)) or [ONE]
        for other in others:
            if not _may_spread(length, other):
                known = length.value is not None and other.value is not None
                raise UnsupportedError(
                    f"the shapes {' and '.join(map(shape_text, shapes))} "
                    f"{'do not' if known else 'are not known to'} broadcast together"
                )
            length = _common_length(length, other)
        result.append(length)
    return tuple(result)


def _common_length(a: Index, b: Index) -> Index:
    """A constant other than 1 decides it. Otherwise it is the longer, unless one is 0."""
    if a.value is not None or b.value is not None:
        return b if a.value is None else a
    longer = larger(a, b)
    return smaller(longer, smaller(a, b) * int(min(longer.most(), FAR)))


def axis_of(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise UnsupportedError(f"axis {axis} is out of bounds for an array of dimension {rank}")
    return axis % rank

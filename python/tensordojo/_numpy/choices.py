"""Numbers that are one of several values, as after a branch, or from Python's `max`.

One of Python's numbers keeps its value when it is chosen over one of NumPy's, whose type may not
hold it, and goes on computing as Python's. So the result notes which of the two it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import elementwise
from .errors import UnsupportedError
from .indices import ZERO, Index
from .values import BOOL, FLOAT, INT, Array, DType, Mixed, values_of


@dataclass(frozen=True)
class Kind:
    dtype: DType
    is_weak: bool = False
    # Python's and NumPy's, if it is mixed.
    types: tuple[DType, DType] | None = None


def _holds(dtype: DType, value: Any) -> bool:
    """Whether the type is known to hold the value exactly."""
    if isinstance(value, Array):
        own = value.mixed.numpy == value.dtype if value.mixed else not value.is_weak
        return own or value.dtype == BOOL
    if isinstance(value, np.generic | bool):
        return True
    if dtype == BOOL or (isinstance(value, float) and dtype.kind != "f"):
        return False
    if isinstance(value, Index):
        ends = value.least(), value.most()
        if dtype.kind == "f":
            return bool(max(map(abs, ends)) <= 2 ** np.finfo(dtype).nmant)
    elif dtype.kind == "f":
        with np.errstate(all="ignore"):
            return bool(float(dtype.type(value)) == value or value != value)
    else:
        ends = value, value
    return bool(np.iinfo(dtype).min <= ends[0] and ends[1] <= np.iinfo(dtype).max)


def kind_of(values: Sequence[Any]) -> Kind:
    arrays = [values_of(value) for value in values]
    mixed = [array.mixed for array in arrays if array.mixed]
    plain = [array for array in arrays if not array.mixed]
    pythons = [each.dtype for each in plain if each.is_weak] + [each.python for each in mixed]
    numpys = [each.dtype for each in plain if not each.is_weak] + [each.numpy for each in mixed]
    if not pythons or not numpys or any(array.shape for array in arrays):
        return Kind(elementwise.common_type(*values), is_weak=not numpys)
    python, numpy = np.result_type(*pythons), np.result_type(*numpys)
    if python == BOOL or numpy in (INT, FLOAT) or "c" in (python.kind, numpy.kind):
        return Kind(elementwise.common_type(*values))
    if not all(_holds(numpy, value) for value in values):
        if numpy == np.uint64 and python.kind != "f":
            raise UnsupportedError(
                "no type holds both a uint64 and a Python integer that may be negative; convert one"
            )
        return Kind(FLOAT if "f" in (python.kind, numpy.kind) else INT, types=(python, numpy))
    # In these types, what follows from a small constant is what Python would compute.
    is_roomy = numpy.kind == "f" or numpy == np.int32
    return Kind(numpy, types=None if is_roomy else (python, numpy))


def is_python(value: Any) -> Array | bool:
    array = values_of(value)
    return array.mixed.is_python if array.mixed else array.is_weak


def chosen(condition: Array, yes: Any, no: Any) -> Any:
    """As `yes if condition else no`."""
    kind, form = kind_of([yes, no]), "{1} if {0} else {2}"
    types = [BOOL, kind.dtype, kind.dtype]
    value = elementwise.combined(form, [condition, yes, no], types, kind.dtype)
    if kind.types is None:
        return replace(value, is_weak=True) if kind.is_weak else value
    flag = elementwise.combined(form, [condition, is_python(yes), is_python(no)], [BOOL] * 3, BOOL)
    return replace(value, mixed=Mixed(flag, *kind.types))


def variants(value: Array) -> tuple[Array, Array]:
    """A mixed number as Python's, and as NumPy's."""
    assert value.mixed

    def variant(dtype: DType, is_weak: bool) -> Array:
        return Array((), dtype, lambda at: value.element_as(dtype, at), is_weak=is_weak)

    return variant(value.mixed.python, True), variant(value.mixed.numpy, False)


def for_each_type(compute: Callable[..., Any], *operands: Any) -> Any:
    """Computes with each type that a mixed operand may have, and picks as the code runs."""
    split = next((each for each in operands if isinstance(each, Array) and each.mixed), None)
    if split is None or split.mixed is None:
        return compute(*operands)
    python, numpy = (
        for_each_type(compute, *(variant if each is split else each for each in operands))
        for variant in variants(split)
    )
    return numpy if _are_same(python, numpy) else chosen(split.mixed.is_python, python, numpy)


def _are_same(first: Any, second: Any) -> bool:
    a, b = values_of(first), values_of(second)
    if a.mixed or b.mixed or a.dtype != b.dtype or a.is_weak != b.is_weak:
        return False
    return a.element([ZERO] * a.ndim) == b.element([ZERO] * b.ndim)

"""Computes each element from those of its operands at the same place."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .values import (
    BOOL,
    Array,
    DType,
    Point,
    Selection,
    as_array,
    common_shape,
    is_number,
    literal,
    specimen,
    type_name,
)


def combined(form: str, operands: Sequence[Any], types: Sequence[DType], dtype: DType) -> Any:
    """Broadcasts the operands, converts each to its type and puts it in the form."""
    selections = [each for each in operands if isinstance(each, Selection)]
    if selections:
        return _on_selections(
            selections, operands, lambda wholes: combined(form, wholes, types, dtype)
        )
    arrays = [
        _constant(each, wanted) if is_number(each) else as_array(each)
        for each, wanted in zip(operands, types, strict=True)
    ]
    shape = common_shape([array.shape for array in arrays])
    spread = [array.broadcast(shape) for array in arrays]
    name = type_name(dtype)
    # What is narrower than it is computed is rounded after each operation.
    narrowing = name if dtype.itemsize < 4 and dtype != BOOL else ""

    def element(point: Point) -> str:
        texts = [each.element_as(wanted, point) for each, wanted in zip(spread, types, strict=True)]
        return f"{narrowing}({form.format(*texts, T=name)})"

    return Array(
        shape,
        dtype,
        element,
        arguments=frozenset().union(*(array.arguments for array in arrays)),
        may_be_turned=any(array.may_be_turned for array in arrays),
    )


def _constant(number: Any, dtype: DType) -> Array:
    text = literal(number, dtype)
    return Array((), dtype, lambda _: text, is_settled=True)


def _on_selections(
    selections: list[Selection], operands: Sequence[Any], compute: Callable[[list[Any]], Array]
) -> Selection:
    others = [each for each in operands if isinstance(each, Array)]
    origins = frozenset().union(*(each.origins for each in selections))
    joint = replace(selections[0], origins=origins)
    if any(each.key != joint.key for each in selections) or any(other.shape for other in others):
        raise joint.needs_gathering()
    wholes = [each.values if isinstance(each, Selection) else each for each in operands]
    return replace(joint, values=compute(wholes), is_settled=False)


def common_type(*operands: Any) -> DType:
    return np.result_type(*map(specimen, operands))


def where(condition: Any, yes: Any, no: Any) -> Any:
    dtype = np.where(True, specimen(yes), specimen(no)).dtype
    return combined("{1} if {0} else {2}", [condition, yes, no], [BOOL, dtype, dtype], dtype)


def converted(value: Any, dtype: DType) -> Any:
    return combined("{0}", [value], [dtype], dtype)


def stored_as(value: Any, dtype: DType) -> Array:
    """A constant may be too large for any type but its target's."""
    return _constant(value, dtype) if is_number(value) else as_array(value)

"""Operators and NumPy's universal functions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .errors import UnsupportedError
from .values import (
    BOOL,
    FLOAT,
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


def _logarithm(base: int, dtype: DType) -> str:
    """Exact at the powers of the base, since the nearest is taken out first."""
    most = int(-math.log(np.finfo(np.promote_types(dtype, np.float32)).tiny, base))
    whole = f"min(max(round(log({{0}}) / {math.log(base)!r}), {-most}), {most})"
    return f"{whole} + log({{0}} / {base} ** {whole}) / {math.log(base)!r}"


# T stands for the result's type.
FORMS: dict[np.ufunc, str] = {
    np.add: "{0} + {1}",
    np.subtract: "{0} - {1}",
    np.multiply: "{0} * {1}",
    np.true_divide: "{0} / {1}",
    np.floor_divide: "{0} // {1}",
    np.remainder: "{0} % {1}",
    np.power: "{0} ** {1}",
    np.negative: "-{0}",
    np.positive: "{0}",
    np.square: "{0} ** 2",
    np.absolute: "abs({0})",
    np.fabs: "abs({0})",
    np.sign: "{T}(1) if {0} > 0 else {T}(-1) if {0} < 0 else {0} * 0 if {0} != {0} else {T}(0)",
    np.maximum: "max({0}, {1})",
    np.minimum: "min({0}, {1})",
    np.exp: "exp({0})",
    np.exp2: "2 ** {0}",
    np.expm1: "expm1({0})",
    np.log: "log({0})",
    np.log1p: "log1p({0})",
    np.log2: _logarithm(2, FLOAT),
    np.log10: _logarithm(10, FLOAT),
    # Each side is exact, so that slopes of any order are right at a tie.
    np.logaddexp: "{0} if {0} == {1} and abs({0}) == inf else "
    "{0} + log1p(exp({1} - {0})) if {0} >= {1} else {1} + log1p(exp({0} - {1}))",
    np.fmax: "{0} if {1} != {1} else {1} if {0} != {0} else max({0}, {1})",
    np.fmin: "{0} if {1} != {1} else {1} if {0} != {0} else min({0}, {1})",
    np.arctanh: "(log1p({0}) - log1p(-{0})) / 2",
    np.deg2rad: f"{{0}} * {math.pi / 180!r}",
    np.radians: f"{{0}} * {math.pi / 180!r}",
    np.rad2deg: f"{{0}} * {180 / math.pi!r}",
    np.degrees: f"{{0}} * {180 / math.pi!r}",
    np.sqrt: "sqrt({0})",
    np.sin: "sin({0})",
    np.cos: "cos({0})",
    np.tan: "sin({0}) / cos({0})",
    np.sinh: "(expm1({0}) - expm1(-{0})) / 2",
    np.cosh: "(exp({0}) + exp(-{0})) / 2",
    np.tanh: "tanh({0})",
    np.arcsin: "atan2({0}, sqrt((1 - {0}) * (1 + {0})))",
    np.arccos: "atan2(sqrt((1 - {0}) * (1 + {0})), {0})",
    np.arctan: "atan2({0}, {T}(1))",
    np.arctan2: "atan2({0}, {1})",
    np.floor: "floor({0})",
    np.ceil: "ceil({0})",
    np.rint: "round({0})",
    np.bitwise_and: "{0} & {1}",
    np.bitwise_or: "{0} | {1}",
    np.bitwise_xor: "{0} ^ {1}",
    np.invert: "~{0}",
    np.left_shift: "{0} << {1}",
    np.right_shift: "{0} >> {1}",
    np.isnan: "{0} != {0}",
    np.isinf: "abs({0}) == inf",
    np.isfinite: "abs({0}) < inf",
    np.less: "{0} < {1}",
    np.less_equal: "{0} <= {1}",
    np.greater: "{0} > {1}",
    np.greater_equal: "{0} >= {1}",
    np.equal: "{0} == {1}",
    np.not_equal: "{0} != {1}",
    np.logical_and: "{0} != 0 and {1} != 0",
    np.logical_or: "{0} != 0 or {1} != 0",
    np.logical_xor: "({0} != 0) != ({1} != 0)",
    np.logical_not: "{0} == 0",
}

_ON_TRUTHS = {
    np.add: "{0} | {1}",
    np.maximum: "{0} | {1}",
    np.logical_or: "{0} | {1}",
    np.multiply: "{0} & {1}",
    np.minimum: "{0} & {1}",
    np.logical_and: "{0} & {1}",
    np.logical_not: "~{0}",
    np.absolute: "{0}",
}
_ROUNDINGS = (np.floor, np.ceil)


def combined(form: str, operands: Sequence[Any], types: Sequence[DType], dtype: DType) -> Any:
    """Broadcasts the operands, converts each to its type and puts it in the form."""
    selections = [each for each in operands if isinstance(each, Selection)]
    if selections:
        return _on_selections(
            selections, operands, lambda wholes: combined(form, wholes, types, dtype)
        )
    arrays = [as_array(each) for each in operands]
    shape = common_shape([array.shape for array in arrays])
    spread = [array.broadcast(shape) for array in arrays]
    # What is narrower than it is computed is rounded after each operation.
    narrowing = type_name(dtype) if dtype.itemsize < 4 and dtype != BOOL else ""

    def element(point: Point) -> str:
        texts = [
            literal(given, wanted) if is_number(given) else array.element_as(wanted, point)
            for given, array, wanted in zip(operands, spread, types, strict=True)
        ]
        return f"{narrowing}({form.format(*texts, T=type_name(dtype))})"

    return Array(
        shape, dtype, element, arguments=frozenset().union(*(array.arguments for array in arrays))
    )


def _on_selections(
    selections: list[Selection], operands: Sequence[Any], compute: Callable[[list[Any]], Array]
) -> Selection:
    others = [as_array(each) for each in operands if not isinstance(each, Selection)]
    if any(each.key != selections[0].key for each in selections) or any(
        other.shape for other in others
    ):
        raise UnsupportedError(
            "what a mask picks can be combined only with numbers, and with what the same mask picks"
        )
    wholes = [each.values if isinstance(each, Selection) else each for each in operands]
    return replace(selections[0], values=compute(wholes))


def _specimens(operands: Sequence[Any]) -> list[Any]:
    return [specimen(each.values if isinstance(each, Selection) else each) for each in operands]


def common_type(*operands: Any) -> DType:
    return np.result_type(*_specimens(operands))


def apply(ufunc: np.ufunc, *operands: Any) -> Any:
    if ufunc not in FORMS:
        raise UnsupportedError(f"np.{ufunc.__name__} is not supported")
    with np.errstate(all="ignore"):
        dtype = ufunc(*_specimens(operands)).dtype
    working = common_type(*operands) if dtype == BOOL else dtype
    form = _ON_TRUTHS.get(ufunc, FORMS[ufunc]) if working == BOOL else FORMS[ufunc]
    if dtype == BOOL and working.kind in "iu":
        # NumPy compares integers exactly, even with a Python number that their type cannot hold.
        is_mixed = any(isinstance(each, int) for each in _specimens(operands))
        working = np.dtype(np.int64) if is_mixed else working
    if ufunc in _ROUNDINGS and working.kind != "f":
        form = "{0}"
    if ufunc in (np.log2, np.log10):
        form = _logarithm(2 if ufunc is np.log2 else 10, dtype)
    if ufunc is np.power and is_number(operands[1]) and operands[1] == 0.5:
        form = "sqrt({0})"
    return combined(form, operands, [working] * len(operands), dtype)


def where(condition: Any, yes: Any, no: Any) -> Any:
    dtype = common_type(yes, no)
    return combined("{1} if {0} else {2}", [condition, yes, no], [BOOL, dtype, dtype], dtype)


def converted(value: Any, dtype: DType) -> Any:
    return combined("{0}", [value], [dtype], dtype)

"""NumPy's universal functions: the types in which they work, and the functions made of a few."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import choices, forms, masks, ranges
from .elementwise import combined, common_type, converted, where
from .errors import UnsupportedError
from .values import (
    BOOL,
    FLOAT,
    INT,
    UINT,
    Array,
    DType,
    Operand,
    Values,
    as_array,
    is_number,
    real_type,
    specimen,
    values_of,
)
from .writer import Writer

# A form that names an operand more often than this is given one that is stored.
_MOST_MENTIONS = 6
# Each of these repeats both parts of a complex operand, so one of them is stored before the next.
_COMPLEX_STEP = re.compile(r"[*/]+|\b(exp|log|sqrt|sin|cos|tanh|abs)\(")
_KEEP_PARTS_APART = (np.add, np.subtract, np.negative, np.positive, np.conjugate)
_LOGICAL = (np.logical_and, np.logical_or, np.logical_xor)


@dataclass(frozen=True, eq=False)
class _Modulus(Array):
    """That of a complex number, whose square needs no root."""

    of: Array | None = None


def apply(out: Writer, ufunc: np.ufunc, *operands: Any, dtype: Any = None) -> Any:
    if not forms.is_supported(ufunc):
        raise UnsupportedError(f"np.{ufunc.__name__} is not supported")
    return choices.for_each_type(lambda *each: _apply(out, ufunc, each, dtype), *operands)


def _apply(out: Writer, ufunc: np.ufunc, operands: tuple[Any, ...], wanted: Any) -> Any:
    with np.errstate(all="ignore"):
        dtype = np.asarray(ufunc(*map(specimen, operands), dtype=wanted)).dtype
    first, last = operands[0], operands[-1]
    is_square = ufunc is np.square or (ufunc is np.power and is_number(last) and last == 2)
    if is_square and isinstance(first, _Modulus) and not first.is_settled:
        return converted(squared_modulus(first.of), dtype)
    operands = tuple(out.settled(each) if isinstance(each, _Modulus) else each for each in operands)
    if ufunc in _LOGICAL:
        return combined(forms.form_of(ufunc, BOOL), operands, [BOOL, BOOL], BOOL)
    if ufunc in forms.COMPARISONS and all(map(_is_integral, operands)):
        return _compare_integers(ufunc, operands)
    working = common_type(*operands) if dtype == BOOL else dtype
    if dtype.kind == "c" or common_type(*operands).kind == "c":
        return _on_complex(out, ufunc, operands, dtype)
    for each in operands:
        ranges.require_fit(out, each, working)
    form = forms.form_of(ufunc, working)
    if ufunc is np.power and is_number(operands[1]) and operands[1] == 0.5:
        # For a single number it is C's pow.
        is_single = not values_of(operands[0]).shape
        form = "{T}(inf) if {0} == -inf else sqrt({0})" if is_single else "sqrt({0})"
    if form.count("{0}") > _MOST_MENTIONS:
        operands = out.settled(operands)
    return combined(form, operands, [working] * len(operands), dtype)


def _is_long(out: Writer, value: Any) -> bool:
    array = values_of(value)
    return array.dtype.kind == "c" and bool(
        _COMPLEX_STEP.search(array.element(out.point(array.shape)))
    )


def _on_complex(out: Writer, ufunc: np.ufunc, operands: tuple[Any, ...], dtype: DType) -> Any:
    working = dtype if dtype.kind == "c" else common_type(*operands)
    form, last = forms.form_of(ufunc, working), operands[-1]
    if ufunc not in _KEEP_PARTS_APART:
        operands = tuple(out.settled(each) if _is_long(out, each) else each for each in operands)
    if ufunc is np.power and is_number(last) and (last == 0.5 or last in range(-99, 100)):
        form = "sqrt({0})" if last == 0.5 else f"{{0}} ** {int(last.real)}"
        return combined(form, operands[:1], [working], dtype)
    # A real operand stays real, which halves a product's work.
    types = [
        working if values_of(each).dtype.kind == "c" else real_type(working) for each in operands
    ]
    if working not in types or ufunc is np.power:
        types[0] = working
    result = combined(form, operands, types, dtype)
    if ufunc is np.absolute and isinstance(result, Array):
        return _Modulus(**vars(result), of=operands[0])
    return result


def squared_modulus(z: Any) -> Any:
    own = values_of(z).dtype
    return combined("real({0}) ** 2 + imag({0}) ** 2", [z], [own], real_type(own))


def _is_integral(value: Any) -> bool:
    return np.asarray(specimen(value)).dtype.kind not in "fc"


def _compare_integers(ufunc: np.ufunc, operands: tuple[Any, ...]) -> Any:
    """NumPy compares them exactly, even if no type holds both."""
    if any(type(each) is int and not -(2**63) <= each < 2**64 for each in operands):
        others = [each for each in operands if type(each) is not int]
        answer = str(bool(np.all(ufunc(*map(specimen, operands)))))
        return combined(answer, others, [BOOL] * len(others), BOOL)
    types = [values_of(each).dtype for each in operands]
    working = np.result_type(*types)
    if working.kind != "f":
        return combined(forms.form_of(ufunc, working), operands, [working] * 2, BOOL)
    # If either has its top bit set, the uint64 is the greater.
    answer = str(bool(ufunc(*(each == UINT for each in types))))
    form = f"{answer} if {{0}} < 0 or {{1}} < 0 else {forms.form_of(ufunc, INT)}"
    return combined(form, operands, [INT, INT], BOOL)


def choose(out: Writer, condition: Operand, *sides: Operand) -> Any:
    """np.where."""
    if not sides:
        return masks.nonzero(out, as_array(condition))
    if len(sides) != 2:
        raise UnsupportedError("np.where takes both `x` and `y`, or neither")
    return choices.for_each_type(lambda *each: where(condition, *each), *sides)


def _within(out: Writer, bound: Any, dtype: DType, *, is_upper: bool) -> Any:
    """A Python integer beyond the type's end clips nothing."""
    if bound is None or dtype.kind not in "iu" or type(specimen(bound)) is not int:
        return bound
    end = np.iinfo(dtype).max if is_upper else np.iinfo(dtype).min
    if is_number(bound):
        return None if (bound >= end if is_upper else bound <= end) else bound
    if end > np.iinfo(INT).max:
        return bound
    inner = apply(out, np.minimum if is_upper else np.maximum, bound, end)
    weak = replace(inner, is_weak=True)
    return ranges.with_formula(out, weak, min if is_upper else max, [bound, end])


def clip_method(out: Writer, a: Values, min: Operand = None, max: Operand = None) -> Any:
    def between(*given: Any) -> Any:
        bounds = dict(zip(limits, given, strict=True))
        dtype = common_type(a, *given)
        result = apply(out, np.positive, a) if not given else converted(a, dtype)
        for ufunc, bound in bounds.items():
            result = apply(out, ufunc, result, bound)
        return result

    own = values_of(a).dtype
    low, high = _within(out, min, own, is_upper=False), _within(out, max, own, is_upper=True)
    limits = {
        ufunc: bound
        for ufunc, bound in ((np.maximum, low), (np.minimum, high))
        if bound is not None
    }
    return choices.for_each_type(between, *limits.values())


def clip(
    out: Writer,
    a: Values,
    a_min: Operand = None,
    a_max: Operand = None,
    *,
    min: Operand = None,
    max: Operand = None,
) -> Any:
    if min is None and max is None:
        return clip_method(out, a, a_min, a_max)
    if a_min is not None or a_max is not None:
        raise UnsupportedError("np.clip takes `a_min` and `a_max`, or else `min` and `max`")
    return clip_method(out, a, min, max)


def around(out: Writer, a: Values, decimals: int = 0) -> Any:
    sample = np.ones(1, values_of(a).dtype)
    rounded = np.round(sample, decimals)
    if sample.dtype.kind in "iu" and decimals >= 0:
        # Before 2.4, NumPy returned the array itself.
        return a if rounded is sample else converted(a, sample.dtype)
    if decimals == 0:
        return apply(out, np.rint, a)
    real = a if sample.dtype.kind in "fc" else converted(a, FLOAT)
    first, second = (np.multiply, np.true_divide) if decimals > 0 else (np.true_divide, np.multiply)
    scale = 10.0 ** abs(decimals)
    whole = apply(out, np.rint, apply(out, first, real, scale))
    return converted(apply(out, second, whole, scale), rounded.dtype)


def divide_with_rest(out: Writer, x1: Operand, x2: Operand, /) -> tuple[Any, Any]:
    """np.divmod."""
    return apply(out, np.floor_divide, x1, x2), apply(out, np.remainder, x1, x2)

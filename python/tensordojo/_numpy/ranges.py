"""Whether Python's integers fit the types that they meet. NumPy raises if they do not."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import elementwise
from .errors import NeedsValuesError, UnsupportedError
from .values import BOOL, FLOAT, INT, Array, DType, Formula
from .writer import Writer

# Sums are not tested: they grow slowly, and a test would keep a count from running in lanes.
_GROWING = {ast.Mult: "{0} * {1}", ast.Pow: "{0} ** {1}", ast.LShift: "{0} * 2 ** {1}"}
_MOST_IN_64_BITS = "9.223372036854775e18"


def _formula_of(out: Writer, value: Any) -> Formula | None:
    if isinstance(value, int):
        return lambda _: value
    if not isinstance(value, Array) or not value.is_weak or not value.arguments:
        return None
    if value.formula:
        return value.formula
    name = value.element(())
    return next((each.path.get for each in out.caller.inputs if each.buffer.name == name), None)


def with_formula(
    out: Writer, result: Any, function: Callable[..., Any], operands: Sequence[Any]
) -> Any:
    """Notes that Python would compute the result by the function."""
    if not isinstance(result, Array) or not result.is_weak or result.dtype != INT:
        return result
    formulas = [formula for each in operands if (formula := _formula_of(out, each))]
    if len(formulas) < len(operands):
        return result
    result = replace(result, formula=lambda call: function(*(each(call) for each in formulas)))
    if not out.is_modular:
        _require_formula_fit(out, result, INT)
    return result


def test_growth(out: Writer, kind: type[ast.AST], operands: Sequence[Any], result: Array) -> None:
    """Python's integers have no limit. One from data or a loop is tested as the code runs."""
    if kind not in _GROWING or result.dtype != INT or result.formula or out.is_modular:
        return
    form = f"abs({_GROWING[kind]}) > {_MOST_IN_64_BITS}"
    is_too_large = elementwise.combined(form, operands, [FLOAT, FLOAT], BOOL)
    reason = "a Python integer has grown past 64 bits; use floats, or np.int64 to let it wrap"
    out.refuse_if(is_too_large.element(()), reason)


def require_fit(out: Writer, value: Any, dtype: DType) -> None:
    """An argument that does not fit is made a constant, which a branch may yet avoid."""
    if dtype.kind not in "iu":
        return
    limits = np.iinfo(dtype)
    if type(value) in (int, float) and not limits.min - 1 < value < limits.max + 1:
        raise UnsupportedError(f"the Python number {value} is out of bounds for {dtype}")
    if isinstance(value, Array) and dtype != INT:
        _require_formula_fit(out, value, dtype)


def _require_formula_fit(out: Writer, value: Array, dtype: DType) -> None:
    formula, limits = _formula_of(out, value), np.iinfo(dtype)
    if formula is None:
        return

    def fits(call: dict[str, Any]) -> bool:
        try:
            return bool(limits.min <= formula(call) <= limits.max)
        except (ArithmeticError, ValueError):
            return True

    if not out.caller.take(f"whether an integer fits {dtype}", fits):
        raise NeedsValuesError(value.arguments)

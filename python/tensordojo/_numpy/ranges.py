"""Whether Python's integers fit the types that they meet. NumPy raises if they do not."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .errors import NeedsValuesError, UnsupportedError
from .values import INT, Array, DType, Formula
from .writer import Writer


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
    return replace(result, formula=lambda call: function(*(each(call) for each in formulas)))


def require_fit(out: Writer, value: Any, dtype: DType) -> None:
    """An argument that does not fit is made a constant, which a branch may yet avoid."""
    if dtype.kind not in "iu":
        return
    limits = np.iinfo(dtype)
    if type(value) in (int, float) and not limits.min - 1 < value < limits.max + 1:
        raise UnsupportedError(f"the Python number {value} is out of bounds for {dtype}")
    formula = _formula_of(out, value) if isinstance(value, Array) and dtype != INT else None
    if formula is None:
        return

    def fits(call: dict[str, Any]) -> bool:
        try:
            return bool(limits.min <= formula(call) <= limits.max)
        except (ArithmeticError, ValueError):
            return True

    if not out.caller.take(f"whether an integer fits {dtype}", fits):
        raise NeedsValuesError(value.arguments)

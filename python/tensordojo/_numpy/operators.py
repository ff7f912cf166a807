"""Python's operators, on whatever is known before the call and whatever is not."""

import ast
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from . import elementwise, products
from .errors import UnsupportedError
from .indices import Index
from .values import BOOL, FLOAT, INT, Array, Selection, as_array
from .writer import Writer

_MEANINGS: dict[type[ast.AST], tuple[Callable[..., Any], np.ufunc]] = {
    ast.Add: (operator.add, np.add),
    ast.Sub: (operator.sub, np.subtract),
    ast.Mult: (operator.mul, np.multiply),
    ast.Div: (operator.truediv, np.true_divide),
    ast.FloorDiv: (operator.floordiv, np.floor_divide),
    ast.Mod: (operator.mod, np.remainder),
    ast.Pow: (operator.pow, np.power),
    ast.MatMult: (operator.matmul, np.matmul),
    ast.BitAnd: (operator.and_, np.bitwise_and),
    ast.BitOr: (operator.or_, np.bitwise_or),
    ast.BitXor: (operator.xor, np.bitwise_xor),
    ast.LShift: (operator.lshift, np.left_shift),
    ast.RShift: (operator.rshift, np.right_shift),
    ast.USub: (operator.neg, np.negative),
    ast.UAdd: (operator.pos, np.positive),
    ast.Invert: (operator.invert, np.invert),
    ast.Lt: (operator.lt, np.less),
    ast.LtE: (operator.le, np.less_equal),
    ast.Gt: (operator.gt, np.greater),
    ast.GtE: (operator.ge, np.greater_equal),
    ast.Eq: (operator.eq, np.equal),
    ast.NotEq: (operator.ne, np.not_equal),
}


def is_known(value: Any) -> bool:
    """Whether Python can compute with it now."""
    if isinstance(value, tuple | list):
        return all(map(is_known, value))
    if isinstance(value, dict):
        return all(map(is_known, value.values()))
    return not isinstance(value, Array | Index | Selection)


def is_integer(value: Any) -> bool:
    return isinstance(value, Index) or type(value) is int


def plain(index: Index) -> Index | int:
    return index if index.value is None else index.value


def weakened(result: Any, operands: list[Any]) -> Any:
    """What Python computes from its own numbers is one of them."""
    is_weak = isinstance(result, Array) and all(as_array(each).is_weak for each in operands)
    return replace(result, is_weak=True) if is_weak else result


def operate(out: Writer, kind: type[ast.AST], *operands: Any) -> Any:
    if kind in (ast.Is, ast.IsNot):
        if not any(map(is_known, operands)):
            raise UnsupportedError("`is` cannot compare two arrays or computed numbers")
        return (operands[0] is operands[1]) == (kind is ast.Is)
    if kind in (ast.In, ast.NotIn):
        if not is_known(operands[0]) or not (
            isinstance(operands[1], dict) or is_known(operands[1])
        ):
            raise UnsupportedError("`in` needs values that are known before the call")
        return (operands[0] in operands[1]) == (kind is ast.In)
    function, ufunc = _MEANINGS[kind]
    if not any(isinstance(each, Array | Index | Selection) for each in operands):
        return function(*operands)
    if kind is ast.MatMult:
        return products.matmul(out, *operands)
    if (
        kind is ast.Pow
        and all(map(_is_python_integer, operands))
        and _may_be_negative(out, operands[1])
    ):
        operands = (weakened(elementwise.converted(operands[0], FLOAT), [0]), operands[1])
    if kind is ast.Invert and _is_python_truth(operands[0]):
        raise UnsupportedError("~ of a Python bool is an integer; use `not`")
    if all(map(is_integer, operands)):
        exact = _on_indices(out, kind, *map(Index.of, operands))
        if exact is not None:
            return exact
    if kind in (ast.Add, ast.Sub, ast.Mult) and all(_is_python_truth(each) for each in operands):
        operands = (
            weakened(elementwise.converted(operands[0], INT), [0]),
            *operands[1:],
        )
    return weakened(elementwise.apply(ufunc, *operands), list(operands))


def _is_python_integer(value: Any) -> bool:
    return is_integer(value) or (isinstance(value, Array) and value.is_weak and value.dtype == INT)


def _may_be_negative(out: Writer, value: Any) -> bool:
    is_data = isinstance(value, Array) and not value.arguments
    return is_data or not out.proves(out.index(value))


def _is_python_truth(value: Any) -> bool:
    return type(value) is bool or (
        isinstance(value, Array) and value.is_weak and value.dtype == BOOL
    )


def _on_indices(out: Writer, kind: type[ast.AST], a: Index, b: Index | None = None) -> Any:
    function, ufunc = _MEANINGS[kind]
    if b is None:
        return -a if kind is ast.USub else None
    if kind in (ast.Add, ast.Sub, ast.Mult):
        return plain(function(a, b))
    if kind in (ast.FloorDiv, ast.Mod) and (b.value or 0) > 0:
        return plain(function(a, b.value))
    margins: dict[type[ast.AST], list[Index]] = {
        ast.Lt: [b - a - 1],
        ast.LtE: [b - a],
        ast.Gt: [a - b - 1],
        ast.GtE: [a - b],
        ast.Eq: [a - b, b - a],
    }
    facts = margins.get(kind)
    if facts is None:
        return None
    if all(map(out.proves, facts)):
        return True
    if any(out.proves(-fact - 1) for fact in facts):
        return False
    return replace(elementwise.apply(ufunc, a, b), is_weak=True, facts=tuple(facts))


def truth(value: Any) -> bool | Array:
    if not isinstance(value, Array | Index | Selection):
        return bool(value)
    array = as_array(value)
    if any(length.value != 1 for length in array.shape):
        raise UnsupportedError("the truth of an array is ambiguous; use any() or all()")
    if array.shape:
        array = array.rearranged((), lambda _: [Index(0)] * len(as_array(value).shape))
    return array if array.dtype == BOOL else as_array(elementwise.converted(array, BOOL))

"""Python's operators, on whatever is known before the call and whatever is not."""

import ast
import functools
import operator
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from . import choices, elementwise, lists, products, ranges, ufuncs
from .errors import UnsupportedError
from .growing import StoredList
from .indices import Index, plain
from .iteration import Iteration, Stream
from .values import BOOL, FLOAT, INT, Array, Maybe, Selection, as_array, is_number, values_of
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
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_ON_BITS = (ast.BitAnd, ast.BitOr, ast.BitXor)


def is_known(value: Any) -> bool:
    """Whether Python can compute with it now."""
    if isinstance(value, tuple | list):
        return all(map(is_known, value))
    if isinstance(value, dict):
        return all(map(is_known, value.values()))
    if isinstance(value, slice):
        return is_known([value.start, value.stop, value.step])
    return not isinstance(
        value, Array | Index | Selection | Iteration | Stream | StoredList | Maybe
    )


def is_integer(value: Any) -> bool:
    return isinstance(value, Index) or type(value) is int


def is_python_number(value: Any) -> bool:
    if isinstance(value, Array):
        return value.is_weak
    return isinstance(value, Index) or (is_number(value) and not isinstance(value, np.generic))


def as_python(value: Any, dtype: np.dtype[Any]) -> Array:
    number: Array = elementwise.converted(value, dtype)
    return replace(number, is_weak=True)


def weakened(result: Any, operands: Iterable[Any]) -> Any:
    """What Python computes from its own numbers is one of them."""
    is_weak = isinstance(result, Array) and all(map(is_python_number, operands))
    return replace(result, is_weak=True) if is_weak else result


def operate(out: Writer, kind: type[ast.AST], *operands: Any) -> Any:
    if kind in (ast.Is, ast.IsNot):
        is_same = _are_identical(*operands)
        return is_same if kind is ast.Is else negated(is_same)
    if kind in (ast.In, ast.NotIn):
        found = _contains(out, operands[1], operands[0])
        return found if kind is ast.In else negated(found)
    function = _MEANINGS[kind][0]
    if is_known(operands):
        return lists.from_constant(out, function(*operands))
    if kind is ast.Mod and isinstance(operands[0], str):
        raise UnsupportedError("text can be formatted only in the message of an exception")
    if any(lists.is_sequence(each) or isinstance(each, dict) for each in operands):
        return _on_sequences(out, kind, operands)
    if kind is ast.MatMult:
        return products.matmul(out, *map(as_array, operands))
    return choices.for_each_type(functools.partial(_on_numbers, out, kind), *operands)


def _are_identical(first: Any, second: Any) -> bool | Array:
    if isinstance(first, Maybe) or isinstance(second, Maybe):
        if first is not None and second is not None:
            raise UnsupportedError("what may be None can be compared by `is` only with None")
        return as_array((first or second).is_none)
    unknown = [each for each in (first, second) if isinstance(each, Array | Index | Selection)]
    is_truth = any(isinstance(each, bool) for each in (first, second))
    if len(unknown) == 2 or (is_truth and any(map(_is_python_truth, unknown))):
        raise UnsupportedError("`is` cannot compare two arrays or computed numbers")
    return first is second


def _contains(out: Writer, container: Any, item: Any) -> bool | Array:
    if is_known(item) and (isinstance(container, dict) or is_known(container)):
        return item in container
    if not isinstance(container, tuple | list):
        raise UnsupportedError("`in` needs a list, a tuple, or values known before the call")
    return _all_joined((_are_equal(out, each, item) for each in container), "or")


def _are_equal(out: Writer, first: Any, second: Any) -> bool | Array:
    """As the items of two lists are compared."""
    if isinstance(first, Array) and first is second and first.shape:
        return True
    if any(each is None or isinstance(each, str) for each in (first, second)):
        return bool(first == second)
    return truth(operate(out, ast.Eq, first, second))


def _all_joined(tests: Iterable[bool | Array], word: str) -> bool | Array:
    result: bool | Array = word == "and"
    for test in tests:
        result = joined(result, test, word)
        if result is (word == "or"):
            break
    return result if isinstance(result, bool) else replace(result, is_weak=True)


def _is_array(value: Any) -> bool:
    return isinstance(value, Selection) or (
        isinstance(value, Array) and bool(value.shape or value.place)
    )


def _on_sequences(out: Writer, kind: type[ast.AST], operands: tuple[Any, ...]) -> Any:
    """With an array they are arrays. Otherwise they join, repeat and compare as in Python."""
    function, first, last = _MEANINGS[kind][0], operands[0], operands[-1]
    others = [each for each in operands if not lists.is_sequence(each)]
    has_array = any(
        isinstance(each, Array | Selection) and not is_python_number(each) for each in others
    )
    if not has_array and any(isinstance(each, StoredList) for each in operands):
        raise UnsupportedError("a list that grows in a loop takes no operators; make it an array")
    if kind is ast.Mult and others and not _is_array(others[0]):
        sequence = last if first is others[0] else first
        return sequence * out.number(others[0], "the number of copies of a list")
    if has_array or any(isinstance(each, np.generic) for each in others):
        return operate(out, kind, *(lists.operand(out, each) for each in operands))
    if kind in (ast.Eq, ast.NotEq) and all(isinstance(each, tuple | list) for each in operands):
        is_alike = isinstance(first, list) == isinstance(last, list) and len(first) == len(last)
        pairs = zip(first, last, strict=False)
        equal = is_alike and _all_joined((_are_equal(out, *pair) for pair in pairs), "and")
        return equal if kind is ast.Eq else negated(equal)
    if kind in _COMPARISONS and not any(each is None or isinstance(each, str) for each in others):
        raise UnsupportedError("these must be known before the call to be compared")
    return function(*operands)


def _on_numbers(out: Writer, kind: type[ast.AST], *operands: Any) -> Any:
    function, ufunc = _MEANINGS[kind]
    if not all(map(is_python_number, operands)):
        # For an array, NumPy takes `** 2` as np.square, whose type differs for booleans.
        is_square = kind is ast.Pow and type(operands[1]) is int and operands[1] == 2
        if is_square and values_of(operands[0]).shape and values_of(operands[0]).dtype == BOOL:
            return ufuncs.apply(out, np.square, operands[0])
        return ufuncs.apply(out, ufunc, *operands)
    if kind not in (*_COMPARISONS, *_ON_BITS):
        operands = tuple(map(_counted, operands))
    if (
        kind is ast.Pow
        and all(map(_is_python_integer, operands))
        and _may_be_negative(out, operands[1])
    ):
        operands = (as_python(operands[0], FLOAT), operands[1])
    if all(map(is_integer, operands)):
        exact = _on_indices(out, kind, *map(Index.of, operands))
        if exact is not None:
            return exact
    result = replace(ufuncs.apply(out, ufunc, *operands), is_weak=True)
    result = ranges.with_formula(out, result, function, operands)
    ranges.test_growth(out, kind, operands, result)
    return result


def _counted(value: Any) -> Any:
    """In arithmetic, Python's bool is an integer."""
    if not _is_python_truth(value):
        return value
    return int(value) if isinstance(value, bool) else as_python(value, INT)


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
    if kind in (ast.FloorDiv, ast.Mod) and b.is_fixed and b.least() > 0:
        return plain(function(a, b))
    margins: dict[type[ast.AST], list[Index]] = {
        ast.Lt: [b - a - 1],
        ast.LtE: [b - a],
        ast.Gt: [a - b - 1],
        ast.GtE: [a - b],
        ast.Eq: [a - b, b - a],
    }
    if kind is ast.NotEq and isinstance(is_equal := _on_indices(out, ast.Eq, a, b), bool):
        return not is_equal
    facts = margins.get(kind)
    if facts is None:
        return None
    if all(map(out.proves, facts)):
        return True
    if any(out.proves(-fact - 1) for fact in facts):
        return False
    return replace(ufuncs.apply(out, ufunc, a, b), is_weak=True, facts=tuple(facts))


def truth(value: Any) -> bool | Array:
    if isinstance(value, Iteration) and not value.uses:
        value = plain(value.length)
    if isinstance(value, StoredList):
        value = plain(value.length())
    if not isinstance(value, Array | Index | Selection):
        return bool(value)
    array = as_array(value)
    if any(length.value != 1 for length in array.shape):
        raise UnsupportedError("the truth of an array is ambiguous; use any() or all()")
    if array.shape:
        array = array.rearranged((), lambda _: [Index(0)] * len(as_array(value).shape))
    return array if array.dtype == BOOL else as_array(elementwise.converted(array, BOOL))


def negated(holds: bool | Array) -> bool | Array:
    if isinstance(holds, bool):
        return not holds
    opposite: Array = elementwise.combined("~{0}", [holds], [BOOL], BOOL)
    return replace(opposite, is_weak=True)


def joined(first: bool | Array, second: bool | Array, word: str) -> bool | Array:
    if isinstance(first, bool):
        return second if first == (word == "and") else first
    facts = (*first.facts, *as_array(second).facts) if word == "and" else ()
    both: Array = elementwise.combined(f"{{0}} {word} {{1}}", [first, second], [BOOL, BOOL], BOOL)
    return replace(both, is_weak=first.is_weak and as_array(second).is_weak, facts=facts)

"""Runs a function with the freedoms that a right library has.

How far that moves the function's results is how far the library's may be from them.
"""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from tensordojo._numpy.outside import is_users, mapped
from tensordojo._numpy.paths import in_class

from .factors import WITH_OUR_CHOICES
from .rewrite import hand_operations_to, rewritten
from .rounding import Jitter, has_few_digits, is_complex, is_float, is_narrow, widened

_OPERATORS = {
    "Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv",
    "Mod": "mod", "Pow": "pow", "MatMult": "matmul", "LShift": "lshift", "RShift": "rshift",
    "BitAnd": "and", "BitOr": "or", "BitXor": "xor",
}  # fmt: skip


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_STEPS = _names("floor ceil rint trunc fix round around int")
# These choose, move or convert values. Any other function may round in its own way.
_EXACT = _STEPS | _names("""abs absolute fabs sign negative positive copysign max min amax amin
maximum minimum fmax fmin clip where nan_to_num float float64 float32 float16 item get array asarray
astype copy zeros ones full zeros_like ones_like full_like eye identity reshape ravel flatten
concatenate append stack hstack vstack column_stack pad tile repeat roll meshgrid triu tril diag
sort unique take_along_axis real imag conj conjugate complex complex64
complex128 fftshift ifftshift""")
# In these, each element of a result depends on all of the operands.
_DENSE = ("numpy.linalg", "numpy.fft")
_EMPTY = _names("empty empty_like ndarray")
_SPACED = _names("arange linspace")
_SEVERAL = _names("gradient histogram average polar")
_RUNNING = _names("cumsum cumprod accumulate")
_PRODUCTS = _names("matmul dot inner tensordot einsum convolve cov")
_ABOUT_TYPES = _names("finfo iinfo dtype result_type isinstance")
_EXTREMES = _names("max min amax amin")
_TO_INTEGER = _names("int floor ceil trunc round")
# Steps that are finer than this share of a value pass for a slope in any difference.
_FINEST_STEP = 1e-7
# Noise can keep a `while` from ever meeting its tolerance. It may double its steps, and add these.
_SPARE_STEPS = 8


class Arithmetic:
    """By default it differs from Python's only in not raising where the manual says nothing does.

    `number` picks what stands for values that the manual leaves open, as those of `np.empty`.
    """

    def __init__(self, number: int = 0, jitter: Jitter | None = None, *, is_wide: bool = False):
        self._number = number
        self._jitter = jitter
        self._is_wide = is_wide
        self.has_fine_steps = False
        # For each `while`, the most steps that it has taken in one go; and the same without noise.
        self.steps: dict[object, int] = {}
        self.usual_steps: dict[object, int] | None = None

    @property
    def is_noisy(self) -> bool:
        return self._jitter is not None

    def turns(self, loop: object) -> Iterator[bool]:
        """For each test of a `while`, whether it may go on."""
        usual = self.usual_steps
        most = math.inf if usual is None else 2 * usual.get(loop, 0) + _SPARE_STEPS
        for step in itertools.count():
            self.steps[loop] = max(self.steps.get(loop, 0), step)
            yield step < most

    def inputs(self, values: list[Any]) -> list[Any]:
        return list(map(widened, values)) if self._is_wide else values

    def applied_to(self, function: Any) -> Any:
        hand_operations_to(self)
        return self.wrap(function)

    def wrap(self, function: Any) -> Any:
        if isinstance(function, MethodType):
            return functools.partial(self.wrap(function.__func__), function.__self__)
        if isinstance(function, functools.partial):
            return functools.partial(self.wrap(function.func), *function.args, **function.keywords)
        if is_users(function):
            return rewritten(function)
        if hasattr(type(function), "_in_python") and (plain := function._in_python()):
            return self.wrap(plain)
        if is_users(method := in_class(type(function), "__call__")):
            return functools.partial(rewritten(method), function)
        return functools.partial(self._call, function)

    def attribute(self, owner: Any, name: str) -> Any:
        member = in_class(type(owner), name)
        if isinstance(member, property) and isinstance(member.fget, FunctionType):
            return self.wrap(member.fget)(owner)
        return getattr(owner, name)

    def target(self, owner: Any) -> Any:
        is_of_integers = isinstance(owner, np.ndarray) and owner.dtype.kind in "iu"
        return _Integers(owner, self) if is_of_integers else owner

    def operate(self, kind: str, left: Any, right: Any) -> Any:
        if kind == "MatMult":
            return self._call(np.matmul, left, right)
        if self._is_wide:
            left, right = widened(left), widened(right)
        try:
            result = getattr(operator, f"__{_OPERATORS[kind]}__")(left, right)
        except (ZeroDivisionError, OverflowError):
            if isinstance(left, np.generic | np.ndarray) or isinstance(
                right, np.generic | np.ndarray
            ):
                raise
            is_integer = kind in ("FloorDiv", "Mod") and isinstance(left + right, int)
            return self.arbitrary(
                np.int64 if is_integer else np.result_type(left, right, 1.0)
            ).item()
        if type(result) is complex and not is_complex(left) and not is_complex(right):
            return math.nan
        if self._jitter is None or not is_float(result):
            return result
        exact = has_few_digits(left, result) & has_few_digits(right, result)
        return self._jitter.result(result, exact=exact & has_few_digits(result, result))

    def compare(self, kind: str, left: Any, right: Any) -> Any:
        """Jitter never makes two values equal, as another rounding may."""
        if self._number % 2 == 0 or not (is_float(left) or is_float(right)):
            return left == right if kind == "Eq" else left != right
        share = 256 * np.finfo(np.result_type(left, right)).eps
        is_near = np.isclose(left, right, rtol=share, atol=0)
        return is_near if kind == "Eq" else ~is_near

    def update(self, kind: str, old: Any, change: Any) -> Any:
        if isinstance(old, np.ndarray) and is_float(old) and self._jitter:
            old[...] = self.operate(kind, old, change)
            return old
        if isinstance(old, np.ndarray | list):
            return getattr(operator, f"__i{_OPERATORS[kind]}__")(old, change)
        return self.operate(kind, old, change)

    def arbitrary(self, dtype: Any, shape: Any = ()) -> Any:
        dtype = np.dtype(dtype)
        if dtype.kind in "fc":
            choices: list[Any] = [1, math.nan, math.inf, -math.inf, 0, -1]
        elif dtype.kind == "b":
            choices = [False, True]
        else:
            choices = [0, np.iinfo(dtype).max, np.iinfo(dtype).min, 1]
        return np.full(shape, choices[self._number % len(choices)], dtype)

    def fitted(self, value: Any, dtype: np.dtype[Any]) -> Any:
        """Floats as integers. NumPy leaves open what becomes of one that the type cannot hold."""
        limits, whole = np.iinfo(dtype), np.trunc(np.float64(value))
        fits = (whole >= limits.min) & (whole < limits.max + 1.0)
        return np.where(fits, np.where(fits, whole, 0).astype(dtype), self.arbitrary(dtype))[()]

    def _call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        name = getattr(function, "__name__", "")
        is_dense = (getattr(function, "__module__", None) or "").startswith(_DENSE)
        if is_dense and name != "norm" and name not in _EXACT:
            return self._call_dense(WITH_OUR_CHOICES.get(function, function), args, kwargs)
        if self._is_wide and name not in _ABOUT_TYPES:
            function, *rest = map(_wide_type, (function, *args))
            args, kwargs = tuple(rest), {key: _wide_type(each) for key, each in kwargs.items()}
        owner = getattr(function, "__self__", None)
        operands = [owner, *args] if isinstance(owner, np.ndarray | np.generic) else list(args)
        result = self._defined(function, name, operands, lambda: function(*args, **kwargs))
        if name in _STEPS and operands and is_float(operands[0]):
            digits = [*operands[1:], kwargs.get("decimals", kwargs.get("ndigits")), 0]
            scale = 10.0 ** next(each for each in digits if isinstance(each, int))
            self.has_fine_steps |= bool(np.any(np.abs(operands[0]) * scale * _FINEST_STEP > 1))
        if self._is_wide and is_narrow(result) and not _shares_memory(result, operands):
            result = widened(result)
        if name in _EMPTY:
            return self.arbitrary(result.dtype, result.shape)
        if self._jitter and name in _SEVERAL and isinstance(result, tuple):
            moved = [self._jitter.operand(each, 1) for each in args]
            return mapped(self._rounded, function(*moved, **kwargs))
        if self._jitter is None or not is_float(result) or name in _EXACT:
            return result
        if name in _SPACED:
            return self._jitter.spaced(result)
        if _shares_memory(result, [*operands, kwargs.get("out")]):
            if isinstance(function, np.ufunc) or "out" in kwargs:
                result[...] = self._jitter.result(result, terms=_terms(name, operands, result))
            return result
        terms = _terms(name, operands, result)
        moved = [self._jitter.operand(each, terms) for each in operands]
        if len(moved) > len(args):
            function = getattr(moved.pop(0), name)
        again = self._defined(function, name, operands, lambda: function(*moved, **kwargs))
        return self._jitter.result(again, terms=terms)

    def _rounded(self, value: Any) -> Any:
        return self._jitter.result(value) if self._jitter and is_float(value) else value

    def _call_dense(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        jitter = self._jitter
        args = tuple(map(widened, args)) if self._is_wide else args
        if jitter is None:
            return function(*args, **kwargs)
        terms = max((max(np.shape(each), default=1) for each in args if is_float(each)), default=1)
        moved = [jitter.blurred(each, terms) if np.ndim(each) else each for each in args]
        return mapped(lambda each: jitter.blurred(each, terms), function(*moved, **kwargs))

    def _defined(
        self, function: Any, name: str, operands: list[Any], run: Callable[[], Any]
    ) -> Any:
        try:
            result = run()
        except (ValueError, OverflowError) as error:
            is_of_math = getattr(function, "__module__", "") in ("math", "cmath")
            if name in _TO_INTEGER and is_float(operands[0]):
                return self.arbitrary(np.int64).item()
            if is_of_math and all(map(np.isscalar, operands)):
                return self.arbitrary(np.float64).item()
            if name in _EXTREMES and "zero-size" in str(error) and operands[0].ndim == 1:
                return self.arbitrary(operands[0].dtype)[()]
            raise
        is_cast = name in ("astype", "array", "asarray") or isinstance(function, type)
        is_numpy = isinstance(result, np.ndarray | np.generic)
        if is_cast and is_numpy and result.dtype.kind in "iu" and is_float([*operands, 0][0]):
            fitted = self.fitted(operands[0], result.dtype)
            return np.asarray(fitted) if isinstance(result, np.ndarray) else fitted
        return result


class _Integers:
    """An array of them, as the target of an assignment."""

    def __init__(self, array: Any, arithmetic: Arithmetic) -> None:
        self._array = array
        self._arithmetic = arithmetic

    def __setitem__(self, key: Any, value: Any) -> None:
        dtype = self._array.dtype
        self._array[key] = self._arithmetic.fitted(value, dtype) if is_float(value) else value


def _wide_type(value: Any) -> Any:
    is_type = isinstance(value, type | np.dtype | str)
    if is_type and value in (np.complex64, "complex64", "c8"):
        return np.complex128
    narrow = (np.float32, np.float16, "float32", "float16", "f4", "f2")
    return np.float64 if is_type and value in narrow else value


def _shares_memory(result: Any, operands: list[Any]) -> bool:
    arrays = [each for each in operands if isinstance(each, np.ndarray)]
    return isinstance(result, np.ndarray) and any(
        np.may_share_memory(result, each) for each in arrays
    )


def _terms(name: str, operands: list[Any], result: Any) -> int:
    """About how many go into each element of the result."""
    arrays = [each for each in operands if isinstance(each, np.ndarray) and each.ndim]
    terms = max((each.size for each in arrays), default=1) // max(np.size(result), 1)
    if name in _RUNNING:
        return max(terms, *np.shape(result), 1)
    if name in _PRODUCTS:
        return max(terms, *(each.shape[-1] for each in arrays[:1]), 1)
    return max(terms, 1)

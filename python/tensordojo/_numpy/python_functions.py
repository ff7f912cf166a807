"""Python's built-in functions, and those of `math`."""

import ast
import functools
import math
import operator
from dataclasses import replace
from typing import Any

import numpy as np

from . import choices, elementwise, iteration, ranges, reductions, ufuncs
from .errors import UnsupportedError
from .growing import StoredList
from .indices import ZERO, Index, larger, plain, smaller
from .operators import (
    as_python,
    is_integer,
    is_python_number,
    joined,
    operate,
    truth,
    weakened,
)
from .outside import FrozenDict, FrozenList
from .signatures import Implementation
from .values import BOOL, COMPLEX, FLOAT, INT, Array, Selection, as_array, specimen, values_of
from .writer import Writer


def _better(out: Writer, pick: Any, best: Any, other: Any) -> Any:
    """Python keeps the earlier unless the later is better, so a NaN wins only by being first."""
    if is_integer(best) and is_integer(other):
        return plain((larger if pick is max else smaller)(Index.of(best), Index.of(other)))
    wins = truth(operate(out, ast.Gt if pick is max else ast.Lt, other, best))
    if isinstance(wins, bool):
        return other if wins else best
    kind = choices.kind_of([best, other])
    if kind.dtype.kind == "i" and kind.types is None and not as_array(best).shape:
        ufunc = np.maximum if pick is max else np.minimum
        result = weakened(ufuncs.apply(out, ufunc, best, other), [best, other])
        return ranges.with_formula(out, result, pick, [best, other])
    return choices.chosen(wins, other, best)


def _extreme(pick: Any) -> Implementation:
    def extreme(out: Writer, *values: Any) -> Any:
        items = iteration.items_of(out, values[0]) if len(values) == 1 else values
        if not items:
            raise UnsupportedError(f"{pick.__name__} needs at least one value")
        return functools.reduce(lambda a, b: out.settled(_better(out, pick, a, b)), items)

    return extreme


def _sum(out: Writer, iterable: Any, /, start: Any = 0) -> Any:
    """It adds in the type of its terms, which np.sum would widen."""
    if isinstance(iterable, StoredList):
        iterable = iterable.as_array()
    if not isinstance(iterable, Array | Selection):
        add = functools.partial(operate, out, ast.Add)
        return functools.reduce(add, iteration.items_of(out, iterable), start)
    if values_of(iterable).shape[:1] == (ZERO,):
        return start
    dtype = elementwise.common_type(start, iterable)
    return operate(out, ast.Add, start, reductions.total(out, iterable, 0, dtype))


def _testing(word: str, reduce: Implementation) -> Implementation:
    def test(out: Writer, iterable: Any, /) -> Any:
        is_vector = isinstance(iterable, Array) and iterable.ndim == 1
        if is_vector or isinstance(iterable, Selection):
            return replace(reduce(out, iterable), is_weak=True)
        result: bool | Array = word == "and"
        stores = len(out.stored)
        for item in iteration.over(out, iterable):
            if not isinstance(result, bool) and len(out.stored) > stores:
                raise UnsupportedError("data decide where this stops, so it cannot change arrays")
            stores = len(out.stored)
            result = out.settled(joined(result, truth(item), word))
            if result is (word == "or"):
                break
        return result if isinstance(result, bool) else replace(result, is_weak=True)

    return test


def _single(x: Any) -> Any:
    if as_array(x).shape:
        raise UnsupportedError("only a single number can be converted to one of Python's")
    return x


def _int(out: Writer, x: Any, /) -> Any:
    if is_integer(x) or (is_python_number(x) and as_array(x).dtype == INT):
        return x
    return as_python(_single(x), INT)


def item(out: Writer, a: Array) -> Any:
    number = a.rearranged((), lambda _: [ZERO] * a.ndim)
    if any(length.value != 1 for length in a.shape):
        raise UnsupportedError("only an array of one element can be converted to a number")
    return as_python(number, {"f": FLOAT, "c": COMPLEX, "b": BOOL}.get(a.dtype.kind, INT))


def _complex(out: Writer, real: Any = 0.0, imag: Any = None) -> Any:
    if imag is None:
        return as_python(_single(real), COMPLEX)
    parts = [_single(real), _single(imag)]
    if any(as_array(part).dtype.kind == "c" for part in parts):
        return operate(
            out, ast.Add, _complex(out, real), operate(out, ast.Mult, _complex(out, imag), 1j)
        )
    number = elementwise.combined("complex({0}, {1})", parts, [FLOAT, FLOAT], COMPLEX)
    return replace(number, is_weak=True)


def conjugate(out: Writer, a: Any) -> Any:
    return (
        weakened(ufuncs.apply(out, np.conjugate, a), [a]) if values_of(a).dtype.kind == "c" else a
    )


def _bool(out: Writer, x: Any, /) -> Any:
    holds = truth(x)
    return holds if isinstance(holds, bool) else as_python(holds, BOOL)


def _abs(out: Writer, x: Any, /) -> Any:
    def absolute(value: Any) -> Any:
        if is_python_number(value) and as_array(value).dtype == BOOL:
            return as_python(value, INT)
        result = weakened(ufuncs.apply(out, np.absolute, value), [value])
        return ranges.with_formula(out, result, abs, [value])

    return choices.for_each_type(absolute, x)


def _divmod(out: Writer, x: Any, y: Any, /) -> tuple[Any, Any]:
    return operate(out, ast.FloorDiv, x, y), operate(out, ast.Mod, x, y)


def _specimen_of(value: Any) -> Any:
    """Something of the class that the value has in Python."""
    if isinstance(value, Array) and value.mixed:
        raise UnsupportedError("the type of this number depends on the path that is taken")
    if isinstance(value, Selection) or (isinstance(value, Array) and (value.place or value.shape)):
        return np.empty(0)
    if isinstance(value, StoredList):
        return []
    if isinstance(value, iteration.Iteration) and not value.uses:
        return range(0)
    return specimen(value) if isinstance(value, Array | Index) else value


def _type(out: Writer, value: Any, /) -> type:
    """A list or dict from outside is of a subclass that cannot be changed."""
    kind: type = _specimen_of(value).__class__
    return kind.__bases__[0] if kind in (FrozenList, FrozenDict) else kind


def _list(out: Writer, items: Any = (), /) -> Any:
    return (
        items.at(slice(None)) if isinstance(items, StoredList) else iteration.items_of(out, items)
    )


def _of_math(ufunc: np.ufunc) -> Implementation:
    def compute(out: Writer, *numbers: Any) -> Any:
        if len(numbers) != ufunc.nin:
            raise UnsupportedError(f"this function takes {ufunc.nin} numbers, not {len(numbers)}")
        reals = [as_python(_single(each), FLOAT) for each in numbers]
        return replace(ufuncs.apply(out, ufunc, *reals), is_weak=True)

    return compute


def _rounding(ufunc: np.ufunc) -> Implementation:
    def compute(out: Writer, x: Any, /) -> Any:
        return _int(out, _of_math(ufunc)(out, x) if as_array(x).dtype.kind == "f" else x)

    return compute


def _trunc(out: Writer, x: Any, /) -> Any:
    if not isinstance(_specimen_of(x), int | float):
        raise UnsupportedError("math.trunc takes only Python's numbers and float64; use int")
    return _int(out, x)


def _log(out: Writer, x: Any, base: Any = None, /) -> Any:
    log = _of_math(np.log)
    return log(out, x) if base is None else operate(out, ast.Div, log(out, x), log(out, base))


def _hypot(out: Writer, *numbers: Any) -> Any:
    return functools.reduce(functools.partial(_of_math(np.hypot), out), numbers, 0.0)


def _erf(out: Writer, x: Any, /) -> Any:
    return replace(elementwise.combined("erf({0})", [_single(x)], [FLOAT], FLOAT), is_weak=True)


def _prod(out: Writer, iterable: Any, /, *, start: Any = 1) -> Any:
    multiply = functools.partial(operate, out, ast.Mult)
    return functools.reduce(multiply, iteration.items_of(out, iterable), start)


_NAMESAKES = """exp exp2 expm1 log1p log2 log10 sqrt sin cos tan sinh cosh tanh fabs copysign
radians degrees isnan isinf isfinite"""
_MATH: dict[str, np.ufunc] = {
    **{name: getattr(np, name) for name in _NAMESAKES.split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sinh", "cosh", "tanh")},
    "pow": np.power,
}

# These are never left to Python, even if their arguments are known.
MAKERS: dict[Any, Implementation] = {
    isinstance: lambda out, value, kinds, /: isinstance(_specimen_of(value), kinds),
    type: _type,
    range: iteration.over_range,
    reversed: iteration.backwards,
    zip: iteration.together,
    enumerate: iteration.numbered,
    tuple: lambda out, items=(), /: tuple(iteration.items_of(out, items)),
    list: _list,
    len: iteration.length_of,
}

FUNCTIONS: dict[Any, Implementation] = {
    max: _extreme(max),
    min: _extreme(min),
    sum: _sum,
    any: _testing("or", reductions.any_true),
    all: _testing("and", reductions.all_true),
    abs: _abs,
    pow: lambda out, base, exp: operate(out, ast.Pow, base, exp),
    divmod: _divmod,
    float: lambda out, x, /: as_python(_single(x), FLOAT),
    complex: _complex,
    int: _int,
    bool: _bool,
    slice: lambda out, *parts: slice(*parts),
    operator.index: lambda out, a, /: plain(out.index(a)),
    math.floor: _rounding(np.floor),
    math.ceil: _rounding(np.ceil),
    math.trunc: _trunc,
    math.log: _log,
    math.hypot: _hypot,
    math.erf: _erf,
    math.prod: _prod,
    **{
        getattr(math, name): _of_math(ufunc) for name, ufunc in _MATH.items() if hasattr(math, name)
    },
}

"""The functions, methods and attributes of NumPy and of Python that can be used."""

import ast
import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import creation, elementwise, indexing, iteration, products, reductions, shapes
from .errors import UnsupportedError
from .indices import Index, larger, product, smaller
from .operators import is_integer, is_known, operate, plain, truth, weakened
from .values import FLOAT, INT, Array, Selection, as_array, is_number, specimen
from .writer import Writer

# It takes the writer, and then what the function does.
Implementation = Callable[..., Any]


@dataclass(frozen=True)
class Method:
    name: str
    implementation: Implementation
    owner: Any


def _clip(out: Writer, a: Any, a_min: Any, a_max: Any) -> Any:
    a = a if a_min is None else elementwise.apply(np.maximum, a, a_min)
    return a if a_max is None else elementwise.apply(np.minimum, a, a_max)


def _round(out: Writer, a: Any, decimals: Any = 0) -> Any:
    places = out.number(decimals, "the number of decimals")
    if places < 0:
        raise UnsupportedError("a negative number of decimals is not supported")
    if as_array(a).dtype.kind != "f":
        return a
    scaled = elementwise.apply(np.multiply, a, 10.0**places)
    return elementwise.apply(np.true_divide, elementwise.apply(np.rint, scaled), 10.0**places)


def _extreme(comparison: type[ast.AST]) -> Implementation:
    """Python keeps the earlier unless the later is better, so a NaN wins only by being first."""

    def better(out: Writer, best: Any, other: Any) -> Any:
        if is_integer(best) and is_integer(other):
            return plain(
                (larger if comparison is ast.Gt else smaller)(Index.of(best), Index.of(other))
            )
        if (
            elementwise.common_type(best, other).kind in "iu"
            and not as_array(best).shape + as_array(other).shape
        ):
            return weakened(
                elementwise.apply(np.maximum if comparison is ast.Gt else np.minimum, best, other),
                [best, other],
            )
        return weakened(
            elementwise.where(truth(operate(out, comparison, other, best)), other, best),
            [best, other],
        )

    def extreme(out: Writer, *values: Any) -> Any:
        items = iteration.over(out, values[0]).items() if len(values) == 1 else values
        return functools.reduce(lambda best, other: out.settled(better(out, best, other)), items)

    return extreme


def _python_sum(out: Writer, iterable: Any, start: Any = 0) -> Any:
    items = (
        [reductions.total(out, iterable, 0)]
        if isinstance(iterable, Array)
        else iteration.over(out, iterable).items()
    )
    return functools.reduce(functools.partial(operate, out, ast.Add), items, start)


def _python_number(dtype: np.dtype[Any]) -> Implementation:
    def convert(out: Writer, x: Any) -> Any:
        if as_array(x).shape:
            raise UnsupportedError("only a single number can be converted to one of Python's")
        return (
            x
            if dtype == INT and is_integer(x)
            else replace(elementwise.converted(x, dtype), is_weak=True)
        )

    return convert


def _of_math(form: str, dtype: np.dtype[Any] = FLOAT) -> Implementation:
    def compute(out: Writer, *numbers: Any) -> Any:
        return _python_number(dtype)(
            out, elementwise.combined(form, numbers, [FLOAT] * len(numbers), FLOAT)
        )

    return compute


def _shape(out: Writer, a: Any) -> tuple[Index | int, ...]:
    return tuple(map(plain, as_array(a).shape))


def _iterator(make: Callable[..., iteration.Iteration]) -> Implementation:
    return lambda *args, **kwargs: iteration.once(make(*args, **kwargs))


def _isinstance(out: Writer, value: Any, kinds: Any) -> bool:
    if isinstance(value, Selection) or (isinstance(value, Array) and value.place):
        return issubclass(np.ndarray, kinds)
    return isinstance(specimen(value) if isinstance(value, Array | Index) else value, kinds)


def _one_argument(parts: tuple[Any, ...]) -> Any:
    return parts[0] if len(parts) == 1 else parts or None


_CREATORS: dict[Any, Implementation] = {
    np.zeros: creation.zeros,
    np.ones: creation.ones,
    np.empty: creation.empty,
    np.ndarray: creation.empty,
    np.full: creation.full,
    np.eye: creation.eye,
    np.identity: creation.identity,
    np.arange: creation.arange,
    np.linspace: creation.linspace,
    np.array: creation.array,
    np.asarray: creation.asarray,
    np.zeros_like: creation.like(creation.zeros),
    np.ones_like: creation.like(creation.ones),
    np.empty_like: creation.like(creation.empty),
    np.full_like: creation.full_like,
}

# These are never left to Python, even if their arguments are known.
_MAKERS: dict[Any, Implementation] = {
    **_CREATORS,
    isinstance: _isinstance,
    range: iteration.over_range,
    reversed: _iterator(iteration.backwards),
    zip: _iterator(iteration.together),
    enumerate: _iterator(iteration.numbered),
    tuple: lambda out, items=(): tuple(iteration.over(out, items).items()),
    list: lambda out, items=(): [out.settled(item) for item in iteration.over(out, items).items()],
    len: lambda out, items: plain(iteration.over(out, items).length),
}

_FUNCTIONS: dict[Any, Implementation] = {
    np.copy: creation.array,
    np.sum: reductions.total,
    np.prod: reductions.prod,
    np.max: reductions.amax,
    np.amax: reductions.amax,
    np.min: reductions.amin,
    np.amin: reductions.amin,
    np.argmax: reductions.argmax,
    np.argmin: reductions.argmin,
    np.any: reductions.any_true,
    np.all: reductions.all_true,
    np.count_nonzero: reductions.count_nonzero,
    np.mean: reductions.mean,
    np.var: reductions.var,
    np.std: reductions.std,
    np.trace: reductions.trace,
    np.cumsum: reductions.cumsum,
    np.linalg.norm: reductions.norm,
    np.matmul: products.matmul,
    np.dot: products.dot,
    np.vdot: products.vdot,
    np.inner: products.inner,
    np.outer: products.outer,
    np.tensordot: products.tensordot,
    np.einsum: products.einsum,
    np.cov: products.cov,
    np.where: lambda out, condition, x, y: elementwise.where(condition, x, y),
    np.clip: _clip,
    np.round: _round,
    np.reshape: shapes.reshape,
    np.ravel: shapes.ravel,
    np.transpose: shapes.transpose,
    np.swapaxes: shapes.swapaxes,
    np.flip: shapes.flip,
    np.roll: shapes.roll,
    np.squeeze: shapes.squeeze,
    np.expand_dims: shapes.expand_dims,
    np.broadcast_to: shapes.broadcast_to,
    np.concatenate: shapes.concatenate,
    np.stack: shapes.stack,
    np.hstack: shapes.hstack,
    np.vstack: shapes.vstack,
    np.triu: shapes.triu,
    np.tril: shapes.tril,
    np.diag: shapes.diag,
    np.diff: shapes.diff,
    np.ndim: lambda out, a: as_array(a).ndim,
    np.shape: _shape,
    max: _extreme(ast.Gt),
    min: _extreme(ast.Lt),
    sum: _python_sum,
    abs: lambda out, x: weakened(elementwise.apply(np.absolute, x), [x]),
    pow: lambda out, base, exp: operate(out, ast.Pow, base, exp),
    float: _python_number(FLOAT),
    int: _python_number(INT),
    bool: lambda out, x: truth(x),
    slice: lambda out, *parts: slice(*parts),
    math.floor: _of_math("floor({0})", INT),
    math.ceil: _of_math("ceil({0})", INT),
    math.erf: _of_math("erf({0})"),
    math.pow: _of_math("{0} ** {1}"),
    math.atan2: _of_math("atan2({0}, {1})"),
    **{
        getattr(math, name): _of_math(elementwise.FORMS[getattr(np, name)])
        for name in ("exp", "expm1", "log", "log1p", "sqrt", "sin", "cos", "tan", "tanh", "fabs")
    },
}

_LIKE_FUNCTIONS = """sum prod max min argmax argmin any all mean var std trace cumsum dot clip round
ravel swapaxes squeeze"""
_METHODS: dict[str, Implementation] = {
    **{name: _FUNCTIONS[getattr(np, name)] for name in _LIKE_FUNCTIONS.split()},
    "reshape": lambda out, a, *shape: shapes.reshape(out, a, _one_argument(shape)),
    "transpose": lambda out, a, *axes: shapes.transpose(out, a, _one_argument(axes)),
    "copy": creation.copy,
    "flatten": lambda out, a: shapes.ravel(out, a).copy(),
    "astype": lambda out, a, dtype: elementwise.converted(a, np.dtype(dtype)),
    "fill": lambda out, a, value: out.store(a, as_array(value)),
    "item": lambda out, a: _python_number(FLOAT if a.dtype.kind == "f" else INT)(
        out, shapes.reshape(out, a, ())
    ),
}

_ATTRIBUTES: dict[str, Implementation] = {
    "T": shapes.transpose,
    "shape": _shape,
    "dtype": lambda out, a: (a.values if isinstance(a, Selection) else as_array(a)).dtype,
    "ndim": lambda out, a: as_array(a).ndim,
    "size": lambda out, a: plain(product(as_array(a).shape)),
}

_REDUCERS = {np.add: np.sum, np.multiply: np.prod, np.maximum: np.max, np.minimum: np.min}


def _accumulate_at(out: Writer, ufunc: np.ufunc, a: Array, indices: Any, b: Any) -> None:
    operators = {
        np.add: "+=",
        np.subtract: "-=",
        np.multiply: "*=",
        np.maximum: "max=",
        np.minimum: "min=",
    }
    if ufunc not in operators:
        raise UnsupportedError(f"np.{ufunc.__name__}.at is not supported")
    out.store(indexing.elements_at(out, a, indices), as_array(b), operators[ufunc])


def attribute(out: Writer, owner: Any, name: str) -> Any:
    """Of an array, a computed number or a universal function."""
    if isinstance(owner, np.ufunc):
        methods: dict[str, Implementation] = {"outer": products.outer_of, "at": _accumulate_at}
        if owner in _REDUCERS:
            methods["reduce"] = lambda out, ufunc, a, axis=0: _FUNCTIONS[_REDUCERS[ufunc]](
                out, a, axis
            )
    elif name in _ATTRIBUTES:
        return _ATTRIBUTES[name](out, owner)
    else:
        methods = _METHODS
    if name not in methods:
        raise UnsupportedError(f".{name} is not supported")
    return Method(name, methods[name], owner)


def _checked(
    name: str, implementation: Implementation, out: Writer, args: list[Any], kwargs: dict[str, Any]
) -> Any:
    """The writer is passed by position, so NumPy's own `out` is taken care of here."""
    target = kwargs.pop("out", None)
    try:
        inspect.signature(implementation).bind(out, *args, **kwargs)
    except TypeError as mismatch:
        raise UnsupportedError(
            f"{name} is not supported with these arguments: {mismatch}"
        ) from None
    result = implementation(out, *args, **kwargs)
    if target is None:
        return result
    out.store(as_array(target), as_array(result))
    return target


def _is_pure(function: Any) -> bool:
    """Whether Python may call it now, if its arguments are known."""
    is_type = isinstance(function, type) and issubclass(function, np.generic)
    is_about_types = function in (
        np.dtype,
        np.finfo,
        np.iinfo,
        np.result_type,
        round,
        divmod,
    )
    return (
        is_type
        or is_about_types
        or isinstance(function, np.ufunc)
        or function in _FUNCTIONS
        or getattr(function, "__module__", "") == "math"
    )


def call(out: Writer, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    if isinstance(function, Method):
        return _checked(
            f".{function.name}()", function.implementation, out, [function.owner, *args], kwargs
        )
    name = getattr(function, "__name__", type(function).__name__)
    is_ready = is_known([args, kwargs]) and not any(
        isinstance(each, iteration.Iteration) for each in args
    )
    if function not in _MAKERS and _is_pure(function) and is_ready:
        result = function(*args, **kwargs)
        if isinstance(result, np.ndarray):
            return creation.array(out, result.tolist(), result.dtype)
        return result
    if implementation := _MAKERS.get(function) or _FUNCTIONS.get(function):
        result = _checked(name, implementation, out, args, kwargs)
        is_new_array = function in _CREATORS or function is np.copy
        return creation.as_own_array(out, result) if is_new_array else result
    if isinstance(function, np.ufunc):
        kwargs |= dict(zip(["out"], args[function.nin :], strict=False))
        operands = [
            each
            if is_number(each) or not isinstance(each, tuple | list)
            else creation.array(out, each)
            for each in args
        ]
        return _checked(
            name,
            lambda _, *inputs: elementwise.apply(function, *inputs),
            out,
            operands[: function.nin],
            kwargs,
        )
    if isinstance(function, type) and issubclass(function, np.generic) and len(args) == 1:
        return elementwise.converted(args[0], np.dtype(function))
    raise UnsupportedError(f"{name} is not supported")

"""The functions, methods and attributes of NumPy and of Python that can be used."""

from dataclasses import dataclass
from types import MethodType
from typing import Any

import numpy as np

from . import (
    assembling,
    composites,
    creation,
    elementwise,
    indexing,
    lists,
    masks,
    parts,
    products,
    python_functions,
    ranges,
    reductions,
    shapes,
    signatures,
    ufunc_calls,
    ufuncs,
)
from .errors import UnsupportedError
from .indices import Index, plain, product
from .operators import is_known
from .signatures import Implementation, Order
from .values import Array, as_array, specimen, values_of
from .writer import Writer


@dataclass(frozen=True)
class Method:
    name: str
    implementation: Implementation
    owner: Any


def _shape(out: Writer, a: Array) -> tuple[Index | int, ...]:
    return tuple(map(plain, a.shape))


def _ndim(out: Writer, a: Array) -> int:
    return a.ndim


def _size(out: Writer, a: Array) -> Index | int:
    return plain(product(a.shape))


def _result_type(out: Writer, *given: Any) -> Any:
    return np.result_type(*(each if is_known(each) else specimen(each) for each in given))


def _one_argument(given: tuple[Any, ...]) -> Any:
    return given[0] if len(given) == 1 else given or None


def _reshape(out: Writer, a: Array, *shape: Any, order: Order = "C") -> Array:
    return shapes.reshape(out, a, _one_argument(shape))


def _transpose(out: Writer, a: Array, *axes: Any) -> Array:
    return shapes.transpose(out, a, _one_argument(axes))


def _flatten(out: Writer, a: Array, order: Order = "C") -> Array:
    return shapes.ravel(out, a).copy()


def _fill(out: Writer, a: Array, value: Any) -> None:
    if not isinstance(value, int | float | complex) and as_array(value).shape:
        raise UnsupportedError(".fill() needs a number")
    indexing.write(out, a, ..., value)


def _by_name(module: Any, names: str) -> dict[Any, Implementation]:
    return {getattr(np, name): getattr(module, name) for name in names.split()}


# These are never left to Python, even if their arguments are known.
_CREATORS: dict[Any, Implementation] = {
    **_by_name(creation, "zeros ones empty full eye identity arange linspace full_like"),
    **_by_name(creation, "array asarray copy"),
    np.ndarray: lambda out, shape, dtype=None: creation.empty(out, shape, dtype),
    np.zeros_like: creation.like(creation.zeros),
    np.ones_like: creation.like(creation.ones),
    np.empty_like: creation.like(creation.empty),
}
_MAKERS = _CREATORS | python_functions.MAKERS

_FUNCTIONS: dict[Any, Implementation] = {
    **python_functions.FUNCTIONS,
    **_by_name(reductions, "prod amax amin argmax argmin count_nonzero mean var std trace"),
    **_by_name(reductions, "cumsum cumprod"),
    **_by_name(products, "matmul dot vdot inner outer tensordot einsum"),
    **_by_name(shapes, "reshape ravel transpose swapaxes moveaxis flip roll squeeze expand_dims"),
    **_by_name(shapes, "broadcast_to broadcast_shapes triu tril diag diagonal"),
    **_by_name(parts, "real imag"),
    np.nonzero: masks.nonzero,
    np.take_along_axis: indexing.take_along_axis,
    **_by_name(assembling, "concatenate stack hstack vstack column_stack append diff pad"),
    np.sum: reductions.total,
    np.max: reductions.amax,
    np.min: reductions.amin,
    np.any: reductions.any_true,
    np.all: reductions.all_true,
    np.where: ufuncs.choose,
    np.clip: ufuncs.clip,
    np.round: ufuncs.around,
    np.around: ufuncs.around,
    np.divmod: ufuncs.divide_with_rest,
    np.ndim: _ndim,
    np.shape: _shape,
    np.size: _size,
    np.result_type: _result_type,
}

if hasattr(np, "astype"):
    _FUNCTIONS[np.astype] = creation.astype

_LIKE_FUNCTIONS = """sum prod max min argmax argmin any all mean var std trace cumsum cumprod dot
round ravel swapaxes squeeze diagonal nonzero"""
_METHODS: dict[str, Implementation] = {
    **{name: _FUNCTIONS[getattr(np, name)] for name in _LIKE_FUNCTIONS.split()},
    "clip": ufuncs.clip_method,
    "reshape": _reshape,
    "transpose": _transpose,
    "copy": creation.copy_method,
    "flatten": _flatten,
    "astype": creation.astype,
    "fill": _fill,
    "item": python_functions.item,
    "conj": python_functions.conjugate,
    "conjugate": python_functions.conjugate,
}

_ATTRIBUTES: dict[str, Implementation] = {
    "T": shapes.transpose,
    "mT": lambda out, a: shapes.swapaxes(out, a, -1, -2),
    "real": parts.real,
    "imag": parts.imag,
    "shape": _shape,
    "ndim": _ndim,
    "size": _size,
}


def is_method(name: str) -> bool:
    return name in _METHODS


def attribute(out: Writer, owner: Any, name: str) -> Any:
    """Of an array, a computed number or a universal function."""
    if isinstance(owner, np.ufunc):
        methods = ufunc_calls.methods_of(owner)
    elif name == "dtype":
        return values_of(owner).dtype
    elif name in _ATTRIBUTES:
        return _ATTRIBUTES[name](out, as_array(owner))
    elif name in composites.METHODS:
        return MethodType(composites.METHODS[name], owner)
    else:
        methods = _METHODS
    if name not in methods:
        raise UnsupportedError(f".{name} is not supported")
    return Method(name, methods[name], owner)


def _is_scalar_type(function: Any) -> bool:
    return isinstance(function, type) and issubclass(function, np.generic)


def _is_pure(function: Any) -> bool:
    """Whether Python may call it now, if its arguments are known."""
    return (
        _is_scalar_type(function)
        or function in (np.dtype, np.finfo, np.iinfo, round)
        or isinstance(function, np.ufunc)
        or function in _FUNCTIONS
        or getattr(function, "__module__", "") in ("math", "cmath")
    )


def _as_scalar_type(out: Writer, dtype: Any, value: Any, /) -> Any:
    """Given an array, np.float64 and its like are np.asarray."""
    if lists.is_sequence(value) or (isinstance(value, Array) and value.shape):
        return creation.asarray(out, value, dtype)
    ranges.require_fit(out, value, np.dtype(dtype))
    return elementwise.converted(value, np.dtype(dtype))


def call(out: Writer, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    if isinstance(function, Method):
        name, given = f".{function.name}()", [function.owner, *args]
        return signatures.call(out, name, function.implementation, given, kwargs)
    name = getattr(function, "__name__", type(function).__name__)
    if function not in _MAKERS and _is_pure(function) and is_known([args, kwargs]):
        with np.errstate(all="ignore"):
            return lists.from_constant(out, function(*args, **kwargs))
    if implementation := _MAKERS.get(function) or _FUNCTIONS.get(function):
        result = signatures.call(out, name, implementation, args, kwargs)
        return creation.as_own_array(out, result) if function in _CREATORS else result
    if isinstance(function, np.ufunc):
        return ufunc_calls.call(out, function, args, kwargs)
    if _is_scalar_type(function):
        return signatures.call(out, name, _as_scalar_type, [function, *args], kwargs)
    raise UnsupportedError(f"{name} is not supported")

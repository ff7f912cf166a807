"""Functions that make arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import elementwise, shapes
from .errors import UnsupportedError
from .indices import ZERO, steps_between
from .values import FLOAT, INT, Array, as_array, is_number, literal
from .writer import Writer

_LONGEST_LIST = 1024


def full(out: Writer, shape: Any, fill_value: Any, dtype: Any = None) -> Array:
    lengths = out.shape(shape)
    if any(length.most() < 0 for length in lengths):
        raise UnsupportedError("negative dimensions are not allowed")
    value = elementwise.converted(
        fill_value, as_array(fill_value).dtype if dtype is None else np.dtype(dtype)
    )
    return as_array(value).broadcast(lengths).copy()


def empty(out: Writer, shape: Any, dtype: Any = FLOAT) -> Array:
    zeros = full(out, shape, 0, dtype or FLOAT)
    array = out.allocate("unset", zeros.dtype, zeros.shape)
    out.define(array, zeros, is_optional=True)
    return array


def zeros(out: Writer, shape: Any, dtype: Any = FLOAT) -> Array:
    return full(out, shape, 0, FLOAT if dtype is None else dtype)


def ones(out: Writer, shape: Any, dtype: Any = FLOAT) -> Array:
    return full(out, shape, 1, FLOAT if dtype is None else dtype)


def like(make: Callable[[Writer, Any, Any], Array]) -> Callable[..., Array]:
    def make_like(out: Writer, a: Any, dtype: Any = None) -> Array:
        return make(out, as_array(a).shape, as_array(a).dtype if dtype is None else dtype)

    return make_like


def full_like(out: Writer, a: Any, fill_value: Any, dtype: Any = None) -> Array:
    return full(out, as_array(a).shape, fill_value, as_array(a).dtype if dtype is None else dtype)


def eye(out: Writer, N: Any, M: Any = None, k: Any = 0, dtype: Any = FLOAT) -> Array:
    return shapes.tril(out, shapes.triu(out, ones(out, (N, N if M is None else M), dtype), k), k)


def identity(out: Writer, n: Any, dtype: Any = FLOAT) -> Array:
    return eye(out, n, dtype=dtype)


def arange(out: Writer, start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    if any(isinstance(each, float | np.floating) for each in (start, stop, step)):
        return _float_range(
            out, 0 if stop is None else start, start if stop is None else stop, step, dtype
        )
    first, end = (ZERO, out.index(start)) if stop is None else (out.index(start), out.index(stop))
    stride = out.number(step, "a step")
    counting = Array(
        (steps_between(first, end, stride),), INT, lambda point: f"i64({first + point[0] * stride})"
    )
    return elementwise.converted(counting, np.dtype(dtype or INT))


def _float_range(out: Writer, start: Any, stop: Any, step: Any, dtype: Any) -> Any:
    if not all(map(is_number, (start, stop, step))):
        raise UnsupportedError("a range of floats needs constants; use np.linspace")
    known = np.arange(start, stop, step, dtype=dtype)
    operands = [start, start + step - start, arange(out, len(known))]
    return elementwise.combined("{0} + {1} * {2}", operands, [known.dtype] * 3, known.dtype)


def linspace(
    out: Writer, start: Any, stop: Any, num: Any = 50, endpoint: bool = True, *, dtype: Any = FLOAT
) -> Any:
    count = out.number(num, "the number of points")
    gaps = max(count - 1 if endpoint else count, 1)
    form = f"{{1}} if {{2}} == {gaps} else {{2}} * (({{1}} - {{0}}) / {gaps}) + {{0}}"
    if as_array(start).shape or as_array(stop).shape or np.dtype(dtype).kind != "f":
        raise UnsupportedError("np.linspace is supported between numbers, and for floats")
    points = elementwise.combined(form, [start, stop, arange(out, count)], [FLOAT] * 3, FLOAT)
    return elementwise.converted(points, np.dtype(dtype))


def array(out: Writer, a: Any, dtype: Any = None) -> Any:
    if isinstance(a, tuple | list):
        if len(a) > _LONGEST_LIST:
            raise UnsupportedError("this list is too long; make the array outside the function")
        nothing = Array((ZERO,), FLOAT, lambda _: literal(0, FLOAT))
        a = shapes.stack(out, [array(out, each) for each in a]) if a else nothing
    return elementwise.converted(a, as_array(a).dtype if dtype is None else np.dtype(dtype))


def as_own_array(out: Writer, value: Any) -> Any:
    """An array with no dimensions can be changed in place, as a number cannot."""
    if not isinstance(value, Array) or value.shape or value.place:
        return value
    own = out.allocate("cell", value.dtype, ())
    out.define(own, value)
    return own


def copy(out: Writer, a: Array) -> Any:
    return as_own_array(out, a.copy()) if a.place else a.copy()


def asarray(out: Writer, a: Any, dtype: Any = None) -> Any:
    is_ready = isinstance(a, Array) and a.place and (dtype is None or np.dtype(dtype) == a.dtype)
    return a if is_ready else array(out, a, dtype)

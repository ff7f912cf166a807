"""Functions that make arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import elementwise, lists, ranges, shapes
from .capacity import with_room
from .errors import NeedsValuesError, UnsupportedError
from .indices import ONE, ZERO, larger, plain, steps_between
from .signatures import Order
from .values import INT, Array, Operand, as_array, is_number, specimen
from .writer import Writer


def full(
    out: Writer, shape: Any, fill_value: Operand, dtype: Any = None, order: Order = "C"
) -> Array:
    lengths = tuple(with_room(out, length) for length in out.shape(shape))
    if any(length.most() < 0 for length in lengths):
        raise UnsupportedError("negative dimensions are not allowed")
    own = as_array(fill_value).dtype if dtype is None else np.dtype(dtype)
    if type(specimen(fill_value)) is int:
        ranges.require_fit(out, fill_value, own)
    return as_array(elementwise.converted(fill_value, own)).broadcast(lengths).copy()


def empty(out: Writer, shape: Any, dtype: Any = None, order: Order = "C") -> Array:
    cleared = zeros(out, shape, dtype)
    array = out.allocate("unset", cleared.dtype, cleared.shape)
    out.define(array, cleared, is_optional=True)
    return array


def zeros(out: Writer, shape: Any, dtype: Any = None, order: Order = "C") -> Array:
    return full(out, shape, 0, np.dtype(dtype))


def ones(out: Writer, shape: Any, dtype: Any = None, order: Order = "C") -> Array:
    return full(out, shape, 1, np.dtype(dtype))


def like(make: Callable[[Writer, Any, Any], Array]) -> Callable[..., Array]:
    def make_like(
        out: Writer, a: Array, dtype: Any = None, order: Order = "K", *, shape: Any = None
    ) -> Array:
        out.has_turned |= a.may_be_turned
        return make(out, a.shape if shape is None else shape, a.dtype if dtype is None else dtype)

    return make_like


def full_like(
    out: Writer,
    a: Array,
    fill_value: Operand,
    dtype: Any = None,
    order: Order = "K",
    *,
    shape: Any = None,
) -> Array:
    return like(lambda _, lengths, own: full(out, lengths, fill_value, own))(
        out, a, dtype, shape=shape
    )


def eye(
    out: Writer, N: Any, M: Any = None, k: Any = 0, dtype: Any = None, order: Order = "C"
) -> Array:
    return shapes.tril(out, shapes.triu(out, ones(out, (N, N if M is None else M), dtype), k), k)


def identity(out: Writer, n: Any, dtype: Any = None) -> Array:
    return eye(out, n, dtype=dtype)


def arange(out: Writer, start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, stop = (0, start) if stop is None else (start, stop)
    step = 1 if step is None else step
    if any(as_array(each).dtype.kind == "f" for each in (start, stop, step)):
        return _float_range(out, [start, stop, step], dtype)
    first, end, stride = out.index(start), out.index(stop), out.number(step, "a step")
    if stride == 0:
        raise UnsupportedError("the step of a range cannot be zero")
    own = np.arange(*map(specimen, (start, start, step)), dtype=dtype).dtype
    if own.kind == "b":
        raise UnsupportedError("a range of booleans is not supported")
    steps = lists.counting(first, stride, with_room(out, steps_between(first, end, stride)))
    for position in range(min(steps.shape[0].value or 0, 2)):
        ranges.require_fit(out, (first + position * stride).value, own)
    return elementwise.converted(steps, own)


def _float_range(out: Writer, bounds: list[Any], dtype: Any) -> Any:
    if integers := frozenset().union(*(as_array(each).arguments for each in bounds)):
        raise NeedsValuesError(integers)
    if not all(map(is_number, bounds)):
        raise UnsupportedError("a range of floats needs constants; use np.linspace")
    known = np.arange(*bounds, dtype=dtype)
    if len(known) < 3:
        return lists.from_constant(out, known)
    # NumPy goes on from its first two elements, and computes float16 as float32.
    working = np.dtype(np.float32) if known.dtype == np.float16 else known.dtype
    first, second = known[:2].tolist()
    operands = [first, second - first, arange(out, len(known))]
    return elementwise.combined("{0} + {1} * {2}", operands, [working] * 3, known.dtype)


def linspace(
    out: Writer,
    start: Operand,
    stop: Operand,
    num: Any = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    length = with_room(out, out.index(num))
    may_be_short = length.least() < (2 if retstep else 0)
    if may_be_short and out.number(length, "the number of points") < 0:
        raise UnsupportedError("the number of points cannot be negative")
    if dtype is not None and np.dtype(dtype).kind not in "fc":
        count = out.number(length, "the number of points")
        return _integer_points(out, [start, stop], count, endpoint, retstep, dtype, axis)
    working = np.linspace(specimen(start), specimen(stop), 1).dtype
    gaps = length - 1 if endpoint else length
    divisor = plain(larger(gaps, ONE))
    span = elementwise.combined("{1} - {0}", [start, stop], [working] * 2, working)
    step = elementwise.combined("{0} / {1}", [span, divisor], [working] * 2, working)
    counts = lists.counting(ZERO, 1, length)
    counts = shapes.reshape(out, counts, [length, *[1] * span.ndim])
    offsets = elementwise.combined("{0} * {1}", [counts, step], [working] * 2, working)
    form = f"{{1}} if {{2}} == {divisor} else {{3}} + {{0}}"
    operands, types = [start, stop, counts, offsets], [working, working, INT, working]
    points = shapes.moveaxis(out, elementwise.combined(form, operands, types, working), 0, axis)
    points = points if dtype is None else elementwise.converted(points, np.dtype(dtype))
    return (points, step if gaps.least() > 0 else np.nan) if retstep else points


def _integer_points(out: Writer, ends: list[Any], *others: Any) -> Any:
    """NumPy computes them, since the last bit of each decides how it is rounded down."""
    if integers := frozenset().union(*(as_array(each).arguments for each in ends)):
        raise NeedsValuesError(integers)
    if not all(map(is_number, ends)):
        raise UnsupportedError("np.linspace of integers needs constants for its ends")
    return lists.from_constant(out, np.linspace(*ends, *others))


def array(
    out: Writer,
    object: Any,
    dtype: Any = None,
    *,
    copy: Any = True,
    order: Order = "K",
    ndmin: int = 0,
) -> Any:
    wanted = None if dtype is None else np.dtype(dtype)
    is_ready = isinstance(object, Array) and (wanted is None or wanted == object.dtype)
    may_share = copy is None or not out.flag(copy, "`copy`")
    if may_share and is_ready and (object.place or object.shape):
        if order == "C":
            raise UnsupportedError("with order='C' the layout decides whether NumPy copies")
        return shapes.with_rank(out, object, ndmin) if ndmin > object.ndim else object
    if may_share and copy is not None:
        raise UnsupportedError("this cannot be made an array without a copy")
    if lists.is_sequence(object):
        made = lists.from_sequence(out, object, wanted)
    else:
        own = as_array(object).dtype if wanted is None else wanted
        ranges.require_fit(out, object, own)
        made = elementwise.converted(object, own)
    return shapes.with_rank(out, made, ndmin) if ndmin > len(getattr(made, "shape", ())) else made


def as_own_array(out: Writer, value: Any) -> Any:
    """An array with no dimensions can be changed in place, as a number cannot."""
    if not isinstance(value, Array) or value.shape or value.place:
        return value
    own = out.allocate("cell", value.dtype, ())
    out.define(own, value)
    return own


def copy(out: Writer, a: Array, order: Order = "K") -> Array:
    return a.copy()


def copy_method(out: Writer, a: Any, order: Order = "K") -> Any:
    if not isinstance(a, Array):
        return a
    return as_own_array(out, a.copy()) if a.place else a.copy()


def asarray(out: Writer, a: Any, dtype: Any = None, *, copy: Any = None) -> Any:
    return array(out, a, dtype, copy=copy)


def astype(out: Writer, x: Any, dtype: Any, *, copy: bool = True) -> Any:
    if not copy and isinstance(x, Array) and not x.mixed and x.dtype == np.dtype(dtype):
        return x
    result = elementwise.converted(x, np.dtype(dtype))
    return as_own_array(out, result) if isinstance(x, Array) and x.place else result

"""Calls of a universal function, with `out` and `where`, and its methods."""

from dataclasses import replace
from typing import Any

import numpy as np

from . import elementwise, indexing, lists, products, reductions, signatures, ufuncs
from .errors import UnsupportedError
from .indices import ZERO
from .masks import Positions
from .signatures import Implementation
from .values import BOOL, UINT, Array, DType, Values, as_array
from .writer import Writer

_ACCUMULATORS: dict[np.ufunc, str] = {
    np.add: "+=",
    np.subtract: "-=",
    np.multiply: "*=",
    np.maximum: "max=",
    np.minimum: "min=",
}
_REDUCERS: dict[np.ufunc, Implementation] = {
    np.add: reductions.total,
    np.multiply: reductions.prod,
    np.maximum: reductions.amax,
    np.minimum: reductions.amin,
    np.logical_or: reductions.any_true,
    np.logical_and: reductions.all_true,
}


def call(out: Writer, ufunc: np.ufunc, args: list[Any], kwargs: dict[str, Any]) -> Any:
    name, given = ufunc.__name__, args[ufunc.nin :]
    if unknown := sorted(kwargs.keys() - {"out", "where", "dtype", "casting"}):
        raise UnsupportedError(f"{name} is not supported with the argument {unknown[0]!r}")
    if len(args) < ufunc.nin or len(given) + ("out" in kwargs) > 1:
        raise UnsupportedError(f"{name} takes {ufunc.nin} operands, and one `out`")
    target = given[0] if given else kwargs.get("out")
    (target,) = target if isinstance(target, tuple) else (target,)
    casting, mask = kwargs.get("casting", "same_kind"), kwargs.get("where", True)
    if casting != "same_kind" and (casting != "unsafe" or "dtype" in kwargs):
        raise UnsupportedError(f"{name} is not supported with casting={casting!r} here")
    operands = [lists.operand(out, each) for each in args[: ufunc.nin]]
    result = ufuncs.apply(out, ufunc, *operands, dtype=kwargs.get("dtype"))
    if target is None:
        if mask is not True:
            raise UnsupportedError("`where` needs `out`, for the elements that it leaves alone")
        return result
    if mask is not True:
        result = _masked(lists.array_of(out, mask), as_array(result), as_array(target), casting)
    return signatures.store_result(out, target, as_array(result), casting)


def _masked(mask: Array, result: Array, target: Array, casting: Any) -> Any:
    if mask.dtype != BOOL:
        raise UnsupportedError(f"`where` must hold booleans, not {mask.dtype}")
    signatures.require_cast(result, target, casting)
    return elementwise.where(mask, elementwise.converted(result, target.dtype), target)


def _at(out: Writer, ufunc: np.ufunc, a: Array, indices: Any, /, *operands: Array) -> None:
    if len(operands) != ufunc.nin - 1:
        raise UnsupportedError(f"np.{ufunc.__name__}.at takes {ufunc.nin + 1} arguments")
    targets = indexing.elements_at(out, a, _unshared(out, lists.key_of(out, indices), a))
    working = ufuncs.apply(out, ufunc, targets, *operands).dtype
    if _accumulates(ufunc, a.dtype, working):
        out.store(targets, operands[0].broadcast(targets.shape), _ACCUMULATORS[ufunc])
        return
    spread = [out.stored_copy(each, "operand").broadcast(targets.shape) for each in operands]
    _one_by_one(out, ufunc, [targets, *spread])


def _accumulates(ufunc: np.ufunc, own: DType, working: DType) -> bool:
    """Whether to convert the operand to the array's type is the same as to convert each result."""
    if ufunc not in _ACCUMULATORS or own in (BOOL, UINT, np.float16):
        return False
    wraps = {own.kind, working.kind} <= {"i", "u"} and ufunc not in (np.maximum, np.minimum)
    return wraps or working == own or own.kind == working.kind == "f"


def _unshared(out: Writer, key: Any, array: Array) -> Any:
    """Subscripts are read before the array changes."""
    if isinstance(key, tuple):
        return tuple(_unshared(out, part, array) for part in key)
    if not isinstance(key, Array):
        return key
    is_apart = key.place and array.place and key.place.buffer is not array.place.buffer
    copy = key if is_apart else out.stored_copy(key, "subscripts")
    return replace(key, element=copy.element) if isinstance(key, Positions) else copy


def _one_by_one(out: Writer, ufunc: np.ufunc, arrays: list[Array]) -> None:
    """The first of the arrays is also the target."""
    if not arrays[0].shape:
        operands = [replace(each, place=None) for each in arrays]
        out.store(arrays[0], ufuncs.apply(out, ufunc, *operands))
        return
    with out.loop("j", ZERO, arrays[0].shape[0]) as at:
        _one_by_one(out, ufunc, [indexing.elements_at(out, each, at) for each in arrays])


def _reduce(out: Writer, ufunc: np.ufunc, array: Values, axis: Any = 0, **more: Any) -> Any:
    name = f"np.{ufunc.__name__}.reduce"
    return signatures.call(out, name, _REDUCERS[ufunc], [array, axis], more)


def _accumulate(
    out: Writer, ufunc: np.ufunc, array: Array, axis: int = 0, dtype: Any = None
) -> Array:
    return reductions.accumulate(out, ufunc, array, axis, dtype)


def methods_of(ufunc: np.ufunc) -> dict[str, Implementation]:
    methods: dict[str, Implementation] = {"at": _at}
    if ufunc.nin == 2:
        methods |= {"outer": products.outer_of, "accumulate": _accumulate}
    return methods | ({"reduce": _reduce} if ufunc in _REDUCERS else {})

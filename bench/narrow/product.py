"""A matrix product's operands and right answer, which all contenders share."""

import ctypes
import mmap
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

from zoo.tasks import Array

Call = Callable[[], object]  # fills a product's `c`

# Of a, b and c, by the name of the first.
TYPES: dict[str, tuple[Any, Any, Any]] = {
    "u8": (np.uint8, np.int8, np.int32),
    "bf16": (ml_dtypes.bfloat16, ml_dtypes.bfloat16, np.float32),
    "f32": (np.float32, np.float32, np.float32),
}
# Of the largest element. Sums in f32 stay well within it, and a rounding to bf16 does not.
_FLOAT_TOLERANCE = 1e-4


class Product:
    """c = a b, all square and row-major. A constant b may be laid out anew ahead of the race."""

    def __init__(self, kind: str, size: int, constant: bool) -> None:
        self.size = size
        self.constant = constant
        self.a, self.b, self.c = (_matrix(size, element) for element in TYPES[kind])
        random = np.random.default_rng(0)
        for operand in (self.a, self.b):
            _fill(operand, random)
        self._exact = self.a.astype(np.float64) @ self.b.astype(np.float64)

    def fault(self, call: Call) -> str:
        """What is wrong with the call's result, if anything."""
        is_integer = np.issubdtype(self.c.dtype, np.integer)
        self.c.fill(np.iinfo(np.int32).min if is_integer else np.nan)
        call()
        error = np.abs(self.c - self._exact).max() / np.abs(self._exact).max()
        if error <= (0 if is_integer else _FLOAT_TOLERANCE):
            return ""
        return f"wrong by {error:.2g} of the largest element"


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def page_aligned(size: int) -> Array:
    """NumPy aligns to 16 bytes, so each load of 64 could straddle two cache lines."""
    return np.frombuffer(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE), np.uint8)


def _matrix(size: int, element: Any) -> Array:
    return np.ndarray((size, size), element, page_aligned(size * size * np.dtype(element).itemsize))


def _fill(operand: Array, random: np.random.Generator) -> None:
    if np.issubdtype(operand.dtype, np.integer):
        limits = np.iinfo(operand.dtype)  # The whole range, so that saturation shows.
        operand[:] = random.integers(limits.min, limits.max, operand.shape, endpoint=True)
    else:
        operand[:] = random.standard_normal(operand.shape)

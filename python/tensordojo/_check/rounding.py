"""Rounds floats in other ways than NumPy did, as a right library may."""

import functools
import math
from typing import Any

import numpy as np

# A value is moved by up to this many ε: more than Dojo's and NumPy's functions differ by.
_EPSILONS = {8: 16, 4: 16, 2: 2}


def is_float(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.dtype.kind == "f")
    return isinstance(value, float | np.floating)


def is_narrow(value: Any) -> bool:
    return is_float(value) and np.result_type(value).itemsize < 8


def widened(value: Any) -> Any:
    return value.astype(np.float64) if is_narrow(value) else value


@functools.cache
def _epsilon(dtype: np.dtype[Any]) -> float:
    return float(np.finfo(dtype).eps)


def has_few_digits(value: Any, like: Any) -> Any:
    """Element by element. If operands and result all do, the operation had nothing to round."""
    if not is_float(value):
        return True
    half = 2.0 ** (np.result_type(like).itemsize * 3)
    if not isinstance(value, np.ndarray):
        return (math.frexp(value)[0] * half).is_integer()
    digits = np.frexp(value)[0] * np.result_type(like).type(half)
    return digits == np.floor(digits)


class Jitter:
    """`lean` is 1 or -1 to move every result the same way, as the rounding of equal terms does."""

    def __init__(self, seed: int, lean: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        self._lean = lean

    def _noise(self, value: Any, lean: int) -> Any:
        """From -1 to 1, and never small."""
        if lean:
            return lean
        if not isinstance(value, np.ndarray):
            noise = self._random.random() - 0.5
            return noise + math.copysign(0.5, noise)
        noises = self._random.random(value.shape, np.float32) - 0.5
        return (noises + np.copysign(0.5, noises)).astype(value.dtype)

    def _moved(self, value: Any, lean: int, more: float, exact: Any = False) -> Any:
        dtype = np.result_type(value)
        size = (_EPSILONS[dtype.itemsize] + more) * _epsilon(dtype)
        moved = value * (1 + min(size, 0.25) * self._noise(value, lean))
        if not isinstance(value, np.ndarray):
            return value if exact else moved
        return np.asarray(moved) if exact is False else np.where(exact, value, moved)

    def result(self, value: Any, *, exact: Any = False, terms: int = 1) -> Any:
        """The roundings of a sum can all go one way. Dojo sums narrow terms in blocks of 8,192."""
        in_a_row = min(terms, 8192) if is_narrow(value) else terms
        return self._moved(value, self._lean, 0.1 * (in_a_row - 1), exact)

    def operand(self, value: Any, terms: int) -> Any:
        """Moving what goes into a function shows the cancellation inside it."""
        if not is_float(value) or (isinstance(value, float) and has_few_digits(value, value)):
            return value
        return self._moved(value, 0, 2 * (math.sqrt(terms) - 1))

    def spaced(self, values: Any) -> Any:
        """Each of evenly spaced values is rounded as the largest is."""
        largest = np.full_like(values, np.abs(values).max(initial=0))
        return values + (self.result(largest) - largest)

"""Rounds floats in other ways than NumPy did, as a right library may."""

import functools
import math
from typing import Any

import numpy as np

# A value is moved by up to this many ε: more than Dojo's and NumPy's functions differ by.
_EPSILONS = {8: 16, 4: 16, 2: 2}


def is_float(value: Any) -> bool:
    """Or a pair of them, as a complex number is."""
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "fc"
    return isinstance(value, float | complex | np.inexact)


def is_complex(value: Any) -> bool:
    return is_float(value) and bool(np.iscomplexobj(value))


def is_narrow(value: Any) -> bool:
    return is_float(value) and _bytes_of(np.result_type(value)) < 8


def widened(value: Any) -> Any:
    return value.astype(np.result_type(value, np.float64)) if is_narrow(value) else value


@functools.cache
def _bytes_of(dtype: np.dtype[Any]) -> int:
    return int(np.finfo(dtype).bits) // 8


@functools.cache
def _epsilon(dtype: np.dtype[Any]) -> float:
    return float(np.finfo(dtype).eps)


def has_few_digits(value: Any, like: Any) -> Any:
    """Element by element. If operands and result all do, the operation had nothing to round."""
    if not is_float(value):
        return True
    if is_complex(like):
        return has_few_digits(np.real(value), like.real) & has_few_digits(np.imag(value), like.real)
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
        return (noises + np.copysign(0.5, noises)).astype(value.real.dtype)

    def _moved(self, value: Any, lean: int, more: float, exact: Any = False) -> Any:
        dtype = np.result_type(value)
        size = (_EPSILONS[_bytes_of(dtype)] + more) * _epsilon(dtype)
        noise = self._noise(value, lean)
        if dtype.kind == "c":
            noise = noise + 1j * self._noise(value, lean)
        moved = value * (1 + min(size, 0.25) * noise)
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

    def blurred(self, values: Any, terms: int) -> Any:
        """Each element of a transform or a factor is rounded as the largest is."""
        if not is_float(values) or not np.ndim(values):
            return self.result(values, terms=terms) if is_float(values) else values
        largest = np.full_like(values, np.abs(values).max(initial=0))
        return values + (self._moved(largest, 0, math.sqrt(terms)) - largest)

    def spaced(self, values: Any) -> Any:
        """Each of evenly spaced values is rounded as the largest is."""
        largest = np.full_like(values, np.abs(values).max(initial=0))
        return values + (self.result(largest) - largest)

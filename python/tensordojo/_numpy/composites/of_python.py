"""Python's own functions of numbers."""

import math
from collections.abc import Callable
from operator import index
from typing import Any

import numpy as np


def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    x, y = float(a), float(b)
    tolerance = max(rel_tol * max(abs(x), abs(y)), abs_tol)
    return x == y or (math.isfinite(x) and math.isfinite(y) and abs(x - y) <= tolerance)


def _nearest_decimal(x: float, digits: int) -> float:
    """Python rounds the exact product with the power of ten, so that is taken in two parts."""
    assert 0 <= digits <= 10, "one of Python's floats can be rounded to from 0 to 10 decimals"
    scale = 10.0**digits
    below, leading = np.floor(x * scale), float(np.float32(x))
    excess = (leading * scale - (below + 0.5)) + (x - leading) * scale
    nearest = below + 1 if excess > 0 or (excess == 0 and below % 2 == 1) else below
    return math.copysign(nearest / scale, x) if abs(x) * scale < 2.0**52 else x


def rounded(number: Any, ndigits: Any = None) -> Any:
    assert not isinstance(number, np.ndarray), "an array is rounded by np.round"
    is_float = np.result_type(number).kind == "f"
    if ndigits is None:
        return int(np.rint(number)) if is_float else int(number)
    if isinstance(number, np.generic):
        return np.round(number, ndigits)
    if is_float:
        return _nearest_decimal(number, index(ndigits))
    unit = 10 ** max(-index(ndigits), 0)
    below, rest = divmod(number, unit)
    return unit * (below + (2 * rest + below % 2 > unit))


def running_extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    """`max` or `min` of more items than can be written out."""

    def extreme(items: Any) -> Any:
        assert len(items) > 0, "an empty sequence has no extreme"
        best = items[0]
        for at in range(1, len(items)):
            best = pick(best, items[at])
        return best

    return extreme


def of_cmath(ufunc: np.ufunc) -> Callable[..., Any]:
    def compute(z: Any, /) -> Any:
        return ufunc(complex(z)).item()

    return compute


def complex_log(z: Any, base: Any = None, /) -> Any:
    natural = complex(np.log(complex(z)))
    return natural if base is None else natural / complex(np.log(complex(base)))


def phase(z: Any, /) -> Any:
    return math.atan2(complex(z).imag, complex(z).real)


def polar(z: Any, /) -> Any:
    return abs(complex(z)), phase(z)


def rect(r: Any, phi: Any, /) -> Any:
    return complex(float(r) * math.cos(phi), float(r) * math.sin(phi))

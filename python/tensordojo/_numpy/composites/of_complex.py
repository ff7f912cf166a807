"""Functions of complex numbers that need more than one formula.

The inverses of sine and cosine follow Kahan's "Branch cuts for complex elementary functions", so
the sign of a zero picks the side of a cut.
"""

from typing import Any

import numpy as np

from tensordojo._numpy.routines import from_parts

from .arguments import holds


def angle(z: Any, deg: Any = False) -> Any:
    array = np.asarray(z)
    radians = np.arctan2(array.imag if array.dtype.kind == "c" else 0, array.real)
    return radians * (180 / np.pi) if holds(deg) else radians


def iscomplexobj(x: Any) -> bool:
    return bool(np.asarray(x).dtype.kind == "c")


def isrealobj(x: Any) -> bool:
    return not iscomplexobj(x)


def _roots(z: Any) -> tuple[Any, Any]:
    """Of 1 - z and 1 + z."""
    return np.sqrt(from_parts(1 - z.real, -z.imag)), np.sqrt(from_parts(1 + z.real, z.imag))


def _swapped(z: Any) -> Any:
    return from_parts(z.imag, z.real)


def arcsin(z: Any) -> Any:
    low, high = _roots(z)
    return from_parts(np.arctan2(z.real, (low * high).real), np.arcsinh((low.conj() * high).imag))


def arccos(z: Any) -> Any:
    low, high = _roots(z)
    return from_parts(2 * np.arctan2(low.real, high.real), np.arcsinh((high.conj() * low).imag))


def arccosh(z: Any) -> Any:
    low, high = np.sqrt(from_parts(z.real - 1, z.imag)), np.sqrt(from_parts(z.real + 1, z.imag))
    return from_parts(np.arcsinh((low.conj() * high).real), 2 * np.arctan2(low.imag, high.real))


def arctanh(z: Any) -> Any:
    x, y = np.abs(z.real), z.imag
    size = np.log1p(4 * x / ((1 - x) ** 2 + y**2)) / 4
    return from_parts(np.copysign(size, z.real), np.arctan2(2 * y, (1 - x) * (1 + x) - y**2) / 2)


def arcsinh(z: Any) -> Any:
    return _swapped(arcsin(_swapped(z)))


def arctan(z: Any) -> Any:
    return _swapped(arctanh(_swapped(z)))

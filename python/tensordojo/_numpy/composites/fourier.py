"""np.fft, on the library's transform of complex numbers along the last axis."""

from collections.abc import Callable
from operator import index
from typing import Any

import numpy as np

from tensordojo._numpy.routines import call_routine

from .arguments import axes_in, integers


def _moved(array: Any, source: Any, destination: Any) -> Any:
    is_there = axes_in(source, array.ndim) == axes_in(destination, array.ndim)
    return array if is_there else np.moveaxis(array, source, destination)


def _resized(array: Any, length: Any) -> Any:
    """Its last axis is cut, or filled up with zeros."""
    if length == array.shape[-1]:
        return array
    resized = np.zeros((*array.shape[:-1], length), array.dtype)
    kept = min(length, array.shape[-1])
    resized[..., :kept] = array[..., :kept]
    return resized


def _lines(a: Any, axis: Any) -> Any:
    array = np.asarray(a)
    return _moved(array, axis, -1).astype(np.result_type(array.dtype, 1j), copy=False)


def _transformed(name: str, lines: Any, norm: Any) -> Any:
    assert norm in (None, "backward", "ortho", "forward"), "there is no such `norm`"
    length = lines.shape[-1]
    assert length > 0, "a transform needs at least one point"
    (result,) = call_routine(name, [lines], (lines.shape, lines.dtype))
    if norm in (None, "backward"):
        return result
    scale = length**0.5 if norm == "ortho" else length
    return result / scale if name == "fft" else result * scale


def _with_points(a: Any, n: Any, axis: Any) -> Any:
    lines = _lines(a, axis)
    return lines if n is None else _resized(lines, index(n))


def fft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    return _moved(_transformed("fft", _with_points(a, n, axis), norm), -1, axis)


def ifft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    return _moved(_transformed("ifft", _with_points(a, n, axis), norm), -1, axis)


def rfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    assert np.asarray(a).dtype.kind != "c", "it transforms real numbers"
    whole = _transformed("fft", _with_points(a, n, axis), norm)
    return _moved(whole[..., : whole.shape[-1] // 2 + 1].copy(), -1, axis)


def irfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    lines = _lines(a, axis)
    length = 2 * (lines.shape[-1] - 1) if n is None else index(n)
    assert length > 0, "a transform needs at least one point"
    half = _resized(lines, length // 2 + 1)
    whole = np.empty((*lines.shape[:-1], length), lines.dtype)
    whole[..., : length // 2 + 1] = half
    whole[..., length // 2 + 1 :] = half[..., (length - 1) // 2 : 0 : -1].conj()
    real = _transformed("ifft", whole, norm).real
    return _moved(real.astype(np.result_type(np.asarray(a).real.dtype, 1.0)), -1, axis)


def _steps(a: Any, s: Any, axes: Any) -> list[tuple[Any, int]]:
    """The number of points, or None, and the axis."""
    along = (
        list(range(-(np.ndim(a) if s is None else len(s)), 0)) if axes is None else integers(axes)
    )
    lengths = [None] * len(along) if s is None else integers(s)
    assert len(lengths) == len(along), "`s` and `axes` differ in length"
    return [
        (np.shape(a)[axis] if length == -1 else length, axis)
        for length, axis in zip(lengths, along, strict=True)
    ]


def _in_turn(transform: Callable[..., Any], a: Any, steps: list[Any], norm: Any) -> Any:
    for length, axis in steps:
        a = transform(a, length, axis, norm)
    return a


def fftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return _in_turn(fft, a, _steps(a, s, axes)[::-1], norm)


def ifftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return _in_turn(ifft, a, _steps(a, s, axes)[::-1], norm)


def rfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    steps = _steps(a, s, axes)[::-1]
    return _in_turn(fft, rfft(a, *steps[0], norm), steps[1:], norm)


def irfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    steps = _steps(a, s, axes)
    return irfft(_in_turn(ifft, a, steps[:-1], norm), *steps[-1], norm)


def fft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return fftn(a, s, axes, norm)


def ifft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return ifftn(a, s, axes, norm)


def rfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return rfftn(a, s, axes, norm)


def irfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return irfftn(a, s, axes, norm)


def fftfreq(n: Any, d: Any = 1.0) -> Any:
    count = index(n)
    steps = np.arange(count)
    return np.where(steps < (count + 1) // 2, steps, steps - count) * (1.0 / (count * d))


def rfftfreq(n: Any, d: Any = 1.0) -> Any:
    return np.arange(index(n) // 2 + 1) * (1.0 / (index(n) * d))


def _shifted(x: Any, axes: Any, way: int) -> Any:
    array = np.asarray(x)
    along = list(range(array.ndim)) if axes is None else axes_in(axes, array.ndim)
    return np.roll(array, [way * (array.shape[axis] // 2) for axis in along], along)


def fftshift(x: Any, axes: Any = None) -> Any:
    return _shifted(x, axes, 1)


def ifftshift(x: Any, axes: Any = None) -> Any:
    return _shifted(x, axes, -1)

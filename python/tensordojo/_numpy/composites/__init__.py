"""Functions that can be written with NumPy's others. They are read as a user's are, not run.

`index` makes an integer argument known. A failed assertion's message is the refusal, or if data
decide it, that of a ValueError from the call.
"""

import cmath
import math
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from tensordojo._numpy.growing import StoredList
from tensordojo._numpy.operators import is_known
from tensordojo._numpy.values import Array, Selection, values_of

from . import (
    fourier,
    general,
    linalg,
    norms,
    of_complex,
    of_lists,
    of_python,
    ordering,
    sampled,
)

Table = dict[Any, Callable[..., Any]]


def _by_name(theirs: ModuleType, ours: ModuleType, names: str) -> Table:
    present = [name for name in names.split() if hasattr(theirs, name)]
    return {getattr(theirs, name): getattr(ours, name) for name in present}


_FUNCTIONS: Table = {
    **_by_name(np, general, "tile repeat meshgrid cross convolve average cov nansum nan_to_num"),
    **_by_name(np, general, "trapezoid polyval isclose allclose flatnonzero argwhere"),
    **_by_name(np, of_complex, "angle iscomplexobj isrealobj"),
    **_by_name(np, ordering, "sort argsort unique median quantile percentile searchsorted"),
    **_by_name(np, sampled, "bincount histogram interp gradient"),
    **_by_name(np.fft, fourier, "fft ifft rfft irfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn"),
    **_by_name(np.fft, fourier, "irfftn fftfreq rfftfreq fftshift ifftshift"),
    **_by_name(np.linalg, linalg, "solve inv det slogdet cholesky qr lstsq eigh eigvalsh svd"),
    **_by_name(np.linalg, linalg, "pinv matrix_power"),
    np.linalg.norm: norms.norm,
    type(np.mgrid): general.mgrid,
    type(np.ogrid): general.ogrid,
}

_INVERSES = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_NAMESAKES = ("exp", "log10", "sqrt", "isnan", "isinf", "isfinite", *_INVERSES)
_OF_PYTHON: Table = {
    round: of_python.rounded,
    math.isclose: of_python.isclose,
    **{getattr(cmath, name): of_python.of_cmath(getattr(np, name)) for name in _NAMESAKES},
    **{
        getattr(cmath, f"a{name}"): of_python.of_cmath(getattr(np, f"arc{name}"))
        for name in _INVERSES
    },
    **_by_name(cmath, of_python, "phase polar rect"),
    cmath.log: of_python.complex_log,
}
_OF_COMPLEX = _by_name(np, of_complex, " ".join(f"arc{name}" for name in _INVERSES))
_OF_STORED_LISTS = _by_name(np, of_lists, "stack concatenate vstack hstack column_stack")
_OF_OPEN_LENGTHS: Table = {pick: of_python.running_extreme(pick) for pick in (max, min)}

METHODS: Table = {
    "repeat": np.repeat,
    "argsort": np.argsort,
    "searchsorted": np.searchsorted,
    "sort": ordering.sort_in_place,
}


def has(function: FunctionType) -> bool:
    return (function.__module__ or "").startswith(__name__)


def _has_open_length(value: Any) -> bool:
    is_open = isinstance(value, Array) and any(each.value is None for each in value.shape[:1])
    return is_open or isinstance(value, StoredList | Selection)


def composite_for(function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """None if there is none, or if Python can make the call now."""
    first = args[0] if args else None
    if function in _OF_PYTHON:
        return None if is_known([args, kwargs]) else _OF_PYTHON[function]
    if function in _OF_COMPLEX and isinstance(first, Array | Selection):
        return _OF_COMPLEX[function] if values_of(first).dtype.kind == "c" else None
    if function in _OF_STORED_LISTS and isinstance(first, StoredList):
        return _OF_STORED_LISTS[function]
    if function in _OF_OPEN_LENGTHS and len(args) == 1 and _has_open_length(first):
        return _OF_OPEN_LENGTHS[function]
    return _FUNCTIONS.get(function)

"""One kernel under `td.jit`, against NumPy."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import tensordojo as td

from .checkout import Kernel, as_tuple, copied
from .clock import Contender, race, timed


def distance(ours: Any, theirs: Any) -> float:
    """Relative, in the 2-norm. What is not finite must be the same."""
    a, b = np.asarray(ours), np.asarray(theirs)
    finite = np.isfinite(b)
    if a.shape != b.shape or not np.array_equal(a[~finite], b[~finite], equal_nan=True):
        return np.inf
    a, b = (each[finite].astype(np.float64) for each in (a, b))
    error = float(np.linalg.norm(a - b) / max(float(np.linalg.norm(b)), 1e-300))
    return error if np.isfinite(error) else np.inf


def tolerance(arguments: dict[str, Any]) -> float:
    is_single = any(getattr(value, "dtype", None) == np.float32 for value in arguments.values())
    return 1e-4 if is_single else 1e-6


def _effects(function: Callable[..., Any], arguments: dict[str, Any]) -> list[Any]:
    own = copied(arguments)
    returned = as_tuple(function(*own.values()))
    return [*returned, *(value for value in own.values() if isinstance(value, np.ndarray))]


def measure(kernel: Kernel, preset: str, budget: float) -> dict[str, Any]:
    arguments = kernel.arguments(preset)
    fast = td.jit(kernel.function, budget=budget)
    ours, first_call = timed(lambda: _effects(fast, arguments))
    theirs = _effects(kernel.function, arguments)
    error = max(distance(a, b) for a, b in zip(ours, theirs, strict=True))
    same_types = [np.asarray(each).dtype for each in ours] == [
        np.asarray(each).dtype for each in theirs
    ]
    changed = {
        name: before
        for (name, before), after in zip(
            reversed(_arrays(arguments).items()), reversed(theirs), strict=False
        )
        if not np.array_equal(before, after, equal_nan=True)
    }
    del ours, theirs

    def contender(function: Callable[..., Any]) -> Contender:
        return lambda: functools.partial(function, *(arguments | copied(changed)).values())

    seconds = race({"ours": contender(fast), "peer": contender(kernel.function)})
    is_right = same_types and error <= tolerance(arguments)
    return {"preset": preset, "right": is_right, "error": error, "first": first_call, **seconds}


def _arrays(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}

"""Whether a contender's outputs are NumPy's, as far as NumPy's own are determined."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .checkout import as_tuple, copied

# To see what rounding decides, NumPy runs so often on inputs that are moved by up to so many ε.
_RUNS = 4
_EPSILONS = 16
# An element is determined if that moves it by less than this share of the tolerance.
_MARGIN = 0.01


def distance(ours: Any, theirs: Any) -> float:
    """Relative, in the 2-norm. What is not finite must be the same."""
    a, b = np.asarray(ours), np.asarray(theirs)
    finite = np.isfinite(b)
    if a.shape != b.shape or not np.array_equal(a[~finite], b[~finite], equal_nan=True):
        return np.inf
    a, b = (each[finite].astype(np.result_type(each, np.float64)) for each in (a, b))
    error = float(np.linalg.norm(a - b) / max(float(np.linalg.norm(b)), 1e-300))
    return error if np.isfinite(error) else np.inf


def tolerance(arguments: dict[str, Any]) -> float:
    is_single = any(getattr(value, "dtype", None) == np.float32 for value in arguments.values())
    return 1e-4 if is_single else 1e-6


def effects(function: Callable[..., Any], arguments: dict[str, Any]) -> list[Any]:
    """What it returns, and then its arrays after the call."""
    own = copied(arguments)
    returned = as_tuple(function(*own.values()))
    arrays = [value for value in own.values() if isinstance(value, np.ndarray)]
    return [*map(np.asarray, returned), *arrays]


def _moved(value: Any, random: np.random.Generator) -> Any:
    dtype = np.result_type(value)
    if dtype.kind not in "fc":
        return value
    noise = _EPSILONS * np.finfo(dtype).eps * random.uniform(-1, 1, np.shape(value))
    moved = value * (1 + noise)
    return moved.astype(dtype) if isinstance(value, np.ndarray) else type(value)(moved)


@dataclass(frozen=True)
class Verdict:
    is_right: bool
    error: float
    # The share of the elements that were compared.
    compared: float = 1


class Reference:
    def __init__(self, function: Callable[..., Any], arguments: dict[str, Any]) -> None:
        self._function = function
        self._arguments = arguments
        self._tolerance = tolerance(arguments)
        self.effects = effects(function, arguments)

    @functools.cached_property
    def _determined(self) -> list[Any]:
        """In a chaotic system, such as that of `nbody`, the early steps are."""
        random = np.random.default_rng(0)
        masks = [np.ones(each.shape, bool) for each in self.effects]
        for _ in range(_RUNS):
            moved = {name: _moved(value, random) for name, value in self._arguments.items()}
            others = effects(self._function, moved)
            for mask, own, other in zip(masks, self.effects, others, strict=True):
                mask &= np.isclose(other, own, _MARGIN * self._tolerance, 0, equal_nan=True)
        return masks

    def judge(self, found: list[Any]) -> Verdict:
        if [each.shape for each in found] != [each.shape for each in self.effects]:
            return Verdict(False, np.inf)
        error = max(map(distance, found, self.effects))
        if error <= self._tolerance:
            return Verdict(True, error)
        masks = self._determined
        triples = zip(found, self.effects, masks, strict=True)
        error = max(distance(ours[mask], theirs[mask]) for ours, theirs, mask in triples)
        compared = sum(int(mask.sum()) for mask in masks) / sum(mask.size for mask in masks)
        return Verdict(error <= self._tolerance and bool(masks[0].any()), error, compared)

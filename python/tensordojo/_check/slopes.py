"""Compares a gradient with the function's differences in a random direction."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import results
from .arithmetic import Arithmetic
from .outcome import Kind, Outcome
from .rounding import Jitter, is_complex, widened
from .trial import Effects, Trial

# As shares of each value, in the order in which they are tried.
_STEPS = (1e-6, 1e-8, 1e-4, 1e-10)
# Slopes agree within this share of the terms that they sum. By the bytes of the narrowest float.
_AGREEMENT = {8: 1e-5, 4: 5e-4, 2: 2e-2}
# How far a point is moved, to leave any kink that it is on.
_NEARBY = 1e-3
_SECOND_SEED = 3
_LEAST_SHARE = 0.05
_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Slopes:
    """A trial whose library returns the value, or None, and a gradient for each of `places`."""

    trial: Trial
    # Among the kernel's inputs.
    places: list[int]


class _Line:
    """A random one through a point."""

    def __init__(self, slopes: Slopes, point: list[Any], seed: int, places: list[int]) -> None:
        self._slopes, self._trial, self._point = slopes, slopes.trial, point
        self._is_narrow = self._trial.coarsest != np.float64
        random = np.random.default_rng(seed)
        self._direction = {at: _direction(point[at], random) for at in places}
        self.gradients = self._gradients(point)
        for at, direction in self._direction.items():
            direction[~np.isfinite(self.gradients[at])] = 0
        self._balance()
        terms = self._terms(self.gradients)
        self.claimed = sum(float(each.sum()) for each in terms)
        self._scale = math.hypot(*(float(np.linalg.norm(each)) for each in terms))
        self._tolerance = _AGREEMENT[self._trial.coarsest.itemsize] * self._scale
        self.measured: dict[float, float] = {}
        self._size = 0.0

    def moved(self, step: float, *, wide: bool) -> list[Any]:
        values = list(self._point)
        for at, direction in self._direction.items():
            old = values[at]
            new = old + step * direction
            new = new if wide else new.astype(np.result_type(old))
            values[at] = np.asarray(new) if isinstance(old, np.ndarray) else _number_like(old, new)
        return values

    def agrees(self) -> bool:
        for step in _STEPS:
            ahead, behind = (self._value(self.moved(way * step, wide=True)) for way in (1, -1))
            self.measured[step] = (ahead - behind) / (2 * step)
            self._size = max(abs(ahead), abs(behind))
            # At the smaller steps, this much would let anything agree.
            rounding = 64 * _EPSILON * self._size / max(step, _STEPS[0])
            if abs(self.measured[step] - self.claimed) <= self._tolerance + rounding < math.inf:
                return True
        return False

    def contradiction(self) -> float | None:
        """After `agrees`: the function's slope, if its differences leave no doubt about that."""
        noise, wobble = self._noise(), self._wobble()
        steps = sorted(self.measured, reverse=True)
        for larger, step in itertools.pairwise(steps):
            slope = self.measured[step]
            change, gap = abs(self.measured[larger] - slope), abs(slope - self.claimed)
            is_settled = change <= 0.01 * abs(slope) + noise / step
            is_quiet = noise / step <= 0.01 * max(abs(slope), self._size)
            stays = all(
                abs(self.measured[finer] - slope) <= min(gap, abs(slope)) / 4 + 4 * noise / finer
                for finer in steps
                if finer < step
            )
            doubt = self._tolerance + 16 * (change + wobble) + 4 * noise / step
            if is_settled and is_quiet and stays and gap > doubt:
                return slope
        return None

    def _balance(self) -> None:
        """An argument with large slopes moves less, or it would hide a fault in another's."""
        sizes = [float(np.linalg.norm(each)) for each in self._terms(self.gradients)]
        least = min(filter(None, sizes), default=0)
        for direction, size in zip(self._direction.values(), sizes, strict=True):
            direction *= max(least / size, _LEAST_SHARE) if size else 1

    def _gradients(self, point: list[Any]) -> dict[int, Any]:
        gradients = self._trial.by_library(point).returned[1:]
        return dict(zip(self._slopes.places, gradients, strict=True))

    def _terms(self, gradients: dict[int, Any]) -> list[Any]:
        return [
            np.where(direction == 0, 0, np.real(np.conj(gradients[at]) * direction))
            for at, direction in self._direction.items()
        ]

    def _value(self, point: list[Any], arithmetic: Arithmetic | None = None) -> float:
        """Narrow floats would drown a difference, so the function runs in f64."""
        if arithmetic is None and self._is_narrow:
            arithmetic = Arithmetic(is_wide=True)
        try:
            return float(self._trial.by_python(point, arithmetic).returned)
        except MemoryError:
            raise
        except Exception:
            return math.nan

    def _noise(self) -> float:
        """How far rounding moves the function's value, and then some."""
        others = [Arithmetic(seed, Jitter(seed), is_wide=True) for seed in (1, 2, 3)]
        value = self._value(self._point)
        noise = np.max([abs(self._value(self._point, each) - value) for each in others])
        return math.nan if any(each.has_fine_steps for each in others) else float(noise)

    def _wobble(self) -> float:
        """How far it moves the library's slope."""
        epsilon = float(np.finfo(self._trial.coarsest).eps)
        points = (self.moved(count * epsilon, wide=False) for count in (-4, 4, 16))
        slopes = [sum(each.sum() for each in self._terms(self._gradients(at))) for at in points]
        return float(np.max(np.abs(np.subtract(slopes, self.claimed))))


def _number_like(old: Any, new: Any) -> Any:
    return new[()] if isinstance(old, np.generic) else new.item()


def _direction(value: Any, random: np.random.Generator) -> Any:
    """Each element moves by a share of itself, so it keeps its sign. A zero moves up."""
    if is_complex(value):
        return np.asarray(
            _direction(np.abs(value), random) * np.exp(7j * random.random(np.shape(value)))
        )
    values = np.asarray(value, np.float64)
    noise = random.random(values.shape) - 0.5
    noise += np.copysign(0.5, noise)
    direction = np.where(values == 0, np.abs(noise), values * noise)
    return np.where(np.isfinite(direction), direction, 0)


def compare_gradient(slopes: Slopes, in_f64: Callable[[list[Any]], Slopes]) -> Outcome:
    """`in_f64` builds the gradient again for such inputs, with all its floats in f64."""
    trial = slopes.trial
    outcome = _compare_value(trial)
    if outcome.kind is Kind.DIFFERS:
        return outcome
    line = _Line(slopes, trial.values, 0, slopes.places)
    if reason := _difference_in_kind(slopes, line.gradients):
        return Outcome(Kind.DIFFERS, reason)
    # Wrong slopes may happen to cancel along one line.
    if line.agrees() and _Line(slopes, trial.values, _SECOND_SEED, slopes.places).agrees():
        return Outcome(Kind.AGREES)
    try:
        outcome = _compare_nearby(slopes, line)
    except (AssertionError, ValueError):
        # The function does not take the points around this one.
        return Outcome(Kind.IN_DOUBT)
    if outcome.kind is not Kind.DIFFERS or trial.coarsest == np.float64:
        return outcome
    # A narrow gradient can lose all of a slope, as where tanh has rounded to 1.
    wide = in_f64(list(map(widened, trial.values)))
    is_lost = _compare_nearby(wide, _Line(wide, wide.trial.values, 0, wide.places))
    return outcome if is_lost.kind is Kind.DIFFERS else is_lost


def _compare_value(trial: Trial) -> Outcome:
    def outputs(effects: Effects) -> results.Outputs:
        return {"result": effects.returned}

    expected = results.expected_of(trial)
    value = trial.by_library(trial.values).returned[0]
    if value is None:
        return Outcome(Kind.AGREES)
    return results.compare(trial, {"result": value}, outputs(expected), outputs)


def _difference_in_kind(slopes: Slopes, gradients: dict[int, Any]) -> str:
    for at, gradient in gradients.items():
        ours, theirs = np.asarray(gradient), np.asarray(slopes.trial.values[at])
        if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            return (
                f"the gradient in {slopes.trial.reading.inputs[at].path.label} is "
                f"{ours.dtype} of shape {ours.shape}, not {theirs.dtype} of shape {theirs.shape}"
            )
    return ""


def _compare_nearby(slopes: Slopes, through_given: _Line) -> Outcome:
    """The given point may be on a kink, where the gradient follows a rule and no difference."""
    for seed, distance in enumerate((_NEARBY, 3 * _NEARBY), 1):
        point = through_given.moved(distance, wide=False)
        line = _Line(slopes, point, seed, slopes.places)
        if line.agrees():
            return Outcome(Kind.AGREES)
        if (slope := line.contradiction()) is None:
            return Outcome(Kind.IN_DOUBT)
    labels = [
        slopes.trial.reading.inputs[at].path.label
        for at in slopes.places
        if len(slopes.places) == 1 or not _Line(slopes, point, seed, [at]).agrees()
    ]
    return Outcome(
        Kind.DIFFERS,
        f"the gradient{' in ' if labels else ''}{', '.join(labels)} gives the slope "
        f"{line.claimed:.9g} in a random direction, but Python's differences give {slope:.9g}",
    )

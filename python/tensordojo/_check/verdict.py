"""Decides whether a version may run, from as many trials as that takes, and remembers it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tensordojo._core import Error, Kernel
from tensordojo._numpy.kernel import Reading
from tensordojo._numpy.outside import is_tensor
from tensordojo._numpy.paths import Arguments

from . import smaller
from .child import in_child
from .outcome import Kind, Outcome
from .results import FunctionRaisesError
from .trial import LibraryRaisesError, as_numpy

# In the child, it reads the function for such arguments, unless it is given the reading; builds
# it, and compares, with so many seconds for each of Python's runs.
Comparison = Callable[[Arguments, Reading | None, float], Outcome]


@dataclass(frozen=True)
class _Attempt:
    seconds: float
    most_steps: int = 0
    is_smaller: bool = False

    def words(self) -> str:
        if not self.most_steps:
            return ""
        sizes = "at smaller sizes and " if self.is_smaller else ""
        return f", {sizes}with at most {self.most_steps} steps in each range"


_AS_GIVEN = _Attempt(2)
_CHEAPER = (_Attempt(2, most_steps=8), _Attempt(10, most_steps=3, is_smaller=True))
_LAST_RESORT = _Attempt(60)


def check(
    kernel: Kernel, reading: Reading, arguments: Arguments, compare: Comparison, *, unchecked: bool
) -> bool:
    """Raises Error if the library differs from the function, or cannot be compared with it.

    Returns False if both raise on these arguments, so that a later call must be compared.
    """
    built_in = reading.built_in
    compared_with = ascii([np.__version__, *built_in.descriptions, *built_in.lengths.values()])
    verdict = kernel._recall_verdict(compared_with)
    if verdict is not None:
        outcome = _from_record(verdict, reading)
    else:
        outcome = _decide(_Comparer(reading, arguments, compare), unchecked)
        if outcome.kind not in (Kind.RAISES, Kind.RAISES_ALIKE, Kind.NO_ANSWER):
            kernel._remember_verdict(compared_with, _to_record(outcome, reading))
    where = outcome.location or reading.location
    if outcome.kind is Kind.DIFFERS:
        reason = f"the compiled code differs from the Python function: {outcome.reason}"
        raise Error(where.describe(reason))
    if outcome.kind is Kind.RAISES:
        raise Error(where.describe(outcome.reason))
    if outcome.kind is Kind.NO_ANSWER:
        gap = f"the compiled code cannot be compared with the Python function: {outcome.reason}"
        if not unchecked:
            raise Error(where.describe(f"{gap}; pass unchecked=True to run it all the same"))
        warnings.warn(f"it runs unchecked: {gap}", RuntimeWarning, stacklevel=7)
    elif outcome.kind is Kind.IN_DOUBT and kernel._unchecked_because:
        doubt = "rounding or overflow decides part of this call's result"
        warnings.warn(f"{doubt}, and no check could compare that", RuntimeWarning, stacklevel=7)
    return outcome.kind is not Kind.RAISES_ALIKE


class _Comparer:
    def __init__(self, reading: Reading, arguments: Arguments, compare: Comparison) -> None:
        self._reading, self._arguments, self._compare = reading, arguments, compare
        # A forked child cannot reach a GPU.
        found = [(each.path, each.path.get(arguments)) for each in reading.inputs]
        self._tensors = [(path, as_numpy(value)) for path, value in found if is_tensor(value)]

    def __call__(self, attempt: _Attempt) -> Outcome:
        if attempt.most_steps and not attempt.is_smaller and not self._reading.built_in.ranges:
            return Outcome(Kind.NO_ANSWER)
        return in_child(lambda: self._in_child(attempt))

    def _in_child(self, attempt: _Attempt) -> Outcome:
        reading, arguments = self._reading, self._arguments
        np.seterr(all="ignore")
        if np.lib.NumpyVersion(np.__version__).major < 2:
            # Types are promoted as in NumPy 2, which the last versions of 1 can be told to do.
            vars(np)["_set_promotion_state"]("weak")
        for path, array in self._tensors:
            path.put(arguments, array)
        if attempt.is_smaller:
            smaller.take_smaller_sizes(reading, arguments)
        if attempt.most_steps:
            smaller.take_fewer_steps(reading, arguments, attempt.most_steps)
        try:
            return self._compare(
                arguments, None if attempt.most_steps else reading, attempt.seconds
            )
        except FunctionRaisesError as raised:
            return raised.outcome
        except LibraryRaisesError as raised:
            return Outcome(Kind.RAISES, str(raised))


def _decide(compare: _Comparer, unchecked: bool) -> Outcome:
    first = compare(_AS_GIVEN)
    if first.kind not in (Kind.IN_DOUBT, Kind.NO_ANSWER):
        return first
    best = first
    for attempt in _CHEAPER:
        outcome = compare(attempt)
        if outcome.kind in (Kind.AGREES, Kind.DIFFERS):
            return replace(outcome, reason=outcome.reason + attempt.words())
        if outcome.kind is Kind.IN_DOUBT:
            best = outcome
        if best.kind is Kind.IN_DOUBT:
            # Smaller sizes would make the function no less sensitive.
            return best
    return best if unchecked else compare(_LAST_RESORT)


def _to_record(outcome: Outcome, reading: Reading) -> list[str]:
    """A location is kept as a line of the kernel, since the function may move in its file."""
    lines = [at for at, line in enumerate(reading.lines) if line.location == outcome.location]
    return [outcome.kind.name, outcome.reason, *map(str, lines[:1])]


def _from_record(record: list[str], reading: Reading) -> Outcome:
    kind, reason, *places = record
    return Outcome(Kind[kind], reason, reading.lines[int(places[0])].location if places else None)

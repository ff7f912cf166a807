"""Compares what a function returns and changes with what its library does."""

import contextlib
import itertools
import re
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensordojo._numpy.errors import Location
from tensordojo._numpy.outlets import Result
from tensordojo._numpy.source import location_of
from tensordojo._numpy.values import is_number

from .arithmetic import Arithmetic
from .differences import Differences
from .outcome import Kind, Outcome
from .rounding import Jitter
from .trial import Effects, LibraryRaisesError, Trial

# A difference is real once this many runs in a row have explained no more of it. Each has an even
# chance of crossing a step that the two sides rounded to different sides of.
_PATIENCE = 16
_MOST_PROBES = 64
# A longer list of numbers is compared as one array.
_LONGEST_LIST = 64

# By label, what is to be compared of a call.
Outputs = dict[str, Any]


class FunctionRaisesError(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def flattened(label: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A container comes before its items, as the words for it."""
    if isinstance(value, dict):
        yield label, f"a dict with the keys {list(value)}"
        for key, item in value.items():
            yield from flattened(f"{label}[{key!r}]", item)
    elif isinstance(value, tuple | list):
        yield label, f"a {'list' if isinstance(value, list) else 'tuple'} of {len(value)}"
        if isinstance(value, list) and len(value) > _LONGEST_LIST and all(map(is_number, value)):
            yield f"{label}[:]", np.array(value)
            return
        for position, item in enumerate(value):
            yield from flattened(f"{label}[{position}]", item)
    else:
        yield label, value


def expected_of(trial: Trial) -> Effects:
    """What Python gives; or where the manual says that nothing raises, what goes on from there."""
    try:
        return trial.by_python(trial.values)
    except MemoryError:
        raise
    except Exception as error:
        if _library_raises(trial, type(error)):
            raise FunctionRaisesError(Outcome(Kind.RAISES_ALIKE)) from None
        try:
            return trial.by_python(trial.values, Arithmetic())
        except Exception:
            raise FunctionRaisesError(_raised(trial, error)) from None


def _library_raises(trial: Trial, kind: type[Exception]) -> bool:
    try:
        trial.by_library(trial.values)
    except LibraryRaisesError as raised:
        return raised.kind is kind
    return False


def _raised(trial: Trial, error: Exception) -> Outcome:
    frames = [
        location_of(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("numpy", "tensordojo")
    ]
    reason = f"on these arguments, the function raises {type(error).__name__}: {error}"
    return Outcome(Kind.RAISES, reason, frames[-1] if frames else None)


def compare_effects(trial: Trial) -> Outcome:
    def outputs(effects: Effects) -> Outputs:
        changed = zip(trial.reading.inputs, effects.inputs, trial.copied, strict=True)
        return dict(flattened("result", effects.returned)) | {
            f"after the call, {each.path.label}": value
            for each, value, is_copied in changed
            if is_copied
        }

    expected = outputs(expected_of(trial))
    return compare(trial, outputs(trial.by_library(trial.values)), expected, outputs)


def compare(
    trial: Trial, found: Outputs, expected: Outputs, outputs: Callable[[Effects], Outputs]
) -> Outcome:
    for label, value in expected.items():
        if reason := _difference_in_kind(trial, found.get(label), value):
            if _rounding_decides_length(trial, label, value, outputs):
                return Outcome(Kind.IN_DOUBT)
            return Outcome(Kind.DIFFERS, f"{label} {reason}", _last_written(trial, label))
    compared = {
        label: Differences(found[label], value, trial.coarsest, trial.has_overflowed)
        for label, value in expected.items()
        if _is_numeric(value)
    }
    if not _probe(trial, compared, outputs):
        return Outcome(Kind.IN_DOUBT)
    for label, differences in compared.items():
        if differences.unexplained:
            return Outcome(Kind.DIFFERS, label + differences.first(), _last_written(trial, label))
    is_loose = any(differences.is_loose for differences in compared.values())
    return Outcome(Kind.IN_DOUBT if is_loose else Kind.AGREES)


def _arithmetics(trial: Trial) -> Iterator[Arithmetic]:
    for number in range(1, _MOST_PROBES):
        if number == 2 and trial.coarsest != np.float64:
            yield Arithmetic(is_wide=True)
        yield Arithmetic(number, Jitter(number, lean={2: 1, 3: -1}.get(number, 0)))


def _rounding_decides_length(
    trial: Trial, label: str, expected: Any, outputs: Callable[[Effects], Outputs]
) -> bool:
    """As where a `while` takes a step more, or a mask picks an element that is on its edge."""

    def extent(value: Any) -> Any:
        """A list stands as the words for it."""
        return value if isinstance(value, str) else np.shape(value)

    for arithmetic in itertools.islice(_arithmetics(trial), _PATIENCE):
        with contextlib.suppress(Exception):
            if extent(outputs(trial.by_python(trial.values, arithmetic))[label]) != extent(
                expected
            ):
                return True
    return False


def _probe(
    trial: Trial, compared: dict[str, Differences], outputs: Callable[[Effects], Outputs]
) -> bool:
    """Lets other roundings explain what they can. False if the function mostly fails under them."""

    def unexplained() -> int:
        return sum(differences.unexplained for differences in compared.values())

    in_vain = failures = 0
    for arithmetic in _arithmetics(trial):
        if (before := unexplained()) == 0 or in_vain == _PATIENCE:
            break
        try:
            other = outputs(trial.by_python(trial.values, arithmetic))
            for label, differences in compared.items():
                differences.allow_for(other[label])
        except Exception:
            if (failures := failures + 1) > _PATIENCE:
                return False
        else:
            in_vain = in_vain + 1 if unexplained() == before else 0
    return True


def _is_numeric(value: Any) -> bool:
    if type(value) is int:
        return -(2**63) <= value < 2**64
    return is_number(value) or isinstance(value, np.ndarray)


def _difference_in_kind(trial: Trial, found: Any, expected: Any) -> str:
    if not _is_numeric(found) or not _is_numeric(expected):
        if found is expected or (type(found) is type(expected) and found == expected):
            return ""
        return f"is {_in_words(found)}, but Python gives {_in_words(expected)}"
    if np.shape(found) != np.shape(expected):
        return f"has the shape {np.shape(found)}, but Python gives {np.shape(expected)}"
    ours, theirs = np.asarray(found).dtype, np.asarray(expected).dtype
    if ours == theirs or (np.result_type(ours, expected) == ours and _may_widen(trial, found)):
        return ""
    return f"has the dtype {ours}, but Python gives {theirs}"


def _in_words(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    return f"{value!s:.80}"


def _may_widen(trial: Trial, found: Any) -> bool:
    """A variable that a branch or a loop gives several types has the widest on every path."""
    words = "if" if np.ndim(found) else "if|for|while|max|min"
    return any(re.search(rf"\b({words})\b", line.text) for line in trial.reading.lines)


def _last_written(trial: Trial, label: str) -> Location | None:
    reading = trial.reading
    buffers = {f"after the call, {each.path.label}": each.buffer for each in reading.inputs}
    for name, leaf in flattened("result", reading.returned):
        if isinstance(leaf, Result):
            buffers[name] = reading.results[leaf.position]
    if label not in buffers:
        return None
    starts = tuple(buffers[label].name + after for after in ("[", " ", ","))
    lines = [line for line in reading.lines if line.text.startswith(starts)]
    return lines[-1].location if lines else None

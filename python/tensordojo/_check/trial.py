"""One call, which can be made again and again in the child: by Python, or by the library."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tensordojo._core import Error
from tensordojo._numpy.kernel import Reading
from tensordojo._numpy.outside import is_tensor, mapped
from tensordojo._numpy.paths import Arguments

from .arithmetic import Arithmetic
from .child import time_limit

# Building comes before it, so this is the time for one call.
_LIBRARY_SECONDS = 60

# It takes the arguments by name and the kernel's inputs, and returns what the user gets.
Library = Callable[[Arguments, list[Any]], Any]


class LibraryRaisesError(Exception):
    def __init__(self, cause: Exception) -> None:
        is_own = isinstance(cause, Error)
        super().__init__(
            cause if is_own else f"the compiled code raises {cause!r}, but Python does not"
        )
        self.kind = type(cause)


@dataclass(frozen=True)
class Effects:
    returned: Any
    # The kernel's inputs, after the call.
    inputs: list[Any]


@dataclass
class Trial:
    function: Callable[..., Any]
    signature: inspect.Signature
    arguments: Arguments
    reading: Reading
    library: Library
    # For each of Python's runs.
    seconds: float
    # The kernel's inputs, which no run changes.
    values: list[Any] = field(init=False)
    # Until Python is seen to write another, only those that the kernel writes are copied.
    copied: list[bool] = field(init=False)
    has_overflowed: bool = False

    def __post_init__(self) -> None:
        found = [as_numpy(each.path.get(self.arguments)) for each in self.reading.inputs]
        self.copied = [bool(each.buffer.stores) for each in self.reading.inputs]
        self.values = found
        # An array that cannot be replaced is itself written, so its contents must be kept.
        for position, given in enumerate(self._placed(list(map(_read_only, found)), fill=False)):
            if self.copied[position] and given.flags.writeable:
                self.values[position] = given.copy()

    @property
    def coarsest(self) -> np.dtype[Any]:
        """The narrowest of the kernel's types of floats."""
        texts = [line.text for line in self.reading.lines] + self.reading.callees
        texts += [each.buffer.declaration() for each in self.reading.inputs]
        text = "\n".join(texts).replace("c64", "f32")
        bits = min(re.findall(r"\bf(16|32)\b", text), default="64")
        return np.dtype(f"float{bits}")

    def _has_line(self, pattern: str) -> bool:
        texts = [line.text for line in self.reading.lines] + self.reading.callees
        return any(re.search(pattern, text) for text in texts)

    @functools.cached_property
    def _has_free_phases(self) -> bool:
        return self._has_line(r"= (eigh|svd|qr)\(")

    @functools.cached_property
    def _usual_steps(self) -> dict[object, int] | None:
        """Of each `while`, without noise."""
        if not self._has_line(r"\bwhile\b"):
            return None
        plain = Arithmetic()
        with contextlib.suppress(Exception):
            self.by_python(self.values, plain)
        return plain.steps

    def by_python(self, values: list[Any], arithmetic: Arithmetic | None = None) -> Effects:
        is_plain = arithmetic is None
        if arithmetic is None and self._has_free_phases:
            arithmetic = Arithmetic()
        if arithmetic and arithmetic.is_noisy:
            arithmetic.usual_steps = self._usual_steps

        def call(_: list[Any]) -> Any:
            function = arithmetic.applied_to(self.function) if arithmetic else self.function
            bound = inspect.BoundArguments(self.signature, self.arguments)
            return function(*bound.args, **bound.kwargs)

        def note_overflow(kind: str, flag: int) -> None:
            self.has_overflowed |= is_plain

        # Rewritten functions are slower, and run only where the plain one has not settled it.
        seconds = self.seconds * (3 if arithmetic else 1)
        with time_limit(seconds), np.errstate(all="ignore", over="call", call=note_overflow):
            try:
                return self._run(arithmetic.inputs(values) if arithmetic else values, call)
            except ValueError as error:
                if "read-only" not in str(error) or all(self.copied):
                    raise
        self.copied = [True] * len(values)
        return self.by_python(values, arithmetic)

    def by_library(self, values: list[Any]) -> Effects:
        with time_limit(max(_LIBRARY_SECONDS, self.seconds)):
            try:
                return self._run(values, lambda inputs: self.library(self.arguments, inputs))
            except Exception as error:
                if values is not self.values:
                    raise
                raise LibraryRaisesError(error) from None

    def _run(self, values: list[Any], call: Callable[[list[Any]], Any]) -> Effects:
        given = [
            _copy_of(value) if is_copied else _read_only(value)
            for value, is_copied in zip(values, self.copied, strict=True)
        ]
        inputs = self._placed(given, fill=True)
        returned = call(inputs)
        after = [
            _copy_of(found) if is_copied and found is not own else found
            for found, own, is_copied in zip(inputs, given, self.copied, strict=True)
        ]
        return Effects(_with_copies(returned, inputs, after), after)

    def _placed(self, given: list[Any], *, fill: bool) -> list[Any]:
        """Puts each where the function will find it, and returns what it will find there."""
        for each, value in zip(self.reading.inputs, given, strict=True):
            each.path.put(self.arguments, value)
        inputs = [as_numpy(each.path.get(self.arguments)) for each in self.reading.inputs]
        for found, value, each in zip(inputs, given, self.reading.inputs, strict=True):
            if fill and each.buffer.stores and found is not value:
                found[...] = value
        return inputs


def as_numpy(value: Any) -> Any:
    """Tensors are compiled as arrays, so Python is given arrays too."""
    return value.detach().cpu().numpy() if is_tensor(value) else value


def _with_copies(returned: Any, inputs: list[Any], after: list[Any]) -> Any:
    """Nothing that is returned may change in a later run."""
    reused = [found for found, kept in zip(inputs, after, strict=True) if found is not kept]
    if not reused:
        return returned
    return mapped(lambda leaf: leaf.copy() if isinstance(leaf, np.ndarray) else leaf, returned)


def _read_only(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    view = value.view()
    view.flags.writeable = False
    return view


def _copy_of(value: Any) -> Any:
    """With the same strides, as they decide whether NumPy reshapes it by a view."""
    if not isinstance(value, np.ndarray):
        return value
    reaches = [(length - 1) * step for length, step in zip(value.shape, value.strides, strict=True)]
    span = sum(map(abs, reaches)) + value.itemsize
    if value.flags.forc or span < value.nbytes or 0 in value.strides:
        return value.copy(order="K")
    room, first = np.empty(span, np.uint8), -sum(min(reach, 0) for reach in reaches)
    spaced: Any = np.ndarray(value.shape, value.dtype, room, first, value.strides)
    spaced[...] = value
    return spaced

"""Compiles functions that use NumPy, and their gradients."""

import contextlib
import functools
import inspect
import operator
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

import numpy as np

# NumPy loads these at their first use. A child that was forked just then would wait for ever.
import numpy.ma
import numpy.random

from tensordojo import _core, _dynamo
from tensordojo._built import Version
from tensordojo._check import child, results, verdict
from tensordojo._check.outcome import Outcome
from tensordojo._check.trial import Trial
from tensordojo._core import Error, Kernel
from tensordojo._numpy.kernel import Reading, read_function
from tensordojo._numpy.open_sizes import History, OpenSizes
from tensordojo._numpy.outlets import filled
from tensordojo._numpy.outside import is_tensor
from tensordojo._numpy.paths import Arguments, constant
from tensordojo._numpy.source import remember_text
from tensordojo._numpy.statements import Interpreter
from tensordojo._options import parse_name, parse_options, parse_seconds

# Enough to tell two views of one array apart, unless their strides are contrived.
_OVERLAP_WORK = 100_000
# Beyond this, the least recently used is dropped. Its library stays in the cache.
_MOST_VERSIONS = 128


@dataclass(frozen=True)
class Settings:
    threads: int | None = None
    budget: float = 0
    target: str | os.PathLike[str] = "host"
    strict: bool = False
    unchecked: bool = False
    # Of open sizes.
    typical: dict[str, int] | None = None

    def options(self, name: str | None = None) -> _core.Options:
        options = parse_options(
            sizes=None,
            typical=self.typical,
            threads=self.threads,
            target=self.target,
            strict=self.strict,
            name=name,
            kernel=None,
            seed=0,
        )
        options.budget = parse_seconds(self.budget)
        # The check from the source has the user's own inputs, and the last word.
        options.unchecked = True
        return options

    def build(self, text: str, name: str) -> Kernel:
        try:
            return _core.compile_text(text.encode(), self.options(name))
        except Error as error:
            if "cannot call the library" not in str(error):
                raise
        return _core.compile_text(text.encode(), self.options(f"np_{name}"))

    def for_checking(self) -> "Settings":
        """The check's own process can reach no other machine, and no GPU."""
        return replace(self, target="host", budget=0)


# From a kernel's text and its name.
Builder = Callable[[str, str], Kernel]


class Function:
    """A compiled function. Each new kind of call compiles it again."""

    def __init__(self, function: Callable[..., Any], settings: Settings) -> None:
        if not callable(function) or not isinstance(
            inspect.unwrap(function), FunctionType | MethodType
        ):
            raise Error(f"expected a function that is written in Python, not {function!r:.80}")
        settings.options()
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._settings = settings
        self._plain = inspect.unwrap(function)
        self._signed: tuple[list[Any], inspect.Signature] | None = None
        # The most recently used comes first. It is replaced whole, so reading it takes no lock.
        self._versions: list[Version] = []
        self._history = History()
        self._lock = threading.RLock()
        _functions.add(self)
        remember_text(self._plain)

    def __get__(self, owner: object, kind: type | None = None) -> Any:
        return self if owner is None else MethodType(self, owner)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name if it has taken the function's, as a decorator does. No code goes with it."""
        name = self._plain.__qualname__
        found: Any = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (type(self), self._recipe())

    def _recipe(self) -> tuple[Any, ...]:
        return self._function, self._settings

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _dynamo.untraced(self._call, args, kwargs)

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if child.is_child() and (function := self._in_python()):
            return function(*args, **kwargs)
        arguments = self._bind(args, kwargs)
        version = self._version_for(arguments)
        return self._run(version, arguments, self._checked_inputs(version, arguments))

    def _in_python(self) -> Callable[..., Any] | None:
        """What the check runs in place of this."""
        return self._function

    def notation(self, *args: Any, **kwargs: Any) -> str:
        """The kernel for such arguments, in Dojo's notation."""
        return self._version_for(self._bind(args, kwargs)).text

    def export(self, directory: str | os.PathLike[str], /, *args: Any, **kwargs: Any) -> list[Path]:
        """Write the C library for such arguments, and return the files' paths.

        `force=True` replaces files that Dojo did not write, unless the function has a parameter of
        that name.
        """
        force = "force" not in self._signature.parameters and bool(kwargs.pop("force", False))
        arguments = self._bind(args, kwargs)
        version = self._version_for(arguments, exact=True)
        self._check(version, arguments)
        if not version.is_checked:
            raise Error(version.reading.location.describe("the function raises on these arguments"))
        return version.kernel.export(directory, force=force)

    @property
    def _signature(self) -> inspect.Signature:
        """A reloader, such as IPython's, gives a function new code and new defaults."""
        plain = self._plain
        named = plain.__kwdefaults__ or {}
        parts = [plain.__code__, plain.__defaults__, *named, *named.values(), None]
        if self._signed is None or not all(map(operator.is_, parts, self._signed[0])):
            self._signed = parts, inspect.signature(self._function)
        return self._signed[1]

    def _bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Arguments:
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as mismatch:
            raise Error(f"{self._name()}: {mismatch}") from None
        bound.apply_defaults()
        return bound.arguments

    def _name(self) -> str:
        """One that C can take."""
        name = parse_name("the function's name", self._plain.__name__).strip("<>_")
        return name if name.isascii() and name[:1].isalpha() else "function"

    def _known_version(self, arguments: Arguments, *, exact: bool) -> Version | None:
        versions = self._versions
        for version in versions:
            if not (exact and version.reading.sizes) and version.reading.suits(arguments):
                if version is not versions[0]:
                    self._put_first(version)
                return version
        return None

    def _put_first(self, version: Version) -> None:
        others = [each for each in self._versions if each is not version]
        self._versions = [version, *others][:_MOST_VERSIONS]

    def _version_for(self, arguments: Arguments, *, exact: bool = False) -> Version:
        """With `exact`, it has no open sizes."""
        if version := self._known_version(arguments, exact=exact):
            return version
        with self._lock, child.untimed():
            if version := self._known_version(arguments, exact=exact):
                return version
            reading = self._read(arguments)
            if not exact and self._may_open_sizes():
                version = self._open_version(reading, arguments)
            version = version or self._compile(reading, self._settings.build)
            self._put_first(version)
        for warning in version.kernel._warnings:
            if not warning.endswith(f"is unchecked: {version.kernel._unchecked_because}"):
                warnings.warn(warning, RuntimeWarning, stacklevel=5)
        return version

    def _may_open_sizes(self) -> bool:
        """A search is for the shapes that it was given."""
        return not self._settings.options().budget

    def _open_version(self, exact: Reading, arguments: Arguments) -> Version | None:
        """One for any lengths, if the latest builds have differed only in those."""
        types = [each.buffer.dtype for each in exact.inputs]
        kind, profile = (*exact.built_in.descriptions, *types), exact.built_in.lengths
        opened = self._history.add(kind, profile)
        if not opened:
            return None
        # Where the function needs the value of a length, it gets a build for each.
        with contextlib.suppress(Error):
            reading = self._read(arguments, opened)
            if reading.suits(arguments):
                typical = {size.name: size.get(arguments) for size in reading.sizes}
                version = self._compile(reading, replace(self._settings, typical=typical).build)
                self._check(version, arguments)
                return version
        self._history.note_failure(kind, profile, opened)
        return None

    def _read(self, arguments: Arguments, opened: OpenSizes | None = None) -> Reading:
        return read_function(
            self._function,
            self._signature,
            arguments,
            opened or {},
            needs_value=self._needs_value(),
        )

    def _needs_value(self) -> bool:
        return False

    def _compile(self, reading: Reading, build: Builder) -> Version:
        def version_of(text: str) -> Version:
            return Version(reading, text, build(text, self._name()))

        version: Version = reading.compiled(f"{self._name()}_", version_of, in_place=True)
        return version

    def _checked_inputs(self, version: Version, arguments: Arguments) -> list[Any]:
        inputs = [each.path.get(arguments) for each in version.reading.inputs]
        _refuse_overlap(version.reading, inputs)
        if not version.is_checked:
            self._check(version, arguments)
        return inputs

    def _check(self, version: Version, arguments: Arguments) -> None:
        def compare(given: Arguments, reading: Reading | None, seconds: float) -> Outcome:
            own = version
            if reading is None or not version.kernel._is_local:
                build = self._settings.for_checking().build
                own = self._compile(reading or self._read(given), build)
            return self._compare(own, given, seconds)

        with self._lock, child.untimed():
            if not version.is_checked:
                unchecked = bool(self._settings.unchecked)
                version.is_checked = verdict.check(
                    version.kernel, version.reading, arguments, compare, unchecked=unchecked
                )

    def _compare(self, version: Version, arguments: Arguments, seconds: float) -> Outcome:
        """It runs in the check's own process."""
        library = functools.partial(self._run, version)
        return results.compare_effects(
            Trial(self._function, self._signature, arguments, version.reading, library, seconds)
        )

    def _run(self, version: Version, arguments: Arguments, inputs: list[Any]) -> Any:
        return filled(version.reading.returned, version.call(arguments, inputs), arguments)

    def _inline(self, caller: Interpreter, args: list[Any], kwargs: dict[str, Any]) -> Any:
        function = caller.outside.follow(constant(self._name(), self._function), key=id(self))
        return caller.call(function, args, kwargs)


_functions: weakref.WeakSet[Function] = weakref.WeakSet()


def _renew_locks() -> None:
    """A forked child lacks the threads that held them."""
    for function in _functions:
        function._lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_locks)


def _refuse_overlap(reading: Reading, values: list[Any]) -> None:
    """The kernel would not see a change through the other name."""
    if not reading.written():
        return
    arrays = [
        value.detach().numpy() if is_tensor(value) and value.is_cpu else value for value in values
    ]
    for written, first in zip(reading.inputs, arrays, strict=True):
        for other, second in zip(reading.inputs, arrays, strict=True):
            if written.buffer.stores and other is not written and _overlap(first, second):
                reason = (
                    f"{written.path.label} is changed in place, and overlaps {other.path.label}; "
                    "pass a copy"
                )
                raise Error(reading.location.describe(reason))


def _overlap(first: Any, second: Any) -> bool:
    if is_tensor(first) and is_tensor(second):
        return bool(first.untyped_storage().data_ptr() == second.untyped_storage().data_ptr())
    if not isinstance(first, np.ndarray) or not isinstance(second, np.ndarray):
        return False
    try:
        return np.shares_memory(first, second, _OVERLAP_WORK)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def jit(
    function: Callable[..., Any] | None = None,
    *,
    threads: int | None = None,
    budget: float = 0,
    target: str | os.PathLike[str] = "host",
    strict: bool = False,
    unchecked: bool = False,
) -> Any:
    """Compile a function that uses NumPy, at its first call. It also serves as a decorator.

    The result changes its arguments in place as the function would. The keywords are those of
    `compile`. What cannot be compiled raises `Error`, with the file, the line and the reason. So
    does a new build that differs from the function itself, run on copies of the arguments.
    """
    settings = Settings(threads, budget, target, strict, unchecked)
    return (
        functools.partial(Function, settings=settings)
        if function is None
        else Function(function, settings)
    )

"""A function, read for one kind of call, as a kernel."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tensordojo._core import Error

from . import paths
from .errors import Location, NeedsValuesError, UnsupportedError
from .expressions import Scope
from .indices import Index
from .outside import BuiltIn, Input, Outside, mapped
from .paths import Arguments, Getter, Guard
from .source import location_of
from .statements import Interpreter
from .values import Array, Buffer, Selection, as_array, view_of
from .writer import Line, Writer


@dataclass(frozen=True)
class Result:
    """Stands, in what the function returns, for one of the kernel's results."""

    position: int
    like: Array


@dataclass(frozen=True)
class Unchanged:
    """Stands there for an array or an object that came from outside."""

    get: Getter


@dataclass
class Reading:
    location: Location
    inputs: list[Input]
    guards: list[Guard]
    built_in: BuiltIn
    lines: list[Line]
    callees: list[str]
    results: list[Buffer]
    # The arrays and numbers among the arguments as the function saw them, and what it returned.
    arguments: Arguments
    returned: Any

    def suits(self, arguments: Arguments) -> bool:
        try:
            return all(guard(arguments) for guard in self.guards)
        except (LookupError, AttributeError, TypeError, ValueError):
            return False

    def written(self) -> list[Input]:
        return [each for each in self.inputs if each.buffer.stores]

    def parameter_name(self, buffer: Buffer, *, in_place: bool) -> str:
        """If a written argument is to be left alone, the kernel works on a copy."""
        return buffer.name if in_place or not buffer.stores else f"{buffer.name}.given"

    def _all_lines(self, name: str, *, in_place: bool, clears: bool) -> list[Line]:
        parameters, copies = [], []
        for buffer in (each.buffer for each in self.inputs):
            given = replace(buffer, name=self.parameter_name(buffer, in_place=in_place))
            parameters.append(
                ("inout " if in_place and buffer.stores else "") + given.declaration()
            )
            if given.name != buffer.name:
                point = [f"at.i{axis}" for axis in range(len(buffer.shape))]
                at = f"[{', '.join(point)}]" if point else ""
                copies += [buffer.declaration(), f"{buffer.name}{at} = {given.name}{at}"]
        results = (
            f" -> ({', '.join(each.declaration() for each in self.results)})"
            if self.results
            else ""
        )
        head = [line for callee in self.callees for line in callee.splitlines()]
        head.append(f"kernel {name}({', '.join(parameters)}){results}:")
        body = [
            line
            for line in self.lines
            if line.declares not in self.results and (clears or not line.is_optional)
        ]
        return [
            *(Line(0, text, self.location) for text in head),
            *(Line(1, text, self.location) for text in [*copies, "pass"]),
            *body,
        ]

    def compiled(self, name: str, compile_text: Callable[[str], Any], *, in_place: bool) -> Any:
        """np.empty is cleared only if the kernel would otherwise be refused."""
        for clears in (False, True):
            lines = self._all_lines(name, in_place=in_place, clears=clears)
            try:
                return compile_text(
                    "".join(f"{'    ' * line.depth}{line.text}\n" for line in lines)
                )
            except Error as error:
                place = re.match(r"<text>:(\d+):\d+: error: (.*)", str(error))
                if place is None:
                    raise
                if clears or not any(line.is_optional for line in self.lines):
                    raise Error(lines[int(place[1]) - 1].location.describe(place[2])) from None
        raise AssertionError


class _Reader:
    def __init__(self, function: Any, arguments: Arguments, fixed: frozenset[str]) -> None:
        self._function = function
        self._plain = inspect.unwrap(function)
        code = self._plain.__code__
        self.out = Writer(location_of(code.co_filename, code.co_firstlineno))
        self._outside = Outside(self.out, arguments, fixed)
        self._names = list(arguments)
        self._results: list[Buffer] = []

    def read(self, signature: inspect.Signature) -> Reading:
        location = self.out.location
        seen = {name: self._argument(name) for name in self._names}
        bound = inspect.BoundArguments(signature, seen)
        caller = Interpreter(self.out, self._outside, Scope(self._plain, set()))
        out, outside = self.out, self._outside
        function = outside.follow(paths.constant(self._plain.__name__, self._function))
        returned = mapped(self._returned, caller.call(function, list(bound.args), bound.kwargs))
        outside.close()
        return Reading(
            location,
            outside.inputs,
            outside.guards,
            outside.built_in,
            out.lines,
            out.callees,
            self._results,
            mapped(lambda leaf: leaf if isinstance(leaf, Array) else None, seen),
            returned,
        )

    def _argument(self, name: str) -> Any:
        return self._outside.follow(paths.argument(name), is_argument=True)

    def _returned(self, value: Any) -> Any:
        if not isinstance(value, Array | Index | Selection):
            return Unchanged(self._outside.getter_of(value))
        array = as_array(value)
        buffer = array.place.buffer if array.place and array.place.is_whole else None
        if buffer and buffer.is_argument:
            return Unchanged(
                next(each.path.get for each in self._outside.inputs if each.buffer is buffer)
            )
        if buffer is None or buffer.shape != array.shape or not buffer.shape:
            if any(length.value is None for length in array.shape):
                raise UnsupportedError("the shape of a result must not depend on data")
            buffer = Buffer(self.out.fresh("result"), array.dtype, array.shape)
            self.out.define(view_of(buffer, array.shape), array)
        if buffer not in self._results:
            self._results.append(buffer)
        return Result(self._results.index(buffer), array)


def read_function(function: Any, signature: inspect.Signature, arguments: Arguments) -> Reading:
    """An integer argument stays a parameter, unless a shape or a bound needs its value."""
    fixed: frozenset[str] = frozenset()
    while True:
        reader = _Reader(function, arguments, fixed)
        location = reader.out.location
        try:
            return reader.read(signature)
        except NeedsValuesError as needed:
            fixed |= needed.arguments
        except UnsupportedError as error:
            raise Error((error.location or location).describe(str(error))) from None

"""A function, read for one kind of call, as a kernel."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tensordojo._core import Error

from . import paths
from .capacity import Capacity
from .errors import Location, NeedsValuesError, PathEndsError, Remedies, Remedy, UnsupportedError
from .expressions import Scope
from .growing import Lists
from .indices import ONE, larger
from .open_sizes import OpenSizes, Size
from .outlets import Report, Results
from .outside import BuiltIn, Input, Outside, mapped
from .paths import Arguments, Guard
from .source import location_of
from .statements import Interpreter
from .values import Array, Buffer
from .writer import Failure, Line, Writer


@dataclass
class Reading:
    """The kernel takes the sizes, the capacities, the inputs and the reports, in that order."""

    location: Location
    sizes: list[Size]
    capacities: list[str]
    inputs: list[Input]
    reports: list[Buffer]
    guards: list[Guard]
    built_in: BuiltIn
    lines: list[Line]
    callees: list[str]
    failures: list[Failure]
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
        least = {size.name: size.least for size in self.sizes} | dict.fromkeys(self.capacities, 1)
        parameters = [f"{size}: size" for size in least]
        copies = [f"require {size} >= {number}" for size, number in least.items()]
        for buffer in (each.buffer for each in self.inputs):
            given = replace(buffer, name=self.parameter_name(buffer, in_place=in_place))
            parameters.append(
                ("inout " if in_place and buffer.stores else "") + given.declaration()
            )
            if given.name != buffer.name:
                point = [f"at.i{axis}" for axis in range(len(buffer.shape))]
                at = f"[{', '.join(point)}]" if point else ""
                copies += [buffer.declaration(), f"{buffer.name}{at} = {given.name}{at}"]
        if in_place:
            parameters += [f"inout {report.declaration()}" for report in self.reports]
        else:
            copies += [report.declaration() for report in self.reports]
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
    def __init__(
        self,
        function: Any,
        arguments: Arguments,
        fixed: frozenset[str],
        opened: OpenSizes,
        remedies: Remedies,
    ) -> None:
        self._function = function
        self._plain = inspect.unwrap(function)
        code = self._plain.__code__
        self.out = Writer(location_of(code.co_filename, code.co_firstlineno), remedies)
        self._outside = Outside(self.out, arguments, fixed, opened)
        self._arguments = arguments

    def read(self, signature: inspect.Signature, *, needs_value: bool) -> Reading:
        out, outside, location = self.out, self._outside, self.out.location
        seen = {
            name: outside.follow(paths.argument(name), is_argument=True) for name in self._arguments
        }
        results = Results(out, outside)
        bound = inspect.BoundArguments(signature, seen)
        returned = self._returned(bound, results, needs_value=needs_value)
        outside.close()
        capacities = self._open_capacities()
        return Reading(
            location=location,
            sizes=outside.lengths.sizes,
            capacities=capacities,
            inputs=outside.inputs,
            reports=[report.buffer for report in out.noted(Report)],
            guards=outside.guards,
            built_in=outside.built_in,
            lines=out.lines,
            callees=out.callees,
            failures=out.noted(Failure),
            results=results.buffers,
            arguments=mapped(lambda leaf: leaf if isinstance(leaf, Array) else None, seen),
            returned=returned,
        )

    def _returned(
        self, bound: inspect.BoundArguments, results: Results, *, needs_value: bool
    ) -> Any:
        out, outside = self.out, self._outside
        caller = Interpreter(out, outside, Lists(out), Scope(self._plain, set()))
        function = outside.follow(paths.constant(self._plain.__name__, self._function))
        try:
            returned = caller.call(function, list(bound.args), bound.kwargs)
            return results.stand_in(caller.present(returned) if needs_value else returned)
        except PathEndsError:
            failures = out.noted(Failure)
        if not failures:
            raise UnsupportedError("this function never ends")
        if len(failures) > 1 or failures[0].needs_reports:
            return results.stand_in(None)
        # Every such call raises, so there is nothing to build.
        raise failures[0].exception(self._arguments, [])

    def _open_capacities(self) -> list[str]:
        """The others are stated in the kernel, since their use is known."""
        out, names = self.out, []
        for capacity in out.noted(Capacity):
            if use := capacity.use(out):
                out.lines.insert(
                    0, Line(1, f"size {capacity.name} = {larger(use, ONE)}", out.location)
                )
            else:
                names.append(capacity.name)
        return names


def read_function(
    function: Any,
    signature: inspect.Signature,
    arguments: Arguments,
    opened: OpenSizes,
    *,
    needs_value: bool,
) -> Reading:
    """An integer argument stays a parameter, unless a shape or a bound needs its value.

    With `needs_value`, a path that returns None is an error when it is taken.
    """
    fixed: frozenset[str] = frozenset()
    remedies: Remedies = {}
    tried: list[Remedies] = []
    while True:
        reader = _Reader(function, arguments, fixed, opened, remedies)
        location = reader.out.location
        try:
            return reader.read(signature, needs_value=needs_value)
        except NeedsValuesError as needed:
            fixed |= needed.arguments
        except UnsupportedError as error:
            tried.append(remedies)
            remedies = remedies | error.remedies
            if remedies in tried and any(remedy is Remedy.STORE_LIST for remedy, _ in remedies):
                remedies = {(Remedy.WRITE_OUT, None): True}
            if remedies in tried:
                raise Error((error.location or location).describe(str(error))) from None

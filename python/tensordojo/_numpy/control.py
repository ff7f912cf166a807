"""Branches and loops whose course is not known before the call."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from . import liveness
from .carriers import Carriers, buffers_in, narrowed, reason_not_to_change, twins, with_heirs
from .errors import PathEndsError, UnsupportedError
from .expressions import Scope
from .indices import Atom
from .joining import Forms, Unset
from .values import Array, Buffer
from .writer import Line, Writer

# A type can be promoted only so many times.
_MOST_ROUNDS = 12
_UNSET = Unset("")

Variables = dict[str, Any]


@dataclass(frozen=True)
class Break:
    variables: Variables
    # Where they are to be copied to their carriers.
    gap: str


@dataclass(frozen=True)
class Loop:
    # It opens the loop's block, and gives what runs the body and lists the breaks in that.
    enter: Callable[[], contextlib.AbstractContextManager[Callable[[list[Break]], None]]]
    assigned: set[str]
    # The variables that are needed at the start of a step, and after the loop.
    at_head: set[str]
    after: set[str]
    has_a_step: bool = False
    # Only a `break` leaves it.
    is_endless: bool = False


@dataclass(frozen=True)
class _Side:
    lines: list[Line]
    # None if it ends in a `break` or a `raise`.
    variables: Variables | None


@dataclass(frozen=True)
class _Plan:
    """Which of a loop's variables have carriers, and which of those pass from step to step."""

    forms: dict[str, Any]
    carried: frozenset[str]


class Control:
    """`callers` are the scopes whose variables may also refer to arrays."""

    def __init__(self, out: Writer, scope: Scope, callers: Sequence[Scope]) -> None:
        self._out = out
        self._scope = scope
        self._callers = callers
        self._age = Atom("").age

    def _visible(self, variables: Variables, live: set[str]) -> list[Buffer]:
        others = [value for scope in self._callers for value in scope.variables.values()]
        return list(
            buffers_in([*others, *(value for name, value in variables.items() if name in live)])
        )

    def branch(self, condition: Array, sides: Sequence[Callable[[], None]], live: set[str]) -> None:
        """Runs both sides, and joins the `live` variables that they leave different."""
        out, before, test = self._out, self._scope.variables, condition.element(())
        yes = self._side(f"if {test}:", condition.facts, sides[0], before)
        no = self._side("else:", (), sides[1], before)
        if yes.variables is not None and no.variables is not None:
            self._join(before, [(yes.lines, yes.variables), (no.lines, no.variables)], live)
            return
        # What follows is the rest of the side that goes on, if either does.
        ending, other = (yes, no) if yes.variables is None else (no, yes)
        head = f"if {test}:" if ending is yes else f"if not {test}:"
        out.lines += [replace(ending.lines[0], text=head), *ending.lines[1:]]
        out.lines += [replace(line, depth=line.depth - 1) for line in other.lines[1:]]
        if other.variables is None:
            raise PathEndsError
        self._scope.variables = other.variables

    def _side(self, head: str, facts: Any, run: Callable[[], None], before: Variables) -> _Side:
        out, start, end = self._out, len(self._out.lines), None
        self._scope.variables = dict(before)
        with contextlib.suppress(PathEndsError), out.block(head, facts):
            run()
            end = self._scope.variables
        lines = out.lines[start:]
        del out.lines[start:]
        return _Side(lines, end)

    def _join(
        self, before: Variables, sides: list[tuple[list[Line], Variables]], live: set[str]
    ) -> None:
        out, ends = self._out, [end for _, end in sides]
        changed = [
            name
            for name in ends[0] | ends[1]
            if any(end.get(name) is not before.get(name) for end in ends)
        ]
        finder, forms = Forms(out, self._age), {}
        for name in changed:
            values = [end.get(name, _UNSET) for end in ends]
            if name in live and not any(isinstance(value, Unset) for value in values):
                forms[name] = finder.of("the result" if name == liveness.RESULT else name, values)
        carriers = Carriers(out, forms)
        for lines, end in sides:
            with out.block(lines[0].text):
                out.lines[-1:] = lines
                copies = carriers.fill({name: end[name] for name in forms})
            _freeze(twins(copies, self._visible(end, live)))
        gone = {name: Unset(f"{name} is not set on every path") for name in changed}
        self._scope.variables = before | gone | carriers.contents(forms)

    def loop(self, loop: Loop) -> None:
        """Its body is read until the carriers' forms settle."""
        out, before = self._out, self._scope.variables
        plan = _Plan({}, frozenset())
        for _ in range(_MOST_ROUNDS):
            mark = out.mark()
            wider = self._try_loop(loop, plan)
            if wider is None:
                return
            out.take_back(mark)
            self._scope.variables, plan = before, wider
        raise UnsupportedError("the types of this loop's variables do not settle")

    def _try_loop(self, loop: Loop, plan: _Plan) -> _Plan | None:
        """Returns a new plan, if the body shows that this one will not do."""
        out, before = self._out, self._scope.variables
        carriers, carried = Carriers(out, plan.forms), sorted(plan.carried)
        firsts = carriers.fill(_set_among(before, carried))
        for name in sorted(plan.forms.keys() - _set_among(before, carried).keys()):
            carriers.clear(name)
        stores, end, lasts = len(out.stored), None, []
        breaks: list[Break] = []
        with loop.enter() as run_body:
            start = before | carriers.contents(carried)
            self._scope.variables = dict(start)
            with contextlib.suppress(PathEndsError):
                run_body(breaks)
                end = self._scope.variables
            wider = self._plan(loop, plan, before, start, end, breaks)
            if wider != plan:
                return wider
            if end is not None:
                lasts = carriers.fill(_changed(start, end, plan.carried & loop.at_head))
        self._guard_sharing(loop, stores, (before, firsts), (end or {}, lasts))
        for each in breaks:
            self._leave(loop, plan, carriers, start, each)
        if loop.is_endless and not breaks:
            raise PathEndsError
        finals = carriers.contents(plan.forms)
        if loop.has_a_step and end is not None and not breaks:
            finals = {name: narrowed(value, end[name]) for name, value in finals.items()}
        gone = {
            name: Unset(f"{name} is set in a loop, and cannot be used after it")
            for name in loop.assigned - _set_among(before, sorted(loop.at_head | loop.after)).keys()
        }
        self._scope.variables = before | gone | finals
        return None

    def _plan(
        self,
        loop: Loop,
        old: _Plan,
        before: Variables,
        start: Variables,
        end: Variables | None,
        breaks: list[Break],
    ) -> _Plan:
        """Gives a form to each live variable that the body has changed."""
        ends = [(each.variables, loop.after) for each in breaks]
        ends += [] if end is None else [(end, loop.at_head)]
        changed = {name for each, live in ends for name in _changed(start, each, live)}
        onward = set(_changed(start, end or start, loop.at_head))
        carried = old.carried | (onward if loop.is_endless else changed)
        finder, forms = Forms(self._out, self._age), {}
        for name in sorted(changed | old.forms.keys()):
            inner = [before.get(name, _UNSET), start.get(name, _UNSET)] if name in carried else []
            values = [each.get(name, _UNSET) if name in live else _UNSET for each, live in ends]
            forms[name] = finder.of(name, [*inner, *values], old.forms.get(name))
        return _Plan(forms, frozenset(carried))

    def _leave(
        self, loop: Loop, plan: _Plan, carriers: Carriers, start: Variables, at: Break
    ) -> None:
        needed = plan.forms.keys() & loop.after
        values = _changed(start, at.variables, needed & plan.carried)
        values |= _set_among(at.variables, sorted(needed - plan.carried))
        with self._out.filling(at.gap):
            copies = carriers.fill(values)
        _freeze(twins(copies, self._visible(at.variables, loop.after)))

    def _guard_sharing(
        self, loop: Loop, stores: int, entry: tuple[Variables, Any], turn: tuple[Variables, Any]
    ) -> None:
        """Each of `entry` and `turn` is the variables there, and the copies that were made."""
        lasts = turn[1]
        at_first, at_last = (
            twins(copies, self._visible(variables, loop.at_head))
            for variables, copies in (entry, turn)
        )
        shared = with_heirs(at_first | at_last, lasts)
        for buffer in self._out.stored[stores:]:
            if buffer in shared:
                raise UnsupportedError(reason_not_to_change(buffer))
        keeps_firsts = any(at_first.intersection(buffers_in([last])) for _, last in lasts)
        is_renewed = loop.has_a_step and not keeps_firsts
        _freeze(with_heirs(at_last, lasts) if is_renewed else shared)


def _set_among(variables: Variables, names: Sequence[str]) -> Variables:
    values = {name: variables.get(name, _UNSET) for name in names}
    return {name: value for name, value in values.items() if not isinstance(value, Unset)}


def _changed(start: Variables, end: Variables, live: Any) -> Variables:
    values = {name: end[name] for name in sorted(end.keys() & live)}
    values = {name: value for name, value in values.items() if value is not start.get(name, _UNSET)}
    for value in values.values():
        if isinstance(value, Unset):
            raise UnsupportedError(value.reason)
    return values


def _freeze(buffers: set[Buffer]) -> None:
    for buffer in buffers:
        buffer.frozen = reason_not_to_change(buffer)

"""Reads `for` and `while`: as loops where it can, and otherwise step by step."""

import ast
import contextlib
import enum
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol

from . import exits, iteration, liveness
from .control import Break, Control, Loop
from .errors import Location, PathEndsError, Remedy, UnsupportedError
from .expressions import Scope
from .indices import ONE, ZERO, Atom, Index
from .iteration import Iteration
from .liveness import Jumps
from .operators import truth
from .writer import Writer

# A loop that cannot stay a loop is written out, if it is no longer than this.
_MOST_UNROLLED = 64
# One that only grows a list is written out if it is no longer than this, or as a last resort.
_MOST_FOR_A_LIST = 8


class Flow(enum.Enum):
    ON = enum.auto()
    CONTINUE = enum.auto()
    BREAK = enum.auto()
    RETURN = enum.auto()


class Runner(Protocol):
    out: Writer
    scope: Scope
    captured: set[str]

    def control(self) -> Control: ...

    def evaluate(self, node: ast.expr) -> Any: ...

    def assign(self, target: ast.expr, value: Any) -> None: ...

    def execute(self, block: Sequence[ast.stmt], live: set[str]) -> Flow: ...


@dataclass(frozen=True)
class _Frame:
    """A loop that is being read."""

    node: exits.Loop
    location: Location
    # How many blocks are open around it.
    depth: int
    after: set[str]
    at_head: set[str]


class Loops:
    """Those of one call."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._out = runner.out
        # Each with its breaks so far, or None if it is being written out.
        self._open: list[tuple[_Frame, list[Break] | None]] = []

    @property
    def jumps(self) -> Jumps:
        if not self._open:
            return liveness.NO_JUMPS
        frame = self._open[-1][0]
        return Jumps(frame.after, frame.at_head)

    def rewritten(self, loop: exits.Loop) -> list[ast.stmt] | None:
        """What is to be read in its place, if anything."""
        if loop.orelse:
            return exits.without_else(loop)
        has_return = liveness.leaves_early(loop.body, ast.Return)
        if has_return and self._out.takes(Remedy.RETURN_BY_BREAK, self._out.location):
            return exits.without_return(loop)
        return None

    def run(self, loop: exits.Loop, after: set[str]) -> Flow:
        out = self._out
        if isinstance(loop, ast.While) and out.takes(Remedy.KEEP_LOOP, out.location):
            loop = exits.as_endless(loop)
        at_head = liveness.live_at_head(loop, after) | self._runner.captured
        frame = _Frame(loop, out.location, len(out.blocks), after, at_head)
        return self._for(loop, frame) if isinstance(loop, ast.For) else self._while(loop, frame)

    def leave(self) -> Flow:
        """For a `break`."""
        frame, breaks = self._open[-1]
        if breaks is None:
            if len(self._out.blocks) > frame.depth:
                _needs(Remedy.KEEP_LOOP, frame)
            return Flow.BREAK
        breaks.append(Break(dict(self._runner.scope.variables), self._out.leave_gap()))
        self._out.add("break")
        raise PathEndsError

    def leave_all(self) -> None:
        """For a `return`."""
        if self._open and len(self._out.blocks) > self._open[0][0].depth:
            _needs(Remedy.RETURN_BY_BREAK, self._open[0][0])

    def _step(self, frame: _Frame, item: Any, breaks: list[Break] | None) -> Flow:
        self._open.append((frame, breaks))
        try:
            if isinstance(frame.node, ast.For):
                self._runner.assign(frame.node.target, item)
            return self._runner.execute(frame.node.body, frame.at_head)
        finally:
            self._open.pop()
            self._out.location = frame.location

    def _unroll(self, frame: _Frame, items: Iterable[Any]) -> Flow:
        for item in items:
            flow = self._step(frame, item, None)
            if flow in (Flow.RETURN, Flow.BREAK):
                return Flow.RETURN if flow is Flow.RETURN else Flow.ON
        return Flow.ON

    def _for(self, loop: ast.For, frame: _Frame) -> Flow:
        out = self._out
        items = iteration.over(out, out.settled(self._runner.evaluate(loop.iter)))
        rest: Iterable[Any] = items
        if isinstance(items, Iteration):
            count = items.length.value
            done = self._keep_as_loop(frame, items) if count is None or count > 1 else 0
            if done == (count or 0):
                return Flow.ON
            rest = map(items.at, map(Index, range(done, count or 0)))
        if not out.takes(Remedy.KEEP_LOOP, frame.location):
            return self._unroll(frame, rest)
        # A loop of one step holds them all, so that `break` can skip the later ones.
        every = iteration.items_of(out, list(rest))
        self._write_for(frame, Iteration(ZERO, ONE, 1, lambda _: every), frame.after, each=True)
        return Flow.ON

    def _keep_as_loop(self, frame: _Frame, items: Iteration) -> int:
        """Returns how many steps that covers. Arrays that change places in each step are back in
        their own after a few, so the loop may take that many at a time."""
        count, period = items.length.value, _rotation_in(frame.node)
        has_break = liveness.leaves_early(frame.node.body, ast.Break)
        if period and count and count >= 2 * period and not has_break:
            groups = iteration.in_groups(items, period)
            if not self._attempt(lambda: self._write_for(frame, groups, frame.at_head, each=True)):
                return count - count % period
        failure = self._attempt(lambda: self._write_for(frame, items, frame.at_head, each=False))
        if failure and (count is None or count > self._most_unrolled(failure)):
            raise failure
        return 0 if failure else count or 0

    def _most_unrolled(self, failure: UnsupportedError) -> int:
        grows_a_list = any(remedy is Remedy.STORE_LIST for remedy, _ in failure.remedies)
        is_last_resort = self._out.takes(Remedy.WRITE_OUT, None)
        return _MOST_FOR_A_LIST if grows_a_list and not is_last_resort else _MOST_UNROLLED

    def _write_for(self, frame: _Frame, items: Iteration, live: set[str], *, each: bool) -> None:
        """With `each`, an item is a group of the loop's own."""
        out, node = self._out, frame.node
        assert isinstance(node, ast.For)
        is_counted = not liveness.leaves_early(node.body, ast.Break)

        @contextlib.contextmanager
        def enter() -> Iterator[Callable[[list[Break]], None]]:
            index, head = _loop_head(out, getattr(node.target, "id", "n"), items)

            def run_body(breaks: list[Break]) -> None:
                for item in items.item(index) if each else [items.item(index)]:
                    self._step(frame, item, breaks)

            runs = items.length if is_counted and items.length.is_fixed else None
            with out.block(head, runs=runs):
                yield run_body

        assigned = liveness.assigned([node.target, *node.body])
        has_a_step = is_counted and out.proves(items.length - 1)
        self._runner.control().loop(Loop(enter, assigned, live, frame.after, has_a_step))

    def _attempt(self, write: Callable[[], None]) -> UnsupportedError | None:
        scope = self._runner.scope
        mark, variables = self._out.mark(), scope.variables
        try:
            write()
        except UnsupportedError as failure:
            self._out.take_back(mark)
            scope.variables = variables
            return failure
        return None

    def _while(self, loop: ast.While, frame: _Frame) -> Flow:
        if not self._out.takes(Remedy.KEEP_LOOP, frame.location):
            return self._unroll(frame, self._known_steps(loop, frame))
        period = _rotation_in(loop)
        if not period or self._attempt(lambda: self._write_while(frame, period)):
            self._write_while(frame, 1)
        return Flow.ON

    def _known_steps(self, loop: ast.While, frame: _Frame) -> Iterator[None]:
        for _ in range(_MOST_UNROLLED):
            holds = truth(self._runner.evaluate(loop.test))
            if holds is False:
                return
            if holds is not True:
                break
            yield None
        _needs(Remedy.KEEP_LOOP, frame)

    def _write_while(self, frame: _Frame, steps: int) -> None:
        def run_body(breaks: list[Break]) -> None:
            for _ in range(steps):
                self._step(frame, None, breaks)

        @contextlib.contextmanager
        def enter() -> Iterator[Callable[[list[Break]], None]]:
            with self._out.block("while True:"):
                yield run_body

        assigned = liveness.assigned(frame.node.body)
        loop = Loop(enter, assigned, frame.at_head, frame.after, is_endless=True)
        self._runner.control().loop(loop)


def _needs(remedy: Remedy, frame: _Frame) -> NoReturn:
    raise UnsupportedError("this loop cannot be left here", {(remedy, frame.location): True})


def _loop_head(out: Writer, hint: str, items: Iteration) -> tuple[Index, str]:
    name = out.fresh(hint)
    low, high = (items.start, items.stop - 1) if items.step > 0 else (items.stop + 1, items.start)
    step = "" if items.step == 1 else f" step {items.step}"
    head = f"for {name} in {items.start}..{items.stop}{step}:"
    return Index.of(Atom(name, (low,), (high,))), head


def _rotation_in(loop: exits.Loop) -> int | None:
    """How many variables change places, if the body has a line such as `old, new = new, old`."""
    for statement in loop.body:
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Tuple):
            names = [getattr(each, "id", "") for each in statement.value.elts]
            if set(names) == liveness.assigned(statement.targets):
                return len(names)
    return None

"""Branches and loops whose course is not known before the call."""

import ast
import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from . import joining, liveness
from .errors import UnsupportedError
from .expressions import Scope
from .indices import Atom, Index
from .iteration import Iteration
from .joining import Unset
from .values import Array, Buffer
from .writer import Line, Writer

# A type can be promoted only so many times.
_MOST_ROUNDS = 8


class Control:
    """`callers` are the scopes whose variables may also refer to arrays."""

    def __init__(self, out: Writer, scope: Scope, callers: Sequence[Scope]) -> None:
        self._out = out
        self._scope = scope
        self._callers = callers

    def _visible(self, variables: dict[str, Any], live: set[str]) -> list[Buffer]:
        others = [value for scope in self._callers for value in scope.variables.values()]
        return list(
            joining.buffers_in(
                [*others, *(value for name, value in variables.items() if name in live)]
            )
        )

    def branch(self, condition: Array, sides: Sequence[Callable[[], None]], live: set[str]) -> None:
        """Runs both sides, and joins the `live` variables that they leave different."""
        out, before = self._out, self._scope.variables
        heads = [f"if {condition.element(())}:", "else:"]
        start = len(out.lines)
        blocks: list[list[Line]] = []
        ends: list[dict[str, Any]] = []
        for head, side, facts in zip(heads, sides, [condition.facts, ()], strict=True):
            self._scope.variables = dict(before)
            with out.block(head, facts):
                side()
            blocks.append(out.lines[start:])
            del out.lines[start:]
            ends.append(self._scope.variables)
        changed = [
            name
            for name in ends[0] | ends[1]
            if any(end.get(name) is not before.get(name) for end in ends)
        ]
        carriers = {}
        for name in changed:
            values = [end.get(name, Unset("")) for end in ends]
            if name in live and not any(isinstance(value, Unset) for value in values):
                label = "the result" if name == liveness.RESULT else name
                carriers[name] = joining.make_carrier(out, name, joining.form_of(label, values))
        for head, block, end in zip(heads, blocks, ends, strict=True):
            copies = [
                pair
                for name, carrier in carriers.items()
                for pair in joining.pairs(carrier, end[name])
            ]
            with out.block(head):
                out.lines[-1:] = block
                joining.copy_all(out, copies)
            _freeze(joining.twins(copies, self._visible(end, live)))
        self._scope.variables = before | {
            name: Unset(f"{name} is not set on every path") for name in changed
        }
        self._scope.variables |= {
            name: joining.contents(out, carrier, name) for name, carrier in carriers.items()
        }

    def loop(
        self, node: ast.For, items: Iteration, step: Callable[[Any], None], after: set[str]
    ) -> None:
        """`step` runs the body on an item. It runs until the carriers' types settle."""
        out, before = self._out, self._scope.variables
        live = liveness.live_at_head(node, after)
        assigned = sorted(liveness.assigned([node.target, *node.body]))
        known = {
            name: [before[name]]
            for name in assigned
            if name in live and not isinstance(before.get(name, Unset("")), Unset)
        }
        forms: dict[str, Any] = {}
        for _ in range(_MOST_ROUNDS):
            mark = out.mark()
            carriers = {name: joining.make_carrier(out, name, form) for name, form in forms.items()}
            if self._try_loop(node, items, step, carriers, known, forms, live):
                break
            out.take_back(mark)
            self._scope.variables = before
        else:
            raise UnsupportedError("the types of this loop's variables do not settle")
        gone = {
            name: Unset(f"{name} is set in a loop, and cannot be used after it")
            for name in assigned
            if name not in known
        }
        finals = {name: joining.contents(out, carrier, name) for name, carrier in carriers.items()}
        if out.proves(items.length - 1):
            end = self._scope.variables
            finals = {name: joining.narrowed(value, end[name]) for name, value in finals.items()}
        self._scope.variables = before | gone | finals

    def _try_loop(
        self,
        node: ast.For,
        items: Iteration,
        step: Callable[[Any], None],
        carriers: dict[str, Any],
        known: dict[str, list[Any]],
        forms: dict[str, Any],
        live: set[str],
    ) -> bool:
        """False if the body showed that `forms` must change."""
        out, before = self._out, self._scope.variables
        firsts = [
            pair
            for name in carriers
            if name in known
            for pair in joining.pairs(carriers[name], before[name])
        ]
        joining.copy_all(out, firsts)
        for name in carriers.keys() - known.keys():
            for carrier, _ in joining.pairs(carriers[name], carriers[name]):
                out.define(carrier, replace(carrier, element=lambda _: "0"))
        stores = len(out.stored)
        index, head = _loop_head(out, getattr(node.target, "id", "n"), items)
        with out.block(head):
            start = before | {
                name: joining.contents(out, carrier, name) for name, carrier in carriers.items()
            }
            self._scope.variables = dict(start)
            step(items.item(index))
            end = self._scope.variables
            if _widen(forms, start, end, known, live):
                return False
            lasts = [
                pair
                for name, carrier in carriers.items()
                for pair in joining.pairs(carrier, end[name])
            ]
            joining.copy_all(out, lasts)
        at_first = joining.twins(firsts, self._visible(before, live))
        at_last = joining.twins(lasts, self._visible(end, live))
        shared = joining.with_heirs(at_first | at_last, lasts)
        for buffer in out.stored[stores:]:
            if buffer in shared:
                raise UnsupportedError(joining.reason_not_to_change(buffer))
        keeps_firsts = any(at_first.intersection(joining.buffers_in([last])) for _, last in lasts)
        is_renewed = out.proves(items.length - 1) and not keeps_firsts
        _freeze(joining.with_heirs(at_last, lasts) if is_renewed else shared)
        return True


def _widen(
    forms: dict[str, Any],
    start: dict[str, Any],
    end: dict[str, Any],
    known: dict[str, list[Any]],
    live: set[str],
) -> bool:
    """Gives a form to each live variable that the body has changed. Returns whether any is new."""
    earlier = dict(forms)
    for name in sorted(live & end.keys()):
        if end[name] is start.get(name):
            continue
        if isinstance(end[name], Unset):
            raise UnsupportedError(end[name].reason)
        values = [*known.get(name, []), *([start[name]] if name in forms else []), end[name]]
        forms[name] = joining.form_of(name, values)
    return forms != earlier


def _freeze(buffers: set[Buffer]) -> None:
    for buffer in buffers:
        buffer.frozen = joining.reason_not_to_change(buffer)


def _loop_head(out: Writer, hint: str, items: Iteration) -> tuple[Index, str]:
    name = out.fresh(hint)
    low, high = (items.start, items.stop - 1) if items.step > 0 else (items.stop + 1, items.start)
    step = "" if items.step == 1 else f" step {items.step}"
    return Index.of(
        Atom(name, (low,), (high,))
    ), f"for {name} in {items.start}..{items.stop}{step}:"


def rotation_in(loop: ast.For) -> int | None:
    """How many variables change places, if the body has a line such as `old, new = new, old`."""
    for statement in loop.body:
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Tuple):
            names = [getattr(each, "id", "") for each in statement.value.elts]
            if set(names) == liveness.assigned(statement.targets):
                return len(names)
    return None


def without_break(loop: ast.For) -> list[ast.stmt]:
    """A flag makes every later step do nothing."""
    flag = f"%stopped{loop.lineno}"

    def set_flag(value: bool) -> ast.stmt:
        return ast.Assign([ast.Name(flag, ast.Store())], ast.Constant(value), lineno=loop.lineno)

    def unless_stopped(body: list[ast.stmt]) -> ast.stmt:
        return ast.If(ast.Name(flag, ast.Load()), [], body, lineno=loop.lineno)

    def rewritten(block: list[ast.stmt]) -> list[ast.stmt]:
        result: list[ast.stmt] = []
        for statement in block:
            if isinstance(statement, ast.Break):
                result += [set_flag(True), ast.Continue(lineno=statement.lineno)]
            elif isinstance(statement, ast.If):
                result.append(
                    ast.If(
                        statement.test,
                        rewritten(statement.body),
                        rewritten(statement.orelse),
                        lineno=statement.lineno,
                    )
                )
            else:
                result.append(statement)
        return result

    plain = copy.copy(loop)
    item = f"%item{loop.lineno}"
    plain.target, plain.orelse = ast.Name(item, ast.Store()), []
    taking = ast.Assign([loop.target], ast.Name(item, ast.Load()), lineno=loop.lineno)
    plain.body = [unless_stopped([taking, *rewritten(loop.body)])]
    return [set_flag(False), plain, unless_stopped(loop.orelse)]

"""Rewrites a loop so that it is left only by its end or by `break`."""

import ast
import copy
from collections.abc import Callable

from . import liveness

Loop = ast.For | ast.While


def _set(name: str, value: ast.expr | bool | None, line: int) -> ast.stmt:
    given = value if isinstance(value, ast.expr) else ast.Constant(value)
    return ast.Assign([ast.Name(name, ast.Store())], given, lineno=line)


def _if_set(name: str, yes: list[ast.stmt], no: list[ast.stmt], line: int) -> ast.stmt:
    return ast.If(ast.Name(name, ast.Load()), yes, no, lineno=line)


def _replaced(
    block: list[ast.stmt], change: Callable[[ast.stmt], list[ast.stmt]]
) -> list[ast.stmt]:
    """It reaches into branches, but not into inner loops."""
    result: list[ast.stmt] = []
    for statement in block:
        if not isinstance(statement, ast.If | ast.With):
            result += change(statement)
            continue
        result.append(twin := copy.copy(statement))
        twin.body = _replaced(statement.body, change)
        if isinstance(twin, ast.If):
            twin.orelse = _replaced(twin.orelse, change)
    return result


def _with_body(loop: Loop, body: list[ast.stmt]) -> Loop:
    twin = copy.copy(loop)
    twin.body, twin.orelse = body, []
    return twin


def without_else(loop: Loop) -> list[ast.stmt]:
    if not liveness.leaves_early(loop.body, ast.Break):
        return [_with_body(loop, loop.body), *loop.orelse]
    flag, line = f"%stopped{loop.lineno}", loop.lineno

    def change(statement: ast.stmt) -> list[ast.stmt]:
        if isinstance(statement, Loop) and statement.orelse:
            # A `break` in its `else` leaves this loop.
            return _replaced(without_else(statement), change)
        is_break = isinstance(statement, ast.Break)
        return [_set(flag, True, line), statement] if is_break else [statement]

    plain = _with_body(loop, _replaced(loop.body, change))
    return [_set(flag, False, line), plain, _if_set(flag, [], loop.orelse, line)]


def without_return(loop: Loop) -> list[ast.stmt]:
    """Of one that has no `else`."""
    flag, value, line = f"%returned{loop.lineno}", f"%value{loop.lineno}", loop.lineno

    def change(statement: ast.stmt) -> list[ast.stmt]:
        own = statement.lineno
        if isinstance(statement, ast.Return):
            return [_set(value, statement.value, own), _set(flag, True, own), ast.Break(lineno=own)]
        if isinstance(statement, Loop) and statement.orelse:
            return _replaced(without_else(statement), change)
        if isinstance(statement, Loop) and liveness.leaves_early([statement], ast.Return):
            return _replaced(without_return(statement), change)
        return [statement]

    plain = _with_body(loop, _replaced(loop.body, change))
    leave = ast.Return(ast.Name(value, ast.Load()), lineno=line)
    return [_set(flag, False, line), plain, _if_set(flag, [leave], [], line)]


def as_endless(loop: ast.While) -> ast.While:
    """Its test may need statements, so it moves into the body."""
    if liveness.is_endless(loop):
        return loop
    test = ast.If(loop.test, [], [ast.Break(lineno=loop.lineno)], lineno=loop.lineno)
    return ast.While(ast.Constant(True), [test, *loop.body], [], lineno=loop.lineno)

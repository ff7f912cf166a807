"""Which variables a piece of code sets, and which it needs."""

import ast
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

RESULT = "%result"
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.GeneratorExp)


def own_nodes(
    nodes: Iterable[ast.AST], barriers: tuple[type[ast.AST], ...] = _SCOPES
) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        if not isinstance(node, barriers):
            yield from own_nodes(ast.iter_child_nodes(node), barriers)


def assigned(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in own_nodes(nodes):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef):
            names.add(node.name)
    return names


def reads(*nodes: ast.AST) -> set[str]:
    every = [node for top in nodes for node in ast.walk(top)]
    loaded = [
        node for node in every if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    ]
    updated = [node.target for node in every if isinstance(node, ast.AugAssign)]
    return {node.id for node in (*loaded, *updated) if isinstance(node, ast.Name)}


def captured(nodes: Iterable[ast.AST]) -> set[str]:
    """What inner functions and generators in variables read, which they may do at any time."""
    every = list(own_nodes(nodes))
    functions = [node for node in every if isinstance(node, ast.FunctionDef | ast.Lambda)]
    values = [node.value for node in every if isinstance(node, ast.Assign)]
    generators = [value for value in values if isinstance(value, ast.GeneratorExp)]
    return reads(*functions, *generators)


def leaves_early(nodes: Iterable[ast.AST], *kinds: type[ast.AST]) -> bool:
    """A `continue` or `break` counts only outside inner loops."""
    barriers = _SCOPES if kinds == (ast.Return,) else (*_SCOPES, ast.For, ast.While)
    return any(isinstance(node, kinds) for node in own_nodes(nodes, barriers))


@dataclass(frozen=True)
class Jumps:
    """What is needed where a `break` leads, and where a `continue` does."""

    after: Set[str] = frozenset()
    at_head: Set[str] = frozenset()


NO_JUMPS = Jumps()


def is_endless(loop: ast.For | ast.While) -> bool:
    test = getattr(loop, "test", None)
    return isinstance(test, ast.Constant) and bool(test.value)


def live_at_head(loop: ast.For | ast.While, after: set[str]) -> set[str]:
    in_body = live_before(loop.body, set(), Jumps(after))
    if isinstance(loop, ast.For):
        return after | (in_body - assigned([loop.target]))
    return in_body if is_endless(loop) else after | reads(loop.test) | in_body


def live_before(block: Sequence[ast.stmt], after: set[str], jumps: Jumps = NO_JUMPS) -> set[str]:
    live = set(after)
    for statement in reversed(block):
        if isinstance(statement, ast.If):
            live = (
                reads(statement.test)
                | live_before(statement.body, live, jumps)
                | live_before(statement.orelse, live, jumps)
            )
        elif isinstance(statement, ast.For | ast.While):
            at_head = live_at_head(statement, live | live_before(statement.orelse, live, jumps))
            live = at_head | (reads(statement.iter) if isinstance(statement, ast.For) else set())
        elif isinstance(statement, ast.With):
            live = reads(*statement.items) | live_before(statement.body, live, jumps)
        elif isinstance(statement, ast.Continue | ast.Break):
            live = set(jumps.after if isinstance(statement, ast.Break) else jumps.at_head)
        elif isinstance(statement, ast.Assign):
            live = (live - assigned(statement.targets)) | reads(statement)
        else:
            live |= reads(statement)
    return live

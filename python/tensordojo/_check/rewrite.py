"""Copies of the user's functions that hand each operation to an `Arithmetic`."""

import ast
import builtins
import copy
import functools
from types import CodeType, FunctionType
from typing import Any

from tensordojo._numpy.errors import UnsupportedError
from tensordojo._numpy.source import codes_in, definition_of

# The copies find the arithmetic under this name among the builtins.
_HOOK = "_dojo_arithmetic_"


def _handed(method: str, *operands: ast.expr) -> ast.Call:
    hook = ast.Attribute(ast.Name(_HOOK, ast.Load()), method, ast.Load())
    return ast.Call(hook, list(operands), [])


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        self._file = file

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        name = ast.Constant(type(node.op).__name__)
        return _handed("operate", name, self.visit(node.left), self.visit(node.right))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if len(node.ops) > 1 or not isinstance(node.ops[0], ast.Eq | ast.NotEq):
            return node
        name = ast.Constant(type(node.ops[0]).__name__)
        return _handed("compare", name, node.left, node.comparators[0])

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        return ast.Call(_handed("wrap", node.func), node.args, node.keywords)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        is_read = isinstance(node.ctx, ast.Load)
        return _handed("attribute", node.value, ast.Constant(node.attr)) if is_read else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value = _handed("target", node.value)
        return node

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        """The arithmetic counts its steps, and may stop it."""
        self.generic_visit(node)
        name = f"{_HOOK}turns_{node.lineno}"
        start = _handed("turns", ast.Constant(f"{self._file}:{node.lineno}"))
        turn = ast.Attribute(ast.Name(name, ast.Load()), "__next__", ast.Load())
        node.test = ast.BoolOp(ast.And(), [ast.Call(turn, [], []), node.test])
        return [ast.Assign([ast.Name(name, ast.Store())], start), node]

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        old: Any = copy.deepcopy(node.target)
        old.ctx = ast.Load()
        name = ast.Constant(type(node.op).__name__)
        new = _handed("update", name, self.visit(old), self.visit(node.value))
        return ast.copy_location(ast.Assign([self.visit(node.target)], new), node)


@functools.cache
def _rewritten_code(function: FunctionType) -> CodeType:
    code = function.__code__
    node = _Rewriter(code.co_filename).visit(copy.deepcopy(definition_of(function)))
    # Its free variables stay free if another function is around it.
    module = ast.parse(f"def around({', '.join(code.co_freevars)}): pass")
    around: Any = module.body[0]
    if isinstance(node, ast.FunctionDef):
        node.name, node.decorator_list = f"{_HOOK}copy", []
    around.body = [node if isinstance(node, ast.FunctionDef) else ast.Expr(node)]
    for each in ast.walk(module):
        each.lineno = each.end_lineno = 1  # type: ignore[attr-defined]
        each.col_offset = each.end_col_offset = 0  # type: ignore[attr-defined]
    outer = next(codes_in(compile(module, _HOOK, "exec", dont_inherit=True)))
    # Lambdas among its defaults come before it.
    return [each for each in outer.co_consts if isinstance(each, CodeType)][-1]


def rewritten(function: FunctionType) -> FunctionType:
    """It shares the function's variables. One that has no source is left as it is."""
    if function.__code__.co_filename == _HOOK:
        return function
    try:
        code = _rewritten_code(function)
    except UnsupportedError:
        return function
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in code.co_freevars)
    twin = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def hand_operations_to(arithmetic: object) -> None:
    setattr(builtins, _HOOK, arithmetic)

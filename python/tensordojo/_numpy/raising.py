"""`raise` and `assert`. The kernel only says which was reached, and Python makes the exception."""

import ast
import copy
from typing import Any, NoReturn

from .errors import MISTAKES, PathEndsError, UnsupportedError
from .expressions import Evaluator
from .outlets import Report, Reports, filled
from .paths import Arguments

_WITH_OWN_NAMES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LONGEST_TEXT = 200


class _Splitter(ast.NodeTransformer):
    """Evaluates the largest parts of an expression that it can, and leaves names for them."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._reports = Reports(evaluator.out, evaluator.outside)
        self.parts: dict[str, Any] = {}

    def visit(self, node: ast.AST) -> Any:
        is_syntax = isinstance(
            node, ast.Constant | ast.JoinedStr | ast.FormattedValue | ast.Starred
        )
        if is_syntax or not isinstance(node, ast.expr):
            return self.generic_visit(node)
        out = self._evaluator.out
        mark, location = out.mark(), out.location
        try:
            part = self._reports.stand_in(self._evaluator.evaluate(node))
        except (UnsupportedError, *MISTAKES) as error:
            if getattr(error, "remedies", None) or isinstance(node, (ast.Name, *_WITH_OWN_NAMES)):
                raise
            out.take_back(mark)
            out.location = location
            return self.generic_visit(node)
        name = f"part{len(self.parts)}"
        self.parts[name] = part
        return ast.Name(name, ast.Load())


def write_raise(evaluator: Evaluator, exception: ast.expr) -> NoReturn:
    out, splitter = evaluator.out, _Splitter(evaluator)
    reports = len(out.noted(Report))
    tree = ast.Expression(splitter.visit(copy.deepcopy(exception)))
    for node in ast.walk(tree):
        node.lineno = node.end_lineno = out.location.line  # type: ignore[attr-defined]
        node.col_offset = node.end_col_offset = 0  # type: ignore[attr-defined]
    code, parts = compile(tree, out.location.file, "eval"), splitter.parts

    def make(arguments: Arguments, reported: list[Any]) -> Any:
        return eval(code, filled(parts, [each[()] for each in reported], arguments))

    text = ast.unparse(exception)[:_LONGEST_TEXT]
    out.fail(text, make, needs_reports=len(out.noted(Report)) > reports)
    raise PathEndsError


def as_raise(statement: ast.Assert) -> ast.stmt:
    kind, line = ast.Name("AssertionError", ast.Load()), statement.lineno
    exception = ast.Call(kind, [statement.msg] if statement.msg else [], [])
    return ast.If(statement.test, [], [ast.Raise(exception, lineno=line)], lineno=line)

"""Finds the syntax tree of a function."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from .errors import Location, UnsupportedError

Definition = ast.FunctionDef | ast.Lambda


def location_of(file: str, line: int) -> Location:
    return Location(file, line, linecache.getline(file, line).strip())


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant


def _fingerprint(code: CodeType) -> tuple[set[str], set[str]]:
    """Its names and numbers, which do not depend on the scope that it was compiled in."""
    names = {*code.co_names, *code.co_varnames, *code.co_freevars, *code.co_cellvars}
    numbers = {repr(each) for each in code.co_consts if isinstance(each, int | float)}
    for inner in _codes_in(code):
        more_names, more_numbers = _fingerprint(inner)
        names, numbers = names | more_names, numbers | more_numbers
    return names, numbers


def _compiled(node: Definition) -> CodeType:
    statement: Any = (
        node if isinstance(node, ast.FunctionDef) else ast.copy_location(ast.Expr(node), node)
    )
    module = compile(ast.Module([statement], []), "", "exec", dont_inherit=True)
    return list(_codes_in(module))[-1]


def _candidates(code: CodeType) -> list[Definition]:
    if code.co_name == "<lambda>":
        nodes = ast.walk(ast.parse("".join(inspect.findsource(code)[0])))
        return [
            node
            for node in nodes
            if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno
        ]
    lines, first = inspect.getsourcelines(code)
    is_indented = lines[0][0].isspace()
    tree = ast.parse(("if True:\n" if is_indented else "") + "".join(lines))
    ast.increment_lineno(tree, first - 1 - is_indented)
    found: list[Definition] = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    return found[:1]


def definition_of(function: FunctionType) -> Definition:
    code = function.__code__
    try:
        found = _candidates(code)
        # pytest rewrites a function that asserts.
        if not any(name.startswith("@py") for name in code.co_varnames):
            found = [node for node in found if _fingerprint(_compiled(node)) == _fingerprint(code)]
    except (OSError, SyntaxError, IndexError) as error:
        raise UnsupportedError(
            f"cannot read the source of {code.co_name} ({error}); define it in a file or a notebook"
        ) from None
    if len(found) > 1:
        found = [node for node in found if _compiled(node).co_code == code.co_code]
    if len(found) != 1:
        reason = "its file has changed since it was imported, or it is not a plain function"
        if code.co_name == "<lambda>":
            reason += ", or it shares its line with one like it"
        raise UnsupportedError(f"cannot find the source of {code.co_name}: {reason}")
    return found[0]

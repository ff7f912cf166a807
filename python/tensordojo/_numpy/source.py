"""Finds the syntax tree of a function.

A file may have been edited since it was imported. So text counts as a function's source only if it
compiles to the code that Python runs.
"""

import __future__

import ast
import contextlib
import functools
import inspect
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from tensordojo._quiet import without_warnings

from .errors import Location, UnsupportedError

Definition = ast.FunctionDef | ast.Lambda

_FUTURE = __future__.annotations.compiler_flag
# No file is this long.
_UNUSED_LINE = 10**8

# By file: its text when one of its functions was last given to Dojo.
_earlier_texts: dict[str, str] = {}


def location_of(file: str, line: int) -> Location:
    return Location(file, line, linecache.getline(file, line).strip())


def remember_text(function: FunctionType) -> None:
    """A decorator runs at import, so this outlives an edit that comes before the first call."""
    file = function.__code__.co_filename
    if text := "".join(linecache.getlines(file, function.__globals__)):
        _earlier_texts[file] = text


def fingerprint(constant: Any) -> str:
    """Of code: all that decides what it does, and nothing of where it stands."""
    if isinstance(constant, tuple):
        return f"({', '.join(map(fingerprint, constant))})"
    if isinstance(constant, frozenset):
        return f"{{{', '.join(sorted(map(fingerprint, constant)))}}}"
    if not isinstance(constant, CodeType):
        return repr(constant)
    parts = """name code consts names varnames freevars cellvars exceptiontable argcount
    posonlyargcount kwonlyargcount"""
    starred = constant.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return fingerprint((starred, *(getattr(constant, f"co_{part}", "") for part in parts.split())))


def codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from codes_in(constant)


def _first_line(node: Definition) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])


def _compiled(statements: list[ast.stmt], flags: int) -> list[CodeType]:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    module = compile(ast.Module(statements, []), "", "exec", flags, dont_inherit=True)
    return list(codes_in(module))


def _definitions(tree: ast.AST, name: str) -> list[Definition]:
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, Definition) and getattr(node, "name", "<lambda>") == name
    ]


def _compiles_to(code: CodeType, node: Definition, statements: list[ast.stmt]) -> bool:
    """A lambda is moved to a line of its own meanwhile, to tell it from those beside it."""
    line = node.lineno
    if isinstance(node, ast.Lambda):
        node.lineno = node.end_lineno = _UNUSED_LINE
        node.col_offset = node.end_col_offset = 0
    first = _first_line(node)
    codes = _compiled(statements, code.co_flags & _FUTURE)
    if isinstance(node, ast.Lambda):
        node.lineno = node.end_lineno = line
    wanted = fingerprint(code)
    return any(each.co_firstlineno == first and fingerprint(each) == wanted for each in codes)


def _is_rewritten(code: CodeType, node: Definition) -> bool:
    """pytest rewrites a function that asserts. The check from the source stands in for this one."""
    names = [name for each in [code, *codes_in(code)] for name in each.co_varnames]
    return any(name.startswith("@py") for name in names) and (
        _first_line(node) == code.co_firstlineno
    )


@functools.lru_cache(maxsize=256)
def _find(code: CodeType, text: str) -> Definition | None:
    module = ast.parse(text)
    candidates = [
        (node, statement)
        for statement in module.body
        for node in _definitions(statement, code.co_name)
    ]
    candidates.sort(key=lambda pair: abs(_first_line(pair[0]) - code.co_firstlineno))
    imports = [each for each in module.body if isinstance(each, ast.Import | ast.ImportFrom)]
    for node, statement in candidates:
        # Imports change how calls compile, and a notebook compiles each statement by itself.
        contexts = ([*imports, statement], [statement], module.body)
        if _is_rewritten(code, node) or any(_compiles_to(code, node, each) for each in contexts):
            return node
    return None


def _texts(function: FunctionType) -> Iterator[str]:
    file = function.__code__.co_filename
    yield "".join(linecache.getlines(file, function.__globals__))
    yield _earlier_texts.get(file, "")
    linecache.checkcache(file)
    yield "".join(linecache.getlines(file, function.__globals__))
    with contextlib.suppress(OSError):
        yield "".join(inspect.findsource(function.__code__)[0])


def definition_of(function: FunctionType) -> Definition:
    """The tree is shared, and must not be changed."""
    code, has_text = function.__code__, False
    for text in filter(None, _texts(function)):
        has_text = True
        with without_warnings(), contextlib.suppress(SyntaxError, ValueError):
            if found := _find(code, text):
                return found
    if not has_text:
        raise UnsupportedError(
            f"cannot read the source of {code.co_name}; define it in a file or a notebook"
        )
    raise UnsupportedError(
        f"cannot find the source of {code.co_name}: its file has changed since it was imported, "
        "or it is not a plain function"
    )

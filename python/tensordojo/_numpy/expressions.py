"""Evaluates expressions, and writes what they compute."""

import ast
import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

import numpy as np

from . import attributes, choices, indexing, iteration, library, lists, liveness
from .errors import PathEndsError, UnsupportedError
from .growing import Lists, StoredList
from .indices import Index
from .joining import Unset
from .operators import is_known, joined, negated, operate, truth
from .outside import Outside, is_users
from .source import Definition
from .values import BOOL, Array, Maybe, Selection, as_array, is_number
from .writer import Writer


@dataclass
class Scope:
    """One call's variables. `function` is the outermost one around it, which has the globals."""

    function: FunctionType
    own_names: set[str]
    enclosing: "Scope | None" = None
    variables: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class InnerFunction:
    definition: Definition
    scope: Scope
    defaults: dict[str, Any]


class Evaluator(ABC):
    def __init__(self, out: Writer, outside: Outside, made: Lists, scope: Scope) -> None:
        # The expressions of which only the low bits are used, as in a hash.
        self._modular: set[ast.AST] = set()
        self.out = out
        self.outside = out.caller = outside
        self.lists = made
        self.scope = scope

    @abstractmethod
    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Any) -> None: ...

    @abstractmethod
    def choose(self, condition: Array, yes: ast.expr, no: ast.expr) -> Any:
        """Evaluates one of two expressions in a branch of its own."""

    def evaluate(self, node: ast.expr) -> Any:
        value = self.evaluate_or_none(node)
        return (
            tuple(map(self.present, value)) if isinstance(node, ast.Tuple) else self.present(value)
        )

    def present(self, value: Any) -> Any:
        """What may be None is used as if it were not."""
        if not isinstance(value, Maybe):
            return value
        reason = "a value that is None here can only be tested with `is`, passed on or returned"
        self.out.refuse_if(value.is_none.element(()), reason)
        return value.value

    def evaluate_or_none(self, node: ast.expr) -> Any:
        method = getattr(self, f"_{type(node).__name__.lower()}", None)
        if method is None:
            raise UnsupportedError(f"`{ast.unparse(node)}` is not supported")
        return method(node)

    def evaluate_all(self, nodes: Sequence[ast.expr], *, or_none: bool = False) -> list[Any]:
        """What comes before a call of the user's is stored, as that may change what it reads."""
        evaluate = self.evaluate_or_none if or_none else self.evaluate
        values: list[Any] = []
        for node in nodes:
            if self.may_store(node):
                values = [self.out.settled(value) for value in values]
            if isinstance(node, ast.Starred):
                values += iteration.items_of(self.out, self.evaluate(node.value))
            else:
                values.append(evaluate(node))
        return values

    def may_store(self, node: ast.expr) -> bool:
        return any(self._may_change(each) for each in ast.walk(node) if isinstance(each, ast.Call))

    def _may_change(self, call: ast.Call) -> bool:
        """Only NumPy's functions and an array's methods are known not to, unless given `out`."""
        function = call.func
        if any(word.arg in ("out", "copy", None) for word in call.keywords):
            return True
        if not isinstance(function, ast.Attribute):
            return getattr(function, "id", "") not in ("max", "min", "abs", "len")
        if function.attr in ("at", "fill", "nan_to_num", "sort"):
            return True
        root = function.value
        while isinstance(root, ast.Attribute | ast.Subscript):
            root = root.value
        if not isinstance(root, ast.Name):
            return not library.is_method(function.attr)
        if self.scope.function.__globals__.get(root.id) is np:
            return len(call.args) > getattr(getattr(np, function.attr, None), "nin", len(call.args))
        return not isinstance(self.scope.variables.get(root.id), Array)

    def _constant(self, node: ast.Constant) -> Any:
        return node.value

    def _name(self, node: ast.Name) -> Any:
        name = node.id
        scope: Scope | None = self.scope
        while scope and name not in scope.own_names:
            scope = scope.enclosing
        if scope:
            value = scope.variables.get(name, Unset(f"{name} is used before it is set"))
            if isinstance(value, Unset):
                raise UnsupportedError(value.reason)
            return value
        return self.outside.variable(self.scope.function, name)

    def _namedexpr(self, node: ast.NamedExpr) -> Any:
        self.assign(node.target, self.evaluate_or_none(node.value))
        return self._name(node.target)

    def _attribute(self, node: ast.Attribute) -> Any:
        owner, name = self.evaluate(node.value), node.attr
        if isinstance(owner, Array | Index | Selection | np.ufunc):
            return library.attribute(self.out, owner, name)
        if isinstance(owner, StoredList):
            if name != "append":
                raise UnsupportedError(f"a list that grows in a loop cannot take .{name}")
            return owner.append
        if isinstance(owner, tuple) and hasattr(owner, "_fields"):
            return attributes.read(self, ast.unparse(node), owner, name)
        if (
            owner is np
            or is_number(owner)
            or isinstance(owner, tuple | list | dict | np.dtype | np.finfo | np.iinfo)
        ):
            return getattr(owner, name)
        return attributes.read(self, ast.unparse(node), owner, name)

    def key(self, node: ast.expr) -> Any:
        """Of an array."""
        return lists.key_of(self.out, self.evaluate(node))

    def _subscript(self, node: ast.Subscript) -> Any:
        owner = self.evaluate(node.value)
        if isinstance(owner, Array | Selection):
            owner = self.out.settled(owner) if self.may_store(node.slice) else owner
            return indexing.read(self.out, as_array(owner), self.key(node.slice))
        if isinstance(owner, StoredList):
            return owner.at(self.evaluate(node.slice))
        if owner is np.mgrid or owner is np.ogrid:
            return self._grid(owner, self.evaluate(node.slice))
        key = self.known_key(self.evaluate(node.slice))
        if isinstance(owner, tuple | list | dict | str):
            return owner[key]
        return attributes.item(self, ast.unparse(node), owner, key)

    def _grid(self, kind: Any, key: Any) -> Any:
        slices = key if isinstance(key, tuple) else [key]
        bounds = [(each.start, each.stop, each.step) for each in slices]
        return self.call(type(kind), [bounds, isinstance(key, tuple)], {})

    def known_key(self, key: Any) -> Any:
        if isinstance(key, slice):
            return slice(*map(self.known_key, (key.start, key.stop, key.step)))
        return key if is_known(key) else self.out.number(key, "the subscript of a list or a tuple")

    def _slice(self, node: ast.Slice) -> slice:
        return slice(
            *(
                part and self.out.settled(self._bound(part))
                for part in (node.lower, node.upper, node.step)
            )
        )

    def _bound(self, node: ast.expr) -> Any:
        value = self.evaluate(node)
        is_integer = isinstance(value, Array) and value.dtype.kind in "iu"
        return self.out.index(value) if is_integer else value

    def _tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(self.evaluate_all(node.elts, or_none=True))

    def _list(self, node: ast.List) -> Any:
        items = [self.out.settled(value) for value in self.evaluate_all(node.elts)]
        return self.lists.made(items, node.col_offset)

    def _dict(self, node: ast.Dict) -> dict[Any, Any]:
        if None in node.keys:
            raise UnsupportedError("** in a dict is not supported")
        return {
            key and self.known_key(self.evaluate(key)): self.out.settled(self.evaluate(value))
            for key, value in zip(node.keys, node.values, strict=True)
        }

    def _listcomp(self, node: ast.ListComp) -> Any:
        return self.lists.made(list(self._generatorexp(node)), node.col_offset)

    def _generatorexp(self, node: ast.ListComp | ast.GeneratorExp) -> iteration.Stream:
        """As in Python, all but the first iterable is evaluated as the items are asked for."""
        names = liveness.assigned(loop.target for loop in node.generators)
        scope = Scope(self.scope.function, names, self.scope)
        first = iteration.over(self.out, self.evaluate(node.generators[0].iter))
        items = self._comprehend(node.elt, node.generators, first)

        def in_own_scope() -> Iterator[Any]:
            while True:
                outer, self.scope = self.scope, scope
                try:
                    item = next(items)
                except StopIteration:
                    return
                finally:
                    self.scope = outer
                yield item

        return iteration.Stream(in_own_scope(), iteration.Uses(self.out.loops))

    def _comprehend(
        self, item: ast.expr, loops: list[ast.comprehension], values: Iterable[Any]
    ) -> Iterator[Any]:
        for value in values:
            self.assign(loops[0].target, value)
            if not all(map(self._passes, loops[0].ifs)):
                continue
            if loops[1:]:
                inner = iteration.over(self.out, self.evaluate(loops[1].iter))
                yield from self._comprehend(item, loops[1:], inner)
            else:
                yield self.out.settled(self.evaluate(item))

    def _passes(self, test: ast.expr) -> bool:
        holds = truth(self.evaluate(test))
        if not isinstance(holds, bool):
            raise UnsupportedError("the condition of a comprehension must be known before the call")
        return holds

    def _binop(self, node: ast.BinOp) -> Any:
        self._modular.update(_operands_cut_to_low_bits(node, node in self._modular))
        operands = self.evaluate_all([node.left, node.right])
        self.out.is_modular = node in self._modular
        try:
            return operate(self.out, type(node.op), *operands)
        finally:
            self.out.is_modular = False

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        value = self.evaluate(node.operand)
        if not isinstance(node.op, ast.Not):
            return operate(self.out, type(node.op), value)
        return negated(truth(value))

    def _compare(self, node: ast.Compare) -> Any:
        is_of_identity = all(isinstance(op, ast.Is | ast.IsNot) for op in node.ops)
        values = self.evaluate_all([node.left, *node.comparators], or_none=is_of_identity)
        tests = [
            operate(self.out, type(op), a, b)
            for op, a, b in zip(node.ops, values, values[1:], strict=False)
        ]
        return functools.reduce(lambda a, b: joined(truth(a), truth(b), "and"), tests)

    def _boolop(self, node: ast.BoolOp) -> Any:
        is_and = isinstance(node.op, ast.And)
        first = self.evaluate(node.values[0])
        rest = node.values[1] if len(node.values) == 2 else ast.BoolOp(node.op, node.values[1:])
        holds = truth(first)
        if isinstance(holds, bool):
            return self.evaluate(rest) if holds == is_and else first
        second = self._without_statements(rest, holds.facts if is_and else ())
        if second is not None and as_array(first).dtype == BOOL == as_array(second).dtype:
            return joined(holds, truth(second), "and" if is_and else "or")
        own = ast.Constant(self.out.settled(first))
        return self.choose(holds, *((rest, own) if is_and else (own, rest)))

    def _ifexp(self, node: ast.IfExp) -> Any:
        holds = truth(self.evaluate(node.test))
        if isinstance(holds, bool):
            return self.evaluate_or_none(node.body if holds else node.orelse)
        sides = [
            self._without_statements(node.body, holds.facts),
            self._without_statements(node.orelse, ()),
        ]
        if any(side is None for side in sides):
            return self.choose(holds, node.body, node.orelse)
        return choices.chosen(holds, *sides)

    def _without_statements(self, node: ast.expr, facts: Sequence[Index]) -> Any:
        """A number that is one expression, which can then be left unevaluated. Otherwise None."""
        if liveness.assigned([node]):
            return None
        mark, value, is_simple = self.out.mark(), None, False
        with contextlib.suppress(PathEndsError), self.out.block("if True:", facts):
            value = self.evaluate(node)
            is_simple = len(self.out.lines) == mark.lines + 1
        self.out.take_back(mark)
        is_scalar = is_number(value) or (
            isinstance(value, Array | Index)
            and not as_array(value).shape
            and not as_array(value).place
        )
        return value if is_simple and is_scalar else None

    def inner_function(self, node: Definition) -> InnerFunction:
        positional = [*node.args.posonlyargs, *node.args.args]
        given = [
            *zip(positional[::-1], node.args.defaults[::-1], strict=False),
            *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
        ]
        defaults = {
            parameter.arg: self.out.settled(self.evaluate(default))
            for parameter, default in given
            if default
        }
        return InnerFunction(node, self.scope, defaults)

    _lambda = inner_function

    def _call(self, node: ast.Call) -> Any:
        function = self.evaluate(node.func)
        given = [*node.args, *(word.value for word in node.keywords)]
        is_read = isinstance(function, InnerFunction) or is_users(
            getattr(function, "__func__", function)
        )
        values = self.evaluate_all(given, or_none=is_read)
        count = len(values) - len(node.keywords)
        kwargs: dict[str, Any] = {}
        for word, value in zip(node.keywords, values[count:], strict=True):
            kwargs |= {word.arg: value} if word.arg else value
        return self.call(function, values[:count], kwargs)


def _operands_cut_to_low_bits(node: ast.BinOp, is_cut: bool) -> list[ast.expr]:
    if isinstance(node.op, ast.Mod):
        return [node.left] if _is_power_of_two(node.right) else []
    keeps_low_bits = isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.BitXor | ast.BitOr)
    if isinstance(node.op, ast.BitAnd) or (is_cut and keeps_low_bits):
        return [node.left, node.right]
    return []


def _is_power_of_two(node: ast.expr) -> bool:
    if isinstance(node, ast.Constant):
        return type(node.value) is int and node.value.bit_count() == 1
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow | ast.LShift):
        return _is_power_of_two(node.left)
    return False

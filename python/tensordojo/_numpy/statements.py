"""Runs a function's statements, and writes what they do."""

import ast
import functools
import inspect
from collections.abc import Sequence
from types import FunctionType, MethodType
from typing import Any, Protocol, runtime_checkable

import numpy as np

from . import (
    composites,
    elementwise,
    indexing,
    iteration,
    library,
    lists,
    liveness,
    raising,
    shapes,
    signatures,
)
from .control import Control
from .errors import MISTAKES, UnsupportedError
from .expressions import Evaluator, InnerFunction, Scope
from .growing import Lists, StoredList
from .liveness import RESULT
from .loops import Flow, Loops
from .operators import is_known, operate, truth
from .outside import Default, Outside, leaves
from .source import Definition, definition_of, location_of
from .values import Array, Selection, as_array, is_number, values_of
from .writer import Writer

_DEEPEST_CALLS = 40


@runtime_checkable
class Inlined(Protocol):
    """What `td.jit` and `td.grad` return."""

    def _inline(self, caller: "Interpreter", args: list[Any], kwargs: dict[str, Any]) -> Any: ...


class Interpreter(Evaluator):
    def __init__(
        self,
        out: Writer,
        outside: Outside,
        made: Lists,
        scope: Scope,
        callers: Sequence[Scope] = (),
    ) -> None:
        super().__init__(out, outside, made, scope)
        self._callers = callers
        self.captured: set[str] = set()
        self._loops = Loops(self)

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if isinstance(function, Inlined):
            return function._inline(self, args, kwargs)
        if isinstance(function, MethodType) and isinstance(function.__self__, StoredList):
            return function(*args, **kwargs)
        if isinstance(function, MethodType):
            return self.call(function.__func__, [function.__self__, *args], kwargs)
        if isinstance(function, signatures.Primitive):
            return signatures.call(self.out, function.name, function.implementation, args, kwargs)
        if isinstance(function, InnerFunction):
            return self._run(function, args, kwargs)
        if isinstance(function, functools.partial):
            return self.call(function.func, [*function.args, *args], function.keywords | kwargs)
        if isinstance(
            method := inspect.getattr_static(type(function), "__call__", None), FunctionType
        ):
            return self.call(method, [function, *args], kwargs)
        if composite := composites.composite_for(function, args, kwargs):
            return self._composite(getattr(function, "__name__", "this"), composite, args, kwargs)
        if getattr(function, "__module__", None) in ("tensordojo._grad", "tensordojo._jit"):
            raise UnsupportedError(
                f"call td.{function.__name__} outside the function, and use what it returns here"
            )
        if (
            isinstance(function, FunctionType)
            and (function.__module__ or "").partition(".")[0] != "numpy"
        ):
            return self._run(self._outer_function(function), args, kwargs)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, list) and function.__name__ == "append":
            return self.lists.append(owner, self.out.settled(*args))
        if (
            isinstance(function, type)
            and issubclass(function, tuple)
            and _is_plain_record(function)
        ):
            fields = {name: self.out.settled(value) for name, value in kwargs.items()}
            return function(*self.out.settled(tuple(args)), **fields)
        if isinstance(owner, dict) and function.__name__ in ("items", "keys", "values", "get"):
            return function(*map(self.known_key, args[:1]), *args[1:], **kwargs)
        is_search = isinstance(owner, tuple | list) and function.__name__ in ("index", "count")
        if (is_search or is_number(owner)) and is_known([owner, args]):
            return function(*args, **kwargs)
        return library.call(self.out, function, args, kwargs)

    def _composite(self, name: str, composite: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """A fault in it is reported at the user's call."""
        blamed = self.out.blamed
        self.out.blamed = blamed or self.out.location
        try:
            return self._run(self._outer_function(composite), args, kwargs)
        except (UnsupportedError, TypeError) as error:
            reason = f"{name} is not supported with these arguments: {error}"
            raise UnsupportedError(reason, getattr(error, "remedies", None)) from None
        finally:
            self.out.blamed = blamed

    def _outer_function(self, function: Any) -> InnerFunction:
        defaults = self.outside.defaults(function)
        return InnerFunction(definition_of(function), Scope(function, set()), defaults)

    def _run(self, function: InnerFunction, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if len(self._callers) > _DEEPEST_CALLS:
            raise UnsupportedError(
                "calls nest too deeply; a recursion must end in a way that is known before the call"
            )
        node = function.definition
        given = _signature_of(node, function.defaults).bind(*args, **kwargs)
        given.apply_defaults()
        for name, value in given.arguments.items():
            if type(value) is Default:
                given.arguments[name] = self.outside.follow(value.path, key=value.key)
        body = (
            node.body
            if isinstance(node, ast.FunctionDef)
            else [ast.Return(node.body, lineno=node.lineno)]
        )
        variables = {name: self.out.settled(value, name) for name, value in given.arguments.items()}
        scope = Scope(
            function.scope.function,
            {*variables, *liveness.assigned(body), RESULT},
            function.scope,
            variables,
        )
        callers = [*self._callers, self.scope]
        callee = Interpreter(self.out, self.outside, self.lists, scope, callers)
        callee.captured = liveness.captured(body)
        location = self.out.location
        callee.execute([*body, ast.Return(None, lineno=node.lineno)], {RESULT})
        self.out.location = location
        return scope.variables[RESULT]

    def execute(self, block: Sequence[ast.stmt], live: set[str]) -> Flow:
        """`live` are the variables that are needed after the block."""
        for position, statement in enumerate(block):
            rest = block[position + 1 :]
            location = self.out.location = location_of(
                self.scope.function.__code__.co_filename, statement.lineno
            )
            try:
                flow = self._execute_one(statement, rest, live)
            except UnsupportedError as error:
                error.location = error.location or location
                raise
            except MISTAKES as error:
                unsupported = UnsupportedError(f"{type(error).__name__}: {error}")
                unsupported.location = location
                raise unsupported from error
            if flow is not None:
                return flow
        return Flow.ON

    def _execute_one(
        self, statement: ast.stmt, rest: Sequence[ast.stmt], live: set[str]
    ) -> Flow | None:
        """None if the rest of the block is still to be run."""
        if isinstance(statement, ast.If):
            return self._if(statement, rest, live)
        if isinstance(statement, ast.For | ast.While):
            if replacement := self._loops.rewritten(statement):
                self.scope.own_names |= liveness.assigned(replacement)
                return self.execute([*replacement, *rest], live)
            flow = self._loops.run(statement, self._live_before(rest, live))
            return flow if flow is Flow.RETURN else None
        if isinstance(statement, ast.With) and all(map(self._only_sets_warnings, statement.items)):
            return self.execute([*statement.body, *rest], live)
        if isinstance(statement, ast.Return):
            self._loops.leave_all()
            self.scope.variables[RESULT] = statement.value and self.out.settled(
                self.evaluate_or_none(statement.value), "result"
            )
            return Flow.RETURN
        if isinstance(statement, ast.Continue):
            return Flow.CONTINUE
        if isinstance(statement, ast.Break):
            return self._loops.leave()
        if isinstance(statement, ast.Assert) and not composites.has(self.scope.function):
            return self.execute([raising.as_raise(statement), *rest], live)
        self._execute_simple(statement)
        return None

    def _only_sets_warnings(self, item: ast.withitem) -> bool:
        manager = item.context_expr
        return isinstance(manager, ast.Call) and self.evaluate(manager.func) is np.errstate

    def _live_before(self, block: Sequence[ast.stmt], live: set[str]) -> set[str]:
        return liveness.live_before(block, live, self._loops.jumps) | self.captured

    def _execute_simple(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.Assign):
            value = self.evaluate_or_none(statement.value)
            first = statement.targets[0]
            if (
                len(statement.targets) > 1
                or not isinstance(first, ast.Subscript)
                or self.may_store(first)
            ):
                value = self.out.settled(value, getattr(first, "id", "t"))
            for target in statement.targets:
                self.assign(target, value)
        elif isinstance(statement, ast.AnnAssign):
            if statement.value:
                self.assign(statement.target, self.evaluate(statement.value))
        elif isinstance(statement, ast.AugAssign):
            self._update(statement)
        elif isinstance(statement, ast.Expr):
            self.evaluate_or_none(statement.value)
        elif isinstance(statement, ast.FunctionDef) and not statement.decorator_list:
            self.scope.variables[statement.name] = self.inner_function(statement)
        elif isinstance(statement, ast.Assert):
            self._assert(statement)
        elif isinstance(statement, ast.Raise) and statement.exc:
            raising.write_raise(self, statement.exc)
        elif not isinstance(statement, ast.Pass):
            raise UnsupportedError(
                f"`{ast.unparse(statement).split()[0].rstrip(':')}` is not supported"
            )

    def _assert(self, statement: ast.Assert) -> None:
        """In a composite, it refuses the call. If only the call can tell, that raises."""
        holds, message = truth(self.evaluate(statement.test)), getattr(statement.msg, "value", "")
        if holds is False:
            raise UnsupportedError(message)
        if holds is not True:
            self.out.fail_if(f"not {holds.element(())}", ValueError, message)

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.scope.variables[target.id] = self.out.settled(value, target.id)
            return
        value = self.present(value)
        if isinstance(target, ast.Tuple | ast.List):
            items = iteration.items_of(self.out, value)
            if len(items) != len(target.elts):
                raise UnsupportedError(f"cannot unpack {len(items)} values into {len(target.elts)}")
            for part, item in zip(target.elts, items, strict=True):
                self.assign(part, item)
        elif isinstance(target, ast.Subscript):
            owner = self.out.settled(self.evaluate(target.value))
            if isinstance(owner, Array | Selection):
                self._write(as_array(owner), self.key(target.slice), value)
            else:
                self._set_item(owner, target.slice, value)
        elif isinstance(target, ast.Attribute) and target.attr in ("shape", "real", "imag"):
            self._set_attribute(self.evaluate(target.value), target.attr, value)
        else:
            raise UnsupportedError(f"assigning to `{ast.unparse(target)}` is not supported")

    def _write(self, array: Array, key: Any, value: Any) -> None:
        if lists.is_sequence(value):
            value = lists.from_sequence(self.out, value, array.dtype)
        indexing.write(self.out, array, key, value)

    def _set_item(self, owner: Any, subscript: ast.expr, value: Any) -> None:
        if isinstance(owner, StoredList):
            raise UnsupportedError("a list that grows in a loop can be changed only by `append`")
        if not isinstance(owner, list):
            raise UnsupportedError(
                "only an array, or a list that the function made, can be changed"
            )
        self.lists.require_certainty(owner)
        key = self.known_key(self.evaluate(subscript))
        is_slice = isinstance(key, slice)
        owner[key] = iteration.items_of(self.out, value) if is_slice else self.out.settled(value)

    def _set_attribute(self, owner: Any, name: str, value: Any) -> None:
        if not isinstance(owner, Array | Selection):
            raise UnsupportedError(f"assigning to an object's .{name} is not supported")
        array = as_array(owner)
        if name != "shape":
            self._write(library.attribute(self.out, array, name), ..., value)
            return
        reshaped = shapes.reshape(self.out, array, value)
        is_given = array.place and array.place.buffer.is_argument
        if self.out.blocks or is_given or not reshaped.place:
            raise UnsupportedError("the shape of this array cannot be set here; use reshape")
        for scope in (*self._callers, self.scope):
            scope.variables |= {
                key: reshaped for key, old in scope.variables.items() if old is array
            }

    def _update(self, statement: ast.AugAssign) -> None:
        target, kind = statement.target, type(statement.op)
        owner = self.evaluate(target.value) if isinstance(target, ast.Subscript) else None
        owner = as_array(owner) if isinstance(owner, Selection) else owner
        key = (
            self.key(target.slice)
            if isinstance(target, ast.Subscript) and isinstance(owner, Array)
            else None
        )
        old = (
            indexing.read(self.out, owner, key)
            if isinstance(owner, Array)
            else self.evaluate(target)
        )
        if isinstance(old, list | StoredList):
            self._extend(old, statement)
            return
        if isinstance(old, Selection) and self._is_shared(old):
            raise old.needs_gathering()
        old = self.out.settled(old) if self.may_store(statement.value) else old
        change = self.evaluate(statement.value)
        change = lists.operand(self.out, change) if isinstance(old, Array) else change
        new = operate(self.out, kind, old, change)
        # What subscripts pick is updated as an array is, even if it is a copy.
        if isinstance(old, Selection) or (isinstance(old, Array) and (old.place or old.shape)):
            signatures.require_cast(values_of(new), values_of(old))
            values_of(new).broadcast(values_of(old).shape)
        if isinstance(old, Array) and old.place:
            if kind is ast.Add and new.dtype == old.dtype and old.dtype.kind != "b":
                self.out.store(old, elementwise.stored_as(change, old.dtype), "+=")
            else:
                self.out.store(old, new)
        elif isinstance(old, Selection) and owner is None:
            self.assign(target, elementwise.converted(new, old.values.dtype))
        elif isinstance(owner, Array):
            indexing.write(self.out, owner, key, new)
        else:
            self.assign(target, new)

    def _extend(self, items: list[Any] | StoredList, statement: ast.AugAssign) -> None:
        if not isinstance(statement.op, ast.Add):
            raise UnsupportedError("a list can be extended only by `append` and `+=`")
        for item in iteration.items_of(self.out, self.evaluate(statement.value)):
            self.call(items.append, [item], {})

    def _is_shared(self, value: Any) -> bool:
        held = [scope.variables for scope in (*self._callers, self.scope)]
        return sum(each is value for each in leaves(held)) > 1

    def control(self) -> Control:
        return Control(self.out, self.scope, self._callers)

    def _if(self, statement: ast.If, rest: Sequence[ast.stmt], live: set[str]) -> Flow | None:
        holds = truth(self.evaluate(statement.test))
        if isinstance(holds, bool):
            return self.execute([*(statement.body if holds else statement.orelse), *rest], live)
        sides = [statement.body, statement.orelse]
        # A side that leaves early skips what follows, so that goes into each side.
        takes_rest = liveness.leaves_early([statement], ast.Return) or liveness.leaves_early(
            [statement], ast.Continue
        )
        following = list(rest) if takes_rest else []
        needed = self._live_before([] if takes_rest else rest, live)
        flows: list[Flow] = []

        def side(block: list[ast.stmt]) -> Any:
            return lambda: flows.append(self.execute([*block, *following], needed))

        self.control().branch(holds, [side(block) for block in sides], needed)
        if not takes_rest:
            return None
        return Flow.RETURN if Flow.RETURN in flows else Flow.CONTINUE

    def choose(self, condition: Array, yes: ast.expr, no: ast.expr) -> Any:
        name, line = "%chosen", self.out.location.line

        def side(value: ast.expr) -> Any:
            return lambda: self.execute(
                [ast.Assign([ast.Name(name, ast.Store())], value, lineno=line)], set()
            )

        self.control().branch(condition, [side(yes), side(no)], {name, *self.scope.variables})
        return self.scope.variables.pop(name)


def _is_plain_record(kind: type) -> bool:
    """Whether it is a named tuple whose making runs no code of the user's."""
    return "_fields" in vars(kind) and "__init__" not in vars(kind)


def _signature_of(node: Definition, defaults: dict[str, Any]) -> inspect.Signature:
    kind = inspect.Parameter
    groups: list[tuple[Sequence[ast.arg | None], Any]] = [
        (node.args.posonlyargs, kind.POSITIONAL_ONLY),
        (node.args.args, kind.POSITIONAL_OR_KEYWORD),
        ([node.args.vararg], kind.VAR_POSITIONAL),
        (node.args.kwonlyargs, kind.KEYWORD_ONLY),
        ([node.args.kwarg], kind.VAR_KEYWORD),
    ]
    return inspect.Signature(
        [
            kind(each.arg, passing, default=defaults.get(each.arg, kind.empty))
            for group, passing in groups
            for each in group
            if each
        ]
    )

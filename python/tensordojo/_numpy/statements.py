"""Runs a function's statements, and writes what they do."""

import ast
import enum
import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType, MethodType
from typing import Any, Protocol, runtime_checkable

import numpy as np

from . import composites, elementwise, indexing, iteration, library, lists, liveness, signatures
from .control import Control, rotation_in, without_break
from .errors import UnsupportedError
from .expressions import Evaluator, InnerFunction, Scope
from .indices import Index
from .liveness import RESULT
from .operators import is_known, operate, truth
from .outside import Default, Outside
from .source import Definition, definition_of, location_of
from .values import Array, Selection, values_of
from .writer import Writer

# A loop that cannot stay a loop is written out, if it is no longer than this.
_MOST_UNROLLED = 64
_DEEPEST_CALLS = 40
_NO_RETURN = "`return` cannot leave a loop under a condition on data; set a variable, and `break`"


class Flow(enum.Enum):
    ON = enum.auto()
    CONTINUE = enum.auto()
    RETURN = enum.auto()


@runtime_checkable
class Inlined(Protocol):
    """What `td.jit` and `td.grad` return."""

    def _inline(self, caller: "Interpreter", args: list[Any], kwargs: dict[str, Any]) -> Any: ...


class Interpreter(Evaluator):
    def __init__(
        self, out: Writer, outside: Outside, scope: Scope, callers: Sequence[Scope] = ()
    ) -> None:
        super().__init__(out, outside, scope)
        self._callers = callers
        self._captured: set[str] = set()
        # How many loops and branches of unknown course this call is in, with those of its callers.
        self._doubt = 0

    def call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if isinstance(function, Inlined):
            return function._inline(self, args, kwargs)
        if isinstance(function, MethodType):
            return self.call(function.__func__, [function.__self__, *args], kwargs)
        if isinstance(function, InnerFunction):
            return self._run(function, args, kwargs)
        if isinstance(function, functools.partial):
            return self.call(function.func, [*function.args, *args], function.keywords | kwargs)
        if isinstance(
            method := inspect.getattr_static(type(function), "__call__", None), FunctionType
        ):
            return self.call(method, [function, *args], kwargs)
        if composite := composites.composite_for(function, args, kwargs):
            return self._composite(function.__name__, composite, args, kwargs)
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
            self._require_certainty("a list")
            return function(self.out.settled(*args))
        if isinstance(owner, dict) and function.__name__ in ("items", "keys", "values", "get"):
            return function(*map(self.known_key, args[:1]), *args[1:], **kwargs)
        is_search = isinstance(owner, tuple | list) and function.__name__ in ("index", "count")
        if is_search and is_known([owner, args]):
            return function(*args, **kwargs)
        return library.call(self.out, function, args, kwargs)

    def _composite(self, name: str, composite: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """A fault in it is reported at the user's call."""
        try:
            return self._run(self._outer_function(composite), args, kwargs)
        except (UnsupportedError, TypeError) as error:
            raise UnsupportedError(
                f"{name} is not supported with these arguments: {error}"
            ) from None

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
        callee = Interpreter(self.out, self.outside, scope, [*self._callers, self.scope])
        callee._captured, callee._doubt = liveness.captured(body), self._doubt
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
            except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError) as error:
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
        if isinstance(statement, ast.For):
            if liveness.leaves_early(statement.body, ast.Break):
                replacement = without_break(statement)
                self.scope.own_names |= liveness.assigned(replacement)
                return self.execute([*replacement, *rest], live)
            flow = self._for(statement, self._live_before([*statement.orelse, *rest], live))
            return flow if flow is Flow.RETURN else self.execute([*statement.orelse, *rest], live)
        if isinstance(statement, ast.With) and all(map(self._only_sets_warnings, statement.items)):
            return self.execute([*statement.body, *rest], live)
        if isinstance(statement, ast.While):
            return self._while(statement, self._live_before([statement, *rest], live))
        if isinstance(statement, ast.Return):
            self.scope.variables[RESULT] = statement.value and self.out.settled(
                self.evaluate(statement.value), "result"
            )
            return Flow.RETURN
        if isinstance(statement, ast.Continue):
            return Flow.CONTINUE
        self._execute_simple(statement)
        return None

    def _only_sets_warnings(self, item: ast.withitem) -> bool:
        manager = item.context_expr
        return isinstance(manager, ast.Call) and self.evaluate(manager.func) is np.errstate

    def _live_before(self, block: Sequence[ast.stmt], live: set[str]) -> set[str]:
        return liveness.live_before(block, live) | self._captured

    def _execute_simple(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.Assign):
            value = self.evaluate(statement.value)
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
            self.evaluate(statement.value)
        elif isinstance(statement, ast.FunctionDef) and not statement.decorator_list:
            self.scope.variables[statement.name] = self.inner_function(statement)
        elif isinstance(statement, ast.Assert):
            self._assert(statement)
        elif not isinstance(statement, ast.Pass):
            raise UnsupportedError(
                f"`{ast.unparse(statement).split()[0].rstrip(':')}` is not supported"
            )

    def _assert(self, statement: ast.Assert) -> None:
        holds = truth(self.evaluate(statement.test))
        if holds is False:
            message = getattr(statement.msg, "value", None)
            raise UnsupportedError(message if isinstance(message, str) else "this assertion fails")
        if holds is not True:
            raise UnsupportedError("an assertion cannot depend on data")

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.scope.variables[target.id] = self.out.settled(value, target.id)
        elif isinstance(target, ast.Tuple | ast.List):
            items = iteration.items_of(self.out, value)
            if len(items) != len(target.elts):
                raise UnsupportedError(f"cannot unpack {len(items)} values into {len(target.elts)}")
            for part, item in zip(target.elts, items, strict=True):
                self.assign(part, item)
        elif isinstance(target, ast.Subscript):
            owner = self.out.settled(self.evaluate(target.value))
            if isinstance(owner, Array):
                if lists.is_sequence(value):
                    value = lists.from_sequence(self.out, value, owner.dtype)
                indexing.write(self.out, owner, self.key(target.slice), value)
            else:
                self._require_certainty("a list")
                if not isinstance(owner, list):
                    raise UnsupportedError(
                        "only an array, or a list that the function made, can be changed"
                    )
                key = self.known_key(self.evaluate(target.slice))
                is_slice = isinstance(key, slice)
                owner[key] = (
                    iteration.items_of(self.out, value) if is_slice else self.out.settled(value)
                )
        else:
            raise UnsupportedError(f"assigning to `{ast.unparse(target)}` is not supported")

    def _require_certainty(self, what: str) -> None:
        if self._doubt:
            raise UnsupportedError(
                f"{what} cannot be changed in a long loop, or under a condition on data"
            )

    def _update(self, statement: ast.AugAssign) -> None:
        target, kind = statement.target, type(statement.op)
        owner = self.evaluate(target.value) if isinstance(target, ast.Subscript) else None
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
        if isinstance(old, list):
            raise UnsupportedError("a list can be extended only by append")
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

    def _control(self) -> Control:
        return Control(self.out, self.scope, self._callers)

    def _in_doubt(self, block: Sequence[ast.stmt], live: set[str]) -> Flow:
        self._doubt += 1
        try:
            return self.execute(block, live)
        finally:
            self._doubt -= 1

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
            return lambda: flows.append(self._in_doubt([*block, *following], needed))

        self._control().branch(holds, [side(block) for block in sides], needed)
        if flows.count(Flow.RETURN) == 1:
            raise UnsupportedError(_NO_RETURN)
        return (
            flows[0]
            if takes_rest and flows[0] is Flow.RETURN
            else Flow.CONTINUE
            if takes_rest
            else None
        )

    def choose(self, condition: Array, yes: ast.expr, no: ast.expr) -> Any:
        name, line = "%chosen", self.out.location.line

        def side(value: ast.expr) -> Any:
            return lambda: self._in_doubt(
                [ast.Assign([ast.Name(name, ast.Store())], value, lineno=line)], set()
            )

        self._control().branch(condition, [side(yes), side(no)], {name, *self.scope.variables})
        return self.scope.variables.pop(name)

    def _for(self, loop: ast.For, after: set[str]) -> Flow:
        items = iteration.over(self.out, self.out.settled(self.evaluate(loop.iter)))
        live = liveness.live_at_head(loop, after)
        rest: Iterable[Any] = items
        if isinstance(items, iteration.Iteration):
            count = items.length.value
            done = self._keep_as_loop(loop, items, after) if count is None or count > 1 else 0
            rest = map(items.at, map(Index, range(done, count or 0)))
        for item in rest:
            self.assign(loop.target, item)
            if self.execute(loop.body, live) is Flow.RETURN:
                return Flow.RETURN
        return Flow.ON

    def _keep_as_loop(self, loop: ast.For, items: iteration.Iteration, after: set[str]) -> int:
        """Returns how many steps that covers. Arrays that change places in each step are back in
        their own after a few, so the loop may take that many at a time."""
        live, count = liveness.live_at_head(loop, after), items.length.value

        def step(item: Any) -> None:
            self.assign(loop.target, item)
            if self._in_doubt(loop.body, live) is Flow.RETURN:
                raise UnsupportedError(_NO_RETURN)

        def steps(positions: list[Index]) -> None:
            for position in positions:
                step(items.at(position))

        period = rotation_in(loop)
        if period and count and count >= 2 * period:
            groups = iteration.in_groups(items, period)
            if not self._attempt(lambda: self._control().loop(loop, groups, steps, after)):
                return count - count % period
        failure = self._attempt(lambda: self._control().loop(loop, items, step, after))
        if failure and (count is None or count > _MOST_UNROLLED):
            raise failure
        return 0 if failure else count or 0

    def _attempt(self, write: Callable[[], None]) -> UnsupportedError | None:
        mark, variables = self.out.mark(), self.scope.variables
        try:
            write()
        except UnsupportedError as failure:
            self.out.take_back(mark)
            self.scope.variables = variables
            return failure
        return None

    def _while(self, loop: ast.While, live: set[str]) -> Flow | None:
        advice = "use `for` with a most number of steps, and `break`"
        for _ in range(_MOST_UNROLLED):
            holds = truth(self.evaluate(loop.test))
            if (
                not isinstance(holds, bool)
                or loop.orelse
                or liveness.leaves_early(loop.body, ast.Break)
            ):
                raise UnsupportedError(
                    f"this `while` depends on data, or has `break` or `else`; {advice}"
                )
            if not holds:
                return None
            if self.execute(loop.body, live) is Flow.RETURN:
                return Flow.RETURN
        raise UnsupportedError(f"this `while` takes over {_MOST_UNROLLED} steps; {advice}")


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

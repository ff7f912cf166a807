"""Gradients of functions that use NumPy."""

import functools
import inspect
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tensordojo import _core
from tensordojo._built import Version
from tensordojo._check.outcome import Outcome
from tensordojo._check.slopes import Slopes, compare_gradient
from tensordojo._check.trial import Trial
from tensordojo._core import Error, Kernel
from tensordojo._jit import Builder, Function, Settings
from tensordojo._numpy.errors import UnsupportedError
from tensordojo._numpy.indices import Index
from tensordojo._numpy.kernel import Reading
from tensordojo._numpy.outlets import Result
from tensordojo._numpy.outside import Input, leaves, mapped
from tensordojo._numpy.paths import Arguments, Getter, Path
from tensordojo._numpy.statements import Interpreter
from tensordojo._numpy.values import Array, Buffer, as_array, literal, view_of
from tensordojo._numpy.writer import Writer
from tensordojo._options import parse_integer


class Gradient(Function):
    """The gradient of a function whose result is one float. It never changes its arguments."""

    def __init__(
        self,
        function: Callable[..., Any],
        settings: Settings,
        argnums: int | Sequence[int],
        memory: int | str | None,
        with_value: bool,
    ) -> None:
        super().__init__(function, settings)
        self._is_single = not isinstance(argnums, tuple | list)
        self._argnums = [
            parse_integer("argnums", each)
            for each in (argnums if isinstance(argnums, tuple | list) else [argnums])
        ]
        self._memory = None if memory is None else _core.parse_bytes(str(memory))
        self._with_value = with_value

    def _recipe(self) -> tuple[Any, ...]:
        argnums = self._argnums[0] if self._is_single else self._argnums
        return self._function, self._settings, argnums, self._memory, self._with_value

    def plan(self, *args: Any, **kwargs: Any) -> str:
        """What is kept and what is computed again for such arguments, and the memory that takes."""
        return self._version_for(self._bind(args, kwargs)).plan

    def _chosen(self, reading: Reading) -> list[Any]:
        """The arguments that are differentiated, as the function saw them."""
        positional = inspect.BoundArguments(self._signature, reading.arguments).args
        if max(self._argnums, default=len(positional)) >= len(positional):
            raise Error(
                f"argnums is {self._argnums}, "
                f"but {self._name()} has {len(positional)} positional arguments"
            )
        return [positional[number] for number in self._argnums]

    def _buffers(self, reading: Reading) -> list[Buffer]:
        """Those that are differentiated, each once."""
        by_name = {each.buffer.name: each.buffer for each in reading.inputs}
        chosen = list(leaves(self._chosen(reading)))
        if not chosen or not all(
            isinstance(leaf, Array) and leaf.dtype.kind in "fc" for leaf in chosen
        ):
            raise Error(
                reading.location.describe(
                    "only arguments that are floats, or arrays of floats, can be differentiated; "
                    "they may be complex"
                )
            )
        return list(dict.fromkeys(by_name[_name_of(leaf)] for leaf in chosen))

    def _differentiated(self, reading: Reading, name: str) -> tuple[str, str]:
        wrt = [reading.parameter_name(buffer, in_place=False) for buffer in self._buffers(reading)]
        returned = reading.returned
        if (
            not isinstance(returned, Result)
            or returned.like.shape
            or returned.like.dtype.kind != "f"
        ):
            raise Error(
                reading.location.describe(
                    "a gradient needs a function that computes one float, and returns just that"
                )
            )

        def differentiate(text: str) -> tuple[str, str]:
            return _core.differentiate(
                text.encode(), self._settings.options(), wrt, self._with_value, self._memory
            )

        both: tuple[str, str] = reading.compiled(name, differentiate, in_place=False)
        return both

    def _compile(self, reading: Reading, build: Builder) -> Version:
        text, plan = self._differentiated(reading, self._name())
        forward = functools.cache(functools.partial(super()._compile, reading, build))
        return Version(reading, text, build(text, f"{self._name()}_grad"), plan, forward)

    def _may_open_sizes(self) -> bool:
        """A plan for memory holds only for the shapes that it was made for."""
        return super()._may_open_sizes() and self._memory is None

    def _needs_value(self) -> bool:
        return True

    def _in_python(self) -> None:
        return None

    def _compare(self, version: Version, arguments: Arguments, seconds: float) -> Outcome:
        def build_in_f64(text: str, name: str) -> Kernel:
            wide = re.sub(r"\bc64\b", "c128", re.sub(r"\bf(16|32)\b", "f64", text))
            return self._settings.for_checking().build(wide, name)

        def in_f64(values: list[Any]) -> Slopes:
            for each, value in zip(version.reading.inputs, values, strict=True):
                each.path.put(arguments, value)
            wide = self._compile(self._read(arguments), build_in_f64)
            return self._slopes(wide, arguments, seconds)

        return compare_gradient(self._slopes(version, arguments, seconds), in_f64)

    def _slopes(self, version: Version, arguments: Arguments, seconds: float) -> Slopes:
        def library(given: Arguments, inputs: list[Any]) -> list[Any]:
            returned = self._run(version, given, inputs)
            return list(leaves(returned if self._with_value else (None, returned)))

        reading = version.reading
        names = [each.buffer.name for each in reading.inputs]
        places = [names.index(_name_of(leaf)) for leaf in leaves(self._chosen(reading))]
        trial = Trial(self._function, self._signature, arguments, reading, library, seconds)
        return Slopes(trial, places)

    def _arranged(self, reading: Reading, results: Sequence[Any]) -> Any:
        by_name = dict(
            zip(
                (buffer.name for buffer in self._buffers(reading)),
                results[self._with_value :],
                strict=True,
            )
        )
        chosen = mapped(lambda leaf: by_name[_name_of(leaf)], tuple(self._chosen(reading)))
        gradient = chosen[0] if self._is_single else chosen
        return (results[0], gradient) if self._with_value else gradient

    def _run(self, version: Version, arguments: Arguments, inputs: list[Any]) -> Any:
        return self._arranged(version.reading, version.call(arguments, inputs))

    def _inline(self, caller: Interpreter, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """It becomes a kernel of its own, which the caller's calls."""
        out, outside = caller.out, caller.outside
        real: dict[int, Any] = {}
        stand_ins = mapped(lambda leaf: _stand_in(leaf, real), (args, kwargs))
        given = outside.getter_of(dict(self._bind(*stand_ins)))
        arguments = outside.present(given)
        reading = self._read(arguments)
        outside.guards.append(lambda outer: reading.suits(given(outer)))
        outside.built_in.descriptions += reading.built_in.descriptions
        outside.built_in.refusals += reading.built_in.refusals
        name = out.fresh(self._name())
        if reading.capacities:
            raise UnsupportedError("a gradient that is called here cannot grow a list by data")
        out.callees.append(_adopted(out, reading, given, self._differentiated(reading, name)[0]))

        def passed(each: Input) -> str:
            label, get, put = each.path.label, each.path.get, each.path.put
            path = Path(
                label, lambda outer: get(given(outer)), lambda outer, new: put(given(outer), new)
            )
            value = as_array(real.get(id(get(arguments))) or outside.follow(path))
            if not value.shape:
                return value.element(())
            whole = Buffer(out.fresh(label), value.dtype, value.shape)
            out.add(whole.declaration())
            out.define(view_of(whole, value.shape), value)
            return whole.name

        inputs = [passed(each) for each in reading.inputs]
        wanted = [*reading.results[: self._with_value], *self._buffers(reading)]
        results = [Buffer(out.fresh("slope"), like.dtype, like.shape) for like in wanted]
        for result in results:
            out.add(result.declaration(), declares=result)
        seed = literal(1, reading.results[0].dtype)
        targets = ", ".join(result.name for result in results)
        out.add(f"{targets} = {name}_grad({', '.join([*inputs, seed])})")
        views = [view_of(result, result.shape) for result in results]
        return self._arranged(
            reading,
            [view if view.shape else replace(view, place=None, is_settled=True) for view in views],
        )


def _adopted(out: Writer, reading: Reading, given: Getter, text: str) -> str:
    """A callee's text, with its failures among the caller's."""

    def renumbered(found: re.Match[str]) -> str:
        failure = reading.failures[int(found[1])]
        if failure.needs_reports:
            return 'raise "'
        tag = out.add_failure(lambda outer, _: failure.exception(given(outer), []))
        return f'raise "{tag} '

    return re.sub(r'raise "\[failure (\d+)\] ', renumbered, text)


def _name_of(argument: Array) -> str:
    return argument.place.buffer.name if argument.place else argument.element(())


def _stand_in(value: Any, real: dict[int, Any]) -> Any:
    """Something of the same type and shape. `real` gets the value, by the stand-in's identity."""
    if not isinstance(value, Array | Index):
        return value
    array = as_array(value)
    shape = [length.constant for length in array.shape]
    if any(length.value is None for length in array.shape):
        raise UnsupportedError(
            "the shape of a gradient's argument must not depend on a loop's variable"
        )
    stand_in = np.broadcast_to(np.ones((), array.dtype), shape)
    real[id(stand_in)] = array
    return stand_in


def grad(
    function: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    *,
    memory: int | str | None = None,
    threads: int | None = None,
    budget: float = 0,
    target: str | os.PathLike[str] = "host",
    strict: bool = False,
    unchecked: bool = False,
) -> Gradient:
    """Compile the gradient of a function that uses NumPy and returns one float.

    Args:
        function: It may have loops, branches and updates in place. The gradient leaves the
            arguments as they are.
        argnums: The position of the argument to differentiate, or a tuple of positions for a tuple
            of gradients. An argument may be a tuple, list or dict of arrays.
        memory: The most that a call may use beside its arguments and results, as bytes or as in
            `"200MB"`. Values are computed again where keeping them would go over.

    The other keywords are those of `compile`.
    """
    return Gradient(
        function,
        Settings(threads, budget, target, strict, unchecked),
        argnums,
        memory,
        with_value=False,
    )


def value_and_grad(
    function: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    *,
    memory: int | str | None = None,
    threads: int | None = None,
    budget: float = 0,
    target: str | os.PathLike[str] = "host",
    strict: bool = False,
    unchecked: bool = False,
) -> Gradient:
    """As `grad`, but a call returns the function's value and the gradient."""
    return Gradient(
        function,
        Settings(threads, budget, target, strict, unchecked),
        argnums,
        memory,
        with_value=True,
    )

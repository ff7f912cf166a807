"""Some nodes of a functional graph, which run as one library of Dojo's."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import Node

from tensordojo import _core
from tensordojo._options import add_model_options, parse_options, parse_seconds
from tensordojo._torch.describe import Description
from tensordojo._torch.nodes import memory_order, traced
from tensordojo._torch.reference import Reference


@dataclass
class Settings:
    """What the pieces of one graph share."""

    threads: int
    budget: float = 0
    strict: bool = False
    seed: int = 0
    frozen: set[Node] = field(default_factory=set)  # placeholders that may be packed
    refusals: dict[str, str] = field(default_factory=dict)

    def options(self, typical: dict[str, int]) -> _core.Options:
        options = parse_options(
            sizes=None,
            typical=typical,
            threads=self.threads,
            target="host",
            strict=self.strict,
            name="graph",
            kernel=None,
            seed=self.seed,
        )
        options.budget = parse_seconds(self.budget)
        return options

    def is_constant(self, node: Node) -> bool:
        return node in self.frozen or node.op == "get_attr"

    def order_for_passing(self, node: Node) -> list[int] | None:
        """That in which its axes need no copy, unless it is the usual one."""
        value = traced(node)
        if not isinstance(value, torch.Tensor) or self.is_constant(node):
            return None
        order = memory_order(value)
        return order if order and order != sorted(order) else None


@dataclass(frozen=True)
class _Build:
    kernel: _core.Kernel | None  # None if PyTorch runs the nodes
    passed: list[int]  # the places of the inputs that it has not packed
    stamps: list[tuple[int, int] | None]


class Piece:
    """It is built at its first call, and again for each set of frozen weights that it meets."""

    def __init__(
        self, nodes: list[Node], description: Description, outputs: list[Node], settings: Settings
    ) -> None:
        inputs = description.inputs
        self._description = description
        self._settings = settings
        self._names = [str(node.target) for node in nodes]
        self._constants = [at for at, node in enumerate(inputs) if settings.is_constant(node)]
        self._orders = [settings.order_for_passing(node) for node in inputs]
        self._results = [_Result(node) for node in outputs]
        for node, result in zip(outputs, self._results, strict=True):
            description.add_output(node, result.order)
        self.passed_sizes = list(description.sizes)
        self._size_names = [str(size) for size in self.passed_sizes]
        self._reference = Reference(nodes, self.passed_sizes, inputs, outputs)
        self._last_shapes: tuple[dict[str, int] | None, list[list[int]]] = None, []
        self._builds: dict[tuple[int, ...], _Build] = {}

    def run(self, *arguments: Any) -> Sequence[Any]:
        """It takes the sizes, and then the inputs."""
        sizes, inputs = arguments[: len(self._size_names)], arguments[len(self._size_names) :]
        weights = [inputs[place] for place in self._constants]
        # PyTorch gives one graph to all the instances of a class.
        build = self._builds.get(tuple(map(id, weights)))
        if build is None or build.stamps != list(map(_stamp_of, weights)):
            return self._build_and_run(sizes, inputs)
        if build.kernel is not None:
            try:
                return self._call(build, sizes, inputs)
            except _core.Error as error:
                # It raises its own error, as for a bad index.
                results = self._in_pytorch(sizes, inputs)
                self._note(error)
                return results
        return self._in_pytorch(sizes, inputs)

    def _call(self, build: _Build, sizes: Sequence[int], inputs: Sequence[Any]) -> Sequence[Any]:
        assert build.kernel is not None
        orders = self._orders
        passed = [
            inputs[at].permute(orders[at]) if orders[at] else inputs[at] for at in build.passed
        ]
        named = dict(zip(self._size_names, sizes, strict=True))
        known_sizes, shapes = self._last_shapes
        if known_sizes != named:
            shapes = build.kernel._result_shapes({}, named)
            self._last_shapes = named, shapes
        pairs = list(zip(self._results, shapes, strict=True))
        out = tuple(torch.empty(shape, dtype=each.dtype, device="cpu") for each, shape in pairs)
        build.kernel._run(*passed, **named, out=out)
        return [result.of(value) for result, value in zip(self._results, out, strict=True)]

    def _in_pytorch(self, sizes: Sequence[int], inputs: Sequence[Any]) -> Sequence[Any]:
        return self._reference.run(sizes, inputs)

    def _build_and_run(self, sizes: Sequence[int], inputs: Sequence[Any]) -> Sequence[Any]:
        expected = self._in_pytorch(sizes, inputs)
        weights = [inputs[place] for place in self._constants]
        stamps = list(map(_stamp_of, weights))
        packed = [at for at, stamp in zip(self._constants, stamps, strict=True) if stamp]
        passed = sorted(set(range(len(inputs))) - set(packed))
        try:
            build = _Build(self._compile(sizes, inputs, packed), passed, stamps)
            found = self._call(build, sizes, inputs)
            self._reference.require_agreement(found, expected, sizes, inputs)
        except Exception as error:
            self._note(error)
            build, found = _Build(None, passed, stamps), expected
        key = tuple(map(id, weights))
        if key not in self._builds:
            for weight in weights:
                weakref.finalize(weight, self._builds.pop, key, None)
        self._builds[key] = build
        return found

    def _compile(
        self, sizes: Sequence[int], inputs: Sequence[Any], packed: list[int]
    ) -> _core.Kernel:
        options = self._settings.options(dict(zip(self._size_names, sizes, strict=True)))
        # The options only point at these.
        constants = {f"input{place}": inputs[place].detach().contiguous() for place in packed}
        add_model_options(options, constants=constants, shapes=None, inout=None)
        return _core.compile_aten(self._description.text(), options)

    def _note(self, error: Exception) -> None:
        first, *rest = self._names
        what = f"{first} and the {len(rest)} operators after it" if rest else first
        self._settings.refusals[what] = (
            str(error).partition("\n")[0].removeprefix("<graph>: error: ")
        )


def _stamp_of(weight: Any) -> tuple[int, int] | None:
    """It changes with `copy_` and its kin. A tensor that was made in inference mode has none."""
    return None if weight.is_inference() else (weight._version, weight.data_ptr())


class _Result:
    """Later views rely on the order in memory that PyTorch would have given it."""

    def __init__(self, node: Node) -> None:
        self.dtype = traced(node).dtype
        self.order = memory_order(traced(node)) or list(range(traced(node).dim()))
        back = sorted(range(len(self.order)), key=self.order.__getitem__)
        self._back = None if back == sorted(back) else back

    def of(self, tensor: Any) -> Any:
        # Autograd would not let a view that was made here be updated in place.
        return tensor.permute(self._back).detach() if self._back else tensor

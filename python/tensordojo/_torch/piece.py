"""A functional PyTorch graph that runs as a library of Dojo's."""

import operator
import tempfile
import warnings
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.fx import GraphModule, Node

from tensordojo._compile import compile
from tensordojo._core import Error, Kernel
from tensordojo._torch.export import Refusal, Roles, export, results_of


@dataclass(frozen=True)
class _Build:
    kernel: Kernel | None  # None if PyTorch runs the graph
    stamps: list[tuple[int, int]]


class Piece:
    """Callable like its graph. It has one library for each set of weights that it has met."""

    def __init__(
        self, graph: GraphModule, settings: Mapping[str, Any], refusals: dict[str, str]
    ) -> None:
        self._graph = graph
        self._settings = settings
        self._refusals = refusals
        self._results = results_of(graph)
        self._returns_one = isinstance(graph.graph.output_node().args[0], Node)
        self._roles: Roles | None = None
        self._builds: dict[tuple[Any, ...], _Build] = {}

    def __call__(self, *arguments: Any) -> Any:
        kernel = self._kernel_for(arguments)
        if kernel is None:
            return self._graph(*arguments)
        inputs = [arguments[place].detach() for place in self._roles_of(arguments).passed]
        try:
            found = kernel(*inputs)
        except Error as error:
            results = self._graph(*arguments)  # For a bad index, this raises PyTorch's own error.
            self._note(error)
            return results
        values = iter(found if isinstance(found, tuple) else (found,))
        results = [
            _as_traced(next(values), result.meta["val"]) if isinstance(result, Node) else result
            for result in self._results
        ]
        return results[0] if self._returns_one else tuple(results)

    def build_for(self, arguments: Sequence[Any]) -> None:
        """Raises a Refusal."""
        computes = any(map(_computes, self._graph.graph.nodes))
        self._remember(self._compile(arguments) if computes else None, arguments)

    def _kernel_for(self, arguments: Sequence[Any]) -> Kernel | None:
        key = self._key(arguments)
        if key not in self._builds or self._builds[key].stamps != self._stamps(arguments):
            try:
                self.build_for(arguments)
            except Refusal as refusal:
                self._note(refusal)
                self._remember(None, arguments)
        return self._builds[key].kernel

    def _note(self, reason: Exception) -> None:
        first, *rest = (node.target for node in self._graph.graph.nodes if _computes(node))
        what = f"{first} and the {len(rest)} operations after it" if rest else str(first)
        self._refusals[what] = str(reason)

    def _roles_of(self, arguments: Sequence[Any]) -> Roles:
        if self._roles is None:
            self._roles = Roles(self._graph, arguments)
        return self._roles

    def _key(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """PyTorch gives one graph to all the instances of a class."""
        roles = self._roles_of(arguments)
        weights = (id(arguments[place]) for place in roles.constant)
        shapes = [arguments[place].shape for place in roles.passed] if roles.fixed else []
        return (*weights, *shapes, *(arguments[place] for place in roles.fixed))

    def _stamps(self, arguments: Sequence[Any]) -> list[tuple[int, int]]:
        """These change when a weight is updated or gets other memory."""
        weights = (arguments[place] for place in self._roles_of(arguments).constant)
        return [(weight._version, weight.data_ptr()) for weight in weights]

    def _remember(self, kernel: Kernel | None, arguments: Sequence[Any]) -> None:
        key = self._key(arguments)
        if key not in self._builds:
            for place in self._roles_of(arguments).constant:
                weakref.finalize(arguments[place], self._builds.pop, key, None)
        self._builds[key] = _Build(kernel, self._stamps(arguments))

    def _compile(self, arguments: Sequence[Any]) -> Kernel:
        with tempfile.TemporaryDirectory(prefix="dojo-") as folder, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "layer ")  # They name layers that the user never saw.
            path = Path(folder) / "graph.onnx"
            typical = export(self._graph, self._roles_of(arguments), arguments, path)
            try:
                return compile(path, typical=typical, **self._settings)
            except Error as error:
                first = str(error).partition("\n")[0]
                raise Refusal(first.removeprefix(f"{path}: error: ")) from error


def _computes(node: Node) -> bool:
    """Views and arithmetic on sizes cost PyTorch nothing."""
    is_view = node.target is operator.getitem or getattr(node.target, "is_view", False)
    is_size = isinstance(node.meta.get("val"), torch.SymInt) and not any(
        isinstance(operand.meta.get("val"), torch.Tensor) for operand in node.all_input_nodes
    )
    return node.op == "call_function" and not is_view and not is_size


def _as_traced(value: Any, traced: Any) -> Any:
    """Later views rely on the order in memory that PyTorch would have given a result."""
    if not isinstance(traced, torch.Tensor):
        return int(value)
    tensor = torch.as_tensor(value, dtype=traced.dtype)
    strides = [hint_of(stride) for stride in traced.stride()]
    order = sorted(range(tensor.dim()), key=lambda axis: -strides[axis])
    if 0 in strides or tensor.permute(order).is_contiguous():
        return tensor
    return torch.empty_permuted(tensor.shape, order, dtype=tensor.dtype).copy_(tensor)


def hint_of(number: Any) -> int:
    """The value that a size had when the graph was traced, or 2 if it depends on data."""
    if not isinstance(number, torch.SymInt):
        return int(number)
    return 2 if number.node.hint is None else int(number.node.hint)

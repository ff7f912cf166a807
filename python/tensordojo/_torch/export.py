"""Writes a functional PyTorch graph as an ONNX file, with PyTorch's own exporter."""

import contextlib
import logging
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils._python_dispatch import _disable_current_modes

# In the `meta` of a placeholder: its value may be packed into the library.
CONSTANT = "dojo_constant"


class Refusal(Exception):
    """Says why a graph cannot be compiled."""


def placeholders_of(graph: GraphModule) -> list[Node]:
    return [node for node in graph.graph.nodes if node.op == "placeholder"]


def results_of(graph: GraphModule) -> list[Any]:
    (returned,) = graph.graph.output_node().args
    return list(returned) if isinstance(returned, list | tuple) else [returned]


class Roles:
    """What becomes of each of a graph's arguments, by its place."""

    def __init__(self, graph: GraphModule, arguments: Sequence[Any]) -> None:
        self.passed: list[int] = []  # the library's inputs
        self.constant: list[int] = []  # its weights
        self.fixed: list[int] = []  # numbers, with a library for each value and shape
        self.sizes: dict[int, tuple[int, int]] = {}  # the input and the axis that tell each
        self.open_axes: list[dict[int, str]] = []  # of each input
        self._axes: dict[str, tuple[int, int]] = {}
        placeholders = placeholders_of(graph)
        for place, (node, argument) in enumerate(zip(placeholders, arguments, strict=True)):
            if not isinstance(argument, torch.Tensor):
                continue
            # A tensor made in inference mode keeps no count of its changes.
            if node.meta.get(CONSTANT) and not argument.is_inference():
                self.constant.append(place)
            else:
                self._add_input(place, node.meta.get("val", argument).shape)
        for place, node in enumerate(placeholders):
            if axis := self._axes.get(str(node.meta.get("val"))):
                self.sizes[place] = axis
            elif not isinstance(arguments[place], torch.Tensor):
                self.fixed.append(place)
        if self.fixed:  # The shapes may be tied to those numbers.
            self.open_axes = [{} for _ in self.passed]

    def _add_input(self, place: int, shape: Sequence[Any]) -> None:
        names = {}
        for axis, extent in enumerate(shape):
            if isinstance(extent, torch.SymInt) and not extent.node.expr.is_number:
                first = self._axes.setdefault(str(extent), (len(self.passed), axis))
                names[axis] = "input{}_{}".format(*first)
        self.passed.append(place)
        self.open_axes.append(names)


class _Replay(torch.fx.Interpreter):  # type: ignore[misc]
    """Takes the graph's own tensors from a module's buffers, where the exporter can follow them."""

    def __init__(self, graph: GraphModule, owner: torch.nn.Module) -> None:
        super().__init__(graph)
        self._owner = owner
        for node in graph.graph.find_nodes(op="get_attr"):
            value = self.fetch_attr(node.target)
            if not torch.is_tensor(value):
                raise Refusal("it has control flow")
            owner.register_buffer(node.target.replace(".", "_"), value)

    def get_attr(self, target: str, args: object, kwargs: object) -> Any:
        return getattr(self._owner, target.replace(".", "_"))


class _Frozen(torch.nn.Module):  # type: ignore[misc]
    """The graph as a function of its passed tensors alone, whose results are all tensors."""

    def __init__(self, graph: GraphModule, roles: Roles, arguments: Sequence[Any]) -> None:
        super().__init__()
        self.replay = _Replay(graph, self)
        self.roles = roles
        self.numbers = [None if torch.is_tensor(value) else value for value in arguments]
        self.is_computed = [isinstance(result, Node) for result in results_of(graph)]
        for place in roles.constant:
            self.register_buffer(f"constant{place}", arguments[place].detach())

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        arguments = list(self.numbers)
        for place, tensor in zip(self.roles.passed, tensors, strict=True):
            arguments[place] = tensor
        for place in self.roles.constant:
            arguments[place] = getattr(self, f"constant{place}")
        for place, (number, axis) in self.roles.sizes.items():
            arguments[place] = tensors[number].shape[axis]
        returned = self.replay.run(*arguments)
        results = returned if isinstance(returned, list | tuple) else [returned]
        return tuple(
            result if torch.is_tensor(result) else torch.scalar_tensor(result, dtype=torch.int64)
            for result, is_computed in zip(results, self.is_computed, strict=True)
            if is_computed
        )


def export(
    graph: GraphModule, roles: Roles, arguments: Sequence[Any], path: Path
) -> dict[str, int]:
    """Returns the values that the file's open sizes have in these arguments. Raises a Refusal."""
    for result in results_of(graph):
        value = result.meta.get("val") if isinstance(result, Node) else 0
        if not isinstance(value, torch.Tensor | torch.SymInt | int):
            raise Refusal("it gives a value that is neither a tensor nor a size")
    # PyTorch watches a graph's first call through a dispatch mode, which the exporter cannot bear.
    with _disable_current_modes(), torch.inference_mode(False), torch.no_grad(), _quiet():
        inputs = tuple(_blank_like(arguments[place]) for place in roles.passed)
        try:
            program = torch.onnx.export(
                _Frozen(graph, roles, arguments).eval(),
                inputs,
                path,
                dynamo=True,
                dynamic_shapes=(tuple(roles.open_axes),) if any(roles.open_axes) else None,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise Refusal(f"PyTorch cannot export it to ONNX: {_root_cause(error)}") from error
    return {
        str(extent): value
        for declared, tensor in zip(program.model.graph.inputs, inputs, strict=True)
        for extent, value in zip(declared.shape, tensor.shape, strict=True)
        if str(extent).isidentifier()
    }


def _blank_like(tensor: Any) -> Any:
    """With the strides that the graph's views were traced with."""
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype)


def _root_cause(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    return textwrap.shorten(str(error), 240)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The exporter's remarks are about a file that the user never sees."""
    loggers = [logging.getLogger(name) for name in ("torch.onnx", "onnxscript", "onnx_ir")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)

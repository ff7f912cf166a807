"""The backend of `torch.compile(model, backend="dojo")`, which PyTorch finds by its entry point."""

import importlib.util
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch.fx import GraphModule

from tensordojo._core import Error
from tensordojo._torch.export import CONSTANT, Refusal, placeholders_of
from tensordojo._torch.piece import Piece
from tensordojo._torch.split import split_around_refusals

_OPTIONS = ("threads", "budget", "strict", "seed", "freeze")


def backend(
    graph: GraphModule, inputs: Sequence[Any], options: Mapping[str, Any] | None = None
) -> Callable[..., Any]:
    settings = {"threads": torch.get_num_threads(), **(options or {})}
    if unknown := [name for name in settings if name not in _OPTIONS]:
        raise Error(f"Dojo has no option {unknown[0]!r}; it has {', '.join(_OPTIONS)}")
    if reason := _reason_to_decline(inputs):
        _warn({"the whole graph": reason})
        forward: Callable[..., Any] = graph.forward
        return forward
    freezes = settings.pop("freeze", True)

    def compile_functional(functional: GraphModule, _: Sequence[Any]) -> _Runner:
        if freezes:
            _mark_constants(functional)
        return _Runner(functional, settings)

    # This takes updates in place and aliased results out of the graph, and redoes them around it.
    compiled: Callable[..., Any] = aot_autograd(fw_compiler=compile_functional)(graph, inputs)
    return compiled


def _reason_to_decline(inputs: Sequence[Any]) -> str | None:
    tensors = [value for value in inputs if isinstance(value, torch.Tensor)]
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
        return "it records gradients; for inference, call it under torch.no_grad()"
    if any(tensor.device.type != "cpu" for tensor in tensors):
        return "its tensors are not all on the CPU"
    if importlib.util.find_spec("onnxscript") is None:
        return "PyTorch's ONNX exporter is missing; run `pip install onnxscript`"
    return None


def _mark_constants(graph: GraphModule) -> None:
    """The parameters and buffers that the graph leaves as they are."""
    facts = torch._guards.TracingContext.get().fw_metadata
    placeholders = placeholders_of(graph)
    for place in facts.static_input_indices:
        placeholders[place].meta[CONSTANT] = not facts.input_info[place].mutates_data


def _warn(refusals: Mapping[str, str]) -> None:
    lines = "".join(f"\n  {what}: {why}" for what, why in refusals.items())
    warnings.warn(f"Dojo leaves this to PyTorch:{lines}", RuntimeWarning, stacklevel=2)


class _Runner:
    """Builds at the first call, when the real weights are at hand."""

    _boxed_call = True  # The arguments come as one list.

    def __init__(self, graph: GraphModule, settings: Mapping[str, Any]) -> None:
        self._graph = graph
        self._settings = settings
        self._run: Callable[..., Any] | None = None
        self._refusals: dict[str, str] = {}
        self._has_warned = False

    def __call__(self, arguments: list[Any]) -> Any:
        if self._run is None:
            self._run = self._plan(arguments)
        results = self._run(*arguments)
        if self._refusals and not self._has_warned:
            self._has_warned = True
            _warn(self._refusals)
        return results

    def _plan(self, arguments: list[Any]) -> Callable[..., Any]:
        whole = Piece(self._graph, self._settings, self._refusals)
        try:
            whole.build_for(arguments)
        except Refusal:
            return split_around_refusals(self._graph, self._settings, self._refusals)
        return whole

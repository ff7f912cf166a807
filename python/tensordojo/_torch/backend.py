"""The backend of `torch.compile(model, backend="dojo")`, which PyTorch finds by its entry point."""

import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.exc import RestartAnalysis
from torch.fx import GraphModule, Node
from torch.utils._python_dispatch import _disable_current_modes

from tensordojo._core import Error, trim_heap
from tensordojo._torch.decompositions import decompositions
from tensordojo._torch.partition import compile_graph
from tensordojo._torch.piece import Settings
from tensordojo._torch.saving import split_passes

_OPTIONS = ("threads", "budget", "strict", "seed", "freeze")


def backend(
    graph: GraphModule, inputs: Sequence[Any], options: Mapping[str, Any] | None = None
) -> Callable[..., Any]:
    chosen = {"threads": torch.get_num_threads(), **(options or {})}
    if unknown := [name for name in chosen if name not in _OPTIONS]:
        raise Error(f"Dojo has no option {unknown[0]!r}; it has {', '.join(_OPTIONS)}")
    freezes = bool(chosen.pop("freeze", False))
    Settings(**chosen).options({})  # A mistake in one shows now.
    forward: Callable[..., Any] = graph.forward
    if any(isinstance(each, torch.Tensor) and each.device.type != "cpu" for each in inputs):
        _warn({"the whole graph": "its tensors are not all on the CPU"})
        return forward

    def runner_for(functional: GraphModule, _: Sequence[Any], freezes: bool = False) -> _Runner:
        frozen = _weights_of(functional) if freezes else set()
        return _Runner(functional, Settings(**chosen, frozen=frozen))

    # This takes updates in place and aliased results out of the graph, and redoes them around it.
    compile_all = aot_autograd(
        fw_compiler=runner_for,
        bw_compiler=runner_for,
        inference_compiler=functools.partial(runner_for, freezes=freezes),
        partition_fn=split_passes,
        decompositions=decompositions(),
    )
    try:
        forward = compile_all(graph, inputs)
    except RestartAnalysis:
        raise
    except Exception as error:
        _warn(
            {"the whole graph": f"PyTorch cannot decompose it: {str(error).splitlines()[0]:.200}"}
        )
    return forward


def _weights_of(graph: GraphModule) -> set[Node]:
    """The parameters and buffers that the graph leaves as they are."""
    facts = torch._guards.TracingContext.get().fw_metadata
    placeholders = graph.graph.find_nodes(op="placeholder")
    unchanged = (at for at in facts.static_input_indices if not facts.input_info[at].mutates_data)
    return {placeholders[place] for place in unchanged}


def _warn(refusals: Mapping[str, str]) -> None:
    lines = "".join(f"\n  {what}: {why}" for what, why in refusals.items())
    warnings.warn(f"Dojo leaves this to PyTorch:{lines}", RuntimeWarning, stacklevel=2)


class _Runner:
    """Builds at the first call, when real tensors are at hand."""

    def __init__(self, graph: GraphModule, settings: Settings) -> None:
        self._boxed_call = True  # The arguments come as one list.
        self._graph = graph
        self._settings = settings
        self._run: Callable[..., Any] | None = None
        self._has_warned = False

    def __call__(self, arguments: list[Any]) -> Any:
        if self._run is not None:
            results = self._run(*arguments)
        else:
            # PyTorch watches a first call through a dispatch mode, which would slow the check.
            with _disable_current_modes():
                self._run = self._plan()
                results = self._run(*arguments)
            trim_heap()  # The C library would keep what the build and the comparison have freed.
        if self._settings.refusals and not self._has_warned:
            self._has_warned = True
            _warn(self._settings.refusals)
        return results

    def _plan(self) -> Callable[..., Any]:
        try:
            return compile_graph(self._graph, self._settings)
        except Exception as error:
            self._settings.refusals = {"the whole graph": str(error)}
            forward: Callable[..., Any] = self._graph.forward
            return forward

"""Cuts a PyTorch graph into the runs that Dojo compiles and those that it leaves alone."""

import itertools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg
from torch.fx.passes.split_module import split_module

from tensordojo._torch.export import Refusal, placeholders_of
from tensordojo._torch.piece import Piece, hint_of


def split_around_refusals(
    graph: GraphModule, settings: Mapping[str, Any], refusals: dict[str, str]
) -> Callable[..., Any]:
    """Adds to `refusals` the reason for each operator that is left to PyTorch."""
    refused = _refused_operations(graph, refusals)
    runs: dict[Node, int] = {}
    compiled = []
    grouped = itertools.groupby(_operations(graph), refused.__contains__)
    for number, (is_refused, run) in enumerate(grouped):
        runs |= dict.fromkeys(run, number)
        if not is_refused:
            compiled.append(f"submod_{number}")
    parts = _split(graph, runs)
    for name in compiled:
        piece = Piece(getattr(parts, name), settings, refusals)
        delattr(parts, name)
        setattr(parts, name, piece)
    forward: Callable[..., Any] = parts.forward
    return forward


def _operations(graph: GraphModule) -> list[Node]:
    return [node for node in graph.graph.nodes if node.op == "call_function" and not _picks(node)]


def _picks(node: Node) -> bool:
    """Whether it only picks one of another node's results."""
    return node.target is operator.getitem


def _split(graph: GraphModule, parts: Mapping[Node, int]) -> GraphModule:
    def part_of(node: Node) -> int:
        return part_of(node.args[0]) if _picks(node) else parts[node]

    return split_module(graph, graph, part_of, keep_original_order=True)


def _refused_operations(graph: GraphModule, refusals: dict[str, str]) -> set[Node]:
    """Tries each kind of operation alone."""
    operations = _operations(graph)
    alone = _split(graph, {node: number for number, node in enumerate(operations)})
    reasons: dict[str, str | None] = {}
    refused = set()
    for number, node in enumerate(operations):
        kind = _kind_of(node)
        if kind not in reasons:
            reasons[kind] = _reason_to_refuse(getattr(alone, f"submod_{number}"))
        if reason := reasons[kind]:
            refused.add(node)
            refusals.setdefault(str(node.target), reason)
    return refused


def _kind_of(node: Node) -> str:
    """The operator with its operands' types. Shapes and other numbers seldom decide a refusal."""

    def describe(operand: Node) -> object:
        value = operand.meta.get("val")
        return (value.dtype, value.dim()) if isinstance(value, torch.Tensor) else type(value)

    if getattr(node.target, "is_view", False):
        return f"{node.target} {describe(node.args[0])}"
    return f"{node.target} {map_arg((node.args, node.kwargs), describe)}"


def _example_of(traced: Any) -> Any:
    """A real value with the type and shape that one had when the graph was traced."""
    if isinstance(traced, torch.Tensor):
        return torch.zeros([hint_of(extent) for extent in traced.shape], dtype=traced.dtype)
    if isinstance(traced, torch.SymInt | int):
        return hint_of(traced)
    raise Refusal("it uses a number that depends on data")


def _reason_to_refuse(operation: GraphModule) -> str | None:
    try:
        examples = [_example_of(node.meta.get("val")) for node in placeholders_of(operation)]
        Piece(operation, {"threads": 1}, {}).build_for(examples)
    except Refusal as refusal:
        return str(refusal)
    return None

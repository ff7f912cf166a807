"""Cuts a functional graph into the pieces that Dojo compiles and the nodes that PyTorch runs.

The graph runs in stages. Each has some of PyTorch's nodes, in their order, and then one piece. A
view costs nothing, so it belongs to no stage, and is worked out again on whichever side needs it.
"""

from collections.abc import Callable, Iterable
from typing import Any

import sympy
import torch
from torch.fx import Graph, GraphModule, Node

from tensordojo import _core
from tensordojo._torch.describe import Description, is_size
from tensordojo._torch.nodes import (
    Refusal,
    is_operator,
    is_view,
    memory_order,
    picks,
    traced,
)
from tensordojo._torch.piece import Piece, Settings

_WRITING_BACK = (torch.ops.aten.slice_scatter.default, torch.ops.aten.select_scatter.default)


def compile_graph(module: GraphModule, settings: Settings) -> Callable[..., Any]:
    """Adds to the settings' refusals the reason for each operator that is left to PyTorch."""
    refused = _refusals_in(module.graph)
    for node, reason in refused.items():
        if not is_view(node) and not _is_dojos_own(node):
            settings.refusals.setdefault(str(node.target), reason)
    forward: Callable[..., Any] = _Partition(module, set(refused), settings).module().forward
    return forward


def _is_dojos_own(node: Node) -> bool:
    """Such as a user's kernel, which PyTorch only calls."""
    return getattr(node.target, "namespace", "") == "dojo"


def _refusals_in(graph: Graph) -> dict[Node, str]:
    description, refused = Description(), {}
    operators = {node.name: node for node in graph.nodes if is_operator(node)}
    for node in operators.values():
        try:
            _require_dense_results(node)
            description.add_operator(node)
        except Refusal as refusal:
            refused[node] = str(refusal)
    reasons = _core.aten_refusals(description.text())
    return refused | {operators[name]: reason for name, reason in reasons.items()}


def _require_dense_results(node: Node) -> None:
    """Its strides do not matter if it is only written back, as an updated slice is."""
    if node.users and all(user.target in _WRITING_BACK for user in node.users):
        return
    value = traced(node)
    for each in value if isinstance(value, list | tuple) else [value]:
        is_dense = isinstance(each, torch.Tensor) and each.layout == torch.strided
        if is_dense and not is_view(node) and memory_order(each) is None:
            raise Refusal("its result has gaps in memory")


def _source_of(node: Node) -> Node:
    return _source_of(node.args[0]) if picks(node) else node


class _Partition:
    def __init__(self, module: GraphModule, refused: set[Node], settings: Settings) -> None:
        self._module = module
        self._refused = refused
        self._settings = settings
        self._nodes = list(module.graph.nodes)
        self._stages = self._assign_stages()
        self._graph = Graph()
        self._copies: dict[Node, Node] = {}

    def module(self) -> GraphModule:
        for node in self._nodes:
            if node.op == "placeholder":
                self._copy(node)
        stages = range(max(self._stages.values(), default=0) + 1)
        own: list[list[Node]] = [[] for _ in stages]
        for node, stage in self._stages.items():
            own[stage].append(node)
        pieces = [
            self._describe([node for node in own[at] if self._is_compiled(node)]) for at in stages
        ]
        needed = self._needed_outside(
            [node for _, description in pieces for node in description.inputs]
        )
        for stage, (members, description) in enumerate(pieces):
            for node in own[stage]:
                if node in self._refused:
                    self._copy(node)
            outputs = [node for node in needed if self._stages[_source_of(node)] == stage]
            if outputs:
                self._call_piece(members, description, outputs)
        self._copy(self._nodes[-1])
        return GraphModule(self._module, self._graph)

    def _is_compiled(self, node: Node) -> bool:
        node = _source_of(node)
        return is_operator(node) and not is_view(node) and node not in self._refused

    def _assign_stages(self) -> dict[Node, int]:
        stages: dict[Node, int] = {}
        # The first stage in which a piece, and in which PyTorch, can have each value.
        for_dojo: dict[Node, int] = {}
        for_torch: dict[Node, int] = {}
        latest = 0
        for node in self._nodes[:-1]:
            own = max((for_dojo[each] for each in node.all_input_nodes), default=0)
            other = max((for_torch[each] for each in node.all_input_nodes), default=0)
            if self._is_compiled(node) and not picks(node):
                stages[node], other = own, own + 1
            elif node in self._refused and not is_view(node):
                # Their order matters, since they may draw random numbers.
                own = other = latest = stages[node] = max(other, latest)
            elif node in self._refused or not (
                picks(node) or is_view(node) or is_size(traced(node))
            ):
                own = other
            for_dojo[node], for_torch[node] = own, other
        return stages

    def _describe(self, compiled: list[Node]) -> tuple[list[Node], Description]:
        """With the views that they read."""
        members, waiting = set(compiled), list(compiled)
        while waiting:
            for operand in map(_source_of, waiting.pop().all_input_nodes):
                is_taken = (
                    is_operator(operand) and is_view(operand) and operand not in self._refused
                )
                if is_taken and operand not in members:
                    members.add(operand)
                    waiting.append(operand)
        ordered = [node for node in self._nodes if node in members]
        description = Description()
        for node in ordered:
            for operand in node.all_input_nodes:
                if order := self._settings.order_for_passing(operand):
                    description.pass_in_order(operand, order)
            description.add_operator(node)
        return ordered, description

    def _needed_outside(self, passed: Iterable[Node]) -> list[Node]:
        """The compiled tensors that PyTorch must hold, to use, return or pass on."""
        users = [node for node in self._stages if node in self._refused]
        waiting = [
            *passed,
            *(each for user in [*users, self._nodes[-1]] for each in user.all_input_nodes),
        ]
        seen: set[Node] = set()
        while waiting:
            node = waiting.pop()
            if node not in seen and not self._is_compiled(node) and node not in self._stages:
                waiting.extend(node.all_input_nodes)
            seen.add(node)
        return [node for node in self._nodes if node in seen and self._is_compiled(node)]

    def _copy(self, node: Node) -> Node:
        if node not in self._copies:
            self._copies[node] = self._graph.node_copy(node, self._copy)
        return self._copies[node]

    def _call_piece(
        self, members: list[Node], description: Description, outputs: list[Node]
    ) -> None:
        piece = Piece(members, description, outputs, self._settings)
        sizes = [self._value_of(size) for size in piece.passed_sizes]
        call = self._graph.call_function(piece.run, (*sizes, *map(self._copy, description.inputs)))
        for place, node in enumerate(outputs):
            self._copies[node] = torch.fx.Proxy(call)[place].node

    def _value_of(self, size: sympy.Symbol) -> Node:
        for node in self._copies:
            value = traced(node)
            if _is_symbol(value, size):
                return self._copies[node]
            for axis, extent in enumerate(value.shape if isinstance(value, torch.Tensor) else ()):
                if _is_symbol(extent, size):
                    return self._graph.call_method("size", (self._copies[node], axis))
        raise Refusal(f"none of its arguments tells the size {size}")


def _is_symbol(value: Any, size: sympy.Symbol) -> bool:
    return isinstance(value, torch.SymInt) and value.node.expr == size

"""What the backend asks about the nodes of a functional graph, and the values that they had."""

import operator
from typing import Any

import torch
from torch.fx import Node

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


class Refusal(Exception):
    """Says why a node or a graph cannot be compiled."""


def traced(node: Node) -> Any:
    """What stood for its value when the graph was traced."""
    return node.meta.get("val")


def picks(node: Node) -> bool:
    """Whether it only picks one of another node's results."""
    return node.target is operator.getitem


def is_view(node: Node) -> bool:
    if picks(node):
        return is_view(node.args[0])
    return (
        getattr(node.target, "is_view", False) or node.target is torch.ops.aten._unsafe_view.default
    )


def is_number(node: Node) -> bool:
    return isinstance(traced(node), (*SYMBOLIC, int, float))


def is_operator(node: Node) -> bool:
    """Arithmetic on sizes is none, though reading a number out of a tensor is."""
    if node.op != "call_function" or picks(node):
        return False
    return not is_number(node) or node.target is torch.ops.aten._local_scalar_dense.default


def hint_of(number: Any) -> int:
    """The value that a size had when the graph was traced."""
    if not isinstance(number, SYMBOLIC):
        return int(number)
    if number.node.hint is None:
        raise Refusal("a size depends on data")
    return int(number.node.hint)


def memory_order(tensor: Any) -> list[int] | None:
    """The axes from the slowest in memory to the fastest. None if it has gaps or overlaps."""
    extents = [hint_of(extent) for extent in tensor.shape]
    strides = [hint_of(stride) for stride in tensor.stride()]
    order = list(range(len(extents)))
    if 0 in extents:
        return order
    # An axis of 1 may have any stride, so it keeps its place.
    places = [axis for axis in order if extents[axis] != 1]
    for place, axis in zip(places, sorted(places, key=lambda axis: -strides[axis]), strict=True):
        order[place] = axis
    elements = 1
    for place in reversed(places):
        if strides[order[place]] != elements:
            return None
        elements *= extents[order[place]]
    return order

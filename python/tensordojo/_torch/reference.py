"""Runs a piece's nodes in PyTorch: to compare a new library with, or in place of one."""

from collections.abc import Sequence
from typing import Any

import sympy
import torch
from torch.fx import Node
from torch.fx.node import map_arg
from torch.utils._pytree import tree_leaves

from tensordojo._torch.nodes import Refusal, picks, traced

# As a share of a result's largest element.
_TOLERANCES = {torch.float64: 1e-9, torch.float32: 1e-4, torch.float16: 1e-2, torch.bfloat16: 5e-2}
# A result may differ by this many times what a disturbance of the inputs moves it by.
_MARGIN = 8


class Reference:
    def __init__(
        self, nodes: list[Node], sizes: list[sympy.Symbol], inputs: list[Node], outputs: list[Node]
    ) -> None:
        self._nodes = nodes
        self._sizes = sizes
        self._inputs = inputs
        self._outputs = outputs
        # A result is only as exact as the narrowest float on the way to it.
        values = tree_leaves([traced(node) for node in (*inputs, *nodes)])
        types = {getattr(each, "dtype", None) for each in values} & set(_TOLERANCES)
        self._coarsest = max(types, key=_TOLERANCES.__getitem__, default=torch.float64)
        last_readers = {each: node for node in nodes for each in node.all_input_nodes}
        self._spent: dict[Node, list[Node]] = {node: [] for node in nodes}
        for each, reader in last_readers.items():
            if each not in outputs:
                self._spent[reader].append(each)

    def run(self, sizes: Sequence[int], inputs: Sequence[Any]) -> list[Any]:
        known = dict(zip(self._sizes, map(sympy.Integer, sizes), strict=True))
        values = dict(zip(self._inputs, inputs, strict=True))

        def value_of(node: Node) -> Any:
            if node in values:
                return values[node]
            if picks(node):
                return values[node.args[0]][node.args[1]]
            number = traced(node)
            return (
                int(number.node.expr.xreplace(known))
                if isinstance(number, torch.SymInt)
                else number
            )

        for node in self._nodes:
            values[node] = node.target(
                *map_arg(node.args, value_of), **map_arg(node.kwargs, value_of)
            )
            if "empty" in node.target.__name__:
                values[node].zero_()
            for spent in self._spent[node]:
                values.pop(spent, None)
        # With mixed types, a norm's statistics are wider than PyTorch traces them.
        return [value_of(node).to(traced(node).dtype) for node in self._outputs]

    def require_agreement(
        self,
        found: Sequence[Any],
        expected: Sequence[Any],
        sizes: Sequence[int],
        inputs: Sequence[Any],
    ) -> None:
        """Raises a Refusal. What is ill-conditioned, or is near a tie, may differ."""
        disturbed = None
        for place, (own, wanted) in enumerate(zip(found, expected, strict=True)):
            distance, tolerance = _distance(own, wanted), _tolerance(wanted, self._coarsest)
            if distance <= tolerance:
                continue
            if disturbed is None:
                disturbed = self.run(sizes, [_disturbed(each, self._coarsest) for each in inputs])
            if distance > tolerance + _MARGIN * _distance(disturbed[place], wanted):
                name = self._outputs[place].name
                raise Refusal(f"its result {name} differs from PyTorch's, which is a fault in Dojo")


def _tolerance(wanted: Any, coarsest: Any) -> float:
    if not wanted.is_floating_point():
        return float(wanted.numel() // 10_000)
    largest = wanted.nan_to_num(0, 0, 0).abs().max().item() if wanted.numel() else 0
    return float(_TOLERANCES[coarsest] * largest + torch.finfo(wanted.dtype).tiny)


def _distance(own: Any, wanted: Any) -> float:
    """The largest difference of floats, and else how many elements differ."""
    if own.shape != wanted.shape:
        return float("inf")
    if not wanted.is_floating_point():
        return float((own != wanted).sum())
    # The order of a sum decides between an infinity and NaN.
    is_same = (own == wanted) | (own.isnan() & ~wanted.isfinite()) | (wanted.isnan() & own.isinf())
    gaps = (
        (own.double() - wanted.double())
        .abs()
        .nan_to_num(torch.inf, torch.inf)
        .masked_fill(is_same, 0)
    )
    return float(gaps.max()) if gaps.numel() else 0


def _disturbed(value: Any, coarsest: Any) -> Any:
    """By a few roundings."""
    if not isinstance(value, torch.Tensor) or not value.is_floating_point():
        return value
    noise = torch.rand(value.shape, generator=torch.Generator().manual_seed(value.numel())) * 2 - 1
    step = torch.finfo(coarsest).eps * (2 if coarsest.itemsize == 2 else 16)
    return value + value.nan_to_num(0, 0, 0) * (noise * step).to(value.dtype)

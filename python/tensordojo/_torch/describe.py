"""Writes some nodes of a graph as the text that src/frontend/aten/import.h describes."""

import json
from collections.abc import Sequence
from typing import Any

import sympy
import torch
from torch.fx import Node

from tensordojo._torch.interface import DTYPES
from tensordojo._torch.nodes import SYMBOLIC, Refusal, hint_of, is_number, picks, traced

_TYPES = {dtype: name for name, dtype in DTYPES.items() if name not in ("u16", "u32")}
_SIZE_OPERATIONS = {
    "Add": "add",
    "Mul": "mul",
    "FloorDiv": "div",
    "CleanDiv": "div",
    "Mod": "mod",
    "PythonMod": "mod",
    "Min": "min",
    "Max": "max",
}
_PRIMITIVES = {"prims.convert_element_type.default", "prims.fma.default", "prims.iota.default"}
_COMPARISONS = {"eq", "ne", "lt", "le", "gt", "ge"}


class Description:
    """A tensor that some node uses, and that none has given, becomes an input."""

    def __init__(self) -> None:
        self.inputs: list[Node] = []
        self.sizes: dict[sympy.Symbol, Any] = {}  # each with its graph's record of sizes
        self._names: dict[Node, str] = {}
        self._document: dict[str, list[Any]] = {"inputs": [], "nodes": [], "outputs": []}
        self._orders: dict[Node, Sequence[int]] = {}

    def text(self) -> str:
        least = {str(size): int(_least(size, record)) for size, record in self.sizes.items()}
        return json.dumps({"sizes": least, **self._document})

    def add_operator(self, node: Node) -> None:
        """Raises a Refusal."""
        if not isinstance(node.target, torch._ops.OpOverload):
            raise Refusal("it has control flow, or is no operator")
        name = node.target.overloadpacket.__name__
        if node.target.namespace not in ("aten", "dojo") and str(node.target) not in _PRIMITIVES:
            raise Refusal("it is not one of ATen's operators")
        value = traced(node)
        has_several = isinstance(value, list | tuple)
        results = [
            None if each is None else self._declared(f"{node.name}.{place}", each)
            for place, each in enumerate(value if has_several else [value])
        ]
        arguments, unusual = self._arguments_of(node)
        described = {"name": node.name, "operator": name, "arguments": arguments}
        described |= {"unusual": unusual, "results": results}
        if name in _COMPARISONS:
            described["promoted"] = _type_of(torch.result_type(*map(_for_promotion, node.args)))
        self._document["nodes"].append(described)
        self._names[node] = f"{node.name}.0"

    def pass_in_order(self, node: Node, order: Sequence[int]) -> None:
        """If it becomes an input, it will be passed with its axes in this order."""
        self._orders[node] = order

    def add_output(self, node: Node, order: Sequence[int]) -> None:
        name = f"output{len(self._document['outputs'])}"
        self._add_permuted(self._declared(name, traced(node), order), self._name_of(node), order)
        self._document["outputs"].append(name)

    def _name_of(self, node: Node) -> str:
        if picks(node) and node.args[0] in self._names:
            return f"{node.args[0].name}.{node.args[1]}"
        if node not in self._names:
            self._add_input(node)
        return self._names[node]

    def _add_input(self, node: Node) -> None:
        name, value = f"input{len(self.inputs)}", traced(node)
        if is_number(node):
            is_whole = isinstance(value, torch.SymInt | int)
            kind = "bool" if isinstance(value, torch.SymBool) else "i64" if is_whole else "f64"
            declared: dict[str, Any] = {"name": name, "type": kind, "shape": []}
        else:
            declared = self._declared(name, value, self._orders.get(node))
            declared["is_turned"] = node in self._orders
        self.inputs.append(node)
        self._document["inputs"].append(declared)
        self._names[node] = name
        if order := self._orders.get(node):
            self._names[node] = f"{name}.restored"
            back = sorted(range(len(order)), key=order.__getitem__)
            self._add_permuted(self._declared(self._names[node], value), name, back)

    def _add_permuted(self, result: dict[str, Any], source: str, order: Sequence[int]) -> None:
        arguments = {"self": {"tensor": source}, "dims": list(order)}
        node = {"name": result["name"], "operator": "permute", "arguments": arguments}
        self._document["nodes"].append(node | {"unusual": [], "results": [result]})

    def _arguments_of(self, node: Node) -> tuple[dict[str, Any], list[str]]:
        arguments, unusual = {}, []
        for place, parameter in enumerate(node.target._schema.arguments):
            usual = parameter.default_value
            given = (
                node.args[place]
                if place < len(node.args)
                else node.kwargs.get(parameter.name, usual)
            )
            arguments[parameter.name] = self._argument(given)
            if not parameter.has_default_value() or given != usual:
                unusual.append(parameter.name)
        return arguments, unusual

    def _argument(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._argument(each) for each in value]
        if isinstance(value, Node):
            if is_number(value) and not isinstance(traced(value), SYMBOLIC):
                return self._argument(traced(value))
            if is_size(traced(value)):
                return {"size": self._size(traced(value))}
            return {"tensor": self._name_of(value)}
        if isinstance(value, float):
            return {"real": repr(float(value))}
        if isinstance(value, complex) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
            raise Refusal(f"Dojo has no type for the number {value}")
        return value if value is None or isinstance(value, int) else str(value)

    def _declared(
        self, name: str, value: Any, order: Sequence[int] | None = None
    ) -> dict[str, Any]:
        if not isinstance(value, torch.Tensor):
            raise Refusal("it gives a number that Python needs")
        if value.device.type != "cpu" or value.layout != torch.strided or value.is_nested:
            raise Refusal("it has a tensor that is not a dense one on the CPU")
        shape = [self._size(value.shape[axis]) for axis in order or range(value.dim())]
        return {"name": name, "type": _type_of(value.dtype), "shape": shape}

    def _size(self, size: Any) -> Any:
        if not isinstance(size, torch.SymInt):
            return int(size)
        hint_of(size)
        written = _written(size.node.expr)
        self.sizes |= dict.fromkeys(
            sorted(size.node.expr.free_symbols, key=str), size.node.shape_env
        )
        return written


def _type_of(dtype: Any) -> str:
    if dtype not in _TYPES:
        raise Refusal(f"Dojo has no type {dtype}")
    return _TYPES[dtype]


def _for_promotion(operand: Any) -> Any:
    """Something small that PyTorch promotes in the same way."""
    value = traced(operand) if isinstance(operand, Node) else operand
    if isinstance(value, torch.Tensor):
        return torch.empty([0] if value.dim() else [], dtype=value.dtype, device="meta")
    return value.node.pytype() if isinstance(value, SYMBOLIC) else value


def _least(size: sympy.Symbol, record: Any) -> Any:
    return max(record.var_to_range[size].lower, -1)


def is_size(value: Any) -> bool:
    """Any other number is worked out by Python, and passed at each call."""
    if not isinstance(value, torch.SymInt) or value.node.hint is None:
        return False
    try:
        _written(value.node.expr)
    except Refusal:
        return False
    return all(_least(size, value.node.shape_env) >= 0 for size in value.node.expr.free_symbols)


def _written(size: Any) -> Any:
    if size.is_Integer:
        return int(size)
    if size.is_Symbol and size.is_integer:
        return str(size)
    kind = type(size).__name__
    if kind in ("Pow", "PowByNatural") and size.args[1].is_Integer and size.args[1] > 0:
        return ["mul", *[_written(size.args[0])] * int(size.args[1])]
    if kind not in _SIZE_OPERATIONS:
        raise Refusal(f"it has the size {size}, which is no arithmetic on whole numbers")
    return [_SIZE_OPERATIONS[kind], *map(_written, size.args)]

"""Which of the node tests count, and which of their inputs are made constants."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

_TYPE_NAMES = """BOOL INT4 UINT4 INT8 UINT8 INT16 UINT16 INT32 UINT32 INT64
    FLOAT16 BFLOAT16 FLOAT DOUBLE"""
_TYPES = {getattr(onnx.TensorProto, name) for name in _TYPE_NAMES.split()}

_TRAINING = {"Adagrad", "Adam", "Gradient", "Momentum"}
_RANDOM = {
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}
_LEFT_OUT = _TRAINING | _RANDOM

# The positions of the inputs that only set a shape or an axis.
_SHAPE_INPUTS = {
    "AffineGrid": [1], "BlackmanWindow": [0], "CenterCropPad": [1], "Col2Im": [1, 2],
    "ConstantOfShape": [0], "CumProd": [1], "CumSum": [1], "DFT": [1, 2], "Expand": [1],
    "HammingWindow": [0], "HannWindow": [0], "MaxUnpool": [2], "OneHot": [1], "Pad": [1, 3],
    "Range": [0, 1, 2], "Reshape": [1], "Resize": [1, 2, 3], "STFT": [1, 3], "Slice": [1, 2, 3, 4],
    "Split": [1], "Squeeze": [1], "Tile": [1], "TopK": [1], "Unsqueeze": [1], "Upsample": [1],
    "Unpack": [1],
}  # fmt: skip


@dataclass(frozen=True)
class Case:
    name: str
    operator: str
    model: Any
    inputs: dict[str, Any]
    outputs: dict[str, Any]
    constants: set[str]
    rtol: float
    atol: float


def _values_read(node: Any) -> list[str]:
    inner = [each for attribute in node.attribute for each in attribute.g.node]
    return [*node.input, *(name for each in inner for name in _values_read(each))]


def _all_nodes(graph: Any) -> list[Any]:
    nodes = []
    for node in graph.node:
        nodes += [each for attribute in node.attribute for each in _all_nodes(attribute.g)]
        nodes.append(node)
    return nodes


def _shape_inputs(graph: Any) -> set[str]:
    """The values from which shapes and axes are computed."""
    needed: set[str] = set()
    for node in reversed(_all_nodes(graph)):
        positions = (
            [1] if node.op_type.startswith("Reduce") else _SHAPE_INPUTS.get(node.op_type, [])
        )
        needed.update(name for place, name in enumerate(node.input) if place in positions)
        if node.op_type not in ("Shape", "Size") and needed.intersection(node.output):
            needed.update(node.input[:1] if node.op_type == "CastLike" else _values_read(node))
    return needed & {value.name for value in graph.input}


def _counts(test: Any) -> bool:
    graph = test.model.graph
    return (
        all(value.type.tensor_type.elem_type in _TYPES for value in [*graph.input, *graph.output])
        and not any(node.op_type in _LEFT_OUT for node in graph.node)
        and "training_dropout" not in test.name
    )


def _by_name(infos: Any, values: Any) -> dict[str, Any]:
    return {
        info.name: onnx.numpy_helper.to_array(value)
        if isinstance(value, onnx.TensorProto)
        else np.asarray(value)
        for info, value in zip(infos, values, strict=True)
    }


def load_cases() -> Iterator[Case]:
    """A test of a function's expanded body counts under the function's operator."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tests = {test.name: test for test in load_model_tests(kind="node")}
    for name, test in sorted(tests.items()):
        if not _counts(test):
            continue
        graph = test.model.graph
        inputs, outputs = test.data_sets[0]
        yield Case(
            name=name,
            operator=tests.get(name.split("_expanded")[0], test).model.graph.node[-1].op_type,
            model=test.model,
            inputs=_by_name(graph.input, inputs),
            outputs=_by_name(graph.output, outputs),
            constants=_shape_inputs(graph),
            rtol=test.rtol,
            atol=test.atol,
        )

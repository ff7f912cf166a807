"""The zoo's models, as ONNX Runtime's own tools quantise or convert them."""

import functools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.quantization import QuantType, matmul_nbits_quantizer
from onnxruntime.transformers import float16

from zoo.tasks import TASKS, Arrays, Task

_CALIBRATION_IMAGES = 8


class _Images(quantization.CalibrationDataReader):  # type: ignore[misc]
    """Of the kind that the race uses, but not the same one."""

    def __init__(self) -> None:
        shape = (_CALIBRATION_IMAGES, 1, 3, 224, 224)
        images = np.random.default_rng(1).standard_normal(shape, np.float32)
        self._inputs = ({"pixels": image} for image in images)

    def get_next(self) -> Arrays | None:
        return next(self._inputs, None)


def _load(source: Path) -> onnx.ModelProto:
    model = onnx.load(source)
    del model.graph.value_info[:]  # The tools infer them again, and would stumble on these.
    return model


def _static(source: Path, path: Path, operators: list[str] | None = None) -> None:
    """QDQ with u8 activations and a scale for each channel, which its makers advise for x86."""
    quantization.quantize_static(
        _load(source),
        path,
        _Images(),
        op_types_to_quantize=operators,
        per_channel=True,
        activation_type=QuantType.QUInt8,
    )


def _dynamic(source: Path, path: Path) -> None:
    quantization.quantize_dynamic(source, path, per_channel=True)


def _four_bits(source: Path, path: Path) -> None:
    quantiser = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        onnx.load(source), block_size=32, is_symmetric=True, accuracy_level=4
    )
    quantiser.process()
    onnx.save(quantiser.model.model, path)


def _halve(source: Path, path: Path) -> None:
    """Inputs and outputs stay f32."""
    onnx.save(float16.convert_float_to_float16(_load(source), keep_io_types=True), path)


_CONVERTERS: dict[str, Callable[[Path, Path], None]] = {
    "minilm-int8": _dynamic,
    "resnet18-int8": _static,
    "resnet50-int8": _static,
    "vit-int8": functools.partial(_static, operators=["Conv", "MatMul", "Gemm"]),
    "minilm-int4": _four_bits,
    "minilm-f16": _halve,
    "resnet18-f16": _halve,
    "vit-f16": _halve,
}


def converted_to(*types: str) -> list[str]:
    return [case for case in _CONVERTERS if case.partition("-")[2] in types]


def task_of(case: str) -> Task:
    """A case is named after a model and a type, as in `vit-int8`."""
    return TASKS[case.partition("-")[0]]


def original(case: str, models: Path) -> Path:
    name = task_of(case).name
    path = models / name / f"{name}.onnx"
    if not path.exists():
        sys.exit(f"error: there is no {path}; run `python -m zoo.export {models} {name}`")
    return path


def converted(case: str, models: Path) -> Path:
    """The file, made unless it is there."""
    path = models / f"{case}.onnx"
    if not path.exists():
        source = original(case, models)
        with tempfile.TemporaryDirectory(dir=models) as scratch:
            _CONVERTERS[case](source, Path(scratch) / path.name)
            (Path(scratch) / path.name).rename(path)
    return path

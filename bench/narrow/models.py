"""The zoo's models, as ONNX Runtime's own tools quantise them."""

import functools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.quantization import QuantType, matmul_nbits_quantizer

from zoo.tasks import Arrays

_CALIBRATION_IMAGES = 8


class _Images(quantization.CalibrationDataReader):  # type: ignore[misc]
    """Of the kind that the race uses, but not the same one."""

    def __init__(self) -> None:
        shape = (_CALIBRATION_IMAGES, 1, 3, 224, 224)
        images = np.random.default_rng(1).standard_normal(shape, np.float32)
        self._inputs = ({"pixels": image} for image in images)

    def get_next(self) -> Arrays | None:
        return next(self._inputs, None)


def _static(source: Path, path: Path, operators: list[str] | None = None) -> None:
    """QDQ with u8 activations and a scale for each channel, which its makers advise for x86."""
    model = onnx.load(source)
    del model.graph.value_info[:]  # The quantiser infers them again, and would stumble on these.
    quantization.quantize_static(
        model,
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


@dataclass(frozen=True)
class Case:
    task: str
    quantise: Callable[[Path, Path], None]


CASES = {
    "minilm-int8": Case("minilm", _dynamic),
    "resnet18-int8": Case("resnet18", _static),
    "resnet50-int8": Case("resnet50", _static),
    "vit-int8": Case("vit", functools.partial(_static, operators=["Conv", "MatMul", "Gemm"])),
    "minilm-int4": Case("minilm", _four_bits),
}


def original(name: str, models: Path) -> Path:
    task = CASES[name].task
    return models / task / f"{task}.onnx"


def quantised(name: str, models: Path) -> Path:
    """The file, made unless it is there."""
    path = models / f"{name}.onnx"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=models) as scratch:
            CASES[name].quantise(original(name, models), Path(scratch) / path.name)
            (Path(scratch) / path.name).rename(path)
    return path

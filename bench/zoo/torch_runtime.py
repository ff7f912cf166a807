"""Runs a model with PyTorch, eagerly or through Inductor."""

from dataclasses import dataclass
from pathlib import Path

from .tasks import Array, Arrays


@dataclass(frozen=True)
class TorchModel:
    """A module that `zoo.export` has pickled."""

    module: Path
    compiles: bool

    def open(self, threads: int) -> "Torch":
        return Torch(self, threads)


class Torch:
    """Images go with their channels last, and Inductor freezes the weights, as suits them best."""

    def __init__(self, source: TorchModel, threads: int) -> None:
        import torch

        torch.set_num_threads(threads)
        self._torch = torch
        module = torch.load(source.module, weights_only=False).to(memory_format=torch.channels_last)
        options = {"freezing": True}
        self._module = torch.compile(module, options=options) if source.compiles else module

    def run(self, inputs: Arrays) -> Array:
        torch = self._torch
        tensors = [torch.from_numpy(array) for array in inputs.values()]
        if tensors[0].ndim == 4:
            tensors[0] = tensors[0].contiguous(memory_format=torch.channels_last)
        with torch.no_grad():
            result: Array = self._module(*tensors).numpy()
        return result

    def decode(self, inputs: Arrays, past: int) -> Array:
        raise NotImplementedError("a model with a cache is raced from its ONNX file alone")

"""Runs a model with OpenVINO."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .tasks import CACHE_PARTS, Array, Arrays, cache_shape

_PRODUCTS = ("Convolution", "FullyConnected", "MatMul")


@dataclass(frozen=True)
class OpenVinoModel:
    model: Path
    precision: str | None = None  # by default OpenVINO's own, which may be bf16

    def open(self, threads: int) -> "OpenVino":
        return OpenVino(self, threads)


class OpenVino:
    """Compiles at the first call, with every shape fixed that can be, as suits it best."""

    def __init__(self, source: OpenVinoModel, threads: int) -> None:
        import openvino

        self._core = openvino.Core()
        self._model = self._core.read_model(source.model)
        self._settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,  # It would pin the thread that all contenders share.
        }
        if source.precision:
            self._settings["INFERENCE_PRECISION_HINT"] = source.precision
        self._request: Any = None

    def run(self, inputs: Arrays) -> Array:
        if self._request is None:
            self._model.reshape({name: list(array.shape) for name, array in inputs.items()})
            self._compile()
        result: Array = self._request.infer(inputs, share_inputs=True, share_outputs=True)[0]
        return result

    def decode(self, inputs: Arrays, past: int) -> Array:
        if self._request is None:
            self._make_stateful(inputs)
            self._compile()
        if past == 0:
            self._request.reset_state()
        return self.run(inputs)

    def precision(self) -> str:
        """Read from the compiled layers, since the precision that it aims for is only a hint."""
        graph = self._request.get_compiled_model().get_runtime_model()
        layers = [layer.get_rt_info() for layer in graph.get_ops()]
        products = [each for each in layers if each["layerType"].astype(str) in _PRODUCTS]
        return ", ".join(sorted({each["runtimePrecision"].astype(str) for each in products}))

    def _make_stateful(self, inputs: Arrays) -> None:
        """Lengths stay open, and the cache inside the runtime, as in OpenVINO's own exports."""
        from openvino import passes

        pairs = {f"past_{part}": f"present_{part}" for part in CACHE_PARTS}
        shapes = {name: [1, -1] for name in inputs}
        self._model.reshape(shapes | {name: list(cache_shape(-1)) for name in pairs})
        manager = passes.Manager()
        manager.register_pass(passes.MakeStateful(pairs))
        manager.run_passes(self._model)

    def _compile(self) -> None:
        compiled = self._core.compile_model(self._model, "CPU", self._settings)
        self._request = compiled.create_infer_request()

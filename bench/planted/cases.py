"""What the faults are planted in, each with inputs such as a user would bring."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser

import tensordojo as td

from . import programs

BENCH = Path(__file__).parents[1]
_draws = np.random.default_rng(0)


@dataclass(frozen=True)
class Case:
    family: str
    name: str
    # Given a scratch folder, returns what td.compile takes.
    source: Callable[[Path], str | Path]
    inputs: tuple[Any, ...]
    options: dict[str, Any] = field(default_factory=dict)


def _normal(*shape: int, scale: float = 1, dtype: type = np.float32) -> Any:
    return (scale * _draws.standard_normal(shape)).astype(dtype)


def _rows_of_chances(*shape: int) -> Any:
    weights = _draws.random(shape)
    return weights / weights.sum(axis=-1, keepdims=True)


def _kernel(name: str, *inputs: Any, **options: Any) -> Case:
    return Case("kernels", name, lambda _: BENCH / "suite" / f"{name}.dojo", inputs, options)


def _recurrence(function: Callable[..., Any], *inputs: Any) -> Case:
    return Case(
        "recurrences", function.__name__, lambda _: td.jit(function).notation(*inputs), inputs
    )


def _gradient(function: Callable[..., Any], wrt: tuple[int, ...], *inputs: Any) -> Case:
    def source(_: Path) -> str:
        return td.grad(function, wrt).notation(*inputs)

    return Case("gradients", function.__name__, source, (*inputs, 1.0))


def _model(name: str, graph: str, weights: dict[str, Any], *inputs: Any) -> Case:
    def source(folder: Path) -> Path:
        model = onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 20]>' + graph)
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(w, n) for n, w in weights.items()
        )
        onnx.save(model, folder / "model.onnx")
        return folder / "model.onnx"

    return Case("models", name, source, inputs)


_ENCODER = """
g (float[40, 64] x, int64[40] mask) => (float[40, 64] y) <float one = {1}, float low = {-3.4e38}> {
  q = MatMul(x, wq)   k = MatMul(x, wk)   v = MatMul(x, wv)
  kt = Transpose(k)   s = MatMul(q, kt)
  m = Cast<to = 1>(mask)   hidden = Sub(one, m)   bias = Mul(hidden, low)
  masked = Add(s, bias)   p = Softmax(masked)   a = MatMul(p, v)
  r = Add(a, x)   n = LayerNormalization(r, gain, shift)
  up = MatMul(n, w1)   act = Gelu(up)   down = MatMul(act, w2)   y = Add(down, n)
}"""
_CONVNET = """
g (float[1, 8, 20, 20] x) => (float[1, 10] y) {
  c = Conv<pads = [1, 1, 1, 1]>(x, k1)   r = Relu(c)
  p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r)
  d = Conv<strides = [2, 2]>(p, k2)   s = Sigmoid(d)
  a = GlobalAveragePool(s)   f = Flatten(a)   y = MatMul(f, w)
}"""
_LSTM = """
g (float[30, 2, 16] x) => (float[30, 1, 2, 24] y) { y = LSTM<hidden_size = 24>(x, w, r) }"""


def _models() -> list[Case]:
    encoder = {name: _normal(64, 64, scale=0.1) for name in ("wq", "wk", "wv")}
    encoder |= {"gain": _normal(64), "shift": _normal(64)}
    encoder |= {"w1": _normal(64, 96, scale=0.1), "w2": _normal(96, 64, scale=0.1)}
    convnet = {"k1": _normal(16, 8, 3, 3, scale=0.1), "k2": _normal(32, 16, 3, 3, scale=0.1)}
    convnet["w"] = _normal(32, 10)
    lstm = {"w": _normal(1, 96, 16, scale=0.3), "r": _normal(1, 96, 24, scale=0.3)}
    return [
        _model("encoder", _ENCODER, encoder, _normal(40, 64), np.int64(np.arange(40) < 33)),
        _model("convnet", _CONVNET, convnet, _normal(1, 8, 20, 20)),
        _model("lstm", _LSTM, lstm, _normal(30, 2, 16)),
    ]


def _gradients() -> list[Case]:
    layer = _normal(256, 512, scale=1 / 16), _normal(512), _normal(512, scale=0.05)
    layers = _normal(100, 70, scale=0.1), _normal(70, 10, scale=0.1)
    labels = np.eye(10, dtype=np.float32)[_draws.integers(10, size=150)]
    cell = _normal(24, 24, scale=0.2), _normal(24, 9, scale=0.3), _normal(60, 9)
    return [
        _gradient(programs.heat, (0, 1), _draws.random(500), 0.2, _draws.random(500)),
        _gradient(programs.mlp, (0, 1, 2), *layer, _normal(1024, 256), _normal(1024)),
        _gradient(programs.classifier, (0, 1), *layers, _normal(150, 100), labels),
        _gradient(programs.rnn_loss, (0, 1), *cell),
    ]


def all_cases() -> list[Case]:
    lower = np.tril(_normal(203, 203, scale=0.05, dtype=np.float64)) + np.eye(203)
    bodies = _normal(30, 3, dtype=np.float64), _normal(30, 3, dtype=np.float64), _draws.random(30)
    return [
        _kernel(
            "matmul", _normal(301, 517), _normal(517, 203), sizes={"M": 301, "K": 517, "N": 203}
        ),
        _kernel("softmax", _normal(300, 1021), typical={"N": 300, "M": 1021}),
        _kernel("attention", *_normal(3, 2, 150, 32), sizes={"H": 2, "T": 150, "D": 32}),
        _kernel("jacobi", _normal(131, 131), 21, typical={"N": 131}),
        _kernel("trisolve", lower, _draws.random(203), sizes={"N": 203}),
        _recurrence(programs.rk4, np.ones(3), 0.01),
        _recurrence(programs.chaos, np.ones(3)),
        _recurrence(
            programs.hmm, _rows_of_chances(12), _rows_of_chances(12, 12), _draws.random((500, 12))
        ),
        _recurrence(programs.rnn, _normal(48, 48, scale=0.1), _normal(48, 20), _normal(200, 20)),
        _recurrence(programs.nbody, *bodies, 0.01),
        *_gradients(),
        *_models(),
    ]

"""A gated MLP with pruned weights, against dense runtimes and against sparse libraries."""

import argparse
import functools
import json
import statistics
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import scipy.sparse
import torch

from race.environment import fair_environment
from race.table import aligned, milliseconds, threads_title
from race.timing import Call, interleave
from zoo.measure import in_new_process
from zoo.runtimes import EXPORT, DojoRuntime, Library, OnnxRuntime
from zoo.tasks import Array, Arrays

from .command import OUTPUT, dojo

WIDTH, HIDDEN, BLOCK = 1024, 4096, (32, 32)
DENSE_PEERS = {"eager": "PyTorch", "compile": "torch.compile", "ort": "ONNX Runtime"}
_GRAPH = f"""
<ir_version: 9, opset_import: ["" : 17]>
mlp (float[M, {WIDTH}] x) => (float[M, {WIDTH}] y) {{
  g = Gemm<transB = 1>(x, gate)
  u = Gemm<transB = 1>(x, up)
  s = Sigmoid(g)
  a = Mul(g, s)
  h = Mul(a, u)
  y = Gemm<transB = 1>(h, down)
}}"""


def _save_dense(path: Path) -> None:
    random = np.random.default_rng(0)
    model = onnx.parser.parse_model(_GRAPH)
    shapes = {"gate": (HIDDEN, WIDTH), "up": (HIDDEN, WIDTH), "down": (WIDTH, HIDDEN)}
    for name, shape in shapes.items():
        weight = random.standard_normal(shape, np.float32) / np.float32(shape[1] ** 0.5)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    onnx.save(model, path)


def _built(model: Path, tokens: int, threads: int) -> DojoRuntime:
    directory = OUTPUT / f"{model.stem}-{tokens}-{threads}"
    size = f"--size=M={tokens}"
    dojo("build", model, size, f"--threads={threads}", f"--name={EXPORT}", "-o", directory)
    (signature,) = json.loads(dojo("check", model, size, "--json"))["kernels"]
    return Library(directory, signature).open(threads)


def _dense_mlp(x: Any, gate: Any, up: Any, down: Any) -> Any:
    linear = torch.nn.functional.linear
    return linear(torch.nn.functional.silu(linear(x, gate)) * linear(x, up), down)


def _torch_bsr_mlp(turned: Any, gate: Any, up: Any, down: Any) -> Any:
    return (down @ (torch.nn.functional.silu(gate @ turned) * (up @ turned))).T


def _scipy_mlp(turned: Array, gate: Any, up: Any, down: Any) -> Any:
    g = gate @ turned
    return (down @ (g / (1 + np.exp(-g)) * (up @ turned))).T


def _contenders(model: Path, x: Array, threads: int) -> dict[str, Call]:
    """The sparse libraries get their input transposed already, as they want it."""
    weights = [onnx.numpy_helper.to_array(each) for each in onnx.load(model).graph.initializer]
    tensors = [torch.tensor(each) for each in weights]
    inputs: Arrays = {"x": x}
    turned = np.ascontiguousarray(x.T)
    with warnings.catch_warnings(action="ignore"):
        torch_blocks = [each.to_sparse_bsr(BLOCK) for each in tensors]
    scipy_blocks = [scipy.sparse.bsr_array(each, blocksize=BLOCK) for each in weights]
    compiled = torch.compile(_dense_mlp, dynamic=False)
    return {
        "dojo": functools.partial(_built(model, len(x), threads).run, inputs),
        "eager": functools.partial(_dense_mlp, torch.from_numpy(x), *tensors),
        "compile": functools.partial(compiled, torch.from_numpy(x), *tensors),
        "ort": functools.partial(OnnxRuntime(model, threads).run, inputs),
        "bsr": functools.partial(_torch_bsr_mlp, torch.from_numpy(turned), *torch_blocks),
        "scipy": functools.partial(_scipy_mlp, turned, *scipy_blocks),
    }


def _row(model: Path, tokens: int, threads: int, rounds: int) -> dict[str, str]:
    x = np.random.default_rng(1).standard_normal((tokens, WIDTH), np.float32)
    calls = _contenders(model, x, threads)
    expected = np.asarray(calls["ort"]())
    for name, call in calls.items():
        tolerance = 1e-4 * np.abs(expected).max()
        np.testing.assert_allclose(np.asarray(call()), expected, atol=tolerance, err_msg=name)
    seconds = {
        name: statistics.median(turn.seconds for turn in turns)
        for name, turns in interleave(calls, rounds).items()
    }
    best = min(DENSE_PEERS, key=seconds.__getitem__)
    rivals = {"Over dense": best, "Over PyTorch's BSR": "bsr", "Over SciPy's": "scipy"}
    row = {"Dojo, ms": milliseconds(seconds["dojo"]), "Best dense peer": DENSE_PEERS[best]}
    return row | {title: f"{seconds[name] / seconds['dojo']:.1f}" for title, name in rivals.items()}


def _table(options: argparse.Namespace, threads: int) -> str:
    rows = []
    for tokens in options.tokens:
        for sparsity in options.sparsities:
            row = {"Tokens": str(tokens), "Sparsity": f"{sparsity:.0%}"}
            rows.append(row | _row(_pruned_path(sparsity), tokens, threads, options.rounds))
            print(rows[-1], file=sys.stderr)
    return aligned(rows)


def _pruned_path(sparsity: float) -> Path:
    return OUTPUT / f"mlp{sparsity * 100:.0f}.onnx"


def main() -> None:
    parser = argparse.ArgumentParser("sparsity.mlp", description=__doc__)
    parser.add_argument("--tokens", nargs="+", type=int, default=[1, 128])
    parser.add_argument("--sparsities", nargs="+", type=float, default=[0.5, 0.8, 0.9, 0.95])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    OUTPUT.mkdir(parents=True, exist_ok=True)
    _save_dense(OUTPUT / "mlp.onnx")
    for sparsity in options.sparsities:
        dojo("sparsify", OUTPUT / "mlp.onnx", "--sparsity", sparsity, "-o", _pruned_path(sparsity))
    for threads in options.threads:
        job = functools.partial(_table, options, threads)
        print(f"{threads_title(threads)}\n\n{in_new_process(job, fair_environment(threads))}\n")


if __name__ == "__main__":
    main()

"""The gradient of a nonlinear stencil of 1,000 steps, within a tenth of the memory.

usage: python -m science.stencil [THREADS]
"""

import functools
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

import tensordojo as td

from .clock import race

STEPS = 1000


def loss(u: Any, weights: Any) -> Any:
    for _ in range(STEPS):
        inner = u[1:-1, 1:-1]
        curvature = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * inner
        inner += 0.1 * np.tanh(curvature) * (1 + 0.1 * inner**2)
    return np.sum(u * weights)


def _resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


def first_call(gradient: Any, *arguments: Any) -> tuple[Any, int]:
    """Its result, and how far it raises the process's resident memory."""
    gradient.notation(*arguments)
    Path("/proc/self/clear_refs").write_text("5")
    before = _resident_bytes("VmRSS")
    return gradient(*arguments), _resident_bytes("VmHWM") - before


def measure(threads: int | None) -> None:
    arguments = list(np.random.default_rng(0).random((2, 256, 256)))
    gradients = {"keeping all": td.grad(loss, threads=threads)}
    calls = {"keeping all": first_call(gradients["keeping all"], *arguments)}
    gradients["limited"] = td.grad(loss, memory=calls["keeping all"][1] // 10, threads=threads)
    calls["limited"] = first_call(gradients["limited"], *arguments)
    np.testing.assert_allclose(calls["limited"][0], calls["keeping all"][0], rtol=1e-10)

    def prepare(gradient: Any) -> Any:
        return functools.partial(gradient, *arguments)

    seconds = race({name: functools.partial(prepare, each) for name, each in gradients.items()})
    print(gradients["limited"].plan(*arguments))
    for name, (_, peak) in calls.items():
        print(f"{name}: {seconds[name]:.3f} s, with a peak of {peak / 1e6:.1f} MB")


if __name__ == "__main__":
    measure(int(sys.argv[1]) if sys.argv[1:] else None)

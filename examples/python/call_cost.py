"""Prints what a call costs beyond the kernel's own work, which here is next to nothing."""

import importlib
import importlib.util
import timeit
from typing import Any

import numpy as np

import tensordojo as td

add = td.compile("""
    kernel add(a: f32[N, M], b: f32[N, M]) -> c: f32[N, M]:
        c[i, j] = a[i, j] + b[i, j]
""")


def report(kind: str, a: Any, b: Any, c: Any) -> None:
    for call in ["add(a, b)", "add(a, b, out=c)"]:
        names = {"add": add, "a": a, "b": b, "c": c}
        seconds = min(timeit.repeat(call, globals=names, number=2000, repeat=50)) / 2000
        print(f"{kind:8} {call:17} {seconds * 1e6:.2f} microseconds")


arrays = [np.ones((2, 4), np.float32) for _ in range(3)]
report("NumPy", *arrays)
if importlib.util.find_spec("torch"):
    report("PyTorch", *map(importlib.import_module("torch").from_numpy, arrays))

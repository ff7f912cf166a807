"""Reads a kernel, its data, and its versions for JAX and Numba from a checkout of NPBench."""

import importlib
import inspect
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

# NPBench lists the arguments that each kernel writes, but not rightly for these.
_WRITTEN = {"doitgen": ["A"], "trisolv": ["x"]}
# Where these have their outputs in what their JAX versions return.
_JAX_POSITIONS = {"fdtd_2d": [0, 1, 2], "gemver": [0, 2, 1], "vadv": [3]}


def kernel_names(checkout: Path) -> list[str]:
    names = sorted(path.stem for path in checkout.glob("bench_info/*.json"))
    if not names:
        sys.exit(f"error: {checkout} is not a checkout of github.com/spcl/npbench")
    return names


def as_tuple(value: Any) -> tuple[Any, ...]:
    return () if value is None else value if isinstance(value, tuple) else (value,)


def copied(arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.copy() if isinstance(value, np.ndarray) else value
        for name, value in arguments.items()
    }


class Kernel:
    def __init__(self, checkout: Path, name: str) -> None:
        sys.path.insert(0, str(checkout))
        self.name = name
        self._checkout = checkout
        self._info = json.loads((checkout / f"bench_info/{name}.json").read_text())["benchmark"]
        self.function = self._imported("_numpy", self._info["func_name"])
        self.written: list[str] = _WRITTEN.get(name, self._info["output_args"])

    def _imported(self, suffix: str, name: str) -> Callable[..., Any]:
        folder = self._info["relative_path"].replace("/", ".")
        module = f"npbench.benchmarks.{folder}.{self._info['module_name']}{suffix}"
        function: Callable[..., Any] = getattr(importlib.import_module(module), name)
        return function

    def arguments(self, preset: str) -> dict[str, Any]:
        """In the order that the function takes them."""
        data = dict(self._info["parameters"][preset])
        if init := self._info.get("init"):
            made = self._imported("", init["func_name"])(*map(data.get, init["input_args"]))
            data |= zip(init["output_args"], as_tuple(made), strict=True)
        return {name: data[name] for name in self._info["input_args"]}

    def has_numba_variant(self, variant: str) -> bool:
        folder = self._checkout / "npbench/benchmarks" / self._info["relative_path"]
        return bool((folder / f"{self._info['module_name']}_numba_{variant}.py").exists())

    def numba_function(self, variant: str) -> Callable[..., Any]:
        return self._imported(f"_numba_{variant}", self._info["func_name"])

    def jax_function(self) -> Callable[..., list[Any]]:
        """It returns the outputs. Without its own `jit`, a loop's length stays a number."""
        function = inspect.unwrap(self._imported("_jax", self._info["func_name"]))

        def outputs(*arguments: Any) -> list[Any]:
            returned = as_tuple(function(*arguments))
            return [returned[at] for at in _JAX_POSITIONS.get(self.name, range(len(returned)))]

        return outputs

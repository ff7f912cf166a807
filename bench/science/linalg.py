"""The library's linear algebra against numpy.linalg, on large matrices and batches of small ones.

usage: python -m science.linalg [FUNCTION...]
"""

import functools
import sys
import time
from typing import Any

import numpy as np

import tensordojo as td

from .clock import race

_RESULTS = {
    "solve": "x: f64[B, N, 1]",
    "inv": "x: f64[B, N, N]",
    "slogdet": "sign: f64[B], logabs: f64[B]",
    "cholesky": "l: f64[B, N, N]",
    "qr": "q: f64[B, N, N], r: f64[B, N, N]",
    "eigh": "w: f64[B, N], v: f64[B, N, N]",
    "svd": "u: f64[B, N, N], s: f64[B, N], vh: f64[B, N, N]",
}
_LARGE = 1000
_BATCH = 1000
_WIDTHS = (2, 3, 4, 8, 16, 32)


def _text(function: str) -> str:
    results = _RESULTS[function]
    names = ", ".join(result.split(":")[0].strip() for result in results.split("],"))
    parameters, arguments = "a: f64[B, N, N]", "a"
    if function == "solve":
        parameters, arguments = f"{parameters}, b: f64[B, N, 1]", "a, b"
    return f"kernel run({parameters}) -> ({results}):\n    {names} = {function}({arguments})\n"


def _arguments(function: str, batch: int, width: int) -> list[Any]:
    random = np.random.default_rng(0)
    a = random.standard_normal((batch, width, width))
    if function in ("cholesky", "eigh"):
        a = a @ a.mT + np.eye(width)
    return [a, random.standard_normal((batch, width, 1))] if function == "solve" else [a]


def _difference(ours: Any, theirs: Any) -> float:
    """The largest over the results, in magnitudes, since NumPy's vectors have arbitrary signs."""
    pairs = zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]
    return max(float(np.max(abs(abs(a) - abs(b))) / np.max(abs(b))) for a, b in pairs)


def measure(function: str, batch: int, width: int) -> str:
    """A row of the table."""
    start = time.perf_counter()
    kernel = td.compile(_text(function), sizes={"B": batch, "N": width})
    build = time.perf_counter() - start
    arguments = _arguments(function, batch, width)
    ours = functools.partial(kernel, *arguments)
    theirs = functools.partial(getattr(np.linalg, function), *arguments)
    difference = _difference(ours(), theirs())
    seconds = race({"Dojo": lambda: ours, "NumPy": lambda: theirs})
    return (
        f"| `{function}` | {batch:,} | {width:,} | {1e3 * seconds['Dojo']:.3g} "
        f"| {1e3 * seconds['NumPy']:.3g} | {seconds['NumPy'] / seconds['Dojo']:.2f} "
        f"| {difference:.0e} | {build:.1f} |"
    )


def main(functions: list[str]) -> None:
    if unknown := set(functions) - set(_RESULTS):
        sys.exit(f"there is no '{min(unknown)}'; the functions are {', '.join(_RESULTS)}")
    print("| Function | Batch | Width | Dojo, ms | NumPy, ms | Ratio | Difference | Build, s |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for function in functions or _RESULTS:
        print(measure(function, 1, _LARGE), flush=True)
        for width in _WIDTHS if function in ("solve", "inv") else (3, 32):
            print(measure(function, _BATCH, width), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""The library's `fft` and `argsort` against NumPy's.

usage: python -m science.signals
"""

import functools
import time
from typing import Any

import numpy as np

import tensordojo as td

from .clock import race

# A power of two, a product of twos and fives, a prime, and batches.
_FFT_SHAPES = [
    (1, 2**20),
    (1, 10**6),
    (1, 100_003),
    (1, 4096),
    (1000, 256),
    (1000, 32),
    (100, 1000),
]
_SORT_SHAPES = [(1, 10**6), (1000, 100)]


def _drawn(function: str, shape: tuple[int, int]) -> Any:
    real, imaginary = np.random.default_rng(0).standard_normal((2, *shape))
    return real + 1j * imaginary if function == "fft" else real


def measure(function: str, shape: tuple[int, int], *, is_open: bool) -> str:
    """A row of the table."""
    given, result = ("c128", "c128") if function == "fft" else ("f64", "i64")
    text = f"kernel run(x: {given}[B, N]) -> y: {result}[B, N]:\n    y = {function}(x)\n"
    start = time.perf_counter()
    kernel = td.compile(text, sizes={} if is_open else dict(zip("BN", shape, strict=True)))
    build = time.perf_counter() - start
    x = _drawn(function, shape)
    ours = functools.partial(kernel, x)
    # With `out`, NumPy pays for no new pages.
    theirs = (
        functools.partial(np.fft.fft, x, out=np.empty_like(x))
        if function == "fft"
        else functools.partial(np.argsort, x, kind="stable")
    )
    difference = np.linalg.norm(ours() - theirs()) / np.linalg.norm(theirs())
    seconds = race({"Dojo": lambda: ours, "NumPy": lambda: theirs})
    return (
        f"| `{function}` | {shape[0]:,} | {shape[1]:,} | {'open' if is_open else 'fixed'} "
        f"| {1e3 * seconds['Dojo']:.3g} | {1e3 * seconds['NumPy']:.3g} "
        f"| {seconds['NumPy'] / seconds['Dojo']:.2f} | {difference:.0e} | {build:.1f} |"
    )


def main() -> None:
    print("| Function | Batch | Length | Sizes | Dojo, ms | NumPy, ms | Ratio | Error | Build, s |")
    print("|---|--:|--:|---|--:|--:|--:|--:|--:|")
    for is_open in (False, True):
        for shape in _FFT_SHAPES:
            print(measure("fft", shape, is_open=is_open), flush=True)
    for shape in _SORT_SHAPES:
        print(measure("argsort", shape, is_open=False), flush=True)


if __name__ == "__main__":
    main()

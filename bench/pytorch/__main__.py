"""usage: python -m pytorch [--threads N] [--runners NAME...] [--cases NAME...]"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch

from pytorch.cases import CASES, Compile

# Inductor and Dojo may each pack the weights, which only inference allows.
RUNNERS: dict[str, Compile] = {
    "eager": lambda model: model,
    "dojo": lambda model: torch.compile(model, backend="dojo"),
    "dojo-frozen": lambda model: torch.compile(model, backend="dojo", options={"freeze": True}),
    "inductor": lambda model: torch.compile(model, options={"freezing": True}),
}
_ROUNDS = 7


def _seconds(run: Callable[[], Any]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def _race(name: str, runners: list[str]) -> None:
    torch.manual_seed(0)
    torch.compiler.reset()
    case = CASES[name]()
    expected = case.runner(RUNNERS["eager"])()
    runs, first_calls = {}, {}
    for runner in runners:
        if case.labels is not None and runner == "dojo-frozen":
            continue
        runs[runner] = case.runner(RUNNERS[runner])
        start = time.perf_counter()
        found = runs[runner]()
        first_calls[runner] = time.perf_counter() - start
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-3 * expected.abs().max().item())
    rounds = [{runner: _seconds(run) for runner, run in runs.items()} for _ in range(_ROUNDS)]
    for runner in runs:
        median = statistics.median(each[runner] for each in rounds)
        print(f"{name:14} {runner:12} {1e3 * median:8.1f} ms  first {first_calls[runner]:5.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--runners", nargs="+", choices=RUNNERS, default=list(RUNNERS))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    flags = parser.parse_args()
    torch.set_num_threads(flags.threads)
    for name in flags.cases:
        _race(name, flags.runners)


main()

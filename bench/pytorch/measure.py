"""What runs in a case's own process."""

import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch._inductor.config

from pytorch.cases import CASES, Case
from pytorch.runners import RUNNERS

_FEWEST_ROUNDS = 7
_LEAST_SECONDS = 4
_TRAINING_STEPS = 200


class Times(NamedTuple):
    seconds: float
    first_call: float


class Training(NamedTuple):
    losses: list[float]
    peak_bytes: int


def _start(name: str, threads: int) -> Case:
    warnings.filterwarnings("error", "Dojo")  # Nothing may fall back.
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    torch._inductor.config.freezing = True
    torch._dynamo.config.recompile_limit = 32  # The runners share one function's limit.
    return CASES[name]()


def _timed(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def _applies(runner: str, case: Case) -> bool:
    if runner == "eager-nhwc":
        return any(isinstance(each, torch.nn.Conv2d) for each in case.model.modules())
    return runner != "dojo-frozen" or case.labels is None


def race(name: str, threads: int, runners: list[str]) -> dict[str, Times]:
    case = _start(name, threads)
    expected = case.prepare(RUNNERS["eager"])()
    # Whichever came first would pay for PyTorch's own imports.
    torch.compile(torch.sin, backend="aot_eager")(torch.ones(1))
    runs = {each: case.prepare(RUNNERS[each]) for each in runners if _applies(each, case)}
    first_calls = {}
    for runner, run in runs.items():
        first_calls[runner], found = _timed(run)
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-3 * expected.abs().max().item())
    rounds: list[dict[str, float]] = []
    end = time.perf_counter() + _LEAST_SECONDS
    while len(rounds) < _FEWEST_ROUNDS or time.perf_counter() < end:
        rounds.append({runner: _timed(run)[0] for runner, run in runs.items()})
    return {
        runner: Times(statistics.median(each[runner] for each in rounds), first_calls[runner])
        for runner in runs
    }


def train(name: str, threads: int, runner: str) -> Training:
    """The peak is that of the whole process's resident memory, once all is compiled."""
    step = _start(name, threads).prepare(RUNNERS[runner])
    losses = [step().item()]
    Path("/proc/self/clear_refs").write_text("5")
    losses += [step().item() for _ in range(_TRAINING_STEPS - 1)]
    kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return Training(losses, 1024 * int(kilobytes))

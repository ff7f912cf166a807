"""Races the suite against PyTorch on a CUDA device."""

import argparse
import functools
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

import tensordojo as td

from .cases import BENCH, Case, load_cases
from .forms_suite import FORMS
from .problem import Problem
from .results import write_atomically
from .table import aligned, milliseconds

Call = Callable[[], Tensor]

_CALLS_IN_A_TURN = 20


def _parse_options() -> argparse.Namespace:
    cases = load_cases("suite")
    parser = argparse.ArgumentParser("race.gpu", description=__doc__)
    add = parser.add_argument
    add("--cases", nargs="+", choices=cases, default=list(cases), help="default: all")
    add("--budget", type=float, default=30, metavar="SECONDS", help="of search; default: 30")
    add("--rounds", type=int, default=9, help="turns for each contender; default: 9")
    add("--output", type=Path, default=BENCH.parent / "build-bench" / "gpu.md", metavar="FILE")
    return parser.parse_args()


def _contenders(problem: Problem, budget: float) -> dict[str, Call]:
    case, forms = problem.case, problem.forms
    inputs = [array.cuda() for array in problem.inputs.values()]
    out = problem.out.cuda()
    kernel = td.compile(case.source, sizes=case.sizes, target="cuda", budget=budget)
    torch.compiler.reset()
    compiled = torch.compile(lambda *arrays: forms.function(*arrays), fullgraph=True, dynamic=False)
    calls: dict[str, Call] = {
        "dojo": functools.partial(kernel, *inputs, out=out),
        "compile": functools.partial(compiled, *inputs),
        "eager": functools.partial(forms.function, *inputs),
    }
    for number, form in enumerate(forms.eager):
        calls[f"eager {number}"] = functools.partial(form, *inputs, out=out)
    return calls


def _take_turn(call: Call) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    call()
    start.record()
    for _ in range(_CALLS_IN_A_TURN):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / _CALLS_IN_A_TURN


def _result_on_host(call: Call) -> Tensor:
    return call().cpu()


def _race(case: Case, options: argparse.Namespace) -> dict[str, float]:
    """Each contender's median seconds, with PyTorch's eager forms as one."""
    problem = Problem(case, FORMS[case.kernel])
    calls = _contenders(problem, options.budget)
    for call in calls.values():
        problem.check(functools.partial(_result_on_host, call))
    turns: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(options.rounds):
        for name, call in calls.items():
            turns[name].append(_take_turn(call))
    seconds = {name: statistics.median(times) for name, times in turns.items()}
    eager = min(time for name, time in seconds.items() if name.startswith("eager"))
    return {"Dojo": seconds["dojo"], "PyTorch": eager, "torch.compile": seconds["compile"]}


def main() -> int:
    options = _parse_options()
    if not torch.cuda.is_available():
        sys.exit("error: PyTorch finds no CUDA device; this needs a GPU and NVIDIA's driver")
    # Everyone multiplies in full f32, as the check of results demands.
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    rows, speedups = [], []
    for name in options.cases:
        seconds = _race(load_cases("suite")[name], options)
        speedups.append(min(seconds["PyTorch"], seconds["torch.compile"]) / seconds["Dojo"])
        times = {f"{who}, ms": milliseconds(time) for who, time in seconds.items()}
        rows.append({"Case": name, **times, "Speed-up": f"{speedups[-1]:.2f}"})
        print(rows[-1], file=sys.stderr)
    mean = statistics.geometric_mean(speedups)
    text = (
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}: "
        f"geometric mean {mean:.2f}, worst {min(speedups):.2f}.\n\n{aligned(rows)}\n"
    )
    print(text)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(options.output, text.encode())
    return 0


if __name__ == "__main__":
    sys.exit(main())

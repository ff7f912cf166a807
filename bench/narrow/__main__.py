"""The command line of the race of quantised models."""

import argparse
import functools
import os
import statistics
from pathlib import Path

from race.cases import BENCH
from race.environment import fair_environment
from zoo.building import build_library
from zoo.measure import in_new_process
from zoo.runtimes import EXPORT, Entrant, Session
from zoo.tasks import TASKS

from .measure import OpenVinoModel, race
from .models import CASES, original, quantised

_HEADER = """\
| Model | Threads | Dojo, ms | ONNX Runtime | OpenVINO | Speed-up | Errors | Weights over file |
|---|---|---|---|---|---|---|---|"""


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("narrow", description="Race quantised models.")
    add = parser.add_argument
    built = BENCH.parent / "build-bench"
    add("--cases", nargs="+", choices=CASES, default=list(CASES), help="default: all")
    add("--threads", nargs="+", type=int, default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=int, default=9, help="turns for each contender; default: 9")
    add("--dojo", type=Path, default=BENCH.parent / "build" / "dojo", help="the command to race")
    add("--models", type=Path, default=built / "models", metavar="DIR", help="from `make models`")
    add("--output", type=Path, default=built / "narrow", metavar="DIR")
    return parser.parse_args()


def _measure(name: str, threads: int, options: argparse.Namespace) -> float:
    """Prints a row, and returns the speed-up over the faster peer."""
    task = TASKS[CASES[name].task]
    model = quantised(name, options.models)
    directory = options.output.resolve() / f"{name}-{threads}"
    entrants: dict[str, Entrant | OpenVinoModel] = {
        "dojo": build_library(options.dojo, ["build"], model, task.flags, threads, directory),
        "ort": Session(model),
        "openvino": OpenVinoModel(model),
    }
    os.sync()  # Or the weights would be written out during the race.
    source = original(name, options.models)
    job = functools.partial(race, task.name, source, entrants, threads, options.rounds)
    figures = list(in_new_process(job, fair_environment(threads)).values())
    speed_up = min(each.seconds for each in figures[1:]) / figures[0].seconds
    times = " | ".join(f"{1e3 * each.seconds:.1f}" for each in figures)
    errors = ", ".join(f"{each.error:.3f}" for each in figures)
    size = (directory / f"{EXPORT}.weights").stat().st_size / model.stat().st_size
    print(f"| {name} | {threads} | {times} | {speed_up:.2f} | {errors} | {size:.2f} |", flush=True)
    return speed_up


def main() -> None:
    options = _parse_options()
    print(_HEADER)
    for threads in options.threads:
        mean = statistics.geometric_mean(_measure(name, threads, options) for name in options.cases)
        print(f"| **Geometric mean** | {threads} | | | | {mean:.2f} | | |")


if __name__ == "__main__":
    main()

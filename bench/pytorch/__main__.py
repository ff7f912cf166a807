"""usage: python -m pytorch [--threads N...] [--cases NAME...] [--runners NAME...] [--curves]

Each case runs in a process of its own, with empty caches.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from pytorch import measure
from pytorch.cases import CASES
from pytorch.runners import OWN, RUNNERS


def _apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _race(name: str, threads: int, runners: list[str]) -> dict[str, float]:
    """The speed of each of Dojo's runners, over that of the best peer."""
    times = _apart(measure.race, name, threads, runners)
    best = min(each.seconds for runner, each in times.items() if runner not in OWN)
    for runner, (seconds, first_call) in times.items():
        print(
            f"{name:14} {threads} {runner:16} {1e3 * seconds:8.1f} ms {best / seconds:5.2f}x"
            f"  first call {first_call:5.1f} s",
            flush=True,
        )
    return {runner: best / times[runner].seconds for runner in OWN if runner in times}


def _compare_training(name: str, threads: int) -> None:
    runs = {
        each: _apart(measure.train, name, threads, each) for each in ("eager", "inductor", "dojo")
    }
    for runner, (losses, peak) in runs.items():
        gap = max(abs(a - b) for a, b in zip(losses, runs["eager"].losses, strict=True))
        print(
            f"{name:14} {runner:9} loss {losses[0]:.4f} to {losses[-1]:.4f}, "
            f"at most {gap:.1e} from eager's; peak {peak / 1e6:.0f} MB",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--runners", nargs="+", choices=RUNNERS, default=list(RUNNERS))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--curves", action="store_true", help="compare losses and memory instead")
    flags = parser.parse_args()
    for threads in flags.threads:
        speeds: dict[str, list[float]] = {}
        for name in flags.cases:
            kind = "training" if name.endswith("_step") else "inference"
            with tempfile.TemporaryDirectory() as cache:
                os.environ.update(
                    DOJO_CACHE=f"{cache}/dojo", TORCHINDUCTOR_CACHE_DIR=f"{cache}/torch"
                )
                if not flags.curves:
                    for runner, speed in _race(name, threads, flags.runners).items():
                        speeds.setdefault(f"{kind}, {runner}", []).append(speed)
                elif kind == "training":
                    _compare_training(name, threads)
        for kind, each in speeds.items():
            print(f"{kind}: mean {statistics.geometric_mean(each):.2f}x, least {min(each):.2f}x")


if __name__ == "__main__":
    main()

"""Prints each search's best speed, over the expert's, after some numbers of measurements."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from race.table import aligned

SUITE = Path(__file__).parents[1] / "suite"
# Their plain programs take a few milliseconds.
KERNELS = {
    "bmm": "B=8 M=64 K=96 N=128",
    "conv": "N=1 K=16 C=16 H=34 W=34 R=3",
    "layernorm": "N=512 M=1024",
    "softmax": "N=256 M=512",
}


def tune(options: argparse.Namespace, kernel: str, search: str, seed: int) -> dict[str, Any]:
    flags = ["--search", search]
    if search == "language":
        flags = ["--search", "agent", "--endpoint", options.endpoint]
    flags += [f"--size={size}" for size in KERNELS[kernel].split()]
    flags += [f"--seed={seed}", f"--measurements={options.measurements}"]
    command = [options.dojo, "tune", str(SUITE / f"{kernel}.dojo"), *flags]
    command += ["--start=plain", "--threads=1", "--budget=2h", "--json"]
    with tempfile.TemporaryDirectory() as empty_cache:
        environment = os.environ | {"DOJO_CACHE": empty_cache}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    report: dict[str, Any] = json.loads(done.stdout)["search"]
    best, seconds = max(report["speeds"]), report["seconds"]
    print(
        f"{kernel} {search} {seed}: {best:.3f} in {seconds:.0f} s ({report['ending']})",
        file=sys.stderr,
    )
    return report


def row(search: str, reports: list[dict[str, Any]], most: int) -> dict[str, str]:
    cells = {"Search": search}
    for count in (1, most // 8, most // 4, most // 2, most):
        bests = [max(report["speeds"][: max(count, 1)]) for report in reports]
        cells[f"After {count}"] = f"{statistics.geometric_mean(bests):.2f}"
    return cells | {"Seconds": f"{statistics.mean(each['seconds'] for each in reports):.0f}"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m learning")
    parser.add_argument("dojo")
    parser.add_argument("--measurements", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--kernels", nargs="+", choices=list(KERNELS), default=list(KERNELS))
    parser.add_argument("--searches", nargs="+", default=["random", "anneal", "agent"])
    parser.add_argument("--endpoint", help="adds the agent with this server's embeddings")
    options = parser.parse_args()
    searches = options.searches + (["language"] if options.endpoint else [])
    reports: dict[str, list[dict[str, Any]]] = {search: [] for search in searches}
    for seed in range(options.seeds):
        for kernel in options.kernels:
            for search in searches:
                reports[search].append(tune(options, kernel, search, seed))
    print(aligned([row(search, each, options.measurements) for search, each in reports.items()]))


main()

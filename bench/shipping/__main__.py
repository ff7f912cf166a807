"""Deployed bundles and libraries for several targets, against builds made here."""

import argparse
import ctypes
import functools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from race.cases import BENCH, Case, load_cases
from race.table import aligned, milliseconds
from race.timing import Call, interleave

DOJO = BENCH.parent / "build" / "dojo"
OUTPUT = BENCH.parent / "build-bench" / "shipping"
# Those that `dojo bench` finds limited by arithmetic.
CONTRACTIONS = ("matmul", "bmm", "conv", "relu_ffn", "swiglu", "attention")
RESULT_ELEMENTS = 1 << 26


def dojo(*words: object) -> tuple[Any, float]:
    """With an empty cache. Returns the JSON and the seconds."""
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        done = subprocess.run(
            [DOJO, *map(str, words), "--json"],
            env=os.environ | {"DOJO_CACHE": cache},
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout), seconds


def _calls(case: Case, folders: dict[str, Path]) -> dict[str, Call]:
    random = np.random.default_rng(0)
    arrays = [random.standard_normal(each.shape, np.float32) for each in case.parameters()]
    # Pages that no result reaches are never touched.
    arrays.append(np.empty(RESULT_ELEMENTS, np.float32))
    calls: dict[str, Call] = {}
    for name, folder in folders.items():
        library = ctypes.CDLL(str(folder / "libraced.so"))
        workspace = np.zeros(library.raced_workspace_bytes() + 1, np.uint8)
        pointers = [each.ctypes for each in (*arrays, workspace)]
        calls[name] = functools.partial(library.raced_with_workspace, *pointers)
        if calls[name]() != 0:
            sys.exit(f"{case.name} fails in {folder}")
    return calls


def _row(case: Case, threads: int, rounds: int) -> dict[str, str]:
    root = OUTPUT / f"{case.name}-{threads}"
    source = [case.source, "--name=raced", *(f"--size={n}={v}" for n, v in case.sizes.items())]
    ceiling = f"--threads={threads}"
    dojo("pack", *source, "-o", root / "bundle")
    deployed, seconds = dojo("deploy", root / "bundle", ceiling, "-o", root / "deployed")
    built, _ = dojo("build", *source, ceiling, "-o", root / "built")
    is_same = deployed["libraries"][0]["moves"] == built["moves"]
    row = {
        "Case": case.name,
        "Deploys in, s": f"{seconds:.1f}",
        "Same moves": "yes" if is_same else "no",
    }
    if case.kernel not in CONTRACTIONS:
        return row
    dojo("build", *source, ceiling, "--target=x86-64", "-o", root / "baseline")
    dojo("build", *source, ceiling, "--target=x86-64,avx2,avx512", "-o", root / "several")
    folders = {name: root / name for name in ("built", "deployed", "several", "baseline")}
    times = {
        name: statistics.median(turn.seconds for turn in turns)
        for name, turns in interleave(_calls(case, folders), rounds).items()
    }
    row["Built, ms"] = milliseconds(times["built"])
    for name in ("deployed", "several"):
        row[f"{name.title()}: time over built"] = f"{times[name] / times['built']:.2f}"
        row[f"{name.title()}: speed over x86-64"] = f"{times['baseline'] / times[name]:.1f}"
    return row


def _report_model(model: Path) -> None:
    flags = [model, "-o", OUTPUT / "model"]
    one, _ = dojo("pack", *flags, "--target=x86-64")
    five, seconds = dojo("pack", *flags)
    print(f"{model.name} is {model.stat().st_size} bytes, and packs in {seconds:.0f} s")
    growth = five["bytes"] / one["bytes"] - 1
    print(f"One target: {one['bytes']} bytes. Five: {five['bytes']}, {growth:.2%} more")
    for target in ("host", "neon", "rvv"):
        report, seconds = dojo(
            "deploy", OUTPUT / "model", "--target", target, "-o", OUTPUT / target
        )
        vectors = re.sub(" with .*", "", report["libraries"][0]["vectors"])
        print(f"{target}: deploys in {seconds:.0f} s; {vectors}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("shipping", description=__doc__)
    parser.add_argument("--model", type=Path, help="measure this model's bundle, not the suite")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    if options.model:
        _report_model(options.model)
        return
    rows = [_row(case, options.threads, options.rounds) for case in load_cases("suite").values()]
    print(aligned([row for row in rows if "Built, ms" in row]))
    print(f"\n{aligned([row for row in rows if 'Built, ms' not in row])}")


if __name__ == "__main__":
    main()

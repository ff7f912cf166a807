"""Builds a case with the `dojo` command, as a user would."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .cases import Case

EXPORT = "raced"


class BuildError(Exception):
    pass


@dataclass(frozen=True)
class Library:
    path: Path
    open_sizes: tuple[int, ...] = ()  # passed after the arrays


@dataclass(frozen=True)
class Order:
    """What to ask of the command."""

    dojo: Path
    case: Case
    threads: int
    directory: Path
    budget: int = 0
    leaves_size_open: bool = False


def build(order: Order) -> tuple[Library, float]:
    """Returns the library and the seconds that it took, search and check included."""
    verb = ["tune", "--budget", str(order.budget)] if order.budget else ["build"]
    start = time.perf_counter()
    document = _ask(order, [*verb, "-o", str(order.directory)])
    seconds = time.perf_counter() - start
    (order.directory / "build.json").write_text(json.dumps(document, indent=1) + "\n")

    case = order.case
    open_sizes = (case.sizes[case.leading_size()],) if order.leaves_size_open else ()
    return Library(order.directory / f"lib{EXPORT}.so", open_sizes), seconds


def shares_of_limit(order: Order) -> tuple[float, float, str]:
    """Of the built library's median and best call, and whether `compute` or `memory` limits it."""
    schedule = order.directory / f"{EXPORT}.schedule"
    (kernel,) = _ask(order, ["bench", "--no-plain", "--schedule", str(schedule)])["kernels"]
    share = kernel["share_of_limit"]
    return share, share * kernel["seconds"] / kernel["best_seconds"], kernel["limited_by"]


def _ask(order: Order, words: list[str]) -> Any:
    """The cache starts empty, so nothing is known from an earlier build or search."""
    command = [str(order.dojo), *words, str(order.case.source), "--name", EXPORT, "--json"]
    command += ["--threads", str(order.threads)]
    for name, value in order.case.sizes.items():
        is_open = order.leaves_size_open and name == order.case.leading_size()
        command += ["--typical" if is_open else "--size", f"{name}={value}"]

    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "DOJO_CACHE": cache}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        status = done.returncode
        raise BuildError(f"dojo {words[0]} ended with status {status}: {done.stderr.strip()}")
    return json.loads(done.stdout)

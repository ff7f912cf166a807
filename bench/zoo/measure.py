"""Time, agreement and memory. Each measurement has a process of its own."""

import functools
import multiprocessing
import os
import re
import statistics
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from unittest import mock

import numpy as np

from race.environment import fair_environment
from race.timing import interleave

from .runtimes import Entrant
from .tasks import TASKS, Work

PEER = "ort"
Value = TypeVar("Value")


@dataclass
class Figures:
    seconds: float
    error: float  # the largest difference from the peer's output, over that output's scale
    same_tokens: bool | None
    peak_bytes: int = 0
    build_seconds: float = 0


def race(
    name: str, entrants: Mapping[str, Entrant], weighed: list[str], threads: int, rounds: int
) -> dict[str, Figures]:
    timing = functools.partial(_time, name, entrants, threads, rounds)
    figures = in_new_process(timing, fair_environment(threads))
    for key in weighed:
        weighing = functools.partial(_peak_bytes, name, entrants[key], threads)
        figures[key].peak_bytes = in_new_process(weighing, os.environ.copy())
    return figures


def in_new_process(job: Callable[[], Value], environment: Mapping[str, str]) -> Value:
    with (
        mock.patch.dict(os.environ, environment, clear=True),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(job).result()


def _work_of(name: str) -> Work:
    return TASKS[name].make_work(np.random.default_rng(0))


def _time(
    name: str, entrants: Mapping[str, Entrant], threads: int, rounds: int
) -> dict[str, Figures]:
    work = _work_of(name)
    calls = {key: functools.partial(work, each.open(threads)) for key, each in entrants.items()}
    expected = calls[PEER]()
    for call in calls.values():
        call()  # Some compile at their first.
    figures = {}
    for key, turns in interleave(calls, rounds).items():
        found = calls[key]()
        error = float(np.abs(found - expected).max() / np.abs(expected).max())
        same_tokens = np.array_equal(found.argmax(-1), expected.argmax(-1))
        seconds = statistics.median(turn.seconds for turn in turns)
        figures[key] = Figures(seconds, error, same_tokens if TASKS[name].generates else None)
    return figures


def _peak_bytes(name: str, entrant: Entrant, threads: int) -> int:
    """What the loaded model adds to the process while it runs. The peak of loading is left out."""
    work = _work_of(name)
    before = _status_bytes("VmRSS")
    runtime = entrant.open(threads)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    for _ in range(2):
        work(runtime)
    return _status_bytes("VmHWM") - before


def _status_bytes(field: str) -> int:
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024

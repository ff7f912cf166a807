"""The process in which contenders run.

The allocator and OpenMP read their settings as a process starts, so each thread count has a
process of its own. It also keeps a crash from ending the run.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from unittest import mock

from .cases import Case
from .environment import fair_environment
from .lineup import Lineup
from .results import Timing

Outcome = tuple[dict[str, Timing], dict[str, str]]  # timings and failures, by contender


class UnfairRaceError(Exception):
    """A peer is not running at its proper speed, so no figure would mean anything."""


@dataclass(frozen=True)
class Job:
    case: Case
    threads: int
    rounds: int
    lineup: Lineup


class Worker:
    def __init__(self, threads: int) -> None:
        self._environment = fair_environment(threads)
        self._pool = _new_pool()

    def race(self, job: Job) -> Outcome:
        # The pool starts its process on demand, and has no parameter for its environment.
        with mock.patch.dict(os.environ, self._environment, clear=True):
            outcome = self._pool.submit(_race, job)
        try:
            return outcome.result()
        except BrokenProcessPool:
            self._pool = _new_pool()
            return {}, dict.fromkeys(job.lineup, "the process that ran this case crashed")

    def close(self) -> None:
        self._pool.shutdown()


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _race(job: Job) -> Outcome:
    from .heat import run_heat  # Only the worker pays for importing the peers.

    return run_heat(job)

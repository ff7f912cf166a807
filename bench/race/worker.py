"""The process in which contenders run.

The allocator and OpenMP read their settings as a process starts, so each thread count has a
process of its own. It also keeps a crash from ending the run.
"""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from .cases import Case
from .results import Timing

Outcome = tuple[dict[str, Timing], dict[str, str]]  # timings and failures, by contender


class UnfairRaceError(Exception):
    """A peer is not running at its proper speed, so no figure would mean anything."""


@dataclass(frozen=True)
class Job:
    case: Case
    threads: int
    rounds: int
    contenders: list[str]
    library: Path | None


class Worker:
    def __init__(self, threads: int) -> None:
        self._environment = _environment(threads)
        self._pool = _new_pool()

    def race(self, job: Job) -> Outcome:
        # The pool starts its process on demand, and has no parameter for its environment.
        with mock.patch.dict(os.environ, self._environment, clear=True):
            outcome = self._pool.submit(_race, job)
        try:
            return outcome.result()
        except BrokenProcessPool:
            self._pool = _new_pool()
            return {}, dict.fromkeys(job.contenders, "the process that ran this case crashed")

    def close(self) -> None:
        self._pool.shutdown()


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _race(job: Job) -> Outcome:
    from .heat import run_heat  # Only the worker pays for importing the peers.

    return run_heat(job)


def _environment(threads: int) -> dict[str, str]:
    # Inherited settings could hold a runtime to old instructions or to other thread counts.
    tuning = ("OPENBLAS_", "MKL_", "OMP_", "GOMP_", "KMP_", "ATEN_", "ONEDNN_", "DNNL_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(tuning)}
    environment |= {
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": str(threads),
        # LLVM's OpenMP spins for 200 ms. This bridges calls as well, and ends a turn sooner.
        "KMP_BLOCKTIME": "20",
        # Freed memory stays in the process, so a fresh result costs no page faults.
        "MALLOC_MMAP_MAX_": "0",
        "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
        # Scraps of aligned allocations in this cache would keep a freed block from being reused.
        "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
        # Otherwise whoever reuses the memory of a NumPy array gets huge pages by luck.
        "NUMPY_MADVISE_HUGEPAGE": "0",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
    }
    # What torch.compile builds is tied to its environment's paths, so it is kept there.
    environment.setdefault("TORCHINDUCTOR_CACHE_DIR", str(Path(sys.prefix) / "torch-compile-cache"))
    # Without this, conda-forge's torch.compile cannot load vector code and settles for scalar.
    sleef = Path(sys.prefix) / "lib" / "libsleef.so"
    if sleef.exists():
        environment["LD_PRELOAD"] = str(sleef)
    return environment

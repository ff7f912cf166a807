"""Times several contenders in alternating turns, so that drift in the machine hits all alike."""

import resource
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from .worker import UnfairRaceError

Key = TypeVar("Key")
Call = Callable[[], object]

TURN_SECONDS = 0.04
_MOST_WARMING_CALLS = 12


@dataclass(frozen=True)
class Turn:
    seconds: float  # of the median call
    page_faults_per_call: float


def interleave(calls: Mapping[Key, Call], rounds: int) -> dict[Key, list[Turn]]:
    """Gives each call one turn a round. The order rotates, so that none always goes first."""
    turns: dict[Key, list[Turn]] = {key: [] for key in calls}
    order = list(calls)
    for _ in range(rounds):
        for key in order:
            _wait_for_idle_threads()
            _warm(calls[key])
            turns[key].append(_take_turn(calls[key]))
        order = order[1:] + order[:1]
    return turns


def _take_turn(call: Call) -> Turn:
    times: list[float] = []
    faults = _page_faults()
    end = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < end or not times:
        call()
        times.append(time.perf_counter() - start)
    return Turn(statistics.median(times), (_page_faults() - faults) / len(times))


def _warm(call: Call) -> None:
    """Wakes the runtime's threads, and lets the heap grow until a call touches no new page."""
    for _ in range(_MOST_WARMING_CALLS):
        faults = _page_faults()
        call()
        if _page_faults() == faults:
            return


def _wait_for_idle_threads() -> None:
    """A runtime's threads spin for a while after its last call, on cores that the next needs."""
    nap = 0.01
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        used = time.process_time()
        time.sleep(nap)
        if time.process_time() - used < nap / 20:
            return
    raise UnfairRaceError("some runtime's threads never stop spinning")


def _page_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt

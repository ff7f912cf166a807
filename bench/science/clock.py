"""Times contenders in turns, so that noise falls on all alike."""

import statistics
import time
from collections.abc import Callable
from typing import Any

_ROUNDS = 5
_LEAST_ROUNDS = 2
_MOST_SECONDS = 6.0
_TURN_SECONDS = 0.1
# After a pause, a virtual machine's new pages can cost ten times the arithmetic.
_LEAST_CALLS = 3
# Long enough for the last contender's idle threads to stop spinning.
_PAUSE_SECONDS = 0.15

# It prepares one call, which is then timed.
Contender = Callable[[], Callable[[], Any]]


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def turn(contender: Contender) -> float:
    """Its best call in a short while."""
    time.sleep(_PAUSE_SECONDS)
    end = time.perf_counter() + _TURN_SECONDS
    best = min(timed(contender())[1] for _ in range(_LEAST_CALLS))
    while time.perf_counter() < end:
        best = min(best, timed(contender())[1])
    return best


def race(contenders: dict[str, Contender]) -> dict[str, float]:
    """Each one's median over the rounds, of its best call in each."""
    end = time.perf_counter() + _MOST_SECONDS
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for finished in range(_ROUNDS):
        if finished >= _LEAST_ROUNDS and time.perf_counter() > end:
            break
        for name, contender in contenders.items():
            seconds[name].append(turn(contender))
    return {name: statistics.median(times) for name, times in seconds.items()}

"""What runs in a model's own process."""

import functools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from race.timing import interleave
from zoo.openvino_runtime import OpenVino
from zoo.runtimes import Entrant, Session
from zoo.tasks import PROMPT_TOKENS, TASKS, Array, Arrays, Runtime


@dataclass(frozen=True)
class Figures:
    seconds: float
    error: float  # the norm of the difference from the f32 model's output, over that output's
    precision: str  # of the products, if the runtime chose it


@dataclass(frozen=True)
class Led:
    """Is fed the f32 model's tokens. After one other pick, logits could not be compared."""

    runtime: Runtime
    exact_logits: Array

    def run(self, inputs: Arrays) -> Array:
        return self.runtime.run(inputs)

    def decode(self, inputs: Arrays, past: int) -> Array:
        if past > 0:
            token = self.exact_logits[past - PROMPT_TOKENS].argmax()
            inputs = inputs | {"input_ids": np.array([[token]])}
        return self.runtime.decode(inputs, past)


def race(
    task: str, original: Path, entrants: Sequence[Entrant], threads: int, rounds: int
) -> list[Figures]:
    work = TASKS[task].make_work(np.random.default_rng(0))
    exact = work(Session(original).open(threads))
    runtimes = [entrant.open(threads) for entrant in entrants]
    errors = [np.linalg.norm(work(Led(runtime, exact)) - exact) for runtime in runtimes]
    turns = interleave({runtime: functools.partial(work, runtime) for runtime in runtimes}, rounds)
    return [
        Figures(
            statistics.median(turn.seconds for turn in turns[runtime]),
            float(error / np.linalg.norm(exact)),
            runtime.precision() if isinstance(runtime, OpenVino) else "",
        )
        for runtime, error in zip(runtimes, errors, strict=True)
    ]

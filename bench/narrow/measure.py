"""What runs in a case's own process."""

import functools
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from race.timing import interleave
from zoo.runtimes import Entrant, Session
from zoo.tasks import TASKS, Array, Arrays


@dataclass(frozen=True)
class OpenVinoModel:
    model: Path

    def open(self, threads: int) -> "OpenVino":
        return OpenVino(self.model, threads)


class OpenVino:
    """In its default precision, with the shapes fixed, as suits it best."""

    def __init__(self, model: Path, threads: int) -> None:
        import openvino

        self._core = openvino.Core()
        self._model = self._core.read_model(model)
        self._settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
        self._request: openvino.InferRequest | None = None

    def run(self, inputs: Arrays) -> Array:
        if self._request is None:
            self._model.reshape({name: list(array.shape) for name, array in inputs.items()})
            compiled = self._core.compile_model(self._model, "CPU", self._settings)
            self._request = compiled.create_infer_request()
        result: Array = self._request.infer(inputs, share_inputs=True)[0]
        return result

    def decode(self, inputs: Arrays, past: int) -> Array:
        raise NotImplementedError("no quantised case generates")


@dataclass(frozen=True)
class Figures:
    seconds: float
    error: float  # the norm of the difference from the f32 model's output, over that output's


def race(
    task: str,
    original: Path,
    entrants: Mapping[str, Entrant | OpenVinoModel],
    threads: int,
    rounds: int,
) -> dict[str, Figures]:
    work = TASKS[task].make_work(np.random.default_rng(0))
    exact = work(Session(original).open(threads))
    calls = {key: functools.partial(work, each.open(threads)) for key, each in entrants.items()}
    errors = {key: np.linalg.norm(call() - exact) for key, call in calls.items()}
    return {
        key: Figures(
            statistics.median(turn.seconds for turn in turns),
            float(errors[key] / np.linalg.norm(exact)),
        )
        for key, turns in interleave(calls, rounds).items()
    }

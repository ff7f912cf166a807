"""Tunes a case with Halide's autoschedulers.

Each gives its own answer first. The rest of the budget goes to the loop of Halide's autotuning
script: measure a batch of Adams2019's randomised schedules, retrain its cost model, and repeat.
"""

import itertools
import os
import re
import shutil
import subprocess
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from .children import Failure, run_together
from .halide_samples import HALIDE, Recipe, Workshop
from .searches import FINALISTS, Finalist, Findings, Task

_BATCH = 32
_BUILD_SECONDS = 60
_MEASURE_SECONDS = 10
# Adams2019 has few tilings for one core. Those that it makes for more run well on one thread too.
_PARALLELISMS = (1, 2, 8, 32)

_OWN_ANSWERS = [
    Recipe("Adams2019"),
    Recipe("Mullapudi2016"),
    Recipe("Li2018"),
    Recipe("Anderson2021"),
]
_MULLAPUDI_SETTINGS = [
    Recipe("Mullapudi2016", {"last_level_cache_size": kilobytes << 10, "balance": balance})
    for kilobytes in (32, 256, 1024, 32768)
    for balance in (10, 40, 160)
]


class _Sampler:
    def __init__(self, task: Task, directory: Path) -> None:
        self._end = time.monotonic() + task.budget
        self._directory = directory
        self._stems = (directory / str(number) for number in itertools.count())
        self._schedules: set[str] = set()
        self.workshop = Workshop(task.case, directory)
        self.measured: list[tuple[float, Path, Recipe]] = []
        self.failures: dict[str, None] = {}

    def has_time(self) -> bool:
        return time.monotonic() < self._end or not (self._schedules or self.failures)

    def sample(self, recipes: list[Recipe]) -> None:
        """Builds on all cores, and times on an idle machine."""
        cores = len(os.sched_getaffinity(0))
        for first in range(0, len(recipes), cores):
            if self.has_time():
                self._sample_together(recipes[first : first + cores])

    def best_recipes(self) -> list[Recipe]:
        return [recipe for _, _, recipe in self.leaders()]

    def leaders(self) -> list[tuple[float, Path, Recipe]]:
        return sorted(self.measured, key=lambda entry: entry[0])[:FINALISTS]

    def retrain(self, weights: Path, batch: int) -> Path:
        samples = "".join(f"{path}\n" for path in self._directory.glob("*.sample"))
        updated = self._directory / f"batch{batch}.weights"
        command = [str(HALIDE / "bin" / "adams2019_retrain_cost_model"), f"--epochs={_BATCH}"]
        command += ["--rates=0.0001", "--num_cores=1", f"--weights_out={updated}"]
        command += [f"--best_{kind}={self._directory / kind}" for kind in ("benchmark", "schedule")]
        command += [f"--initial_weights={weights}"]
        subprocess.run(command, input=samples, text=True, check=False)
        if updated.exists():
            return updated
        self.failures["retraining failed"] = None
        return weights

    def _sample_together(self, recipes: list[Recipe]) -> None:
        jobs = [(recipe, next(self._stems)) for recipe in recipes]
        builds = [partial(self.workshop.build, *job, self._schedules) for job in jobs]
        schedules = run_together(builds, _BUILD_SECONDS)
        for (recipe, stem), schedule in zip(jobs, schedules, strict=True):
            if isinstance(schedule, Failure):
                self.failures[f"{recipe.autoscheduler} gave no library: {schedule.reason}"] = None
            elif schedule not in self._schedules:
                self._schedules.add(schedule)
                self._measure(recipe, stem)

    def _measure(self, recipe: Recipe, stem: Path) -> None:
        measure = partial(self.workshop.measure, stem.with_suffix(".so"))
        # A schedule that is far behind the best is not worth its time.
        limit = min([_MEASURE_SECONDS, *(1 + 30 * entry[0] for entry in self.measured)])
        (seconds,) = run_together([measure], limit)
        if isinstance(seconds, Failure):
            self.failures[f"a schedule of {recipe.autoscheduler} failed: {seconds.reason}"] = None
            return
        self.measured.append((seconds, stem, recipe))
        print(f"{stem.name}: {seconds * 1e3:.3f} ms, {recipe}", flush=True)
        if (features := stem.with_suffix(".featurization")).exists():
            tool = HALIDE / "bin" / "featurization_to_sample"
            command = [tool, features, seconds, 0, stem.name, stem.with_suffix(".sample")]
            subprocess.run(list(map(str, command)), check=True)


def search(task: Task) -> Findings:
    scratch = task.directory / "samples"
    scratch.mkdir()
    sampler = _Sampler(task, scratch)
    sampler.sample(_OWN_ANSWERS)
    sampler.sample(_with_llvm_loops(sampler.best_recipes()))
    sampler.sample(_MULLAPUDI_SETTINGS)
    _autotune(sampler, _baseline_weights(scratch))

    finalists = []
    for rank, (seconds, stem, recipe) in enumerate(sampler.leaders()):
        for suffix in (".so", ".txt"):
            stem.with_suffix(suffix).replace(task.directory / f"finalist{rank}{suffix}")
        finalists.append(Finalist(f"finalist{rank}.so", seconds, recipe.autoscheduler))
    shutil.rmtree(scratch)
    notes = list(sampler.failures)

    return Findings(str(sampler.workshop.target), len(sampler.measured), finalists, notes)


def _baseline_weights(directory: Path) -> Path:
    """Retraining starts from a file that the wheel has only inside the plugin."""
    plugin = (HALIDE / "lib64" / "libautoschedule_adams2019.so").read_bytes()
    # A signature, two versions and the number of arrays. The reader ignores what follows those.
    header = re.search(rb"1fwh.{8}\x06\0\0\0", plugin, re.DOTALL)
    if not header:
        raise RuntimeError("Adams2019's plugin holds no weights in the known format")
    weights = directory / "baseline.weights"
    weights.write_bytes(plugin[header.start() :])
    return weights


def _autotune(sampler: _Sampler, weights: Path) -> None:
    batch = 0
    while sampler.has_time():
        sampler.sample(_batch_of_recipes(batch, weights))
        sampler.sample(_with_llvm_loops(sampler.best_recipes()))
        if sampler.has_time():
            weights = sampler.retrain(weights, batch)
        batch += 1


def _batch_of_recipes(batch: int, weights: Path) -> list[Recipe]:
    """As in Halide's script: one beam search, and then greedy searches that drop most choices."""
    parallelism = _PARALLELISMS[batch % len(_PARALLELISMS)]
    model: dict[str, object] = {"parallelism": parallelism, "weights_path": weights}
    probe = model | {"beam_size": 1, "random_dropout": 1}
    seeds = range(batch * _BATCH + 1, (batch + 1) * _BATCH)
    probes = [Recipe("Adams2019", probe | {"random_dropout_seed": seed}) for seed in seeds]
    return [Recipe("Adams2019", model), *probes]


def _with_llvm_loops(recipes: list[Recipe]) -> list[Recipe]:
    return [replace(recipe, llvm_loops=True) for recipe in recipes if not recipe.llvm_loops]

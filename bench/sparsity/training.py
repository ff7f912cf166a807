"""Prune-and-grow training, beside dense training, one-shot pruning and a narrower dense model."""

import argparse
import copy
import functools
import itertools
import json
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from race.results import write_atomically
from race.table import aligned, threads_title
from tensordojo.torch import Pruner

from .command import OUTPUT
from .transformer import CONTEXT, HIDDEN, Transformer

BATCH = 32
MLPS = "*.mlp.*"
HEADLINE = 0.8
SWEEP = (0.5, 0.8, 0.9, 0.95)
WARM_STEPS, TURNS = 10, 20


@dataclass(frozen=True)
class Trial:
    seed: int
    hidden: int = HIDDEN
    sparsity: float = 0


class Text:
    """The last tenth is for validation."""

    def __init__(self, path: Path) -> None:
        letters, codes = torch.tensor(list(path.read_bytes())).unique(return_inverse=True)
        self.letters = len(letters)
        cut = len(codes) * 9 // 10
        self.training = codes[:cut].unfold(0, CONTEXT + 1, 1)
        self.validation = codes[cut:].unfold(0, CONTEXT + 1, CONTEXT)

    def batches(self, seed: int) -> Iterator[Any]:
        random = torch.Generator().manual_seed(seed)
        while True:
            yield self.training[torch.randint(len(self.training), (BATCH,), generator=random)]

    def loss_of(self, model: Any) -> float:
        with torch.no_grad():
            total = sum(float(model(part)) * len(part) for part in self.validation.split(BATCH))
        return total / len(self.validation)


class Run:
    def __init__(self, text: Text, steps: int, trial: Trial) -> None:
        torch.manual_seed(trial.seed)
        self.model = Transformer(text.letters, trial.hidden)
        self.batches = text.batches(trial.seed)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), weight_decay=0.1, fused=True)
        self.pruner = None
        if trial.sparsity:
            self.pruner = Pruner(
                self.model,
                self.optimizer,
                sparsity=trial.sparsity,
                start=steps // 10,
                end=steps * 6 // 10,
                every=max(steps // 100, 1),
                only=MLPS,
            )

    def step(self) -> None:
        self.optimizer.zero_grad()
        self.model(next(self.batches)).backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
        self.optimizer.step()
        if self.pruner:
            self.pruner.step()

    def train(self, steps: int) -> None:
        rates = torch.optim.lr_scheduler.OneCycleLR(
            self.optimizer, 4e-3, steps, pct_start=0.05, cycle_momentum=False
        )
        for _ in range(steps):
            self.step()
            rates.step()


def _pruned_at_once(model: Any, sparsity: float) -> Any:
    model = copy.deepcopy(model)
    Pruner(model, torch.optim.SGD(model.parameters()), sparsity=sparsity, end=1, only=MLPS).step()
    return model


def _step_gain(text: Text, sparsity: float, threads: int) -> str:
    """A dense run and one that has reached its sparsity take turns, so drift hits them alike."""
    torch.set_num_threads(threads)
    runs = [Run(text, WARM_STEPS, Trial(0, HIDDEN, each)) for each in (0, sparsity)]
    times: list[list[float]] = [[], []]
    for _ in range(WARM_STEPS + TURNS):
        for run, own in zip(runs, times, strict=True):
            start = time.perf_counter()
            run.step()
            own.append(time.perf_counter() - start)
    dense, sparse = (statistics.median(own[WARM_STEPS:]) for own in times)
    return f"{dense / sparse:.2f}"


def _figures(path: Path, steps: int, trial: Trial) -> dict[str, float]:
    """Trains on one thread, unless an earlier run of the benchmark left the result."""
    saved = OUTPUT / f"training-{steps}-{trial.seed}-{trial.hidden}-{trial.sparsity}.json"
    if not saved.exists():
        torch.set_num_threads(1)
        text = Text(path)
        run, start = Run(text, steps, trial), time.perf_counter()
        run.train(steps)
        figures = {"seconds": time.perf_counter() - start, "loss": text.loss_of(run.model)}
        if run.pruner:
            figures["reached"] = run.pruner.sparsity
        elif trial.hidden == HIDDEN:
            figures |= {str(each): text.loss_of(_pruned_at_once(run.model, each)) for each in SWEEP}
        write_atomically(saved, json.dumps(figures).encode())
        print(saved.stem, figures, file=sys.stderr)
    loaded: dict[str, float] = json.loads(saved.read_text())
    return loaded


def _comparison(dense: dict[str, float], sparse: dict[str, float]) -> dict[str, str]:
    return {
        "Reached": f"{sparse['reached']:.1%}",
        "Dense loss": f"{dense['loss']:.3f}",
        "Sparse loss": f"{sparse['loss']:.3f}",
        "Rise": f"{sparse['loss'] / dense['loss'] - 1:.2%}",
    }


def _narrow(sparsity: float) -> Trial:
    return Trial(0, round(HIDDEN * (1 - sparsity)))


def _sweep_table(results: dict[Trial, dict[str, float]], text: Text, cores: int) -> str:
    dense, rows = results[Trial(0)], []
    for sparsity in SWEEP:
        row = {"Sparsity": f"{sparsity:.0%}"}
        row |= _comparison(dense, results[Trial(0, HIDDEN, sparsity)])
        row["One-shot"] = f"{dense[str(sparsity)]:.3f}"
        row["Narrow"] = f"{results[_narrow(sparsity)]['loss']:.3f}"
        for threads in sorted({1, cores}):
            row[f"Step's gain, {threads_title(threads)}"] = _step_gain(text, sparsity, threads)
        rows.append(row)
    return aligned(rows)


def main() -> None:
    parser = argparse.ArgumentParser("sparsity.training", description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    OUTPUT.mkdir(parents=True, exist_ok=True)
    pairs = [(Trial(seed), Trial(seed, HIDDEN, HEADLINE)) for seed in range(options.seeds)]
    pairs += [(_narrow(sparsity), Trial(0, HIDDEN, sparsity)) for sparsity in SWEEP]
    trials = list(dict.fromkeys(itertools.chain(*pairs)))
    cores = len(os.sched_getaffinity(0))
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        train = functools.partial(_figures, options.text, options.steps)
        results = dict(zip(trials, pool.map(train, trials, chunksize=1), strict=True))
    rows = [
        {"Seed": str(dense.seed)} | _comparison(results[dense], results[sparse])
        for dense, sparse in pairs[: options.seeds]
    ]
    print(f"{aligned(rows)}\n\n{_sweep_table(results, Text(options.text), cores)}")


if __name__ == "__main__":
    main()

"""How fast each optimiser learns, and how well what it has learnt quantises."""

import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from language.tables import print_heading, print_row

from .runs import SMALL_BATCH, SMALL_GPT, Bench

OPTIMISERS = ("adamw", "muon", "shampoo", "soap", "scion", "psgd")
_USUAL_STEPS = 2000
_SEEDS = (0, 1, 2)


def converge(bench: Bench, steps: int) -> None:
    """AdamW gets its usual steps, and the others fewer."""
    config = bench.config("small", SMALL_GPT)
    print_heading("Optimiser", "Steps", "Validation loss")
    for name in OPTIMISERS:
        own = _USUAL_STEPS if name == "adamw" else steps
        flags = ("--optimizer", name, "--steps", own, "--validate-every", own, *SMALL_BATCH)
        report = bench.train(
            config, f"{name}-{own}", *flags, "--validation-tokens", 10**9, "--threads", 1
        )
        print_row(name, own, f"{report['validation_loss']:.3f}")


@dataclass(frozen=True)
class Trial:
    steps: int
    damage: float
    qat_damage: float
    final_error: float
    kurtosis: float
    max_to_median: float


def _trial(bench: Bench, name: str, seed: int, loss: float) -> Trial:
    flags: tuple[object, ...] = ("--optimizer", name, "--seed", seed, "--threads", 1, *SMALL_BATCH)
    flags += ("--warmup", 50, "--decay", 0, "--validation-tokens", 4608)
    config, run = bench.folder / "small.json", f"{name}-seed{seed}"
    full = bench.train(
        config, run, *flags, "--steps", _USUAL_STEPS, "--stop-at", loss, "--validate-every", 20
    )
    if full["validation_loss"] > loss:
        raise SystemExit(f"error: {name} never reaches a loss of {loss}; give a higher --loss")
    qat = bench.train(config, f"{run}-qat", *flags, "--steps", full["steps"], "--qat", "int4")
    report = bench.dojo(
        *("quantize", bench.folder / run, "--weights", "int4", "--activations", "int4"),
        *("--calibration", bench.folder / "held-out.txt", "--dry-run", "--threads", 1),
    )
    matrices = [each for layer in report["layers"] for each in layer["matrices"]]
    return Trial(
        full["steps"],
        report["loss_after"] - report["loss_before"],
        qat["validation_loss"] - full["validation_loss"],
        report["final_error"],
        statistics.mean(each["input_kurtosis"] for each in matrices),
        statistics.mean(each["input_max_to_median"] for each in matrices),
    )


def _mean_and_deviation(values: list[float]) -> str:
    return f"{statistics.mean(values):.3g} ± {statistics.stdev(values):.2g}"


def quantise(bench: Bench, loss: float) -> None:
    bench.config("small", SMALL_GPT)
    bench.held_out()

    def trials_of(name: str) -> list[Trial]:
        return [_trial(bench, name, seed, loss) for seed in _SEEDS]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        trials = dict(zip(OPTIMISERS, pool.map(trials_of, OPTIMISERS), strict=True))
    predictors = ("final_error", "kurtosis", "max_to_median")
    print_heading(
        *("Optimiser", "Steps", "Loss added by rounding", "With `--qat`"),
        *("Final error", "Kurtosis", "Max to median"),
    )
    for name, own in trials.items():
        fields = ("steps", "damage", "qat_damage", *predictors)
        print_row(name, *(_mean_and_deviation([getattr(t, key) for t in own]) for key in fields))
    every = [trial for own in trials.values() for trial in own]
    damages = [trial.damage for trial in every]
    correlations = [
        statistics.correlation([getattr(trial, key) for trial in every], damages)
        for key in predictors
    ]
    print_row("Correlation with the loss added", "", "", "", *(f"{r:.2f}" for r in correlations))

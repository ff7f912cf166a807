"""The three tables of whole models."""

import functools
import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from race.environment import fair_environment
from zoo.building import build_library
from zoo.measure import in_new_process
from zoo.openvino_runtime import OpenVinoModel
from zoo.runtimes import EXPORT, Entrant, Library, Session
from zoo.tasks import TASKS

from .measure import Figures, race
from .models import converted, converted_to, original, task_of
from .table import Row, Table


def _build(
    case: str, model: Path, threads: int, options: Namespace, flags: Sequence[str] = ()
) -> Library:
    directory = options.output.resolve() / f"{case}-{threads}"
    all_flags = [*task_of(case).flags, *flags]
    return build_library(options.dojo, ["build"], model, all_flags, threads, directory)


def _race(case: str, entrants: list[Entrant], threads: int, options: Namespace) -> list[Figures]:
    os.sync()  # Or the weights would be written out during the race.
    source = original(case, options.models)
    job = functools.partial(race, task_of(case).name, source, entrants, threads, options.rounds)
    return in_new_process(job, fair_environment(threads))


def _times(*figures: Figures) -> list[str]:
    return [f"{1e3 * each.seconds:.1f}" for each in figures]


def _quantised_row(case: str, threads: int, options: Namespace) -> Row:
    model = converted(case, options.models)
    library = _build(case, model, threads, options)
    dojo, *peers = _race(case, [library, Session(model), OpenVinoModel(model)], threads, options)
    speed_up = min(peer.seconds for peer in peers) / dojo.seconds
    errors = ", ".join(f"{each.error:.3f}" for each in (dojo, *peers))
    size = (library.directory / f"{EXPORT}.weights").stat().st_size / model.stat().st_size
    return Row([*_times(dojo, *peers), f"{speed_up:.2f}", errors, f"{size:.2f}"], speed_up)


def _bf16_row(case: str, threads: int, options: Namespace) -> Row:
    model = original(case, options.models)
    library = _build(case, model, threads, options, ["--precision", "bf16"])
    dojo, peer = _race(case, [library, OpenVinoModel(model)], threads, options)
    speed_up = peer.seconds / dojo.seconds
    errors = f"{dojo.error:.1e}, {peer.error:.1e}"
    return Row([*_times(dojo, peer), f"{speed_up:.2f}", errors, peer.precision], speed_up)


def _f16_row(case: str, threads: int, options: Namespace) -> Row:
    narrow = _build(case, converted(case, options.models), threads, options)
    wide = _build(f"{task_of(case).name}-f32", original(case, options.models), threads, options)
    half, full = _race(case, [narrow, wide], threads, options)
    ratio = half.seconds / full.seconds
    return Row([*_times(half, full), f"{ratio:.2f}", f"{half.error:.1e}"], ratio)


_START = ("Model", "Threads")

QUANTISED = Table(
    "Quantised files",
    (*_START, "Dojo, ms", "ONNX Runtime", "OpenVINO", "Speed-up", "Errors", "Weights over file"),
    converted_to("int8", "int4"),
    _quantised_row,
    averaged="Speed-up",
)
BF16 = Table(
    "`--precision bf16`, against OpenVINO in its default precision",
    (*_START, "Dojo, ms", "OpenVINO", "Speed-up", "Errors", "OpenVINO's precision"),
    [f"{name}-bf16" for name in TASKS],
    _bf16_row,
    averaged="Speed-up",
)
F16 = Table(
    "`f16` files against `f32` ones, both built by Dojo",
    (*_START, "f16, ms", "f32, ms", "f16 over f32", "Error of f16"),
    converted_to("f16"),
    _f16_row,
    averaged="f16 over f32",
)

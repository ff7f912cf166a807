"""Both tools, on a file in Extra-P's text format."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from extrap.fileio.file_reader.text_file_reader import TextFileReader
from extrap.modelers.model_generator import ModelGenerator

from race.cases import BENCH

DOJO = BENCH.parent / "build" / "dojo"
OUTPUT = BENCH.parent / "build-bench" / "scaling"

Point = tuple[float, ...]
# The repetitions at each point, by region and metric.
Measurements = dict[tuple[str, str], dict[Point, list[float]]]


def write_text(name: str, parameters: Sequence[str], measurements: Measurements) -> Path:
    points = list(next(iter(measurements.values())))
    lines = [f"PARAMETER {' '.join(parameters)}"]
    lines += [f"POINTS ( {' '.join(map(str, point))} )" for point in points]
    for (region, metric), values in measurements.items():
        lines += [f"REGION {region}", f"METRIC {metric}"]
        lines += [f"DATA {' '.join(f'{each:.12g}' for each in values[point])}" for point in points]
    OUTPUT.mkdir(parents=True, exist_ok=True)
    path = OUTPUT / f"{name}.txt"
    path.write_text("\n".join(lines) + "\n")
    return path


def dojo(*words: object) -> Any:
    command = [str(DOJO), *map(str, words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def dojo_models(
    path: Path, parameters: Sequence[str], points: Sequence[Point], *flags: str
) -> dict[str, Any]:
    asked = [",".join(map("{}={}".format, parameters, point)) for point in points]
    models = dojo("scale", path, *flags, *(f"--predict={each}" for each in asked))["models"]
    return {model["region"]: model for model in models}


def extrap_functions(path: Path) -> tuple[dict[str, Any], float]:
    """With its default modeller. The seconds leave out Python's start."""
    start = time.perf_counter()
    generator = ModelGenerator(TextFileReader().read_experiment(path))
    generator.model_all()
    seconds = time.perf_counter() - start
    functions = {
        region.name: model.hypothesis.function for (region, _), model in generator.models.items()
    }
    return functions, seconds


def evaluate(function: Any, point: Point) -> float:
    return float(function.evaluate(point[0] if len(point) == 1 else list(point)))

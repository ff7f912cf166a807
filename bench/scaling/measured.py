"""Extra-P's own samples of real measurements, with the largest number of ranks held out."""

import csv
import statistics
from pathlib import Path

from extrap.fileio.file_reader.text_file_reader import TextFileReader

from race.table import aligned

from .modellers import Measurements, dojo_models, evaluate, extrap_functions, write_text


def _relearn(path: Path) -> Measurements:
    reader = TextFileReader()
    reader.keep_values = True
    return {
        (region.name, "time"): {tuple(each.coordinate): list(each.values.flat) for each in series}
        for (region, _), series in reader.read_experiment(path).measurements.items()
    }


def _collectives(path: Path) -> Measurements:
    measurements: Measurements = {}
    for row in csv.DictReader(path.read_text().splitlines()):
        series = measurements.setdefault((f"{row['mpi']}/{row['variable']}", "time"), {})
        series[(float(row["Ranks"]),)] = [float(row["median"])]
    return measurements


def _rows(title: str, parameters: list[str], measurements: Measurements) -> list[dict[str, str]]:
    points = list(next(iter(measurements.values())))
    held = [point for point in points if point[0] == max(points)[0]]
    kept = {
        key: {point: values for point, values in series.items() if point not in held}
        for key, series in measurements.items()
    }
    path = write_text("held", parameters, kept)
    theirs, _ = extrap_functions(path)
    predictions = {
        "Extra-P": {
            name: [evaluate(each, point) for point in held] for name, each in theirs.items()
        }
    }
    for tool, flags in {"Dojo, --prior none": ["--prior=none"], "Dojo": []}.items():
        models = dojo_models(path, parameters, held, *flags)
        predictions[tool] = {n: [e["value"] for e in m["predictions"]] for n, m in models.items()}
    rows = []
    for tool, predicted in predictions.items():
        errors = [
            abs(value / statistics.fmean(series[point]) - 1)
            for (region, _), series in measurements.items()
            for point, value in zip(held, predicted[region], strict=True)
            if any(series[point])
        ]
        figures = {"Median error": statistics.median(errors), "Mean": statistics.fmean(errors)}
        rows.append({"File": title, "Tool": tool} | {n: f"{v:.1%}" for n, v in figures.items()})
    return rows


def report_samples(folder: Path) -> None:
    rows = _rows("relearn", ["p", "n"], _relearn(folder / "relearn.txt"))
    rows += _rows("collectives", ["p"], _collectives(folder / "mpi_collectives.csv"))
    print(aligned(rows))

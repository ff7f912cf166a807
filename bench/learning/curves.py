"""Best speed against measurements, as a table and as a picture."""

import io
from itertools import accumulate
from pathlib import Path
from statistics import geometric_mean, mean

from matplotlib.figure import Figure

from race.table import aligned

from .runs import SEARCHES, Report

# For each search and kernel, a report for each seed.
Results = dict[str, dict[str, list[Report]]]


def curve(reports: list[Report], length: int) -> list[float]:
    """The geometric mean of the best so far. A search that ran out of moves keeps its best."""
    bests = [list(accumulate(report["speeds"], max)) for report in reports]
    return [geometric_mean(best[min(at, len(best) - 1)] for best in bests) for at in range(length)]


def pooled(kernels: dict[str, list[Report]]) -> list[Report]:
    return [report for reports in kernels.values() for report in reports]


def count_to_reach(speeds: list[float], goal: float) -> int | None:
    return next((count for count, speed in enumerate(speeds, 1) if speed >= goal), None)


def measurements_table(results: Results, length: int) -> str:
    curves = {name: curve(pooled(kernels), length) for name, kernels in results.items()}
    rows = []
    for name, kernels in results.items():
        row = {"Search": SEARCHES[name].title}
        for kernel, reports in kernels.items():
            row[Path(kernel).name] = f"{curve(reports, length)[-1]:.2f}"
        row["Mean"] = f"{curves[name][-1]:.2f}"
        if "random" in curves:
            row["Over random"] = f"{curves[name][-1] / curves['random'][-1]:.2f}"
        if "anneal" in curves:
            row["To reach annealing"] = str(
                count_to_reach(curves[name], curves["anneal"][-1]) or "-"
            )
        rows.append(row | {"Seconds": f"{mean(each['seconds'] for each in pooled(kernels)):.0f}"})
    return aligned(rows)


def wall_time_table(results: Results) -> str:
    def gain(reports: list[Report]) -> str:
        gains = [report["expert_seconds"] / report["best_seconds"] for report in reports]
        return f"{geometric_mean(gains):.3f}"

    rows = []
    for name, kernels in results.items():
        row = {"Search": SEARCHES[name].title}
        row |= {Path(kernel).name: gain(reports) for kernel, reports in kernels.items()}
        count = mean(len(report["speeds"]) for report in pooled(kernels))
        rows.append(row | {"Mean": gain(pooled(kernels)), "Measurements": f"{count:.0f}"})
    return aligned(rows)


def png(results: Results, length: int) -> bytes:
    kernels = list(next(iter(results.values())))
    figure = Figure(figsize=(3 * (1 + len(kernels)), 4), layout="constrained")
    first, *panels = figure.subplots(1, 1 + len(kernels), sharey=True)
    counts = range(1, length + 1)
    for name, reports in results.items():
        first.plot(counts, curve(pooled(reports), length), label=SEARCHES[name].title)
        for panel, kernel in zip(panels, kernels, strict=True):
            panel.plot(counts, curve(reports[kernel], length))
    for panel, title in zip([first, *panels], ["geometric mean", *kernels], strict=True):
        panel.set(title=Path(title).name, xlabel="measurements")
        panel.grid(color="#e8e8e8")
    first.set_ylabel("best speed, over the expert's")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=80)
    return image.getvalue()

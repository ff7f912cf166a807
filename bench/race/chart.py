"""A report as a picture: each contender's speed against the best peer's, case by case."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from .results import DOJO, PEERS, Report, Result
from .table import TITLES, threads_title

_COLOURS = {DOJO: "#0072b2", "eager": "#d55e00", "compile": "#e69f00", "ort": "#555555"}
_COLOURS |= {"openblas": "#56b4e9", "tvm": "#009e73", "halide": "#cc79a7", "openvino": "#882255"}
_MARKERS = {"eager": "o", "compile": "^", "ort": "x", "openblas": "s", "tvm": "D", "halide": "v"}
_MARKERS |= {"openvino": "+"}


def png(report: Report) -> bytes:
    groups = report.by_threads()
    cases = list(dict.fromkeys(result.case for result in report.results))
    figure = Figure(figsize=(1.5 + 5 * len(groups), 1.8 + 0.28 * len(cases)), layout="constrained")
    panels = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
    for panel, (threads, results) in zip(panels, groups.items(), strict=True):
        _draw_dojo(panel, cases, results)
        _draw_peers(panel, cases, results)
        _draw_axes(panel, cases)
        summary = report.summary(threads)
        mean = f": geometric mean {summary.geometric_mean:.2f}" if summary else ""
        panel.set_title(threads_title(threads) + mean)
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle(report.machine["processor"])
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()


def _speedups(cases: list[str], results: list[Result], contender: str) -> dict[int, float]:
    """Keyed by the case's row."""
    return {cases.index(r.case): s for r in results if (s := r.speedup(contender))}


def _draw_dojo(panel: Axes, cases: list[str], results: list[Result]) -> None:
    if speedups := _speedups(cases, results, DOJO):
        lengths = [speedup - 1 for speedup in speedups.values()]
        panel.barh(list(speedups), lengths, left=1, color=_COLOURS[DOJO], label=TITLES[DOJO])
    # A label is always right of the axis, where no peer's marker can be.
    style: dict[str, Any] = {"textcoords": "offset points", "va": "center", "fontsize": 8}
    for row, speedup in speedups.items():
        panel.annotate(f"{speedup:.2f}", (max(speedup, 1), row), (5, 0), **style)


def _draw_peers(panel: Axes, cases: list[str], results: list[Result]) -> None:
    for peer, title in PEERS.items():
        if speedups := _speedups(cases, results, peer):
            style: dict[str, Any] = {
                "color": _COLOURS[peer],
                "marker": _MARKERS[peer],
                "s": 20,
                "zorder": 3,
            }
            panel.scatter(list(speedups.values()), list(speedups), label=title, **style)


def _draw_axes(panel: Axes, cases: list[str]) -> None:
    panel.set_xscale("log", base=2)
    panel.xaxis.set_major_locator(LogLocator(base=2))
    panel.xaxis.set_major_formatter(FormatStrFormatter("%.3g"))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.use_sticky_edges = False
    panel.margins(x=0.1)
    panel.set_xlabel("speed, as a multiple of the best peer's")
    panel.set_yticks(range(len(cases)), cases)
    panel.set_ylim(len(cases) - 0.4, -0.6)
    panel.axvline(1, color="black", linewidth=0.8)
    panel.grid(color="#e8e8e8")
    panel.set_axisbelow(True)

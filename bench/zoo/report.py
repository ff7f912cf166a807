"""The figures as Markdown, and what in them counts as a failure."""

import statistics
from dataclasses import dataclass

from race.table import aligned, milliseconds, threads_title

from .measure import PEER, Figures
from .tasks import TASKS

EXPERT = "expert"
TUNED = "tuned"
PEERS = {PEER: "ONNX Runtime", "openvino": "OpenVINO", "eager": "PyTorch", "compile": "Inductor"}


@dataclass(frozen=True)
class Result:
    model: str
    threads: int
    figures: dict[str, Figures]

    def speedup(self, build: str) -> float:
        best = min(each.seconds for name, each in self.figures.items() if name in PEERS)
        return best / self.figures[build].seconds

    def builds(self) -> list[Figures]:
        return [each for name, each in self.figures.items() if name not in PEERS]

    def agrees(self) -> bool:
        return all(
            each.error <= TASKS[self.model].tolerance and each.same_tokens is not False
            for each in self.builds()
        )


def markdown(results: list[Result]) -> str:
    blocks = []
    for threads in sorted({result.threads for result in results}):
        chosen = [result for result in results if result.threads == threads]
        blocks += [
            f"### {threads_title(threads)}",
            _summary(chosen),
            aligned(list(map(row, chosen))),
        ]
    return "\n\n".join(blocks) + "\n"


def _summary(results: list[Result]) -> str:
    sentences = []
    for build, title in ((EXPERT, "With no search"), (TUNED, "Tuned")):
        if speedups := [result.speedup(build) for result in results if build in result.figures]:
            mean = statistics.geometric_mean(speedups)
            sentences.append(f"{title}: geometric mean {mean:.2f}, worst {min(speedups):.2f}.")
    return " ".join(sentences)


def row(result: Result) -> dict[str, str]:
    peer, expert = result.figures[PEER], result.figures[EXPERT]
    ours = result.builds()
    cells = {"Model": result.model}
    for name, title in PEERS.items():
        has_run = name in result.figures
        cells[f"{title}, ms"] = milliseconds(result.figures[name].seconds) if has_run else "-"
    cells |= {
        "Dojo, ms": milliseconds(expert.seconds),
        "Speed-up": f"{result.speedup(EXPERT):.2f}",
    }
    if TUNED in result.figures:
        cells["Tuned"] = f"{result.speedup(TUNED):.2f}"
    return cells | {
        "ONNX Runtime, MB": f"{peer.peak_bytes / 1e6:.0f}",
        "Dojo, MB": f"{max(each.peak_bytes for each in ours) / 1e6:.0f}",
        "Error": f"{max(each.error for each in ours):.0e}",
        "Build, s": f"{expert.build_seconds:.0f}",
    }

"""What a race measured, and the JSON file that keeps it."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
DOJO = "dojo"
# Dojo's other builds: with no search, and with the leading size left open.
EXPERT = "expert"
OPEN = "open"
OPENBLAS = "openblas"
FRAMEWORKS = {"eager": "PyTorch", "compile": "torch.compile", "ort": "ONNX Runtime"}
FRAMEWORKS |= {"openvino": "OpenVINO"}
TUNERS = {"tvm": "TVM", "halide": "Halide"}
PEERS = {**FRAMEWORKS, OPENBLAS: "OpenBLAS", **TUNERS}


@dataclass(frozen=True)
class Timing:
    seconds: float  # per call: the median of `turns`
    turns: list[float]
    page_faults_per_call: float
    form: int  # which of the contender's ways to write the kernel was fastest
    error: float


@dataclass
class Result:
    """One case at one thread count. Timings and failures are keyed by contender."""

    case: str
    threads: int
    sizes: dict[str, int]
    source_sha256: str
    build_seconds: float | None = None
    timings: dict[str, Timing] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    share_of_limit: float | None = None
    best_share: float | None = None
    limited_by: str | None = None

    def best_peer(self) -> str | None:
        peers = [name for name in self.timings if name in PEERS]
        return min(peers, key=lambda name: self.timings[name].seconds, default=None)

    def speedup(self, contender: str = DOJO) -> float | None:
        """How many times as fast as the best peer the contender was."""
        best = self.best_peer()
        if best is None or contender not in self.timings:
            return None
        return self.timings[best].seconds / self.timings[contender].seconds

    def time_over_dojos(self, contender: str) -> float | None:
        if DOJO not in self.timings or contender not in self.timings:
            return None
        return self.timings[contender].seconds / self.timings[DOJO].seconds


@dataclass(frozen=True)
class Summary:
    threads: int
    cases: int
    geometric_mean: float
    worst: float
    worst_case: str
    share_level: float  # of the cases, those at 1.0 or more


def summarise(results: list[Result]) -> Summary | None:
    """They are all at one thread count."""
    speedups = {result.case: speedup for result in results if (speedup := result.speedup())}
    if not speedups:
        return None
    worst = min(speedups, key=speedups.__getitem__)
    mean = statistics.geometric_mean(speedups.values())
    level = statistics.mean(speedup >= 1 for speedup in speedups.values())
    return Summary(results[0].threads, len(speedups), mean, speedups[worst], worst, level)


@dataclass
class Report:
    machine: dict[str, str]
    versions: dict[str, str]
    contenders: list[str]
    rounds: int
    results: list[Result] = field(default_factory=list)
    budget: int = 0  # seconds of search for each of Dojo's libraries

    def by_threads(self) -> dict[int, list[Result]]:
        counts = sorted({result.threads for result in self.results})
        return {n: [result for result in self.results if result.threads == n] for n in counts}

    def summary(self, threads: int) -> Summary | None:
        return summarise(self.by_threads()[threads])

    def to_json(self) -> str:
        summaries = [asdict(s) for n in self.by_threads() if (s := self.summary(n))]
        document = {"format": FORMAT_VERSION, "summaries": summaries, **asdict(self)}
        return json.dumps(document, indent=1) + "\n"


def resumable_results(path: Path, report: Report) -> list[Result]:
    """The complete results in `path`, if they were measured just as `report` will be."""
    if not path.exists():
        return []
    stored = json.loads(path.read_text())
    conditions = {**asdict(report), "format": FORMAT_VERSION}
    del conditions["results"]
    if any(stored.get(key) != value for key, value in conditions.items()):
        return []
    return [_read_result(entry) for entry in stored["results"] if not entry["failures"]]


def _read_result(entry: dict[str, Any]) -> Result:
    timings = {name: Timing(**timing) for name, timing in entry["timings"].items()}
    return Result(**{**entry, "timings": timings})


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)

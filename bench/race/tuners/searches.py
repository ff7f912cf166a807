"""What a tuner's search leaves on disk. Nothing here depends on Dojo, so it outlives its builds."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..cases import BENCH, Case
from ..machine import describe_machine
from ..results import write_atomically

FORMAT_VERSION = 1
PACKAGES = {"tvm": "apache-tvm", "halide": "halide"}
KERNELS = ("matmul", "bmm", "relu_ffn", "conv", "softmax", "layernorm")
DEFAULT_CASES = ("matmul", "relu_ffn", "conv_2", "softmax", "layernorm_2")
DEFAULT_BUDGET = 300
DEFAULT_ROOT = BENCH.parent / "build-bench" / "searches"
# The race checks and times these again, so neither noise nor one wrong schedule costs a tuner.
FINALISTS = 4


@dataclass(frozen=True)
class Finalist:
    library: str  # within the search's directory
    seconds: float  # as the search measured it
    origin: str


@dataclass(frozen=True)
class Findings:
    target: str
    trials: int  # schedules that were measured
    finalists: list[Finalist]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Search:
    version: str
    seconds: float
    findings: Findings


@dataclass(frozen=True)
class Task:
    tuner: str
    case: Case
    budget: int
    root: Path

    @property
    def directory(self) -> Path:
        return self.root / self.tuner / f"{self.case.name}-{self.budget}s"

    def load(self) -> Search | None:
        """The finished search, if there is one for these sizes on this processor."""
        try:
            stored = json.loads((self.directory / "search.json").read_text())
        except FileNotFoundError:
            return None
        if any(stored.get(key) != value for key, value in self._conditions().items()):
            return None
        finalists = [Finalist(**entry) for entry in stored["findings"]["finalists"]]
        findings = Findings(**{**stored["findings"], "finalists": finalists})
        return Search(stored["version"], stored["seconds"], findings)

    def save(self, search: Search) -> None:
        text = json.dumps(self._conditions() | asdict(search), indent=1) + "\n"
        write_atomically(self.directory / "search.json", text.encode())

    def _conditions(self) -> dict[str, object]:
        return {
            "format": FORMAT_VERSION,
            "processor": describe_machine()["processor"],
            "kernel": self.case.kernel,
            "sizes": self.case.sizes,
        }

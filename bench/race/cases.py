"""The cases of a set: a kernel's source, and the sizes to race it at."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
SETS = ("suite", "wider", "extra")


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class PeerTexts:
    """What `problem.Forms` holds, for a generated case."""

    torch: str  # It defines `function`.
    onnx: tuple[str, ...]
    weights: tuple[str, ...]


@dataclass(frozen=True)
class Case:
    name: str
    kernel: str
    sizes: dict[str, int]
    source: Path
    peer_texts: PeerTexts | None = None

    def parameters(self) -> list[Parameter]:
        """Reads the kernel's signature: arrays whose dimensions are sizes or numbers."""
        return [
            Parameter(name, element, tuple(self._extent(d.strip()) for d in shape.split(",")))
            for name, element, shape in re.findall(r"(\w+): (\w+)\[(.*?)\]", self._signature())
        ]

    def leading_size(self) -> str:
        """The first that the kernel's signature names."""
        names: list[str] = re.findall(r"\w+", self._signature())
        return next(name for name in names if name in self.sizes)

    def _signature(self) -> str:
        signature = re.search(r"^kernel \w+\((.*?)\) ->", self.source.read_text(), re.M | re.S)
        if signature is None:
            raise ValueError(f"{self.source} has no kernel with a result")
        return signature[1]

    def _extent(self, dimension: str) -> int:
        return int(dimension) if dimension.isdigit() else self.sizes[dimension]


def load_cases(set_name: str) -> dict[str, Case]:
    entries = json.loads((BENCH / set_name / "cases.json").read_text())
    return {
        name: Case(name, entry["kernel"], entry["sizes"], _find_source(set_name, entry["kernel"]))
        for name, entry in entries.items()
    }


def _find_source(set_name: str, kernel: str) -> Path:
    """A set may race a kernel of the suite at other sizes."""
    own = BENCH / set_name / f"{kernel}.dojo"
    return own if own.exists() else BENCH / "suite" / own.name

"""The same bytes spent on the matrices that the report, kurtosis or chance picks."""

import random
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file

from language.tables import print_heading, print_row

from .runs import SMOLLM2, Bench

_WINDOWS = 4
_WINDOW_TOKENS = 512
# Of 8 bits in groups of 64, over 4 bits in groups of 32, with scales of 16.
_BYTES_TO_WIDEN = (1 + 2 / 64) - (0.5 + 2 / 32)


class _Judge:
    """Runs each checkpoint in `transformers`, on text that was not calibrated on."""

    def __init__(self, text: str) -> None:
        ids = transformers.AutoTokenizer.from_pretrained(SMOLLM2)(text).input_ids
        starts = [number * len(ids) // _WINDOWS for number in range(_WINDOWS)]
        self._ids = torch.tensor([ids[start : start + _WINDOW_TOKENS] for start in starts])
        self.model = transformers.AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)
        self._exact = self._log_probabilities()

    def _log_probabilities(self) -> Any:
        with torch.no_grad():
            return self.model(self._ids).logits.log_softmax(-1)

    def divergence(self, folder: Path) -> float:
        stored = load_file(folder / "model.safetensors")
        for name, weight in self.model.named_parameters():
            weight.data = _unpacked(stored, name) if name not in stored else stored[name].float()
        return float((self._exact.exp() * (self._exact - self._log_probabilities())).sum(-1).mean())


def _unpacked(stored: dict[str, Any], name: str) -> Any:
    words, scales = stored[f"{name}_packed"], stored[f"{name}_scale"]
    rows, columns = stored[f"{name}_shape"].tolist()
    bits = 32 * words.shape[1] // columns
    codes = (words[..., None] >> torch.arange(0, 32, bits)) % 2**bits - 2 ** (bits - 1)
    return (codes.view(rows, scales.shape[1], -1) * scales[..., None].float()).view(rows, columns)


def _within(room: float, order: list[str], model: Any) -> list[str]:
    flags = []
    for name in order:
        cost = _BYTES_TO_WIDEN * model.get_parameter(name).numel()
        if cost <= room:
            room -= cost
            flags += ["--wider", name]
    return flags


def compare(bench: Bench, megabytes: float) -> None:
    text = bench.text.read_text()
    sample = bench.folder / "calibration.txt"
    sample.write_text(text[: len(text) // 2])
    judge = _Judge(text[len(text) // 2 :])
    folder = bench.folder / "quantised"
    print_heading("Widened by", "Matrices", "MB", "KL divergence")

    def measure(title: str, *flags: object) -> tuple[Any, int]:
        report = bench.dojo(
            "quantize", SMOLLM2, "--weights", "int4", "--calibration", sample, "-o", folder, *flags
        )
        size = (folder / "model.safetensors").stat().st_size
        print_row(
            title, len(report["wider"]), f"{size / 1e6:.1f}", f"{judge.divergence(folder):.4f}"
        )
        return report, size

    report, least = measure("Nothing")
    room = megabytes * 1e6 - least
    measure("The report", "--max-bytes", f"{megabytes}MB")
    matrices = [
        each for layer in report["layers"] for each in layer["matrices"] if each["bits"] == 4
    ]
    for title, key in [("Inputs' kurtosis", "input_kurtosis"), ("Weights' kurtosis", "kurtosis")]:
        names = [name for _, name in sorted(((m[key], m["name"]) for m in matrices), reverse=True)]
        measure(title, *_within(room, names, judge.model))
    random.Random(0).shuffle(names)
    measure("Chance", *_within(room, names, judge.model))

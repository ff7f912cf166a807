"""Calls of the command."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
# As nanoGPT trains it on a CPU.
SMALL_GPT = {
    "model_type": "gpt2",
    "vocab_size": 256,
    "n_embd": 128,
    "n_head": 4,
    "n_layer": 4,
    "n_positions": 64,
}
SMALL_BATCH = ("--batch", 12, "--context", 64)


@dataclass(frozen=True)
class Bench:
    command: str
    text: Path
    folder: Path

    def dojo(self, *words: object) -> Any:
        command = [self.command, *map(str, words), "--json"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise SystemExit(result.stderr)
        return json.loads(result.stdout)

    def train(self, model: object, name: str, *flags: object) -> Any:
        """A run that is there already is finished, or only read."""
        return self.dojo("train", model, "--data", self.text, "-o", self.folder / name, *flags)

    def config(self, name: str, settings: dict[str, Any]) -> Path:
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps(settings))
        return path

    def held_out(self) -> Path:
        """The part of the text that `dojo train` validates on, if its tokens are bytes."""
        text = self.text.read_bytes()
        path = self.folder / "held-out.txt"
        path.write_bytes(text[-(len(text) // 10) :])
        return path

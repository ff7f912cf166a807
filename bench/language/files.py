"""A model's folder, and the GGUF files that llama.cpp's own tools make of it."""

import subprocess
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

from . import peer


class Files:
    def __init__(self, size: str, output: Path, converter: Path) -> None:
        self.size = size
        name = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
        wanted = ["*.json", "model.safetensors", "merges.txt"]
        self.folder = Path(snapshot_download(name, allow_patterns=wanted))
        self._output = output
        self._converter = converter / "convert_hf_to_gguf.py"

    def gguf(self, kind: str) -> Path:
        file = self._output / f"{self.size}-{kind}.gguf"
        if file.exists():
            return file
        self._output.mkdir(parents=True, exist_ok=True)
        unfinished = file.with_suffix(".unfinished")
        if kind == "f16":
            flags = ["--outtype", "f16", "--outfile", str(unfinished)]
            command = [sys.executable, str(self._converter), str(self.folder), *flags]
            subprocess.run(command, check=True, capture_output=True)
        else:
            peer.quantise(self.gguf("f16"), kind, unfinished)
        return unfinished.rename(file)

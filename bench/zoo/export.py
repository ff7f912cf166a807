"""Fetches the benchmark's models from Hugging Face, and exports them with PyTorch's exporter.

usage: python -m zoo.export DIRECTORY [NAME...]
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from .networks import NETWORKS, StepWithCache
from .tasks import TASKS


def _export(
    module: Any,
    inputs: dict[str, Any],
    outputs: Sequence[str],
    axes: Sequence[Any],
    path: Path,
) -> None:
    torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_shapes=axes,
        verbose=False,
    )


def _network(path: Path) -> None:
    """Also keeps the module itself, for PyTorch to run."""
    make, given, shape, result = NETWORKS[path.stem]
    torch.manual_seed(0)
    module = make().eval()
    torch.save(module, path.with_suffix(".pt"))
    _export(module, {given: torch.randn(2, *shape)}, [result], [{0: "batch"}], path)


def _downloaded(repository: str, file: str) -> Callable[[Path], None]:
    def download(path: Path) -> None:
        from huggingface_hub import hf_hub_download

        shutil.copyfile(hf_hub_download(repository, file), path)

    return download


def _resnet18(path: Path) -> None:
    import timm

    _network(path)
    labels = timm.data.ImageNetInfo().label_descriptions()
    path.with_name("labels.txt").write_text("".join(f"{label}\n" for label in labels))


def _gpt2(path: Path) -> None:
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    heads = model.config.n_head
    parts = [f"{part}_{layer}" for layer in range(model.config.n_layer) for part in "kv"]
    inputs = {
        "input_ids": torch.ones(2, 3, dtype=torch.int64),
        "attention_mask": torch.ones(2, 8, dtype=torch.int64),
    }
    axes = [{0: "batch", 1: "tokens"}, {0: "batch", 1: "total"}]
    for part in parts:
        inputs[f"past_{part}"] = torch.randn(2, heads, 5, model.config.n_embd // heads)
        axes.append({0: "batch", 2: "past"})
    outputs = ["logits"] + [f"present_{part}" for part in parts]
    _export(StepWithCache(model), inputs, outputs, (*axes[:2], tuple(axes[2:])), path)


_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"

EXPORTERS: dict[str, Callable[[Path], None]] = dict.fromkeys(NETWORKS, _network) | {
    "minilm": _downloaded("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "resnet18": _resnet18,
    "gpt2": _gpt2,
    "piper": _downloaded("rhasspy/piper-voices", _VOICE),
}


def exported(name: str, directory: Path) -> Path:
    """The model's file, made unless it is there. A folder appears only when it is complete."""
    folder = directory / name
    if not folder.exists():
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            staged = Path(scratch) / name
            staged.mkdir()
            EXPORTERS[name](staged / f"{name}.onnx")
            staged.rename(folder)
    return folder / f"{name}.onnx"


if __name__ == "__main__":
    for chosen in sys.argv[2:] or TASKS:
        print(exported(chosen, Path(sys.argv[1])))

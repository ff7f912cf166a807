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

from .tasks import MAIN_MODELS


class _Function(torch.nn.Module):  # type: ignore[misc]
    """Gives a model plain tensors for arguments and results."""

    def __init__(self, model: Any, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model = model
        self.call = call

    def forward(self, *tensors: Any) -> Any:
        return self.call(self.model, *tensors)


def _export(
    module: Any,
    inputs: dict[str, Any],
    outputs: Sequence[str],
    axes: Sequence[dict[int, str]],
    path: Path,
) -> None:
    torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_shapes=(tuple(axes),),
        verbose=False,
    )


def _export_classifier(model: Any, call: Callable[..., Any], path: Path) -> None:
    inputs = {"pixels": torch.randn(2, 3, 224, 224)}
    _export(_Function(model, call), inputs, ["logits"], [{0: "batch"}], path)


def _minilm(path: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


def _resnet18(path: Path) -> None:
    import timm

    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    _export_classifier(model, lambda net, pixels: net(pixels), path)
    labels = timm.data.ImageNetInfo().label_descriptions()
    path.with_name("labels.txt").write_text("".join(f"{label}\n" for label in labels))


def _transformers_classifier(name: str) -> Callable[[Path], None]:
    def export(path: Path) -> None:
        from transformers import AutoModelForImageClassification

        model = AutoModelForImageClassification.from_pretrained(name)
        _export_classifier(model, lambda net, pixels: net(pixels).logits, path)

    return export


def _step_with_cache(model: Any, tokens: Any, mask: Any, *past: Any) -> Any:
    from transformers import DynamicCache

    cache = DynamicCache()
    for layer in range(len(past) // 2):
        cache.update(past[2 * layer], past[2 * layer + 1], layer)
    result = model(input_ids=tokens, attention_mask=mask, past_key_values=cache, use_cache=True)
    present = [part for layer in cache.layers for part in (layer.keys, layer.values)]
    return result.logits, *present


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
    _export(_Function(model, _step_with_cache), inputs, outputs, axes, path)


def _whisper_encoder(path: Path) -> None:
    from transformers import AutoModel

    encoder = AutoModel.from_pretrained("openai/whisper-tiny", dtype=torch.float32).get_encoder()
    module = _Function(encoder, lambda net, features: net(features).last_hidden_state)
    _export(module, {"features": torch.randn(2, 80, 3000)}, ["states"], [{0: "batch"}], path)


EXPORTERS: dict[str, Callable[[Path], None]] = {
    "minilm": _minilm,
    "resnet18": _resnet18,
    "resnet50": _transformers_classifier("microsoft/resnet-50"),
    "vit": _transformers_classifier("google/vit-base-patch16-224"),
    "gpt2": _gpt2,
    "whisper": _whisper_encoder,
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
    for chosen in sys.argv[2:] or MAIN_MODELS:
        print(exported(chosen, Path(sys.argv[1])))

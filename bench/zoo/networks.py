"""The benchmark's models, as PyTorch modules that take and give plain tensors."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn


class Field(nn.Module):  # type: ignore[misc]
    """One output of a model from `transformers`."""

    def __init__(self, model: Any, field: str) -> None:
        super().__init__()
        self.model = model
        self.field = field

    def forward(self, x: Any) -> Any:
        return getattr(self.model(x), self.field)


class StepWithCache(nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Any, mask: Any, *past: Any) -> Any:
        from transformers import DynamicCache

        cache = DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        result = self.model(tokens, attention_mask=mask, past_key_values=cache, use_cache=True)
        present = [part for layer in cache.layers for part in (layer.keys, layer.values)]
        return result.logits, *present


def _two_convolutions(inputs: int, outputs: int) -> Any:
    layers = []
    for channels in (inputs, outputs):
        layers += [nn.Conv2d(channels, outputs, 3, padding=1), nn.GroupNorm(8, outputs), nn.SiLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):  # type: ignore[misc]
    """Goes up by transposed convolutions, and at the last by interpolation."""

    def __init__(self, widths: tuple[int, ...] = (32, 64, 128, 256)) -> None:
        super().__init__()
        self.down = nn.ModuleList(map(_two_convolutions, (3, *widths), widths))
        pairs = list(zip(widths[:0:-1], widths[-2::-1], strict=True))
        self.up = nn.ModuleList(nn.ConvTranspose2d(wide, thin, 2, 2) for wide, thin in pairs[:-1])
        upsample = nn.Upsample(scale_factor=2, mode="bilinear")
        self.up.append(nn.Sequential(upsample, nn.Conv2d(*pairs[-1], 1)))
        self.join = nn.ModuleList(_two_convolutions(wide, thin) for wide, thin in pairs)
        self.head = nn.Conv2d(widths[0], 4, 1)

    def forward(self, x: Any) -> Any:
        skipped = [self.down[0](x)]
        for level in self.down[1:]:
            skipped.append(level(nn.functional.max_pool2d(skipped[-1], 2)))
        x = skipped.pop()
        for up, join in zip(self.up, self.join, strict=True):
            x = join(torch.cat([skipped.pop(), up(x)], 1))
        return self.head(x)


class Tagger(nn.Module):  # type: ignore[misc]
    """Two layers of LSTM, and a score of each class at each step."""

    def __init__(self, features: int = 128, width: int = 256, classes: int = 32) -> None:
        super().__init__()
        self.layers = nn.LSTM(features, width, num_layers=2, batch_first=True)
        self.head = nn.Linear(width, classes)

    def forward(self, steps: Any) -> Any:
        return self.head(self.layers(steps)[0])


def _timm(name: str) -> Callable[[], Any]:
    def load() -> Any:
        import timm

        return timm.create_model(name, pretrained=True)

    return load


def _untrained(name: str) -> Callable[[], Any]:
    """Its batch norms get the statistics of noise, so that activations keep their size."""

    def make() -> Any:
        import torchvision

        model = torchvision.models.get_model(name)
        torch.optim.swa_utils.update_bn([torch.randn(4, 3, 224, 224)], model)
        return model

    return make


def _classifier(name: str) -> Callable[[], Any]:
    def load() -> Any:
        from transformers import AutoModelForImageClassification

        return Field(AutoModelForImageClassification.from_pretrained(name), "logits")

    return load


def _whisper_encoder() -> Any:
    from transformers import AutoModel

    model = AutoModel.from_pretrained("openai/whisper-tiny", dtype=torch.float32)
    return Field(model.get_encoder(), "last_hidden_state")


_PIXELS = ("pixels", (3, 224, 224), "logits")

# How each is made, the name and the shape of one of its inputs, and the name of its output.
NETWORKS: dict[str, tuple[Callable[[], Any], str, tuple[int, ...], str]] = {
    "resnet18": (_timm("resnet18.a1_in1k"), *_PIXELS),
    "resnet50": (_classifier("microsoft/resnet-50"), *_PIXELS),
    "vit": (_classifier("google/vit-base-patch16-224"), *_PIXELS),
    "mobilenet_v2": (_untrained("mobilenet_v2"), *_PIXELS),
    "mobilenet_v3": (_untrained("mobilenet_v3_large"), *_PIXELS),
    "efficientnet_b0": (_untrained("efficientnet_b0"), *_PIXELS),
    "unet": (UNet, *_PIXELS),
    "lstm": (Tagger, "steps", (100, 128), "scores"),
    "whisper": (_whisper_encoder, "features", (80, 3000), "states"),
}

"""How far a model's predictions are from those of `transformers` in f32."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

import tensordojo as td

from . import peer

_WINDOWS = 4
_WINDOW_TOKENS = 512


@dataclass(frozen=True)
class Accuracy:
    weight_bytes: int
    divergence: float  # Kullback and Leibler's, in nats for each token


class Reference:
    def __init__(self, folder: Path, text: str) -> None:
        self._folder = folder
        ids = transformers.AutoTokenizer.from_pretrained(folder)(text).input_ids
        starts = [number * len(ids) // _WINDOWS for number in range(_WINDOWS)]
        self._windows: list[list[int]] = [ids[start : start + _WINDOW_TOKENS] for start in starts]
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        with torch.no_grad():
            self._logits = [model(torch.tensor([each])).logits[0] for each in self._windows]

    def of_dojo(self, weights: str | None) -> Accuracy:
        model = td.LanguageModel(self._folder, weights)
        return Accuracy(model.weight_bytes, self._divergence(model.logits))

    def of_peer(self, file: Path) -> Accuracy:
        model = peer.Model(file)
        context = peer.Context(
            model, peer.Workload(1, _WINDOW_TOKENS, 0), os.cpu_count() or 1, True
        )
        accuracy = Accuracy(model.weight_bytes, self._divergence(context.logits))
        context.close()
        model.close()
        return accuracy

    def _divergence(self, logits_of: Callable[[list[int]], Any]) -> float:
        total = 0.0
        for window, exact in zip(self._windows, self._logits, strict=True):
            expected = exact.double().log_softmax(-1)
            found = torch.tensor(logits_of(window)).double().log_softmax(-1)
            total += float((expected.exp() * (expected - found)).sum(-1).mean())
        return total / len(self._windows)

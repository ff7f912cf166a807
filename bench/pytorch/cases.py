"""The models, as their libraries give them. Their weights are random, since only time is measured."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import timm
import torch
import transformers
from torch import nn

Compile = Callable[[Callable[..., Any]], Callable[..., Any]]


@dataclass(frozen=True)
class Case:
    model: nn.Module
    arguments: dict[str, Any]
    labels: Any = None  # A case that has some is a step of training.

    def runner(self, compile: Compile) -> Callable[[], Any]:
        """Each runner has weights of its own. It returns the first result, or the loss."""
        model = copy.deepcopy(self.model).train(self.labels is not None)
        if self.labels is None:
            return _inference(compile(model), self.arguments)
        return _training(model, compile, self.arguments, self.labels)


def _first(result: Any) -> Any:
    return result if isinstance(result, torch.Tensor) else result[0]


def _inference(model: Callable[..., Any], arguments: dict[str, Any]) -> Callable[[], Any]:
    def run() -> Any:
        with torch.no_grad():
            return _first(model(**arguments))

    return run


def _training(
    model: nn.Module, compile: Compile, arguments: dict[str, Any], labels: Any
) -> Callable[[], Any]:
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def loss_of() -> Any:
        logits = _first(model(**arguments))
        return nn.functional.cross_entropy(logits.flatten(0, -2), labels.flatten())

    forward = compile(loss_of)

    def run() -> Any:
        optimiser.zero_grad()
        loss = forward()
        loss.backward()
        optimiser.step()
        return loss.detach()

    return run


def _tokens(*shape: int) -> Any:
    return torch.randint(256, shape)


def _smollm2() -> Case:
    config = transformers.AutoConfig.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    model = transformers.LlamaForCausalLM(config).float()
    return Case(model, {"input_ids": _tokens(1, 128), "use_cache": False})


def _whisper() -> Case:
    encoder = transformers.WhisperModel(transformers.WhisperConfig()).encoder
    return Case(encoder, {"input_features": torch.randn(1, 80, 3000)})


def _encoder() -> Case:
    layer = nn.TransformerEncoderLayer(256, 8, 1024, batch_first=True)
    return Case(nn.TransformerEncoder(layer, 4), {"src": torch.randn(4, 128, 256)})


def _mlp_step() -> Case:
    layers = nn.Linear(784, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 10)
    return Case(nn.Sequential(*layers), {"input": torch.randn(256, 784)}, torch.randint(10, (256,)))


def _gpt_step() -> Case:
    config = transformers.GPT2Config(
        vocab_size=256, bos_token_id=0, eos_token_id=0, n_embd=256, n_layer=4, n_head=4, resid_pdrop=0, embd_pdrop=0, attn_pdrop=0
    )
    arguments = {"input_ids": _tokens(8, 128), "use_cache": False}
    return Case(transformers.GPT2LMHeadModel(config), arguments, _tokens(8, 128))


CASES: dict[str, Callable[[], Case]] = {
    "resnet18": lambda: Case(timm.create_model("resnet18"), {"x": torch.randn(1, 3, 224, 224)}),
    "vit": lambda: Case(
        timm.create_model("vit_base_patch16_224"), {"x": torch.randn(1, 3, 224, 224)}
    ),
    "bert": lambda: Case(
        transformers.BertModel(transformers.BertConfig()), {"input_ids": _tokens(1, 128)}
    ),
    "gpt2": lambda: Case(
        transformers.GPT2LMHeadModel(transformers.GPT2Config()),
        {"input_ids": _tokens(1, 128), "use_cache": False},
    ),
    "smollm2": _smollm2,
    "t5": lambda: Case(
        transformers.T5ForConditionalGeneration(transformers.T5Config()),
        {"input_ids": _tokens(1, 128), "decoder_input_ids": _tokens(1, 32), "use_cache": False},
    ),
    "whisper": _whisper,
    "encoder": _encoder,
    "mlp_step": _mlp_step,
    "resnet18_step": lambda: Case(
        timm.create_model("resnet18"), {"x": torch.randn(8, 3, 112, 112)}, torch.randint(1000, (8,))
    ),
    "gpt_step": _gpt_step,
}

"""The models, as their libraries give them. All but SmolLM2 have random weights."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import timm
import torch
import transformers
from torch import nn

from pytorch.runners import Runner

_NEW_TOKENS = 16


@dataclass(frozen=True)
class Case:
    model: nn.Module
    arguments: dict[str, Any]
    labels: Any = None  # A case that has some is a step of training.
    generates: bool = False

    def prepare(self, runner: Runner) -> Callable[[], Any]:
        """With weights of its own. What it returns gives the first result, or the loss."""
        model = copy.deepcopy(self.model).train(self.labels is not None)
        runner(model)
        if self.labels is not None:
            return self._training(model)
        infer: Callable[[], Any] = torch.no_grad()(lambda: self._infer(model))
        return infer

    def _infer(self, model: nn.Module) -> Any:
        if not self.generates:
            return _first(model(**self.arguments))
        lengths = {"min_new_tokens": _NEW_TOKENS, "max_new_tokens": _NEW_TOKENS}
        return model.generate(**self.arguments, **lengths, do_sample=False)

    def _training(self, model: nn.Module) -> Callable[[], Any]:
        optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

        def step() -> Any:
            optimiser.zero_grad()
            logits = _first(model(**self.arguments))
            loss = nn.functional.cross_entropy(logits.flatten(0, -2), self.labels.flatten())
            loss.backward()
            optimiser.step()
            return loss.detach()

        return step


def _first(result: Any) -> Any:
    return result if isinstance(result, torch.Tensor) else result[0]


def _tokens(*shape: int) -> Any:
    return torch.randint(256, shape)


def _smollm2() -> Case:
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    prompt = "The three laws of motion, which Newton published in 1687, say that"
    arguments = transformers.AutoTokenizer.from_pretrained(name)(prompt, return_tensors="pt")
    return Case(model, dict(arguments), generates=True)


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
        vocab_size=256,
        bos_token_id=0,
        eos_token_id=0,
        n_embd=256,
        n_layer=4,
        n_head=4,
        resid_pdrop=0,
        embd_pdrop=0,
        attn_pdrop=0,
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

"""What each model is asked to do, whoever runs it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

Array = np.ndarray[Any, Any]
Arrays = dict[str, Array]

SENTENCE_TOKENS = 128
PHONEMES = 100
PROMPT_TOKENS = 32
NEW_TOKENS = 16
CACHE_PARTS = [f"{part}_{layer}" for layer in range(12) for part in "kv"]


class Runtime(Protocol):
    def run(self, inputs: Arrays) -> Array:
        """The model's first output."""

    def decode(self, inputs: Arrays, past: int) -> Array:
        """The same for a model with a cache, of which the first `past` entries are in use."""


Work = Callable[[Runtime], Array]


@dataclass(frozen=True)
class Task:
    name: str
    make_work: Callable[[np.random.Generator], Work]
    flags: list[str] = field(default_factory=list)  # for `dojo build`
    generates: bool = False  # the work gives a row of logits for each token
    tolerance: float = 1e-4  # of the largest output


def cache_shape(length: int) -> tuple[int, ...]:
    return (1, 12, length, 64)


def _classify(random: np.random.Generator) -> Work:
    inputs = {"pixels": random.standard_normal((1, 3, 224, 224), np.float32)}
    return lambda runtime: runtime.run(inputs)


def _embed(random: np.random.Generator) -> Work:
    tokens = random.integers(1000, 30_000, (1, SENTENCE_TOKENS))
    inputs: Arrays = {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }
    return lambda runtime: runtime.run(inputs)


def _listen(random: np.random.Generator) -> Work:
    """Thirty seconds of a log-mel spectrogram, which Whisper scales to about this range."""
    inputs: Arrays = {"features": random.uniform(-1, 1, (1, 80, 3000)).astype(np.float32)}
    return lambda runtime: runtime.run(inputs)


def _tag(random: np.random.Generator) -> Work:
    inputs = {"steps": random.standard_normal((16, 100, 128), np.float32)}
    return lambda runtime: runtime.run(inputs)


def _speak(random: np.random.Generator) -> Work:
    """With its noise scaled to 0, so that all runtimes say the same."""
    inputs: Arrays = {
        "input": random.integers(1, 120, (1, PHONEMES)),
        "input_lengths": np.array([PHONEMES]),
        "scales": np.array([0, 1, 0], np.float32),
    }
    return lambda runtime: runtime.run(inputs)


def _generate(random: np.random.Generator) -> Work:
    prompt = random.integers(0, 50_000, (1, PROMPT_TOKENS))

    def work(runtime: Runtime) -> Array:
        tokens, past, rows = prompt, 0, []
        for _ in range(NEW_TOKENS):
            mask = np.ones((1, past + tokens.size), np.int64)
            logits = runtime.decode({"input_ids": tokens, "attention_mask": mask}, past)
            rows.append(logits[0, -1].copy())
            past += tokens.size
            tokens = np.array([[rows[-1].argmax()]])
        return np.stack(rows)

    return work


def _cache_flags() -> list[str]:
    return [word for part in CACHE_PARTS for word in ("--inout", f"past_{part}=present_{part}")]


_ONE = ["--size", "batch=1"]
_GENERATION = ["--typical", f"tokens={PROMPT_TOKENS}", "--typical", f"past={PROMPT_TOKENS}"]

TASKS = {
    task.name: task
    for task in (
        Task("minilm", _embed, ["--size", "batch_size=1"]),
        Task("resnet18", _classify, _ONE),
        Task("resnet50", _classify, _ONE),
        Task("vit", _classify, _ONE),
        Task("gpt2", _generate, _ONE + _GENERATION + _cache_flags(), generates=True),
        Task("mobilenet_v2", _classify, _ONE),
        Task("mobilenet_v3", _classify, _ONE),
        Task("efficientnet_b0", _classify, _ONE),
        Task("unet", _classify, _ONE),
        Task("lstm", _tag, ["--size", "batch=16"]),
        Task("whisper", _listen, _ONE),
        # Its waveform magnifies rounding: the peers too differ by over 1e-4.
        Task("piper", _speak, ["--size", "batch_size=1"], tolerance=1e-3),
    )
}

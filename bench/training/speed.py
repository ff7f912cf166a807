"""A step of `dojo train` against PyTorch's, from the same weights and batches."""

import shutil
import statistics
import time
from dataclasses import dataclass
from typing import Any

import torch
import transformers

from language.tables import print_heading, print_row

from .runs import SMALL_GPT, SMOLLM2, Bench

_ROUNDS = 2
# The first steps touch new memory.
_UNTIMED = 1


@dataclass(frozen=True)
class Case:
    name: str
    model: str
    ids: list[int]
    batch: int
    context: int
    rate: float
    timed_steps: int


class Peer:
    def __init__(self, case: Case, is_compiled: bool) -> None:
        self._case = case
        self._model = transformers.AutoModelForCausalLM.from_pretrained(
            case.model, dtype=torch.float32
        )
        self._optimizer = torch.optim.AdamW(
            self._model.parameters(), case.rate, (0.9, 0.95), weight_decay=0, fused=True
        )
        self._loss = torch.compile(self._loss_of) if is_compiled else self._loss_of
        self._done = 0

    def _loss_of(self, tokens: Any, targets: Any) -> Any:
        logits = self._model(tokens, use_cache=False).logits
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())

    def step(self) -> float:
        rows = self._case.batch * self._case.context
        ids = torch.tensor(self._case.ids[self._done * rows : (self._done + 1) * rows + 1])
        self._done += 1
        self._optimizer.zero_grad()
        loss = self._loss(*(each.view(self._case.batch, -1) for each in (ids[:-1], ids[1:])))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0, foreach=True)
        self._optimizer.step()
        return float(loss.item())

    def step_seconds(self) -> list[float]:
        seconds = []
        for _ in range(_UNTIMED + self._case.timed_steps):
            start = time.perf_counter()
            self.step()
            seconds.append(time.perf_counter() - start)
        return seconds[_UNTIMED:]


def _train(bench: Bench, case: Case, steps: int, *flags: object) -> Any:
    flags += ("--batch", case.batch, "--context", case.context, "--lr", case.rate, "--in-order")
    flags += ("--warmup", 0, "--decay", 0, "--validation-tokens", 1, "--validate-every", steps)
    shutil.rmtree(bench.folder / "raced", ignore_errors=True)
    return bench.train(case.model, "raced", "--steps", steps, *flags)


def _small_gpt(bench: Bench) -> Case:
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(**SMALL_GPT, activation_function="gelu_pytorch_tanh")
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(bench.folder / "gpt")
    return Case("GPT", str(bench.folder / "gpt"), list(bench.text.read_bytes()), 12, 64, 1e-3, 60)


def _smollm2(bench: Bench) -> Case:
    ids = transformers.AutoTokenizer.from_pretrained(SMOLLM2)(bench.text.read_text()).input_ids
    return Case("SmolLM2-135M", SMOLLM2, ids, 2, 256, 5e-5, 2)


CASES = {"gpt": _small_gpt, "smollm2": _smollm2}


def race(bench: Bench, names: list[str], thread_counts: list[int]) -> None:
    print_heading("Model", "Threads", "Dojo, ms", "Eager", "Compiled", "Speed-up")
    for case in (CASES[name](bench) for name in names):
        for threads in thread_counts:
            torch.set_num_threads(threads)
            torch.compiler.reset()
            peers = [Peer(case, is_compiled) for is_compiled in (False, True)]
            seconds: list[list[float]] = [[], [], []]
            for _ in range(_ROUNDS):
                report = _train(bench, case, _UNTIMED + case.timed_steps, "--threads", threads)
                seconds[0] += report["step_seconds"][_UNTIMED:]
                for own, peer in zip(seconds[1:], peers, strict=True):
                    own += peer.step_seconds()
            ours, *theirs = (1e3 * statistics.median(each) for each in seconds)
            times = (f"{each:.1f}" for each in (ours, *theirs))
            print_row(case.name, threads, *times, f"{min(theirs) / ours:.2f}")


def compare_losses(bench: Bench, names: list[str], steps: int) -> None:
    print_heading("Model", "Steps", "First loss", "Last", "Largest difference")
    for case in (CASES[name](bench) for name in names):
        ours = _train(bench, case, steps)["losses"]
        peer = Peer(case, is_compiled=False)
        difference = max(abs(loss - peer.step()) for loss in ours)
        print_row(case.name, steps, f"{ours[0]:.3f}", f"{ours[-1]:.3f}", f"{difference:.1e}")

"""Which of a model's layers are pruned."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import torch

from tensordojo._core import Error

from .layer import is_conv1d


def chosen_layers(
    model: Any, block: tuple[int, int], only: str | Sequence[str], dense: str | Sequence[str]
) -> dict[str, Any]:
    linear = {
        name: module
        for name, module in model.named_modules()
        # Attention reads the weight of its own subclass of Linear, and never calls it.
        if type(module) is torch.nn.Linear or is_conv1d(module)
    }
    if not linear:
        raise Error("the model has no nn.Linear or Conv1D")
    wanted = (_matching(linear, only) if only else set(linear)) - _matching(linear, dense)
    owners = Counter(id(each) for module in model.modules() for each in module.parameters(False))
    chosen = {
        name: module
        for name, module in linear.items()
        if name in wanted and owners[id(module.weight)] == 1 and _holds_a_block(module, block)
    }
    if not chosen:
        raise Error("no layer is left to prune: each is kept dense, tied or smaller than a block")
    for name, module in chosen.items():
        if module.weight.dtype != torch.float32 or module.weight.device.type != "cpu":
            raise Error(f"the weight of {name!r} must be float32, and on the CPU")
        if "forward" in vars(module):
            raise Error(f"the forward of {name!r} is replaced already; finish() any other pruner")
    return chosen


def _matching(layers: dict[str, Any], globs: str | Sequence[str]) -> set[str]:
    names: set[str] = set()
    for glob in [globs] if isinstance(globs, str) else globs:
        found = {name for name in layers if fnmatchcase(name, glob)}
        if not found:
            raise Error(f"{glob!r} matches no linear layer; the first is {next(iter(layers))!r}")
        names |= found
    return names


def _holds_a_block(module: Any, block: tuple[int, int]) -> bool:
    outputs, inputs = module.weight.shape[:: -1 if is_conv1d(module) else 1]
    return bool(outputs >= block[0] and inputs >= block[1])

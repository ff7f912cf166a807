"""The ways to run a model. Each is given one of its own, which it may change."""

from collections.abc import Callable

import torch
from torch import nn

Runner = Callable[[nn.Module], None]


def _compiled(**arguments: object) -> Runner:
    def prepare(model: nn.Module) -> None:
        # `generate` calls this, and would bypass a wrapper around the module.
        model.forward = torch.compile(model.forward, **arguments)

    return prepare


def _channels_last(model: nn.Module) -> None:
    model.to(memory_format=torch.channels_last)


# Inductor's freezing packs the weights, and applies only to inference.
RUNNERS: dict[str, Runner] = {
    "eager": lambda model: None,
    "eager-nhwc": _channels_last,
    "dojo": _compiled(backend="dojo"),
    "dojo-frozen": _compiled(backend="dojo", options={"freeze": True}),
    "inductor": _compiled(),
}
OWN = ("dojo", "dojo-frozen")

"""Dropout from a counter-based generator, whose key comes from PyTorch's own."""

import math
from typing import Any

import torch

_LOW_HALF = 0xFFFFFFFF

_library = torch.library.Library("dojo", "FRAGMENT")
_library.define("draw_key() -> Tensor", tags=torch.Tag.nondeterministic_seeded)
_library.define("counter_uniform(Tensor key, SymInt[] size) -> Tensor")


def dropout(x: Any, share: float, train: bool | None) -> Any:
    if train is False or share == 1 or not x.is_floating_point():
        return NotImplemented
    kept = torch.ops.dojo.counter_uniform(torch.ops.dojo.draw_key(), x.shape) >= share
    return x * kept * (1 / (1 - share)), kept


def bernoulli(x: Any, share: float, *, generator: Any = None) -> Any:
    """What the dropouts of whole channels and paths draw."""
    if generator is not None:
        return NotImplemented
    kept = torch.ops.dojo.counter_uniform(torch.ops.dojo.draw_key(), x.shape) < share
    return torch.ops.aten.copy(x, kept)


def _draw_key() -> Any:
    return torch.randint(_LOW_HALF + 1, (2,), device="cpu")


def _mixed(x: Any) -> Any:
    x = (x ^ (x >> 16)) * 0x7FEB352D & _LOW_HALF
    x = (x ^ (x >> 15)) * 0x846CA68B & _LOW_HALF
    return x ^ (x >> 16)


def _counter_uniform(key: Any, size: list[int]) -> Any:
    """What src/frontend/aten/operators/sources.cpp compiles."""
    counter = torch.arange(math.prod(size)).view(size) & _LOW_HALF
    bits = _mixed((_mixed(counter ^ key[0]) + key[1]) & _LOW_HALF)
    return (bits >> 8).float() * 2.0**-24


_library.impl("draw_key", _draw_key, "CompositeExplicitAutograd")
_library.impl("counter_uniform", _counter_uniform, "CPU")
torch.library.register_fake(
    "dojo::draw_key", lambda: torch.empty(2, dtype=torch.int64), lib=_library
)
torch.library.register_fake(
    "dojo::counter_uniform",
    lambda key, size: key.new_empty(size, dtype=torch.float32),
    lib=_library,
)

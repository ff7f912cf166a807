"""Lets a kernel take part in PyTorch's autograd. The binding imports this once a call needs it."""

import weakref
from dataclasses import dataclass
from typing import Any

import torch

from tensordojo._core import Error, Kernel

_gradients: weakref.WeakKeyDictionary[Kernel, dict[tuple[str, ...], Kernel]] = (
    weakref.WeakKeyDictionary()
)


@dataclass(frozen=True)
class _Call:
    """The tensors are passed beside this, in the order of their names."""

    kernel: Kernel
    names: list[str]
    others: dict[str, Any]

    def having(self, role: str) -> list[tuple[str, bool]]:
        return [(name, is_float) for name, own, is_float in self.kernel._parameters if own == role]

    def gradient(self, wrt: tuple[str, ...]) -> Kernel:
        known = _gradients.setdefault(self.kernel, {})
        if wrt not in known:
            known[wrt] = self.kernel._gradient(list(wrt))
        return known[wrt]


def _taken_by(kernel: Kernel) -> list[str]:
    return [name for name, role, _ in kernel._parameters if role != "result"]


def _as_tuple(results: Any) -> tuple[Any, ...]:
    return () if results is None else results if isinstance(results, tuple) else (results,)


class _KernelFunction(torch.autograd.Function):  # type: ignore[misc]
    """It returns the kernel's results, and then the final values of its `inout` parameters."""

    @staticmethod
    def forward(ctx: Any, call: _Call, *tensors: Any) -> tuple[Any, ...]:
        ctx.call = call
        ctx.save_for_backward(*tensors)
        arguments = dict(zip(call.names, tensors, strict=True))
        updated = {name: arguments[name].clone() for name, _ in call.having("inout")}
        outputs = (*_as_tuple(call.kernel(**call.others, **arguments | updated)), *updated.values())
        ctx.mark_non_differentiable(*(each for each in outputs if not each.is_floating_point()))
        return outputs

    @staticmethod
    def backward(ctx: Any, *seeds: Any) -> tuple[Any, ...]:
        call: _Call = ctx.call
        wrt = tuple(
            name
            for name, wanted in zip(call.names, ctx.needs_input_grad[1:], strict=True)
            if wanted
        )
        gradient = call.gradient(wrt)
        outputs = [*call.having("result"), *call.having("inout")]
        floats = [seed for seed, (_, is_float) in zip(seeds, outputs, strict=True) if is_float]
        # A model's gradient has the same parameters and sizes, under names that the notation takes.
        own, taken = _taken_by(call.kernel), _taken_by(gradient)
        renamed = dict(zip(own, taken, strict=False))
        renamed |= zip(call.kernel._sizes, gradient._sizes, strict=True)
        given = call.others | dict(zip(call.names, ctx.saved_tensors, strict=True))
        arguments = {renamed[name]: value for name, value in given.items()}
        arguments |= zip(taken[len(own) :], floats, strict=True)
        slopes = dict(zip(wrt, _as_tuple(gradient(**arguments)), strict=True))
        return None, *map(slopes.get, call.names)


def call(kernel: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    names = _taken_by(kernel)
    is_by_name = len(args) == 1 and isinstance(args[0], dict)
    arguments = (args[0] if is_by_name else dict(zip(names, args, strict=False))) | kwargs
    if "out" not in names and arguments.pop("out", None) is not None:
        raise Error("out= cannot be used where an argument requires a gradient")
    tensors = {name: each for name, each in arguments.items() if isinstance(each, torch.Tensor)}
    record = _Call(
        kernel,
        list(tensors),
        {name: each for name, each in arguments.items() if name not in tensors},
    )
    updated = [name for name, _ in record.having("inout")]
    if untracked := [name for name in updated if name not in tensors]:
        raise Error(
            f"{untracked[0]} is updated, and must be a tensor where an argument requires a gradient"
        )
    # The backward pass needs what was there before the update.
    before = [each.clone() if name in updated else each for name, each in tensors.items()]
    outputs = _KernelFunction.apply(record, *before)
    count = len(outputs) - len(updated)
    for name, final in zip(updated, outputs[count:], strict=True):
        tensors[name].copy_(final)
    return None if count == 0 else outputs[0] if count == 1 else outputs[:count]

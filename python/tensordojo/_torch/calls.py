"""A call that PyTorch must hear of: for autograd, a transformation or a trace.

The binding imports this once a call needs it.
"""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch._C._functorch import TransformType
from torch.autograd import forward_ad

from tensordojo._core import Error, Kernel
from tensordojo._dynamo import untraced
from tensordojo._torch import operator
from tensordojo._torch.interface import Interface, as_tuple, save_operands, saved_operands


def call(kernel: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    interface = Interface(kernel)
    return untraced(interface.call, functools.partial(_apply, interface), args, kwargs)


class Traceable:
    """A kernel for Dynamo, which leaves the choice in `_apply` to those who run its graph."""

    def __init__(self, kernel: Kernel) -> None:
        self._operator = operator.of(kernel)
        torch.compiler.allow_in_graph(apply_named)

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function = functools.partial(apply_named, self._operator.name, _carries_tangents())
        return self._operator.interface.call(function, args, kwargs)


# Like the operators, these are kept for good.
traceable = functools.cache(Traceable)


def apply_named(name: str, has_tangents: bool, *operands: Any) -> Any:
    """A graph enters forward mode without a trace of it in Python, so it says so here."""
    interface = operator.named(name).interface
    return (
        _KernelFunction.apply(interface, *operands)
        if has_tangents
        else _apply(interface, *operands)
    )


def _carries_tangents() -> bool:
    return bool(forward_ad._current_level >= 0)


def _is_traced() -> bool:
    return bool(torch._C._len_torch_dispatch_stack() or torch.jit.is_tracing())


def _needs_an_operator() -> bool:
    """One has no say in `torch.func.grad`, and would drop a tangent."""
    transforms = {each.key() for each in torch._C._functorch.get_interpreter_stack() or ()}
    if TransformType.Functionalize in transforms:
        return True
    differentiates = _carries_tangents() or transforms & {TransformType.Grad, TransformType.Jvp}
    return _is_traced() and not differentiates


def _apply(interface: Interface, *operands: Any) -> Any:
    if _needs_an_operator():
        return as_tuple(operator.of(interface.kernel).apply(*operands))
    if torch.is_grad_enabled() and not interface.kernel._has_source:
        for name, value in zip(interface.names, operands, strict=True):
            if getattr(value, "requires_grad", False):
                raise Error(
                    f"{name} requires a gradient, which a library without its source would lose; "
                    f"pass {name}.detach(), or call it under torch.no_grad()"
                )
    return _KernelFunction.apply(interface, *operands)


def _without_tangent(value: Any) -> Any:
    return (
        forward_ad.unpack_dual(value, level=0).primal if isinstance(value, torch.Tensor) else value
    )


class _KernelFunction(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(interface: Interface, *operands: Any) -> tuple[Any, ...]:
        if _is_traced():
            return as_tuple(operator.of(interface.kernel).apply(*operands))
        return interface.run(*operands)

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: Sequence[Any]) -> None:
        ctx.interface, *operands = inputs
        ctx.outputs = [(each.shape, each.dtype, each.device) for each in output]
        save_operands(ctx, operands)
        ctx.mark_non_differentiable(*(each for each in output if not each.is_floating_point()))

    @staticmethod
    def backward(ctx: Any, *seeds: Any) -> tuple[Any, ...]:
        wrt = [place for place, is_wanted in enumerate(ctx.needs_input_grad[1:]) if is_wanted]
        return None, *ctx.interface.slopes(saved_operands(ctx), seeds, wrt)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Any) -> tuple[Any, ...]:
        """The slopes are linear in the seeds, so their own gradient carries tangents forward."""
        operands = list(map(_without_tangent, saved_operands(ctx)))
        wrt = [
            at for at, each in enumerate(tangents) if each is not None and each.is_floating_point()
        ]

        def slopes(*seeds: Any) -> list[Any]:
            return [each for each in ctx.interface.slopes(operands, seeds, wrt) if each is not None]

        zeros = [
            torch.zeros(shape, dtype=dtype, device=device) for shape, dtype, device in ctx.outputs
        ]
        _, carry = torch.func.vjp(slopes, *(each for each in zeros if each.is_floating_point()))
        carried = iter(carry([tangents[at] for at in wrt]))
        return tuple(next(carried) if each.is_floating_point() else None for each in zeros)

    @staticmethod
    def vmap(info: Any, in_dims: Sequence[int | None], interface: Interface, *operands: Any) -> Any:
        function = functools.partial(_apply, interface)
        return interface.mapped(function, info.batch_size, in_dims[1:], *operands), 0

"""A kernel as one of PyTorch's operators, which a traced graph can hold."""

import keyword
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import torch

from tensordojo._core import Error, Kernel
from tensordojo._torch.interface import Interface, Parameter, save_operands, saved_operands

_library = torch.library.Library("dojo", "FRAGMENT")
_lock = threading.Lock()
_by_name: dict[str, "Operator"] = {}
_by_kernel: weakref.WeakKeyDictionary[Kernel, "Operator"] = weakref.WeakKeyDictionary()


def of(kernel: Kernel) -> "Operator":
    """It keeps the kernel for good, since PyTorch does not say when its last graph is gone."""
    with _lock:
        if kernel not in _by_kernel:
            name = kernel._operator_name
            if name not in _by_name:
                _by_name[name] = Operator(name, kernel)
            elif kernel._has_source:
                _by_name[name].interface.kernel = kernel
            _by_kernel[kernel] = _by_name[name]
        return _by_kernel[kernel]


def named(name: str) -> "Operator":
    return _by_name[name]


class Operator:
    def __init__(self, name: str, kernel: Kernel) -> None:
        self.name = name
        self.interface = interface = Interface(kernel)
        self._outputs = len(interface.results) + len(interface.updated)
        operands = ", ".join(_declared(at, each) for at, each in enumerate(interface.operands))
        _library.define(
            f"{name}({operands}) -> ({', '.join(['Tensor'] * self._outputs)})",
            tags=torch.Tag.pt2_compliant_tag,
        )
        self.overload = getattr(torch.ops.dojo, name).default
        _library.impl(name, self._run, "CompositeExplicitAutograd")
        torch.library.register_fake(self.overload, self._empty_outputs, lib=_library)
        torch.library.register_vmap(self.overload, self._mapped, lib=_library)
        torch.library.register_autograd(
            self.overload, self._slopes, setup_context=_save, lib=_library
        )

    def apply(self, *operands: Any) -> Any:
        pairs = zip(self.interface.operands, operands, strict=True)
        return self.overload(*[_as_operand(parameter, value) for parameter, value in pairs])

    def _as_declared(self, outputs: tuple[Any, ...]) -> Any:
        return outputs[0] if self._outputs == 1 else outputs

    def _run(self, *operands: Any) -> Any:
        if torch.autograd.forward_ad._current_level >= 0 and torch._C._is_fwd_grad_enabled():
            raise Error("an operator would lose its tangents in forward mode; call its kernel")
        return self._as_declared(self.interface.run(*operands))

    def _empty_outputs(self, *operands: Any) -> Any:
        return self._as_declared(self.interface.empty_outputs(*operands))

    def _mapped(self, batch: Any, axes: Sequence[int | None], *operands: Any) -> Any:
        outputs = self.interface.mapped(self.overload, batch.batch_size, axes, *operands)
        return self._as_declared(outputs), 0

    def _slopes(self, context: Any, *seeds: Any) -> tuple[Any, ...]:
        # PyTorch leaves out the last operands if they are at their defaults.
        wanted = context.needs_input_grad
        wrt = [place for place, is_wanted in enumerate(wanted) if is_wanted]
        return tuple(self.interface.slopes(saved_operands(context), seeds, wrt)[: len(wanted)])


def _save(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
    save_operands(ctx, inputs)


def _declared(place: int, operand: Parameter) -> str:
    name = operand.name
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        name = f"operand{place}"
    return {"size": f"SymInt {name}", "open": f"SymInt? {name}=None"}.get(
        operand.role, f"Tensor {name}"
    )


def _as_operand(parameter: Parameter, value: Any) -> Any:
    if parameter.role in ("size", "open") or isinstance(value, torch.Tensor):
        return value
    if not isinstance(value, int | float | torch.SymInt | torch.SymFloat):
        return torch.as_tensor(value)
    if isinstance(value, float) and not parameter.dtype.is_floating_point and value != int(value):
        raise Error(f"{parameter.name} must be a whole number, and is {value}")
    return torch.full((), value, dtype=parameter.dtype)

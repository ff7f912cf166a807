"""The optimisers of `dojo train`, for PyTorch."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import Any

import torch

from tensordojo._compile import compile
from tensordojo._core import Error, Kernel, Update, optimiser_named

_TYPICAL_SIDE = 512


@functools.cache
def _kernel_of(optimiser: str, kernel: str, threads: int) -> Kernel:
    """One library serves every shape."""
    typical = {"M": _TYPICAL_SIDE, "N": _TYPICAL_SIDE}
    return compile(optimiser_named(optimiser).text, kernel=kernel, typical=typical, threads=threads)


class _Optimizer(torch.optim.Optimizer):  # type: ignore[misc]
    _name = ""

    def __init__(self, params: Iterable[Any], **defaults: Any) -> None:
        super().__init__(params, defaults)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        _require_settings(self.defaults | param_group)
        super().add_param_group(param_group)
        group = self.param_groups[-1]
        if "adamw_lr" in group:
            # A scheduler changes only `lr`, and the other rate is to follow it.
            group.setdefault("adamw_share", group["adamw_lr"] / (float(group["lr"]) or 1))

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates each parameter that has a gradient, and returns what the closure does."""
        with torch.enable_grad():
            loss = None if closure is None else closure()
        chosen = [
            (weight, group)
            for group in self.param_groups
            for weight in group["params"]
            if weight.grad is not None and weight.numel() > 0
        ]
        for weight, _ in chosen:
            _require_supported(weight)
        for weight, group in chosen:
            self._update(weight, group)
        return loss

    def _update_for(self, weight: Any, group: dict[str, Any]) -> tuple[Update, float]:
        optimiser = optimiser_named(self._name)
        if weight.ndim >= 2 and not group.get("embeddings", False):
            return optimiser.of_matrices, float(group["lr"])
        update = optimiser.of_embeddings if weight.ndim >= 2 else optimiser.of_vectors
        return update, float(group["lr"]) * group.get("adamw_share", 1)

    def _update(self, weight: Any, group: dict[str, Any]) -> None:
        update, rate = self._update_for(weight, group)
        rows = weight.shape[0] if weight.ndim >= 2 else 1
        matrix = weight.detach().contiguous().view(rows, -1)
        shapes = update.state_shapes(*matrix.shape)
        state = self.state[weight]
        if not state:
            state["step"] = 0
            state |= {name: torch.zeros(shape, dtype=torch.float32) for name, shape in shapes}
        beta1, beta2 = group["betas"]
        if "momentum" in group and update.kernel != "adamw":
            beta1 = group["momentum"]
        _kernel_of(self._name, update.kernel, torch.get_num_threads())(
            matrix,
            *(state[name] for name, _ in shapes),
            weight.grad.detach().contiguous().view(rows, -1),
            1.0,
            int(state["step"]),
            *(float(each) for each in (rate, group["weight_decay"], beta1, beta2, group["eps"])),
        )
        state["step"] += 1
        if not weight.is_contiguous():
            weight.detach().copy_(matrix.view(weight.shape))
        torch.autograd.graph.increment_version(weight)


def _require_settings(group: dict[str, Any]) -> None:
    for name in ("lr", "adamw_lr", "eps", "weight_decay"):
        if not 0 <= group.get(name, 0) < math.inf:
            raise Error(f"{name} must be 0 or more, and is {group[name]!r}")
    if len(group["betas"]) != 2 or not all(0 <= beta < 1 for beta in group["betas"]):
        raise Error(f"betas must be two numbers from 0 to under 1, and are {group['betas']!r}")
    if not 0 <= group.get("momentum", 0) < 1:
        raise Error(f"momentum must be from 0 to under 1, and is {group['momentum']!r}")


def _require_supported(weight: Any) -> None:
    if weight.dtype != torch.float32 or weight.device.type != "cpu":
        found = f"{weight.dtype} on {weight.device}"
        raise Error(f"the parameters must be float32 on the CPU, and one is {found}")
    if weight.grad.layout != torch.strided:
        raise Error("sparse gradients are not supported")


class AdamW(_Optimizer):
    """As `torch.optim.AdamW`, with its defaults, in one pass over each parameter."""

    _name = "adamw"

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay)


class _Orthogonal(_Optimizer):
    _usual_momentum = 0.0

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 0.02,
        momentum: float | None = None,
        weight_decay: float = 0,
        *,
        adamw_lr: float | None = None,
        betas: tuple[float, float] = (0.9, 0.95),
        eps: float = 1e-8,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            momentum=self._usual_momentum if momentum is None else momentum,
            weight_decay=weight_decay,
            adamw_lr=0.15 * lr if adamw_lr is None else adamw_lr,
            betas=betas,
            eps=eps,
        )


class Muon(_Orthogonal):
    """Nesterov's momentum, made orthogonal. Vectors and embeddings take AdamW at `adamw_lr`."""

    _name = "muon"
    _usual_momentum = 0.95


class Scion(_Orthogonal):
    """Momentum, made orthogonal. At `adamw_lr`, embeddings take its sign, and vectors AdamW."""

    _name = "scion"
    _usual_momentum = 0.9


class _Preconditioned(_Optimizer):
    _usual_rate = 3e-3

    def __init__(
        self,
        params: Iterable[Any],
        lr: float | None = None,
        betas: tuple[float, float] = (0.9, 0.95),
        eps: float = 1e-8,
        weight_decay: float = 0,
        *,
        adamw_lr: float | None = None,
    ) -> None:
        rate = self._usual_rate if lr is None else lr
        super().__init__(
            params,
            lr=rate,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            adamw_lr=rate * (3e-3 / self._usual_rate) if adamw_lr is None else adamw_lr,
        )


class Shampoo(_Preconditioned):
    """Shampoo in blocks, with Adam's length. Vectors and embeddings take AdamW at `adamw_lr`."""

    _name = "shampoo"


class SOAP(_Preconditioned):
    """Adam in Shampoo's eigenvectors. Vectors and embeddings take AdamW at `adamw_lr`."""

    _name = "soap"


class PSGD(_Preconditioned):
    """Momentum, whitened in blocks. Vectors and embeddings take AdamW at `adamw_lr`."""

    _name = "psgd"
    _usual_rate = 1e-3

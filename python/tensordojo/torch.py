"""For PyTorch: kernels as operators, optimisers, and prune-and-grow training of sparse layers."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from tensordojo._core import Error, Kernel, Regimen
from tensordojo._pruning.choice import chosen_layers
from tensordojo._pruning.layer import Pattern, SparseLayer
from tensordojo._torch.operator import of as operator_of
from tensordojo._torch.optimisers import PSGD, SOAP, AdamW, Muon, Scion, Shampoo

__all__ = ["PSGD", "SOAP", "AdamW", "Muon", "Pruner", "Scion", "Shampoo", "operator"]

_FORMAT = 1
_LONGEST_SIDE = 1024


def operator(kernel: Kernel) -> Any:
    """Register a kernel as `torch.ops.dojo.NAME_DIGEST`, and return that operator.

    It takes the kernel's parameters, scalars as tensors, and then any open sizes. It changes none,
    and returns the results, and then the final values of the `inout` parameters.
    """
    if not isinstance(kernel, Kernel):
        raise Error(f"expected a kernel from compile or load, not {type(kernel).__name__}")
    return operator_of(kernel).overload


class Pruner:
    """Makes a model's linear layers block-sparse as it trains. Call `step` after the optimiser's.

    Args:
        model: Its `nn.Linear` and Hugging Face `Conv1D` layers are changed in place.
        optimizer: Its state for the dead blocks is kept at zero.
        sparsity: The share of each layer's blocks that is dead from step `end` on.
        end: The step of the last refresh.
        start: Up to this step the layers stay dense.
        every: Steps between two refreshes, at which the live blocks are chosen again.
        block: A block's outputs and inputs.
        regrowth: The share of the live blocks that gradients choose. It falls to 0 at `end`.
        only: Globs for the names of the layers to prune; by default all.
        keep_dense: Globs for those to leave alone.
    """

    def __init__(
        self,
        model: Any,
        optimizer: Any,
        *,
        sparsity: float,
        end: int,
        start: int = 0,
        every: int = 50,
        block: tuple[int, int] = (32, 32),
        regrowth: float = 0.1,
        only: str | Sequence[str] = (),
        keep_dense: str | Sequence[str] = (),
    ) -> None:
        if not isinstance(model, torch.nn.Module):
            raise Error(f"the model must be an nn.Module, not {type(model).__name__}")
        if not isinstance(optimizer, torch.optim.Optimizer):
            raise Error(f"the optimizer must be an Optimizer, not {type(optimizer).__name__}")
        _require_shares(sparsity=sparsity, regrowth=regrowth)
        _require_steps(start, end, every)
        self._block = _parse_block(block)
        self._regimen = Regimen(sparsity, start, end, every, regrowth)
        self._optimizer = optimizer
        self._steps = 0
        self._layers = {
            name: SparseLayer(module, self._block)
            for name, module in chosen_layers(model, self._block, only, keep_dense).items()
        }
        for layer in self._layers.values():
            layer.module.forward = layer
        self._prepare_next_step()

    @property
    def sparsity(self) -> float:
        """The share of the chosen layers' weights that is in dead blocks now."""
        dead = [layer.pattern.dead_elements for layer in self._layers.values()]
        return sum(int(each.sum()) for each in dead) / sum(int(each.numel()) for each in dead)

    @property
    def layers(self) -> dict[str, float]:
        """The same for each of them."""
        return {
            name: float(layer.pattern.dead_elements.double().mean())
            for name, layer in self._layers.items()
        }

    def step(self) -> None:
        """Counts a step of the optimiser, and chooses the blocks again if that is due."""
        self._steps += 1
        for layer in self._layers.values():
            # An optimiser that mixes a matrix's elements moves dead ones too.
            layer.module.weight.data.masked_fill_(layer.pattern.dead_elements, 0)
            if self._regimen.refreshes_after(self._steps):
                self._refresh(layer)
        self._prepare_next_step()

    def state_dict(self) -> dict[str, Any]:
        """To be saved beside the model's and the optimiser's."""
        live = {name: layer.pattern.live.clone() for name, layer in self._layers.items()}
        return {"version": _FORMAT, "steps": self._steps, "block": self._block, "live": live}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state.get("version") != _FORMAT or not {"steps", "block", "live"} <= set(state):
            raise Error(f"this is not the state of a Pruner, in format {_FORMAT}")
        if tuple(state["block"]) != self._block:
            raise Error(f"the state has blocks of {state['block']}, not {self._block}")
        saved = {name: tuple(live.shape) for name, live in state["live"].items()}
        own = {name: layer.pattern.geometry.grid for name, layer in self._layers.items()}
        if differing := sorted(saved.items() ^ own.items()):
            raise Error(f"the state is of other layers: {differing[0][0]!r} differs")
        self._steps = state["steps"]
        for name, layer in self._layers.items():
            layer.pattern = Pattern.of(layer.pattern.geometry, state["live"][name].clone())
        self._prepare_next_step()

    def finish(self) -> None:
        """Gives the layers their own `forward` back. Their weights keep the zeros."""
        for layer in self._layers.values():
            vars(layer.module).pop("forward", None)

    def _prepare_next_step(self) -> None:
        is_needed = self._regimen.refreshes_after(self._steps + 1)
        for layer in self._layers.values():
            layer.whole_gradient = torch.zeros_like(layer.module.weight) if is_needed else None

    def _refresh(self, layer: SparseLayer) -> None:
        weight, geometry = layer.module.weight, layer.pattern.geometry
        matrices = [each.detach().contiguous().numpy() for each in (weight, layer.whole_gradient)]
        live = self._regimen.refreshed_blocks(matrices[0], matrices[1], geometry.block, self._steps)
        was_dead = layer.pattern.dead_elements
        layer.pattern = Pattern.of(geometry, torch.tensor(live).bool().view(geometry.grid))
        fresh = was_dead | layer.pattern.dead_elements
        for value in (weight, *self._optimizer.state.get(weight, {}).values()):
            if torch.is_tensor(value) and value.shape == weight.shape:
                value.data.masked_fill_(fresh, 0)


def _require_shares(**shares: float) -> None:
    for name, share in shares.items():
        if not isinstance(share, int | float) or not 0 <= share < 1:
            raise Error(f"{name} must be from 0 to under 1, and is {share!r}")


def _require_steps(start: int, end: int, every: int) -> None:
    are_whole = all(isinstance(each, int) for each in (start, end, every))
    if not are_whole or not 0 <= start < end or every < 1:
        raise Error(
            "start, end and every must be whole numbers with 0 <= start < end and every >= 1, "
            f"and are {start!r}, {end!r} and {every!r}"
        )


def _parse_block(block: object) -> tuple[int, int]:
    match block:
        case [int(outputs), int(inputs)] if all(
            1 <= side <= _LONGEST_SIDE for side in (outputs, inputs)
        ):
            return outputs, inputs
    raise Error(f"block must be two sides from 1 to {_LONGEST_SIDE}, and is {block!r}")

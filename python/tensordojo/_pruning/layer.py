"""A linear layer that runs on its live blocks. Its own parameter stays a whole matrix."""

from dataclasses import dataclass
from typing import Any

import torch

from tensordojo._core import Error

from .kernels import Geometry, kernel_for


def is_conv1d(module: Any) -> bool:
    """Hugging Face's, whose weight has a row for each input."""
    return type(module).__name__ == "Conv1D" and hasattr(module, "nf")


@dataclass(frozen=True)
class Pattern:
    """Which blocks are live, in each of the forms that are needed."""

    geometry: Geometry
    live: Any
    rows: Any
    columns: Any
    starts: Any
    dead_elements: Any

    @staticmethod
    def of(geometry: Geometry, live: Any) -> "Pattern":
        rows, columns = live.nonzero(as_tuple=True)
        starts = torch.nn.functional.pad(live.sum(1).cumsum(0), (1, 0))
        dead = (~live).repeat_interleave(geometry.block[0], 0)
        dead = dead.repeat_interleave(geometry.block[1], 1)
        dead = dead[: geometry.shape[0], : geometry.shape[1]].contiguous()
        return Pattern(geometry, live, rows, columns.int(), starts.int(), dead)

    def scatter(self, blocks: Any) -> Any:
        """The whole matrix, with zeros in the dead blocks."""
        (down, across), (height, width) = self.geometry.grid, self.geometry.block
        whole = blocks.new_zeros(down, height, across, width)
        whole[self.rows, :, self.columns] = blocks
        whole = whole.view(down * height, across * width)
        return whole[: self.geometry.shape[0], : self.geometry.shape[1]]


class SparseLayer:
    """Stands in for a module's `forward`."""

    def __init__(self, module: Any, block: tuple[int, int]) -> None:
        self.module = module
        self.has_input_rows = is_conv1d(module)
        stored_block = (block[1], block[0]) if self.has_input_rows else block
        geometry = Geometry(tuple(module.weight.shape), stored_block)
        self.pattern = Pattern.of(geometry, torch.ones(geometry.grid, dtype=torch.bool))
        # While this is a tensor, backward passes add to it the gradient of dead blocks too.
        self.whole_gradient: Any = None
        self._tokens: int | None = None

    def __call__(self, input: Any) -> Any:
        module = self.module
        is_traced = torch.compiler.is_compiling() or torch.jit.is_tracing()
        if is_traced or (self.whole_gradient is None and bool(self.pattern.live.all())):
            return type(module).forward(module, input)
        inputs, outputs = module.weight.shape[:: 1 if self.has_input_rows else -1]
        if input.dtype != torch.float32 or input.shape[-1:] != (inputs,):
            raise Error(
                f"a sparse layer takes float32[..., {inputs}], not {input.dtype}{list(input.shape)}"
            )
        result = _Product.apply(self, input.reshape(-1, inputs), module.weight, module.bias)
        return result.view(*input.shape[:-1], outputs)

    def run(self, name: str, pattern: Pattern, *arrays: Any) -> Any:
        if name != "gather" and self._tokens is None:
            self._tokens = max(len(arrays[0]), 1)
        tokens = None if name == "gather" else self._tokens
        kernel = kernel_for(name, pattern.geometry, tokens, torch.get_num_threads())
        return kernel(*(array.detach() for array in arrays), pattern.columns, pattern.starts)


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, layer: SparseLayer, x: Any, weight: Any, bias: Any) -> Any:
        blocks = layer.run("gather", layer.pattern, weight)
        ctx.layer, ctx.pattern = layer, layer.pattern
        ctx.save_for_backward(x, blocks)
        if bias is None:
            bias = x.new_zeros(weight.shape[1 if layer.has_input_rows else 0])
        name = "along_columns" if layer.has_input_rows else "along_rows"
        return layer.run(name, layer.pattern, x, bias, blocks)

    @staticmethod
    def backward(ctx: Any, seed: Any) -> tuple[Any, ...]:
        if torch.is_grad_enabled():
            raise Error("a sparse layer has no second derivative, so create_graph cannot be used")
        layer: SparseLayer = ctx.layer
        x, blocks = ctx.saved_tensors
        _, wants_input, wants_weight, wants_bias = ctx.needs_input_grad
        seed = seed.contiguous()
        of_input = of_weight = None
        if wants_input:
            name = "along_rows" if layer.has_input_rows else "along_columns"
            of_input = layer.run(name, ctx.pattern, seed, x.new_zeros(x.shape[1]), blocks)
        if wants_weight:
            rows, columns = (x, seed) if layer.has_input_rows else (seed, x)
            of_weight = ctx.pattern.scatter(layer.run("outer", ctx.pattern, rows, columns))
            if layer.whole_gradient is not None:
                layer.whole_gradient.addmm_(rows.T, columns)
        return None, of_input, of_weight, seed.sum(0) if wants_bias else None

"""A linear layer that runs on its live blocks. Its own parameter stays a whole matrix."""

import itertools
import weakref
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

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

    @property
    def is_whole(self) -> bool:
        return bool(len(self.columns) == self.live.numel())

    def scatter(self, blocks: Any) -> Any:
        """The whole matrix, with zeros in the dead blocks."""
        (down, across), (height, width) = self.geometry.grid, self.geometry.block
        whole = blocks.new_zeros(down, height, across, width)
        whole[self.rows, :, self.columns] = blocks
        whole = whole.view(down * height, across * width)
        return whole[: self.geometry.shape[0], : self.geometry.shape[1]]


# An operator cannot take a layer, so it takes a tensor that holds the layer's number.
_layers: weakref.WeakValueDictionary[int, "SparseLayer"] = weakref.WeakValueDictionary()
_numbers = itertools.count()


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
        self._take_a_number()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._take_a_number()

    def _take_a_number(self) -> None:
        self._number = torch.tensor(next(_numbers))
        _layers[int(self._number)] = self

    def __call__(self, input: Any) -> Any:
        module, is_compiled = self.module, torch.compiler.is_compiling()
        if torch.compiler.is_exporting() or torch.jit.is_tracing():
            return type(module).forward(module, input)
        if not is_compiled and self.whole_gradient is None and self.pattern.is_whole:
            return type(module).forward(module, input)
        inputs, outputs = module.weight.shape[:: 1 if self.has_input_rows else -1]
        if input.dtype != torch.float32 or input.shape[-1:] != (inputs,):
            if is_compiled:
                return type(module).forward(module, input)
            raise Error(
                f"a sparse layer takes float32[..., {inputs}], not {input.dtype}{list(input.shape)}"
            )
        operands = input.reshape(-1, inputs), module.weight, module.bias
        if is_compiled:
            result = _sparse_linear(*operands, self._number, outputs)
        else:
            result = _Product.apply(self, *operands)
        return result.view(*input.shape[:-1], outputs)

    def product(self, pattern: Pattern, x: Any, blocks: Any, bias: Any) -> Any:
        if bias is None:
            bias = x.new_zeros(pattern.geometry.shape[1 if self.has_input_rows else 0])
        name = "along_columns" if self.has_input_rows else "along_rows"
        return self.run(name, pattern, x, bias, blocks)

    def slope_of_input(self, pattern: Pattern, x: Any, blocks: Any, seed: Any) -> Any:
        name = "along_rows" if self.has_input_rows else "along_columns"
        return self.run(name, pattern, seed, x.new_zeros(x.shape[1]), blocks)

    def slope_of_weight(self, pattern: Pattern, x: Any, seed: Any) -> Any:
        rows, columns = (x, seed) if self.has_input_rows else (seed, x)
        if self.whole_gradient is not None:
            self.whole_gradient.addmm_(rows.T, columns)
        return pattern.scatter(self.run("outer", pattern, rows, columns))

    def run(self, name: str, pattern: Pattern, *arrays: Any) -> Any:
        if name != "gather" and self._tokens is None:
            self._tokens = max(len(arrays[0]), 1)
        tokens = None if name == "gather" else self._tokens
        kernel = kernel_for(name, pattern.geometry, tokens, torch.get_num_threads())
        return kernel._run(*(array.detach() for array in arrays), pattern.columns, pattern.starts)


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, layer: SparseLayer, x: Any, weight: Any, bias: Any) -> Any:
        blocks = layer.run("gather", layer.pattern, weight)
        ctx.layer, ctx.pattern = layer, layer.pattern
        ctx.save_for_backward(x, blocks)
        return layer.product(layer.pattern, x, blocks, bias)

    @staticmethod
    def backward(ctx: Any, seed: Any) -> tuple[Any, ...]:
        if torch.is_grad_enabled():
            raise Error("a sparse layer has no second derivative, so create_graph cannot be used")
        layer: SparseLayer = ctx.layer
        x, blocks = ctx.saved_tensors
        _, wants_input, wants_weight, wants_bias = ctx.needs_input_grad
        seed = seed.contiguous()
        of_input = layer.slope_of_input(ctx.pattern, x, blocks, seed) if wants_input else None
        of_weight = layer.slope_of_weight(ctx.pattern, x, seed) if wants_weight else None
        return None, of_input, of_weight, seed.sum(0) if wants_bias else None


# The same as operators. They find the live blocks as they run, so a refresh compiles nothing.
@torch.library.custom_op("dojo::sparse_linear", mutates_args=())  # type: ignore[untyped-decorator]
def _sparse_linear(
    x: Tensor, weight: Tensor, bias: Tensor | None, number: Tensor, outputs: int
) -> Tensor:
    layer = _layers[int(number)]
    if layer.pattern.is_whole:
        return torch.nn.functional.linear(x, weight.T if layer.has_input_rows else weight, bias)
    return layer.product(layer.pattern, x, layer.run("gather", layer.pattern, weight), bias)


@torch.library.custom_op("dojo::sparse_input_slope", mutates_args=())  # type: ignore[untyped-decorator]
def _input_slope(x: Tensor, weight: Tensor, seed: Tensor, number: Tensor) -> Tensor:
    layer = _layers[int(number)]
    return layer.slope_of_input(layer.pattern, x, layer.run("gather", layer.pattern, weight), seed)


@torch.library.custom_op("dojo::sparse_weight_slope", mutates_args=())  # type: ignore[untyped-decorator]
def _weight_slope(x: Tensor, weight: Tensor, seed: Tensor, number: Tensor) -> Tensor:
    layer = _layers[int(number)]
    return layer.slope_of_weight(layer.pattern, x, seed).contiguous()


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, weight, _, number, _ = inputs
    ctx.save_for_backward(x, weight, number)


def _slopes(ctx: Any, seed: Tensor) -> tuple[Any, ...]:
    x, weight, number = ctx.saved_tensors
    wants_input, wants_weight, wants_bias, *_ = ctx.needs_input_grad
    of_input = _input_slope(x, weight, seed, number) if wants_input else None
    of_weight = _weight_slope(x, weight, seed, number) if wants_weight else None
    return of_input, of_weight, seed.sum(0) if wants_bias else None, None, None


_sparse_linear.register_autograd(_slopes, setup_context=_save)
_sparse_linear.register_fake(
    lambda x, weight, bias, number, outputs: x.new_empty(x.shape[0], outputs)
)
_input_slope.register_fake(lambda x, *_: x.new_empty(x.shape))
_weight_slope.register_fake(lambda x, weight, *_: weight.new_empty(weight.shape))

"""A kernel as a function of PyTorch's kind, which takes arguments in order and changes none."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from tensordojo._core import Error, Kernel

DTYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "bf16": torch.bfloat16,
    "f16": torch.float16,
    "i64": torch.int64,
    "i32": torch.int32,
    "i16": torch.int16,
    "i8": torch.int8,
    "u32": torch.uint32,
    "u16": torch.uint16,
    "u8": torch.uint8,
    "bool": torch.bool,
}


class Parameter(NamedTuple):
    name: str
    role: str  # input, inout, result or size; or open, for a size that the shapes may tell
    dtype: Any


class Interface:
    """Its operands are the kernel's parameters, and then its open sizes, each of which may be None.
    Its outputs are the kernel's results, and then the final values of its `inout` parameters.
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        parameters = [
            Parameter(name, role, DTYPES[kind]) for name, role, kind in kernel._parameters
        ]
        self.operands = [each for each in parameters if each.role != "result"]
        self.parameter_count = len(self.operands)
        declared = {each.name for each in self.operands}
        self.operands += [
            Parameter(name, "open", None) for name in kernel._sizes if name not in declared
        ]
        self.names = [each.name for each in self.operands]
        self.results = [each for each in parameters if each.role == "result"]
        self.updated = [at for at, each in enumerate(self.operands) if each.role == "inout"]

    def call(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        """Does what a call of the kernel would, through a function of operands."""
        named = self._named(args, kwargs)
        out = None if "out" in self.names else named.pop("out", None)
        operands = self._in_order(named)
        # A backward pass needs what was there before the update.
        before = [x.clone() if at in self.updated else x for at, x in enumerate(operands)]
        outputs = as_tuple(function(*before))
        results, finals = outputs[: len(self.results)], outputs[len(self.results) :]
        for place, final in zip(self.updated, finals, strict=True):
            operands[place].copy_(final)
        if out is not None:
            pairs = zip(as_tuple(out), results, strict=True)
            results = tuple([_delivered(result, place) for place, result in pairs])
        return None if not results else results[0] if len(results) == 1 else results

    def _named(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        if len(args) == 1 and isinstance(args[0], dict):
            return {**args[0], **kwargs}
        if len(args) > self.parameter_count:
            raise Error(f"it takes {self.parameter_count} positional arguments, not {len(args)}")
        return {**dict(zip(self.names, args, strict=False)), **kwargs}

    def _in_order(self, named: dict[str, Any]) -> list[Any]:
        for name in named:
            if name not in self.names:
                raise Error(f"it has no parameter or open size {name}")
        for name, role, _ in self.operands:
            if role != "open" and name not in named:
                raise Error(f"it was not given {name}")
            if role == "inout" and not isinstance(named[name], torch.Tensor):
                raise Error(
                    f"{name} is updated, and must be a tensor where PyTorch follows the call"
                )
        return [named.get(name) for name in self.names]

    def run(self, *operands: Any) -> tuple[Any, ...]:
        named = {name: x for name, x in zip(self.names, operands, strict=False) if x is not None}
        finals = {
            self.names[at]: operands[at].clone(memory_format=torch.contiguous_format)
            for at in self.updated
        }
        with torch.no_grad():
            return *as_tuple(self.kernel._run(**named | finals)), *finals.values()

    def empty_outputs(self, *operands: Any) -> tuple[Any, ...]:
        given = [pair for pair in zip(self.operands, operands, strict=False) if pair[1] is not None]
        sizes = {each.name: x for each, x in given if each.role in ("size", "open")}
        shapes = {each.name: list(x.shape) for each, x in given if hasattr(x, "shape")}
        like = max((x for _, x in given if isinstance(x, torch.Tensor)), key=torch.Tensor.dim)
        pairs = zip(self.results, self.kernel._result_shapes(shapes, sizes), strict=True)
        results = [like.new_empty(shape, dtype=each.dtype) for each, shape in pairs]
        return *results, *(operands[at].new_empty(operands[at].shape) for at in self.updated)

    def slopes(
        self, operands: Sequence[Any], seeds: Sequence[Any], wrt: Sequence[int]
    ) -> list[Any]:
        """One for each operand: None unless its place is in `wrt`."""
        gradient = _gradient_of(self.kernel, tuple(self.names[at] for at in wrt))
        floats = [seed for seed in seeds if seed is not None and seed.is_floating_point()]
        # A model's gradient has the same parameters and sizes, under names that the notation takes.
        renamed = dict(zip(self.kernel._sizes, gradient._sizes, strict=True))
        given = zip(self.operands, operands, strict=False)
        sizes = {
            renamed[each.name]: x for each, x in given if each.role == "open" and x is not None
        }
        found = as_tuple(gradient(*operands[: self.parameter_count], *floats, **sizes))
        return list(map(dict(zip(wrt, found, strict=True)).get, range(len(operands))))

    def mapped(
        self, function: Callable[..., Any], count: int, axes: Sequence[int | None], *operands: Any
    ) -> tuple[Any, ...]:
        """The outputs of a call for each element of a batch, stacked."""
        batches = [
            x if axis is None else x.movedim(axis, 0)
            for x, axis in zip(operands, axes, strict=True)
        ]
        pairs = list(zip(batches, axes, strict=True))
        if count == 0:
            samples = [x if axis is None else x.new_empty(x.shape[1:]) for x, axis in pairs]
            return tuple(each.new_empty(0, *each.shape) for each in self.empty_outputs(*samples))
        calls = [[x if axis is None else x[at] for x, axis in pairs] for at in range(count)]
        outputs = [as_tuple(function(*each)) for each in calls]
        return tuple(map(torch.stack, zip(*outputs, strict=True)))


def as_tuple(results: Any) -> tuple[Any, ...]:
    return () if results is None else results if isinstance(results, tuple) else (results,)


def save_operands(context: Any, operands: Sequence[Any]) -> None:
    tensors = [each if isinstance(each, torch.Tensor) else None for each in operands]
    context.save_for_backward(*tensors)
    context.save_for_forward(*tensors)
    context.others = [None if isinstance(each, torch.Tensor) else each for each in operands]


def saved_operands(context: Any) -> list[Any]:
    pairs = zip(context.saved_tensors, context.others, strict=True)
    return [other if tensor is None else tensor for tensor, other in pairs]


def _delivered(result: Any, place: Any) -> Any:
    if place is None:
        return result
    if result.requires_grad:
        raise Error("out= cannot be used where an argument requires a gradient")
    if not isinstance(place, torch.Tensor) or (place.shape, place.dtype) != (
        result.shape,
        result.dtype,
    ):
        raise Error(f"out must be a tensor of {result.dtype} with the shape {list(result.shape)}")
    return place.copy_(result)


_gradients: weakref.WeakKeyDictionary[Kernel, dict[tuple[str, ...], Kernel]] = (
    weakref.WeakKeyDictionary()
)


def _gradient_of(kernel: Kernel, wrt: tuple[str, ...]) -> Kernel:
    known = _gradients.setdefault(kernel, {})
    if wrt not in known:
        known[wrt] = kernel._gradient(list(wrt))
    return known[wrt]

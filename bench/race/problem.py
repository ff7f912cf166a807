"""A case's inputs and right answer, which all contenders share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .cases import Case, Parameter

_TYPES = {"f32": torch.float32, "f64": torch.float64, "i8": torch.int8, "i64": torch.int64}
# As a share of the largest element of the right answer.
_TOLERANCES = {torch.float32: 3e-4, torch.float64: 1e-12, torch.int32: 0.0, torch.int64: 0.0}
_WEIGHT_DEVIATION = 0.02


@dataclass(frozen=True)
class Forms:
    """The ways to write one kernel for the peers. Each peer races its fastest right one."""

    # For PyTorch and torch.compile. Run in f64, it also gives the right answer.
    function: Callable[..., Tensor]
    # Bodies of graphs in ONNX's text syntax. The result is `y`, and $N stands for the size N.
    onnx: Sequence[str]
    # More for PyTorch. They are also given `out=`, which they may fill or ignore.
    eager: Sequence[Callable[..., Tensor]] = ()
    # Inputs to draw as small as a layer's weights, so that activations do not saturate.
    weights: Sequence[str] = ()
    # The size that integer inputs stay below.
    index_limit: str = ""


class Problem:
    def __init__(self, case: Case, forms: Forms) -> None:
        self.case = case
        self.forms = forms
        torch.manual_seed(0)
        self.inputs = {parameter.name: self._draw(parameter) for parameter in case.parameters()}
        inputs = list(self.inputs.values())
        expected = forms.function(*(x.double() if x.is_floating_point() else x for x in inputs))
        self._expected = expected.to(inputs[0].dtype) if expected.is_floating_point() else expected
        self._scale = float(self._expected.abs().max())
        self.out = torch.empty(self._expected.shape, dtype=self._expected.dtype)

    def check(self, call: Callable[[], Tensor]) -> float:
        """Returns the error of the call's result, and raises if that is wrong."""
        self.out.fill_(math.nan if self.out.is_floating_point() else -1)
        result = call()
        if result.shape != self.out.shape or result.dtype != self.out.dtype:
            raise ValueError(f"the result is {result.dtype} of shape {list(result.shape)}")
        if not result.is_contiguous():
            raise ValueError("the result is not row-major")
        error = float((result - self._expected).abs_().max()) / self._scale
        if math.isnan(error):
            raise ValueError("the result holds NaN, or was not all written")
        if error > _TOLERANCES[self.out.dtype]:
            raise ValueError(f"the result is wrong by {error:.2g} of its largest element")
        return error

    def _draw(self, parameter: Parameter) -> Tensor:
        values = torch.empty(parameter.shape, dtype=_TYPES[parameter.type])
        if values.dtype == torch.int8:
            return values.random_(-128, 128)
        if not values.is_floating_point():
            return values.random_(self.case.sizes[self.forms.index_limit])
        return values.normal_(std=_WEIGHT_DEVIATION if parameter.name in self.forms.weights else 1)

"""Reductions along any axes, and the norms that are made of them."""

import math
from dataclasses import dataclass

from .dice import Dice
from .draft import Draft, Value, ranges
from .elementwise import perhaps_activate

_EPSILON = 1e-5


@dataclass(frozen=True)
class _Along:
    """Some axes of a value, as the notation reduces them."""

    value: Value
    axes: list[int]

    @property
    def kept(self) -> list[int]:
        return [axis for axis in range(len(self.value.shape)) if axis not in self.axes]

    @property
    def shape(self) -> list[int]:
        return [self.value.shape[axis] for axis in self.kept]

    @property
    def count(self) -> int:
        return math.prod(self.value.shape[axis] for axis in self.axes)

    @property
    def term(self) -> str:
        every = range(len(self.value.shape))
        return self.value.at(f"k{a}" if a in self.axes else f"i{self.kept.index(a)}" for a in every)

    def reduced(self, reduction: str, term: str) -> str:
        extents = (self.value.shape[axis] for axis in self.axes)
        return f"{reduction}[{ranges((f'k{axis}' for axis in self.axes), extents)}]({term})"

    def mean(self, term: str) -> str:
        return f"{self.reduced('sum', term)} / {self.count}"

    def spread(self, statistic: Value) -> str:
        """Its element for one of the value's."""
        return statistic.at(f"i{axis}" for axis in self.kept)


def _draw_axes(dice: Dice, rank: int) -> list[int]:
    if dice.chance(0.35):
        return [rank - 1]
    return sorted(dice.sample(range(rank), dice.randint(1, rank - 1)))


def reduce_some_axes(draft: Draft, dice: Dice, value: Value) -> None:
    along = _Along(value, _draw_axes(dice, len(value.shape)))
    kind = dice.among({"sum": 3, "mean": 2, "max": 2, "norm": 1, "var": 1, "logsumexp": 1})
    draft.description += f"{kind} along {along.axes}"
    axes, x, term = draft.integers(along.axes), value.name, along.term

    def define(element: str, torch: str, operator: str, before: str = "", of: str = x) -> None:
        onnx = f"{before}  $out = Reduce{operator}<keepdims = 0>({of}, {axes})"
        draft.define(along.shape, element, torch, onnx)

    if kind == "sum":
        define(along.reduced("sum", term), f"{x}.sum({along.axes})", "Sum")
    elif kind == "mean":
        define(along.mean(term), f"{x}.mean({along.axes})", "Mean")
    elif kind == "max":
        define(along.reduced("max", term), f"{x}.amax({along.axes})", "Max")
    elif kind == "norm":
        torch = f"torch.linalg.vector_norm({x}, dim={along.axes})"
        define(f"sqrt({along.reduced('sum', f'{term} ** 2')})", torch, "L2")
    elif kind == "logsumexp":
        top = draft.helper(along.shape, along.reduced("max", term)).at()
        element = f"{top} + log({along.reduced('sum', f'exp({term} - {top})')})"
        define(element, f"{x}.logsumexp({along.axes})", "LogSumExp")
    else:
        mean = draft.helper(along.shape, along.mean(term)).at()
        squares = f"$out_mean = ReduceMean({x}, {axes})  $out_off = Sub({x}, $out_mean)"
        squares += "  $out_squares = Mul($out_off, $out_off)"
        torch = f"{x}.var({along.axes}, correction=0)"
        define(along.mean(f"({term} - {mean}) ** 2"), torch, "Mean", squares, "$out_squares")


def reduction(draft: Draft, dice: Dice) -> None:
    reduce_some_axes(draft, dice, draft.input(dice.shape(dice.randint(2, 4))))


def _softmax(draft: Draft, dice: Dice) -> None:
    x = draft.input(dice.shape(dice.randint(2, 4)))
    axis = len(x.shape) - 1 if dice.chance(0.6) else dice.randrange(len(x.shape))
    draft.description = f"softmax along {axis}"
    along = _Along(x, [axis])
    top = draft.helper(along.shape, along.reduced("max", along.term))
    powers = draft.helper(x.shape, f"exp({x.at()} - {along.spread(top)})")
    total = draft.helper(along.shape, along.reduced("sum", _Along(powers, [axis]).term))
    element = f"{powers.at()} / {along.spread(total)}"
    onnx = f"$out = Softmax<axis = {axis}>({x.name})"
    draft.define(x.shape, element, f"{x.name}.softmax({axis})", onnx)


def _standardised(draft: Draft, along: _Along) -> str:
    mean = draft.helper(along.shape, along.mean(along.term))
    variance = draft.helper(along.shape, along.mean(f"({along.term} - {mean.at()}) ** 2"))
    return (
        f"({along.value.at()} - {along.spread(mean)}) / sqrt({along.spread(variance)} + {_EPSILON})"
    )


def _layer_norm(draft: Draft, dice: Dice) -> None:
    x = draft.input([dice.size(16, 50_000), dice.size(32, 8192)])
    gain, bias = draft.input(x.shape[1:]), draft.input(x.shape[1:])
    draft.description = "layer norm"
    element = f"{_standardised(draft, _Along(x, [1]))} * {gain.at(['i1'])} + {bias.at(['i1'])}"
    torch = f"F.layer_norm({x.name}, {gain.shape}, {gain.name}, {bias.name})"
    onnx = f"$out = LayerNormalization({x.name}, {gain.name}, {bias.name})"
    draft.define(x.shape, element, torch, onnx)


def _rms_norm(draft: Draft, dice: Dice) -> None:
    x = draft.input([dice.size(16, 50_000), dice.size(32, 8192)])
    gain, along = draft.input(x.shape[1:]), _Along(x, [1])
    draft.description = "RMS norm"
    square = draft.helper(along.shape, along.mean(f"{along.term} ** 2"))
    element = f"{x.at()} / sqrt({along.spread(square)} + {_EPSILON}) * {gain.at(['i1'])}"
    torch = f"F.rms_norm({x.name}, {gain.shape}, {gain.name}, {_EPSILON})"
    written_out = f"""$out_squares = Pow({x.name}, {draft.number(2)})
        $out_mean = ReduceMean($out_squares, {draft.integers([-1])})
        $out_safe = Add($out_mean, {draft.number(_EPSILON)})  $out_root = Sqrt($out_safe)
        $out_unit = Div({x.name}, $out_root)  $out = Mul($out_unit, {gain.name})"""
    fused = f"$out = RMSNormalization({x.name}, {gain.name})"
    draft.define(x.shape, element, torch, fused, written_out)


def _group_norm(draft: Draft, dice: Dice) -> None:
    """Its axes are the batch, the groups, their channels and the pixels."""
    channels = dice.among({1: 1, 2: 1, 4: 1, 10: 1, 16: 1})
    groups = dice.size(16, 256) if channels == 1 else dice.choice([8, 16, 32])
    x = draft.input([dice.among({1: 2, 2: 1, 8: 1}), groups, channels, dice.size(7, 200) ** 2])
    gain, bias = draft.input(x.shape[1:3]), draft.input(x.shape[1:3])
    draft.description = "group norm"
    at = ["i1", "i2"]
    element = f"{_standardised(draft, _Along(x, [2, 3]))} * {gain.at(at)} + {bias.at(at)}"
    operands = f"{x.name}.flatten(1, 2), {groups}, {gain.name}.flatten(), {bias.name}.flatten()"
    last = draft.integers([2])
    affine = f"$out_gain = Unsqueeze({gain.name}, {last})"
    affine += f"  $out_bias = Unsqueeze({bias.name}, {last})"
    onnx = f"{affine}  $out = LayerNormalization<axis = 2>({x.name}, $out_gain, $out_bias)"
    ones, zeros = (draft.floats([groups], [value] * groups) for value in (1, 0))
    by_instance = f"""{affine}  $out_unit = InstanceNormalization({x.name}, {ones}, {zeros})
        $out_scaled = Mul($out_unit, $out_gain)  $out = Add($out_scaled, $out_bias)"""
    torch = f"F.group_norm({operands}).view_as({x.name})"
    perhaps_activate(draft, dice, draft.define(x.shape, element, torch, onnx, by_instance))


def norm(draft: Draft, dice: Dice) -> None:
    dice.choice([_softmax, _softmax, _layer_norm, _rms_norm, _group_norm])(draft, dice)

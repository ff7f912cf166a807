"""Convolutions with every option, and pooling."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from .dice import Dice
from .draft import Draft, ranges
from .elementwise import perhaps_activate

Part = TypeVar("Part")


@dataclass(frozen=True)
class _Window:
    """It is the same along each axis of an image."""

    image: tuple[int, ...]
    taps: int
    stride: int
    padding: int
    dilation: int = 1
    is_transposed: bool = False
    channels_last: bool = False

    @property
    def rank(self) -> int:
        return len(self.image)

    @property
    def tap_indices(self) -> list[str]:
        return list("rst"[: self.rank])

    def result(self) -> list[int]:
        reach = self.dilation * (self.taps - 1) + 1 - 2 * self.padding
        if self.is_transposed:
            return [(length - 1) * self.stride + reach for length in self.image]
        return [(length - reach) // self.stride + 1 for length in self.image]

    def laid_out(self, first: Part, channel: Part, pixels: Sequence[Part]) -> list[Part]:
        return [first, *pixels, channel] if self.channels_last else [first, channel, *pixels]

    def channel_index(self) -> str:
        return f"i{self.rank + 1}" if self.channels_last else "i1"

    def places(self) -> tuple[list[str], str]:
        """Where a tap reads, and the condition that this is a pixel."""
        places, tests = [], []
        for axis, (tap, length) in enumerate(zip(self.tap_indices, self.image, strict=True)):
            pixel = f"i{axis + (1 if self.channels_last else 2)}"
            if self.is_transposed:
                spread = f"({pixel} + {self.padding} - {self.dilation} * {tap})"
                places.append(f"{spread} // {self.stride}")
                tests.append(f"{spread} % {self.stride} == 0")
            else:
                places.append(f"{self.stride} * {pixel} + {self.dilation} * {tap} - {self.padding}")
            if self.padding or self.is_transposed:
                tests.append(f"0 <= {places[-1]} < {length}")
        return places, " and ".join(tests)

    def attributes(self) -> str:
        each = {"kernel_shape": self.taps, "strides": self.stride}
        lists = [f"{name} = {[value] * self.rank}" for name, value in each.items()]
        return ", ".join([*lists, f"pads = {[self.padding] * 2 * self.rank}"])

    def torch_first(self, name: str) -> str:
        """With channels last, this is PyTorch's own format, so nothing is copied."""
        return f"{name}.movedim(-1, 1)" if self.channels_last else name

    def torch_back(self, call: str) -> str:
        return f"{call}.movedim(1, -1)" if self.channels_last else call

    def onnx(self, operator: str, images: list[str], others: Sequence[str] = ()) -> str:
        if not self.channels_last:
            return f"$out = {operator}({', '.join([*images, *others])})"
        pixels = range(1, self.rank + 1)
        forth, back = [0, self.rank + 1, *pixels], [0, *(axis + 1 for axis in pixels), 1]
        lines = [f"$out_{name} = Transpose<perm = {forth}>({name})" for name in images]
        operands = ", ".join([*(f"$out_{name}" for name in images), *others])
        lines.append(f"$out_first = {operator}({operands})")
        return "  ".join([*lines, f"$out = Transpose<perm = {back}>($out_first)"])


def _draw_image(dice: Dice, rank: int) -> tuple[int, ...]:
    least, most = {1: (50, 20_000), 2: (7, 300), 3: (6, 48)}[rank]
    side = dice.size(least, most)
    return tuple(side if dice.chance(0.7) else dice.size(least, most) for _ in range(rank))


def _draw_window(dice: Dice) -> _Window:
    rank = dice.among({1: 3, 2: 16, 3: 1})
    image, channels_last = _draw_image(dice, rank), dice.chance(0.3)
    if dice.chance(0.12):
        taps, padding = dice.choice([(2, 0), (3, 1), (4, 1)])
        return _Window(image, taps, 2, padding, is_transposed=True, channels_last=channels_last)
    taps = dice.among({1: 3, 3: 10, 5: 3, 7: 1})
    stride = dice.among({1: 3, 2: 1})
    dilation = dice.choice([2, 3]) if taps > 1 and stride == 1 and dice.chance(0.12) else 1
    padding = dilation * (taps // 2) if dice.chance(0.75) else 0
    return _Window(image, taps, stride, padding, dilation, channels_last=channels_last)


def _draw_channels(dice: Dice, window: _Window) -> tuple[int, int, int]:
    """The groups, and each one's inputs and outputs."""
    kind = "dense" if window.is_transposed else dice.among({"dense": 6, "grouped": 1, "each": 2})
    if kind == "each" and window.taps > 1:
        return dice.size(16, 1024), 1, 1
    if kind == "grouped":
        return dice.choice([2, 4, 8, 32]), dice.size(4, 64), dice.size(4, 64)
    return 1, 3 if dice.chance(0.1) else dice.size(8, 512), dice.size(8, 512)


def _term(dice: Dice, pixel: str, weight: str, condition: str) -> str:
    """People write a border both ways."""
    if not condition:
        return f"{pixel} * {weight}"
    if dice.chance(0.5):
        return f"{pixel} * {weight} if {condition} else 0"
    return f"({pixel} if {condition} else 0) * {weight}"


def convolution(draft: Draft, dice: Dice) -> None:
    window = _draw_window(dice)
    groups, inputs, outputs = _draw_channels(dice, window)
    batch = dice.among({1: 4, 2: 1, 3: 1, 8: 2})
    taps, out = [window.taps] * window.rank, window.channel_index()
    if window.is_transposed:
        filter_shape, filter_at = (inputs, outputs), ("c", out)
    else:
        filter_shape, filter_at = (groups * outputs, inputs), (out, "c")
    x = draft.input(window.laid_out(batch, groups * inputs, window.image))
    w = draft.input(window.laid_out(*filter_shape, taps), is_weight=True)
    biases = [draft.input([groups * outputs])] if dice.chance(0.6) else []
    shape = window.laid_out(batch, groups * outputs, window.result())
    draft.description = f"{window}, {groups} groups of {inputs} to {outputs}"
    sliding = x.shape if window.is_transposed else shape
    draft.operations = 2 * math.prod([*sliding, *taps, outputs if window.is_transposed else inputs])

    places, condition = window.places()
    channel = "c" if groups == 1 else f"{out} // {outputs} * {inputs} + c"
    pixel = x.at(window.laid_out("i0", channel, places))
    term = _term(dice, pixel, w.at(window.laid_out(*filter_at, window.tap_indices)), condition)
    element = f"sum[{ranges(['c', *window.tap_indices], [inputs, *taps])}]({term})"
    element += "".join(f" + {bias.at([out])}" for bias in biases)

    function = f"F.conv{'_transpose' if window.is_transposed else ''}{window.rank}d"
    operands = [window.torch_first(x.name), window.torch_first(w.name), *(b.name for b in biases)]
    options = f"stride={window.stride}, padding={window.padding}, dilation={window.dilation}"
    torch = window.torch_back(f"{function}({', '.join(operands)}, {options}, groups={groups})")
    attributes = f"{window.attributes()}, dilations = {[window.dilation] * window.rank}"
    operator = f"Conv{'Transpose' if window.is_transposed else ''}<{attributes}, group = {groups}>"
    onnx = window.onnx(operator, [x.name, w.name], [bias.name for bias in biases])
    perhaps_activate(draft, dice, draft.define(shape, element, torch, onnx))


def pooling(draft: Draft, dice: Dice) -> None:
    taps, stride, padding = dice.choice([(2, 2, 0), (3, 2, 1), (3, 2, 0), (3, 1, 1), (5, 1, 2)])
    window = _Window(_draw_image(dice, 2), taps, stride, padding, channels_last=dice.chance(0.3))
    batch, channels = dice.among({1: 2, 4: 1, 8: 1}), dice.size(16, 512)
    x = draft.input(window.laid_out(batch, channels, window.image))
    kind = dice.among({"max": 2, "avg": 1})
    draft.description = f"{kind}, {window}"

    places, condition = window.places()
    term = x.at(window.laid_out("i0", window.channel_index(), places))
    if condition:
        term += f" if {condition} else {'-inf' if kind == 'max' else 0}"
    over = ranges(window.tap_indices, [taps, taps])
    element = f"max[{over}]({term})" if kind == "max" else f"sum[{over}]({term}) / {taps * taps}"
    torch = f"F.{kind}_pool2d({window.torch_first(x.name)}, {taps}, {stride}, {padding})"
    operator = f"MaxPool<{window.attributes()}>"
    if kind == "avg":
        operator = f"AveragePool<{window.attributes()}, count_include_pad = 1>"
    shape = window.laid_out(batch, channels, window.result())
    draft.define(shape, element, window.torch_back(torch), window.onnx(operator, [x.name]))

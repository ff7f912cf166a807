"""Work that a compiler fuses: chains of element-wise steps, and stencils."""

import itertools

from .dice import Dice
from .draft import Draft, Value
from .elementwise import FUNCTIONS, OPERATORS, apply, combine
from .reductions import reduce_some_axes


def _transpose(draft: Draft, dice: Dice, value: Value) -> Value:
    order = dice.sample(range(len(value.shape)), len(value.shape))
    element = value.at(f"i{order.index(axis)}" for axis in range(len(order)))
    torch = f"{value.name}.permute({order}).clone(memory_format=torch.contiguous_format)"
    onnx = f"$out = Transpose<perm = {order}>({value.name})"
    return draft.define([value.shape[axis] for axis in order], element, torch, onnx)


def chain(draft: Draft, dice: Dice) -> None:
    rank = dice.randint(1, 4)
    value = draft.input(dice.shape(rank))
    steps = [dice.choice([*FUNCTIONS, *OPERATORS, *OPERATORS]) for _ in range(dice.randint(2, 6))]
    if rank > 1 and dice.chance(0.2):
        steps.insert(dice.randint(0, len(steps)), "transpose")
    draft.description = " ".join(steps) + " "
    for step in steps:
        if step in OPERATORS:
            count = rank if dice.chance(0.4) else dice.randint(1, rank)
            value = combine(draft, step, value, sorted(dice.sample(range(rank), count)))
        else:
            value = (
                apply(draft, step, value) if step in FUNCTIONS else _transpose(draft, dice, value)
            )
    if rank > 1 and dice.chance(0.25):
        reduce_some_axes(draft, dice, value)


def _draw_stencil(dice: Dice, rank: int, width: int) -> dict[tuple[int, ...], float]:
    """A weight for each place of a box, which is 0 outside a star."""
    is_box = width**rank <= 27 and dice.chance(0.4)
    weights = {}
    for place in itertools.product(range(width), repeat=rank):
        is_on_star = sum(offset != width // 2 for offset in place) <= 1
        weights[place] = dice.randint(1, 99) / 100 if is_box or is_on_star else 0
    return weights


def stencil(draft: Draft, dice: Dice) -> None:
    rank, width = dice.among({1: 1, 2: 4, 3: 3}), dice.among({3: 3, 5: 2, 9: 1})
    least, most = {1: (100_000, 10_000_000), 2: (200, 5000), 3: (30, 300)}[rank]
    x = draft.input([dice.size(least, most) for _ in range(rank)])
    shape = [length - width + 1 for length in x.shape]
    weights = _draw_stencil(dice, rank, width)
    terms, slices = [], []
    for place in filter(weights.get, weights):
        shifted = (f"i{axis} + {offset}" for axis, offset in enumerate(place))
        terms.append(f"{weights[place]} * {x.at(shifted)}")
        spans = (f"{at}:{at + length}" for at, length in zip(place, shape, strict=True))
        slices.append((f"{x.name}[{', '.join(spans)}]", weights[place]))
    draft.description = f"{len(terms)} points"

    torch = "({} * {})".format(*slices[0])
    torch += "".join(f".add_({part}, alpha={weight})" for part, weight in slices[1:])
    taps, front = draft.floats([1, 1, *[width] * rank], weights.values()), draft.integers([0, 1])
    onnx = f"$out_image = Unsqueeze({x.name}, {front})  $out_all = Conv($out_image, {taps})"
    draft.define(shape, " + ".join(terms), torch, f"{onnx}  $out = Squeeze($out_all, {front})")

"""Sums of products, with their indices in any order."""

import math
from dataclasses import dataclass

from .dice import Dice
from .draft import Draft, Value, ranges
from .elementwise import combine, perhaps_activate


@dataclass(frozen=True)
class _Roles:
    """Each index is a letter."""

    batch: str
    rows: str
    columns: str
    terms: str
    sizes: dict[str, int]

    def shape(self, letters: str) -> list[int]:
        return [self.sizes[letter] for letter in letters]

    def merged(self, *groups: str) -> list[int]:
        """One axis for each group, after one for the batch if there is any."""
        return [
            math.prod(self.shape(group)) for group in [self.batch] * len(self.batch) + [*groups]
        ]


def _draw_roles(dice: Dice) -> _Roles:
    batch = "b" if dice.chance(0.3) else ""
    rows, terms = dice.among({"i": 3, "hi": 1}), dice.among({"k": 4, "kl": 1})
    columns = dice.among({"j": 6, "": 1})
    sizes = {letter: dice.size(2, 64) for letter in "bhl"}
    sizes["i"] = dice.size(2, 16) if dice.chance(0.2) else dice.size(16, 8192)
    sizes["j"] = dice.size(8, 4096)
    sizes["k"] = dice.size(8, 50_000 if dice.chance(0.2) else 2048)
    return _Roles(batch, rows, columns, terms, sizes)


def _in_some_order(dice: Dice, batch: str, first: str, second: str, turned: float) -> str:
    letters = batch + (second + first if dice.chance(turned) else first + second)
    return "".join(dice.sample(letters, len(letters))) if dice.chance(0.2) else letters


def _as_matrices(
    draft: Draft, roles: _Roles, value: Value, order: str, rows: str, columns: str
) -> str:
    """ONNX for `$out_NAME`. A transposition of the last two axes is one that runtimes fuse."""
    out, middle = f"$out_{value.name}", f"$out_{value.name}_part"
    wanted = roles.batch + rows + columns
    if order != wanted and order == roles.batch + columns + rows:
        shape = draft.integers(roles.merged(columns, rows))
        turn = [0, 2, 1] if roles.batch else [1, 0]
        return (
            f"{middle} = Reshape({value.name}, {shape})  {out} = Transpose<perm = {turn}>({middle})"
        )
    turn, shape = list(map(order.index, wanted)), draft.integers(roles.merged(rows, columns))
    return f"{middle} = Transpose<perm = {turn}>({value.name})  {out} = Reshape({middle}, {shape})"


def contraction(draft: Draft, dice: Dice) -> None:
    roles = _draw_roles(dice)
    left = _in_some_order(dice, roles.batch, roles.rows, roles.terms, 0.25)
    right = _in_some_order(dice, roles.batch, roles.terms, roles.columns, 0.4)
    out = _in_some_order(dice, roles.batch, roles.rows, roles.columns, 0.1)
    a, b = draft.input(roles.shape(left)), draft.input(roles.shape(right), is_weight=True)
    draft.description = equation = f"{left},{right}->{out}"
    draft.operations = 2 * math.prod(roles.shape(out + roles.terms))

    names = {letter: f"i{axis}" for axis, letter in enumerate(out)}
    first, second = ([names.get(letter, letter) for letter in each] for each in (left, right))
    element = (
        f"sum[{ranges(roles.terms, roles.shape(roles.terms))}]({a.at(first)} * {b.at(second)})"
    )
    plain = roles.batch + roles.rows + roles.columns
    by_matmul = [
        _as_matrices(draft, roles, a, left, roles.rows, roles.terms),
        _as_matrices(draft, roles, b, right, roles.terms, roles.columns),
        f"$out_flat = MatMul($out_{a.name}, $out_{b.name})",
        f"$out_plain = Reshape($out_flat, {draft.integers(roles.shape(plain))})",
        f"$out = Transpose<perm = {list(map(plain.index, out))}>($out_plain)",
    ]
    value = draft.define(
        roles.shape(out),
        element,
        f"torch.einsum('{equation}', {a.name}, {b.name})",
        "  ".join(by_matmul),
        f'$out = Einsum<equation = "{equation}">({a.name}, {b.name})',
    )
    if dice.chance(0.3):
        perhaps_activate(draft, dice, combine(draft, "+", value, [len(out) - 1]))

"""Draws realistic kernels at odd sizes, each written for Dojo, for PyTorch and in ONNX."""

from pathlib import Path

from ..cases import Case
from .chains import chain, stencil
from .contractions import contraction
from .convolutions import convolution, pooling
from .dice import Dice
from .draft import Draft
from .reductions import norm, reduction

# In turn, so that any twenty cases in a row have these shares.
_FAMILIES = [contraction, convolution, reduction, chain, norm]
_FAMILIES += [contraction, convolution, stencil, contraction, pooling]
_FAMILIES += [contraction, convolution, reduction, chain, norm]
_FAMILIES += [contraction, convolution, stencil, convolution, chain]
# From about 0.05 to 30 ms on one core.
_LEAST_WORK, _MOST_WORK = 1e7, 2e9
_MOST_ELEMENTS = 1 << 24


def draw(seed: int, number: int) -> tuple[str, Draft]:
    """A case's name and its texts, which depend on nothing else."""
    family = _FAMILIES[number % len(_FAMILIES)]
    dice = Dice(f"{seed} {number}")
    while True:
        draft = Draft()
        family(draft, dice)
        if _LEAST_WORK <= draft.work() <= _MOST_WORK and draft.largest() <= _MOST_ELEMENTS:
            return f"{family.__name__}_{number}", draft


def write_cases(seed: int, count: int, directory: Path) -> dict[str, Case]:
    directory.mkdir(parents=True, exist_ok=True)
    cases = {}
    for number in range(count):
        name, draft = draw(seed, number)
        source = directory / f"{name}.dojo"
        source.write_text(draft.notation(name))
        cases[name] = Case(name, name, {}, source, draft.peer_texts())
    return cases

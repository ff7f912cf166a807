"""One kernel under `td.jit`, against NumPy and Numba."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import tensordojo as td

from .agreement import Reference, effects
from .checkout import Kernel, copied
from .clock import Contender, race, timed, turn

Function = Callable[..., Any]


def _changed(arguments: dict[str, Any], reference: Reference) -> dict[str, Any]:
    arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    pairs = zip(reversed(arrays.items()), reversed(reference.effects), strict=False)
    return {
        name: before
        for (name, before), after in pairs
        if not np.array_equal(before, after, equal_nan=True)
    }


def _right_variants(
    kernel: Kernel, variants: list[str], arguments: dict[str, Any], reference: Reference
) -> dict[str, Function]:
    right = {}
    for variant in filter(kernel.has_numba_variant, variants):
        try:
            function = kernel.numba_function(variant)
            found = effects(function, arguments)
        except Exception:  # Today's Numba refuses some, in as many ways.
            continue
        if reference.judge(found).is_right:
            right[variant] = function
    return right


def measure(kernel: Kernel, preset: str, budget: float, variants: list[str]) -> dict[str, Any]:
    arguments = kernel.arguments(preset)
    fast = td.jit(kernel.function, budget=budget)
    ours, first_call = timed(lambda: effects(fast, arguments))
    reference = Reference(kernel.function, arguments)
    verdict = reference.judge(ours)
    same_types = [each.dtype for each in ours] == [each.dtype for each in reference.effects]
    result = {
        "preset": preset,
        "right": same_types and verdict.is_right,
        "error": verdict.error,
        "compared": verdict.compared,
        "first": first_call,
    }
    del ours
    of_numba = _right_variants(kernel, variants, arguments, reference)
    changed = _changed(arguments, reference)
    del reference

    def contender(function: Function) -> Contender:
        return lambda: functools.partial(function, *(arguments | copied(changed)).values())

    contenders = {"ours": contender(fast), "peer": contender(kernel.function)}
    if of_numba:
        best = min(of_numba, key=lambda variant: turn(contender(of_numba[variant])))
        result["variant"], contenders["numba"] = best, contender(of_numba[best])
    return result | race(contenders)

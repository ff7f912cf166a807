"""Draws a graph, builds it, and compares what it gives."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import onnx

import tensordojo as td

from . import elementwise, reductions, shapes, windows
from .draft import Draft

STEPS = [step for family in (elementwise, reductions, shapes, windows) for step in family.STEPS]
# As a share of an output's largest value, or of 1.
TOLERANCE = 2e-4
_DIMENSIONS = [
    ["A"],
    ["A", 7],
    ["A", "B"],
    [5, 33],
    ["A", "B", 16],
    [2, 3, "A"],
    ["A", 2, 6],
    ["A", 3, 9, 12],
    [1, 4, "A", "B"],
    [2, 16, 6, "A"],
    [1, 8, 10, 30],
]
_OUR_FAULTS = re.compile("internal error|check failed|cannot check|C compiler")


@dataclass(frozen=True)
class Ending:
    kind: str
    reason: str = ""


class Drawn:
    def __init__(self, seed, number):
        draft = self._draft = Draft(np.random.default_rng([seed, number]))
        draft.values.append(draft.new_input(draft.pick(*_DIMENSIONS)))
        wanted, attempts = draft.between(2, 6), 0
        while len(draft.values) <= wanted and (attempts := attempts + 1) < 200:
            tame = [each for each in draft.values if each.is_tame()]
            draft.attempt(draft.pick(*STEPS), draft.pick(tame[-1], tame[-1], tame[-1], *tame))
        read = {name for node in draft.nodes for name in node.input}
        self._outputs = [
            each for each in draft.values[1:] if each.name not in read or draft.between(0, 5) == 0
        ]
        self.model = draft.model([each.name for each in self._outputs])

    def operators(self):
        return {node.op_type for node in self.model.graph.node}

    def text(self):
        shapes = [[each.shape for each in feed.values()] for feed in self._draft.feeds()]
        return f"{onnx.printer.to_text(self.model)[:3000]}\ncalled on {shapes}"

    def run(self, folder, **options):
        onnx.save(self.model, folder / "drawn.onnx")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                library = td.compile(folder / "drawn.onnx", **options)
            calls = [library(feed) for feed in self._draft.feeds()]
        except RuntimeWarning as warning:
            return Ending("wrong", str(warning))
        except td.Error as error:
            return Ending("wrong" if _OUR_FAULTS.search(str(error)) else "refused", str(error))
        for call, results in enumerate(calls):
            found = results if isinstance(results, tuple) else (results,)
            for ours, value in zip(found, self._outputs, strict=True):
                if reason := _difference(np.asarray(ours), value.samples[call]):
                    return Ending("wrong", f"{value.name} at call {call} {reason}")
        return Ending("same")


def _difference(ours, theirs):
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return f"is {ours.dtype} {ours.shape}, not {theirs.dtype} {theirs.shape}"
    scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
    differs = ~np.isclose(ours, theirs, rtol=0, atol=TOLERANCE * scale, equal_nan=True)
    if not differs.any():
        return ""
    at = tuple(int(each) for each in np.argwhere(differs)[0])
    return f"is {ours[at]} at {at}, not {theirs[at]} ({differs.sum()} of {ours.size} differ)"

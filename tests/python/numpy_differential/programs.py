"""A drawn program, and what NumPy makes of it."""

import cmath
import linecache
import math
import random
import re
import warnings
import zlib
from dataclasses import dataclass

import numpy as np

from . import (  # noqa: F401 (they add their recipes)
    complex_numbers,
    elementwise,
    language,
    reductions,
    routines,
    samples,
    shapes,
)
from .drawing import Draw
from .recipes import RECIPES

_ERRORS = TypeError, ValueError, ArithmeticError, LookupError, AttributeError, MemoryError
# The manual says that compiled code does not raise for these.
_UNCHECKED = re.compile(
    "math (domain|range) error|expected a|by zero|modulo|Weights sum to zero|negative (shift|power)"
    "|negative integer powers|cannot convert float|Numerical result out of range"
)

# None of them magnifies an error.
_SEQUELS = [
    "{} * np.float32(1)", "np.array([{}])", "np.float64(1) * {}", "{}.T", "{}[::-1]", "{}[..., 1:]",
    "np.ravel({})", "np.roll({}, 1)", "np.pad({}, 1, 'wrap')", "np.tril({})", "np.asarray({})",
]  # fmt: skip


@dataclass
class Outcome:
    """What a call returned or raised, and its arguments afterwards."""

    arguments: list
    result: object = None
    error: Exception | None = None

    def is_unspecified(self):
        if self.error:
            return isinstance(self.error, MemoryError) or bool(_UNCHECKED.search(str(self.error)))
        results = self.result if isinstance(self.result, tuple | list) else [self.result]
        return any(type(each) is int and abs(each) >= 2**63 for each in results)


class Program:
    """The seed and the number decide its text and each of its sets of arguments."""

    def __init__(self, seed, number):
        self.label = f"{seed}/{number}"
        self.name = _NAMES[number % len(_NAMES)]
        self.draw = Draw(self.label)
        body = RECIPES[self.name](self.draw, self.name)
        lines = [f"r = {body}"] if isinstance(body, str) else body
        self._define([*lines, "return r"])
        if isinstance(body, str) and self.draw.chance(0.3):
            lines = [f"r = {self._with_sequel(body)}"]
            self._define([*lines, "return r"])
        self._add_change(lines)

    def _with_sequel(self, expression):
        """It uses a result that has not been stored, and shows if that is one of Python's."""
        result = self.in_numpy(0).result
        if not isinstance(result, np.ndarray | np.generic | int | float):
            return expression
        self.draw.is_widened = True
        self.draw.dtypes |= {
            np.asarray(result).dtype.name,
            "float32" if type(result) is float else "",
        }
        sequels = _SEQUELS if np.ndim(result) else _SEQUELS[:3]
        return self.draw.choice(sequels).format(f"({expression})")

    def _add_change(self, lines):
        """A change through the result shows in whatever shares its memory."""
        result = self.in_numpy(0).result
        if isinstance(result, np.ndarray) and result.ndim and self.draw.chance(0.4):
            change = self.draw.choice(["r[...] = 1"] * 4 + ["r.reshape(-1)[:1] = 1"])
            if result.flags.writeable or self.draw.chance(0.2):
                self._define([*lines, "before = r.copy()", change, "return before, r"])

    def _define(self, lines):
        head = f"def program({', '.join(self.draw.makers)}):\n"
        self.source = head + "".join(f"    {line}\n" for line in lines)
        file = f"<program {self.label}, form {zlib.crc32(self.source.encode())}>"
        linecache.cache[file] = (len(self.source), None, self.source.splitlines(True), file)
        scope = {"np": np, "math": math, "cmath": cmath, "__name__": "drawn"}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SyntaxWarning)
            exec(compile(self.source, file, "exec"), scope)
        self.function = scope["program"]

    def identity(self):
        """The same for two programs that compile to the same code."""
        kinds = [
            (np.shape(each), str(getattr(each, "dtype", type(each))))
            for each in self.arguments(0)
            if not isinstance(each, tuple | list)
        ]
        return self.source, tuple(kinds)

    def is_unspecified(self, outcome):
        """A Python integer that a branch picked is not checked against the type that it meets."""
        is_picked = not self.draw.has_one_type and isinstance(outcome.error, OverflowError)
        # In Python, a power of a negative float may be complex.
        is_root = type(outcome.result) is complex and self.name in (
            "power",
            "python:pow",
            "python_numbers",
        )
        return is_picked or is_root or outcome.is_unspecified()

    def arguments(self, turn):
        rng = random.Random(f"{self.label}/{turn}")
        return [make(rng) for make in self.draw.makers.values()]

    def in_numpy(self, turn):
        arguments = self.arguments(turn)
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            try:
                return Outcome(arguments, self.function(*arguments))
            except _ERRORS as error:
                return Outcome(arguments, error=error)


# Statements have more forms than a function has, so they come round more often.
_BROAD = "updates subscripts assignment branches loops sequences python_numbers masked .at clip"
_QUICK = [*(name for name in RECIPES if name not in routines.NAMES), *_BROAD.split() * 4]
# These come last in a round, since each takes seconds to build.
_NAMES = [*_QUICK, *routines.NAMES]
QUICK, ROUND = len(_QUICK), len(_NAMES)

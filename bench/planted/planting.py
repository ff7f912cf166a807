"""Builds a case with one fault after another, and says what became of each."""

import collections
import json
import os
import pickle
import random
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tensordojo as td

from . import compiler
from .cases import Case
from .faults import shuffled_faults

CAUGHT, MISSED, HARMLESS, REFUSED = "caught", "missed", "harmless", "not compiled"
# A result has changed if an element has, by this share of its size and the mean size.
LEAST_CHANGE = 1e-3
PATIENCE_SECONDS = 600


def in_child(work: Callable[[], Any], folder: Path) -> Any:
    """None if it crashes, as code with a fault that was missed may."""
    answer = folder / "answer"
    answer.unlink(missing_ok=True)
    if (child := os.fork()) == 0:
        try:
            signal.alarm(PATIENCE_SECONDS)
            answer.write_bytes(pickle.dumps(work()))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    return pickle.loads(answer.read_bytes()) if answer.exists() else None


def build_and_call(case: Case, source: str | Path, folder: Path) -> list[Any] | str:
    """The results and the arguments after the call, or else the error."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["DOJO_CACHE"] = os.environ["TMPDIR"] = cache
        os.environ["CC"] = f"{sys.executable} -IS {compiler.__file__} {folder}"
        try:
            kernel = td.compile(source, name=compiler.LIBRARY, threads=1, **case.options)
            results = kernel(*case.inputs)
        except td.Error as error:
            return str(error)
    results = results if isinstance(results, tuple) else (results,)
    return [np.asarray(each, float) for each in (*results, *case.inputs) if each is not None]


def verdict(outcome: list[Any] | str | None, right: list[Any]) -> str:
    if isinstance(outcome, str):
        return CAUGHT if "check failed" in outcome else REFUSED
    if outcome is None:
        return MISSED
    for got, wanted in zip(outcome, right, strict=True):
        room = LEAST_CHANGE * (np.abs(wanted) + np.abs(wanted).mean())
        if not np.all(np.abs(got - wanted) <= room):
            return MISSED
    return HARMLESS


def plant_in(case: Case, wanted: int, seed: int) -> collections.Counter[str]:
    """Plants one fault after another, until `wanted` have changed a result."""
    counts: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = in_child(lambda: case.source(folder), folder)
        right = in_child(lambda: build_and_call(case, source, folder), folder)
        if not isinstance(right, list):
            sys.exit(f"error: {case.name} does not build without a fault: {right}")
        text = (folder / "right.c").read_text()
        for fault in shuffled_faults(text, random.Random(f"{seed} {case.name}")):
            if counts[CAUGHT] + counts[MISSED] == wanted:
                break
            plan = {"source": fault.planted_in(text), "lines": fault.lines(text)}
            (folder / "fault.json").write_text(json.dumps(plan))
            found = verdict(in_child(lambda: build_and_call(case, source, folder), folder), right)
            counts[found] += 1
            if found == MISSED:
                before, after = (" ".join(line.split()) for line in plan["lines"])
                print(f"missed in {case.name}: {fault.kind}: {before} -> {after}", file=sys.stderr)
    return counts

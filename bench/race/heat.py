"""One case at one thread count: check every contender, pick its best form, and time them all."""

import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from . import forms_extra, forms_suite, forms_wider
from .cases import Case
from .contenders import (
    Call,
    compiled_call,
    eager_call,
    eager_forms,
    library_call,
    onnx_call,
    openblas_call,
    openvino_call,
)
from .problem import Forms, Problem
from .results import Timing
from .timing import Turn, interleave
from .worker import Job, Outcome, UnfairRaceError

_FORMS = forms_suite.FORMS | forms_wider.FORMS | forms_extra.FORMS
_AUDITION_ROUNDS = 2


@dataclass(frozen=True)
class _Entry:
    form: int
    call: Call
    error: float


def run_heat(job: Job) -> Outcome:
    torch.set_num_threads(job.threads)
    entries: dict[str, _Entry] = {}
    failures: dict[str, str] = {}
    with torch.inference_mode():
        problem = Problem(job.case, _forms_of_case(job.case))
        for contender in job.lineup:
            right, reasons = _check_forms(problem, _forms_of(contender, problem, job))
            if not right and contender == "openvino":
                # It has no f64, and lacks some of ONNX Runtime's operators.
                print(f"{job.case.name}: openvino cannot race it", file=sys.stderr)
                continue
            if not right:
                failures[contender] = "; ".join(reasons)
                continue
            for reason in reasons:
                print(f"{job.case.name}: {contender} races without {reason}", file=sys.stderr)
            entries[contender] = _fastest(right)
        turns = interleave({name: entry.call for name, entry in entries.items()}, job.rounds)
    return {name: _timing(entry, turns[name]) for name, entry in entries.items()}, failures


def _forms_of_case(case: Case) -> Forms:
    if case.peer_texts is None:
        return _FORMS[case.kernel]
    names: dict[str, Any] = {"torch": torch, "F": torch.nn.functional}
    exec(case.peer_texts.torch, names)
    return Forms(names["function"], case.peer_texts.onnx, weights=case.peer_texts.weights)


def _forms_of(contender: str, problem: Problem, job: Job) -> list[Callable[[], Call]]:
    """Each form is prepared only when called, so that one's failure spares the others."""
    match contender:
        case "openblas":
            return [partial(openblas_call, problem)]
        case "eager":
            return [partial(eager_call, problem, form) for form in eager_forms(problem)]
        case "compile":
            return [partial(compiled_call, problem)]
        case "ort" | "openvino":
            runtime = onnx_call if contender == "ort" else openvino_call
            return [partial(runtime, problem, body, job.threads) for body in problem.forms.onnx]
    return [partial(library_call, problem, library) for library in job.lineup[contender]]


def _check_forms(
    problem: Problem, forms: list[Callable[[], Call]]
) -> tuple[list[_Entry], list[str]]:
    """Returns the forms that are right, and what went wrong with the rest."""
    right, reasons = [], []
    for index, prepare in enumerate(forms):
        try:
            call = prepare()
            right.append(_Entry(index, call, problem.check(call)))
        except UnfairRaceError:
            raise
        except Exception as error:  # The peers' exceptions have no other common base.
            reasons.append(f"form {index}: {error}")
    return right, reasons


def _fastest(entries: list[_Entry]) -> _Entry:
    if len(entries) == 1:
        return entries[0]
    turns = interleave({entry.form: entry.call for entry in entries}, _AUDITION_ROUNDS)
    return min(entries, key=lambda entry: min(turn.seconds for turn in turns[entry.form]))


def _timing(entry: _Entry, turns: list[Turn]) -> Timing:
    seconds = [turn.seconds for turn in turns]
    faults = statistics.median(turn.page_faults_per_call for turn in turns)
    return Timing(statistics.median(seconds), seconds, faults, entry.form, entry.error)

"""The page of operators in the docs."""

import textwrap
from collections import defaultdict

import onnx

from conformance.run import Outcome, Verdict

_INTRODUCTION = """\
# ONNX operators

`make conformance` writes this page, by running the node tests of `onnx` {version} through `dojo
run`.

Of the {total} tests that count, {passed} pass ({share:.1%}) and {refused} are refused by name.
In {disputed}, Dojo misses the test's value but agrees with ONNX's own reference evaluator on the
test's graph. That leaves {wrong} wrong answers.

A test counts if its inputs and outputs are plain tensors of Dojo's types, and it has no training
or random operator. Inputs that only set a shape or an axis are made constants. The tolerances are
the tests' own, but at least 2^-8 for `f16` and 2^-6 for `bf16`; that of `DFT` allows 1e-7 of the
largest value, which is the noise in its expected zeros. A test of a function's expanded body counts
under that function.
"""


def _reason(outcome: Outcome) -> str:
    first = outcome.detail.splitlines()[0].removeprefix("model.onnx: error: ")
    return first.split(" (node")[0]


def page(outcomes: list[Outcome]) -> str:
    verdicts = [outcome.verdict for outcome in outcomes]
    counts = {verdict.value: verdicts.count(verdict) for verdict in Verdict}
    share = counts["passed"] / len(outcomes)
    text = _INTRODUCTION.format(
        version=onnx.__version__, total=len(outcomes), share=share, **counts
    )

    by_operator = defaultdict(list)
    for outcome in outcomes:
        by_operator[outcome.case.operator].append(outcome)
    whole = []
    rows = []
    for operator, own in sorted(by_operator.items()):
        others = [outcome for outcome in own if outcome.verdict != Verdict.PASSED]
        if others:
            reasons = "; ".join(sorted({_reason(outcome) for outcome in others}))
            rows.append(f"| {operator} | {len(own) - len(others)} of {len(own)} | {reasons} |\n")
        else:
            whole.append(f"{operator}\N{NO-BREAK SPACE}({len(own)})")
    listed = textwrap.fill(", ".join(whole), 100).replace("\N{NO-BREAK SPACE}", " ")
    return (
        f"{text}\n## Operators that pass all their tests\n\n{listed}.\n\n## The others\n\n"
        f"| Operator | Passed | Why the rest do not |\n|---|---|---|\n{''.join(rows)}"
    )

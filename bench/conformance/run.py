"""Runs one case, and judges the outcome."""

import enum
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from onnx.reference import ReferenceEvaluator

from conformance.cases import Case

# The expected values of 16-bit floats were rounded after every step of NumPy's, and Dojo's are not.
_NARROW_TOLERANCE = {"float16": 2.0**-8, "bfloat16": 2.0**-6}
_HANG_SECONDS = 300


class Verdict(enum.Enum):
    PASSED = "passed"
    REFUSED = "refused"
    # It misses the test's value just as ONNX's reference evaluator does.
    DISPUTED = "disputed"
    WRONG = "wrong"


@dataclass(frozen=True)
class Outcome:
    case: Case
    verdict: Verdict
    detail: str = ""


def _in_bytes(array: Any) -> Any:
    """Files hold each element of 4 bits in a byte."""
    return array.astype({"int4": np.int8, "uint4": np.uint8}.get(array.dtype.name, array.dtype))


def _difference(case: Case, found: Any, expected: Any) -> str:
    expected = _in_bytes(expected)
    if expected.dtype.name == "bfloat16":
        found = found.view(expected.dtype)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return f"{found.dtype}{found.shape}, not {expected.dtype}{expected.shape}"
    if expected.dtype.kind in "iub":
        agrees = found == expected
    else:
        rtol = max(case.rtol, _NARROW_TOLERANCE.get(expected.dtype.name, 0))
        found, expected = found.astype(np.float64), expected.astype(np.float64)
        # Where a transform is exactly 0, the expected value holds the noise of an FFT in f32.
        atol = 1e-7 * np.abs(expected).max() if case.operator == "DFT" else case.atol
        agrees = np.isclose(found, expected, rtol=rtol, atol=atol, equal_nan=True)
    if agrees.all():
        return ""
    place = tuple(np.argwhere(~agrees)[0].tolist())
    return f"{found[place]} at {place}, not {expected[place]}"


def _differences(case: Case, found: list[Any], expected: Iterable[Any]) -> str:
    triples = zip(case.outputs, found, expected, strict=True)
    faults = {name: _difference(case, ours, theirs) for name, ours, theirs in triples}
    return "; ".join(f"{name} is {fault}" for name, fault in faults.items() if fault)


def _judge(case: Case, found: list[Any]) -> Outcome:
    faults = _differences(case, found, case.outputs.values())
    if not faults:
        return Outcome(case, Verdict.PASSED)
    if _differences(case, found, ReferenceEvaluator(case.model).run(None, case.inputs)):
        return Outcome(case, Verdict.WRONG, faults)
    return Outcome(
        case, Verdict.DISPUTED, "ONNX's reference evaluator misses the test in the same way"
    )


def run_case(case: Case, dojo: str) -> Outcome:
    """A refusal must be a message about the model. Any other failure counts as wrong."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "model.onnx").write_bytes(case.model.SerializeToString())
        command = [dojo, "run", "model.onnx", "--threads", "1"]
        for number, (name, array) in enumerate(case.inputs.items()):
            np.save(folder / f"in{number}.npy", _in_bytes(array))
            command += [
                "--const" if name in case.constants else "--input",
                f"{name}=in{number}.npy",
            ]
        for number, name in enumerate(case.outputs):
            command += ["--output", f"{name}=out{number}.npy"]
        result = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=False, timeout=_HANG_SECONDS
        )
        if result.returncode != 0:
            is_refusal = (
                result.stderr.startswith("model.onnx: error: ") and "<kernel>" not in result.stderr
            )
            verdict = Verdict.REFUSED if is_refusal else Verdict.WRONG
            return Outcome(case, verdict, result.stderr.strip() or f"status {result.returncode}")
        found = [np.load(folder / f"out{number}.npy") for number in range(len(case.outputs))]
    return _judge(case, found)

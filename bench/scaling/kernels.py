"""The suite's kernels, timed at up to an eighth of their work while another core is busy."""

import statistics
import subprocess
import sys

from race.cases import Case, load_cases
from race.table import aligned, milliseconds

from .modellers import dojo

# It takes the memory's time and the last cache's room, as well as a core.
_NEIGHBOUR = "a = bytearray(1 << 26)\nb = bytearray(a)\nwhile True: b[:] = a"
_SMALLEST_RANGE = 5


def _row(case: Case) -> tuple[dict[str, str], float, bool]:
    """Varies the first size that is large enough, or else the largest."""
    name = next(
        (name for name, value in case.sizes.items() if value >= 512),
        max(case.sizes, key=case.sizes.__getitem__),
    )
    largest = max(case.sizes[name] // 8, _SMALLEST_RANGE)
    far = 8 * largest
    fixed = [f"--size={n}={v}" for n, v in case.sizes.items() if n != name]
    common = [case.source, "--threads=1", *fixed]
    vary = f"--vary={name}={max(largest // 8, 8) if largest > 16 else 1}..{largest}"
    (model,) = dojo("scale", *common, vary, f"--predict={name}={far}")["models"]
    (prediction,) = model["predictions"]
    (timed,) = dojo("bench", *common, "--no-plain", f"--typical={name}={far}")["kernels"]
    error = prediction["value"] / timed["seconds"] - 1
    row = {
        "Case": case.name,
        "At": f"{name}={far}",
        "Predicted, ms": milliseconds(prediction["value"]),
        "Measured, ms": milliseconds(timed["seconds"]),
        "Error": f"{error:+.0%}",
    }
    return row, abs(error), prediction["low"] <= timed["seconds"] <= prediction["high"]


def report_kernels() -> None:
    with subprocess.Popen([sys.executable, "-c", _NEIGHBOUR]) as neighbour:
        try:
            rows, errors, covered = zip(*map(_row, load_cases("suite").values()), strict=True)
        finally:
            neighbour.kill()
    print(aligned(list(rows)))
    print(f"Median error {statistics.median(errors):.1%}; {sum(covered)} of {len(rows)} covered")

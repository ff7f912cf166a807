"""usage: python -m science {jit,grad} CHECKOUT"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from race.table import aligned, milliseconds

from .checkout import kernel_names

DIFFERENTIATED = """adi atax bicg cavity_flow cholesky conv2d_bias correlation covariance deriche
doitgen durbin fdtd_2d gemm gemver gesummv go_fast gramschmidt hdiff heat_3d jacobi_1d jacobi_2d
k2mm k3mm lenet lu ludcmp mlp mvt resnet seidel_2d softmax symm syr2k syrk trisolv trmm vadv"""
PEERS = {"jit": "NumPy", "grad": "JAX"}
# A worker makes at least seven calls of the peer, so this allows it half a minute for each.
MOST_SECONDS = 240
# NPBench's names: without Python or with its objects, then parallel, then with prange.
NUMBA_VARIANTS = ["n", "np", "npr", "o", "op", "opr"]
SECONDS_FOR_A_VARIANT = 60

Result = dict[str, Any]


def run_worker(options: argparse.Namespace, name: str, preset: str, variants: list[str]) -> Result:
    words = [options.mode, options.checkout, name, preset, options.budget, *variants]
    with tempfile.TemporaryDirectory() as empty_cache:
        try:
            done = subprocess.run(
                [sys.executable, "-m", "science.worker", *map(str, words)],
                env=os.environ | {"DOJO_CACHE": empty_cache},
                capture_output=True,
                text=True,
                timeout=MOST_SECONDS + 2 * options.budget + SECONDS_FOR_A_VARIANT * len(variants),
            )
        except subprocess.TimeoutExpired:
            return {"failure": "out of time", "is_too_large": True}
    if done.returncode != 0:
        reason = (done.stderr.strip() or f"status {done.returncode}").splitlines()[-1]
        return {"failure": reason, "is_too_large": done.returncode < 0 or "memory" in reason}
    result: Result = json.loads(done.stdout.splitlines()[-1])
    return result


def measure(options: argparse.Namespace, name: str) -> Result:
    variants = options.numba if options.mode == "jit" else []
    result = run_worker(options, name, options.preset, variants)
    if "failure" in result and variants:
        # One of Numba's may have crashed or hung.
        return run_worker(options, name, options.preset, [])
    is_too_large = result.get("is_too_large") or result.get("peer", 0) > 60
    if is_too_large and options.mode == "grad" and options.preset != "S":
        return run_worker(options, name, "S", [])
    return result


def row(name: str, result: Result, peer: str) -> dict[str, str]:
    has_peer = "peer" in result
    cells = {
        "Kernel": f"`{name}`",
        "Preset": result["preset"],
        "Dojo, ms": milliseconds(result["ours"]),
        f"{peer}, ms": milliseconds(result["peer"]) if has_peer else "",
        "Speed-up": f"{result['peer'] / result['ours']:.2f}" if has_peer else "",
        "Error": f"{result['error']:.0e}" + ("" if result["right"] else " WRONG"),
        "First call, s": f"{result['first']:.1f}",
    }
    if result.get("compared", 1) < 1:
        cells["Error"] += f" on {result['compared']:.1%}"
    if "against" not in result:
        has_numba = "numba" in result
        cells["Numba, ms"] = milliseconds(result["numba"]) if has_numba else ""
        cells["Variant"] = result.get("variant", "")
        cells["Over Numba"] = f"{result['numba'] / result['ours']:.2f}" if has_numba else ""
    else:
        cells["JAX's, s"] = f"{result['peer_first']:.1f}" if has_peer else ""
        cells["Checked by"] = result["against"]
    return cells


def report(results: dict[str, Result], peer: str) -> str:
    ran = {name: result for name, result in results.items() if "failure" not in result}
    right = [result for result in ran.values() if result["right"]]
    blocks = [f"{len(right)} of {len(results)} kernels are right."]
    if speedups := [result["peer"] / result["ours"] for result in right if "peer" in result]:
        blocks.append(
            f"Against {peer}, on {len(speedups)}: geometric mean "
            f"{statistics.geometric_mean(speedups):.2f}, arithmetic mean "
            f"{statistics.mean(speedups):.1f}, worst {min(speedups):.2f}. The median first call "
            f"takes {statistics.median(result['first'] for result in right):.1f} s."
        )
    if speedups := [result["numba"] / result["ours"] for result in right if "numba" in result]:
        blocks.append(
            f"Against Numba's best variant, on {len(speedups)}: geometric mean "
            f"{statistics.geometric_mean(speedups):.2f}, worst {min(speedups):.2f}."
        )
    if ran:
        blocks.append(aligned([row(name, result, peer) for name, result in ran.items()]))
    failures = [f"- `{name}`: {results[name]['failure']}" for name in results if name not in ran]
    return "\n\n".join([*blocks, "\n".join(failures)]).strip() + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m science")
    parser.add_argument("mode", choices=list(PEERS))
    parser.add_argument("checkout", type=Path, help="of github.com/spcl/npbench")
    parser.add_argument("--preset", default="M", choices=["S", "M", "L", "paper"])
    parser.add_argument("--kernels", nargs="+", help="by default, all")
    parser.add_argument("--budget", type=float, default=0, help="seconds of search for each")
    parser.add_argument(
        "--numba",
        nargs="*",
        default=NUMBA_VARIANTS,
        choices=NUMBA_VARIANTS,
        help="the variants to try; by default, all",
    )
    options = parser.parse_args()
    every = kernel_names(options.checkout)
    results = {}
    for name in options.kernels or (every if options.mode == "jit" else DIFFERENTIATED.split()):
        results[name] = result = measure(options, name)
        cells = result if "failure" in result else row(name, result, PEERS[options.mode])
        print(name, *list(cells.values())[1 - ("failure" in result) :], file=sys.stderr, flush=True)
    print(report(results, PEERS[options.mode]), end="")


main()

"""GPT-2 with pruned MLPs, against Dojo's own dense build."""

import argparse
import functools
import json
import os
import statistics
from pathlib import Path

import numpy as np

from race.environment import fair_environment
from race.table import aligned, milliseconds
from race.timing import Call, interleave
from zoo.measure import in_new_process
from zoo.runtimes import EXPORT, Library, Session
from zoo.tasks import NEW_TOKENS, PROMPT_TOKENS, TASKS

from .command import OUTPUT, dojo

_TASK = TASKS["gpt2"]
_DENSE = OUTPUT.parent / "models" / "gpt2" / "gpt2.onnx"
_SPARSE = OUTPUT / "gpt2-sparse.onnx"


def _built(model: Path, threads: int) -> Library:
    directory = OUTPUT / model.stem
    dojo("build", model, *_TASK.flags, f"--threads={threads}", f"--name={EXPORT}", "-o", directory)
    (signature,) = json.loads(dojo("check", model, *_TASK.flags, "--json"))["kernels"]
    return Library(directory, signature)


def _rows(libraries: dict[str, Library], threads: int, rounds: int) -> list[dict[str, str]]:
    generate = _TASK.make_work(np.random.default_rng(0))
    runtimes = {name: library.open(threads) for name, library in libraries.items()}
    expected = generate(Session(_SPARSE).open(threads))
    tolerance = 1e-4 * np.abs(expected).max()
    np.testing.assert_allclose(generate(runtimes["sparse"]), expected, atol=tolerance)
    prompt = {
        name: np.ones((1, PROMPT_TOKENS), np.int64) for name in ("input_ids", "attention_mask")
    }
    works: dict[str, dict[str, Call]] = {
        f"A prompt of {PROMPT_TOKENS} tokens and {NEW_TOKENS} more": {
            name: functools.partial(generate, runtime) for name, runtime in runtimes.items()
        },
        "The prompt alone": {
            name: functools.partial(runtime.decode, prompt, 0) for name, runtime in runtimes.items()
        },
    }
    rows = []
    for title, calls in works.items():
        turns = interleave(calls, rounds)
        dense, sparse = (statistics.median(t.seconds for t in turns[name]) for name in libraries)
        times = {"Dense, ms": milliseconds(dense), "Sparse, ms": milliseconds(sparse)}
        rows.append(
            {"Work": title, "Threads": str(threads), **times, "Gain": f"{dense / sparse:.2f}"}
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser("sparsity.gpt2", description=__doc__)
    parser.add_argument("--sparsity", type=float, default=0.9)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    OUTPUT.mkdir(parents=True, exist_ok=True)
    dojo("sparsify", _DENSE, "--sparsity", options.sparsity, "--only", "*.mlp.*", "-o", _SPARSE)
    rows = []
    for threads in options.threads:
        libraries = {"dense": _built(_DENSE, threads), "sparse": _built(_SPARSE, threads)}
        os.sync()  # Or the weights would be written out during the race.
        job = functools.partial(_rows, libraries, threads, options.rounds)
        rows += in_new_process(job, fair_environment(threads))
    print(aligned(rows))
    for name, library in libraries.items():
        size = (library.directory / f"{EXPORT}.weights").stat().st_size
        print(f"{name} weights: {size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()

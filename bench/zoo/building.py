"""Builds a model with the `dojo` command."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from .runtimes import EXPORT, Library


def _ask(dojo: Path, words: list[str]) -> Any:
    """The cache starts empty, so nothing is known from an earlier build or search."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "DOJO_CACHE": cache}
        done = subprocess.run(
            [dojo, *words, "--json"], env=environment, capture_output=True, text=True, check=False
        )
    if done.returncode != 0:
        sys.exit(f"error: dojo {words[0]} ended with status {done.returncode}: {done.stderr}")
    return json.loads(done.stdout)


def build_library(
    dojo: Path, verb: list[str], model: Path, flags: list[str], threads: int, directory: Path
) -> Library:
    (signature,) = _ask(dojo, ["check", str(model), *flags])["kernels"]
    output = ["--name", EXPORT, "--threads", str(threads), "-o", str(directory)]
    start = time.perf_counter()
    _ask(dojo, [*verb, str(model), *flags, *output])
    return Library(directory, signature, time.perf_counter() - start)

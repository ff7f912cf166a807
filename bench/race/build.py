"""Builds a case with the `dojo` command, as a user would."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .cases import Case

EXPORT = "raced"


class BuildError(Exception):
    pass


@dataclass(frozen=True)
class Built:
    library: Path
    seconds: float


def build(dojo: Path, case: Case, threads: int, directory: Path) -> Built:
    """The cache starts empty, so the time is a first build's and no tuned schedule is used."""
    command = [str(dojo), "build", str(case.source), "-o", str(directory), "--name", EXPORT]
    command += ["--threads", str(threads)]
    for name, value in case.sizes.items():
        command += ["--size", f"{name}={value}"]
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "DOJO_CACHE": cache}
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise BuildError(f"dojo build ended with status {done.returncode}: {done.stderr.strip()}")
    return Built(directory / f"lib{EXPORT}.so", seconds)

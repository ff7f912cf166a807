"""Calls the command."""

import subprocess
import sys

from race.cases import BENCH

DOJO = BENCH.parent / "build" / "dojo"
OUTPUT = BENCH.parent / "build-bench" / "sparsity"


def dojo(*words: object) -> str:
    done = subprocess.run([DOJO, *map(str, words)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout

"""Trains the policy that comes with Dojo, on generated kernels.

usage: python -m learning.built_in DOJO DIRECTORY POLICY
"""

import sys
from pathlib import Path

from race.generated import write_cases

from .runs import Runner

_SEED, _KERNELS = 0, 20
_MEASUREMENTS = {"expert": 24, "plain": 24}
_MOST_SECONDS = 15


def train(runner: Runner, policy: Path) -> None:
    cache = runner.output / "cache"
    for name, case in write_cases(_SEED, _KERNELS, runner.output / "cases").items():
        print(f"training on {name}", file=sys.stderr)
        flags = [str(case.source), "--threads=1", "--search=agent", "--policy=none"]
        for start, count in _MEASUREMENTS.items():
            limits = [f"--start={start}", f"--measurements={count}", f"--budget={_MOST_SECONDS}"]
            runner.run(cache, "tune", *flags, *limits)
    runner.run(cache, "learn", "-o", str(policy))


if __name__ == "__main__":
    dojo, directory, destination = sys.argv[1:]
    train(Runner(dojo, Path(directory), None), Path(destination))

"""Prints a table of every contraction's inner loop on every processor."""

import argparse
import tempfile
from pathlib import Path

from race.cases import BENCH

from .loops import CASES, PROCESSORS, simulate


def main() -> None:
    parser = argparse.ArgumentParser("simulate", description=__doc__)
    parser.add_argument("--dojo", type=Path, default=BENCH.parent / "build" / "dojo")
    dojo = parser.parse_args().dojo
    print("| Case | " + " | ".join(f"`{target}`" for target in PROCESSORS) + " |")
    print("|---" * (len(PROCESSORS) + 1) + "|")
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            loops = [simulate(dojo, case, target, Path(folder)) for target in PROCESSORS]
        print(f"| `{case}` | " + " | ".join(map(str, loops)) + " |", flush=True)


if __name__ == "__main__":
    main()

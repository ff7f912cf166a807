"""The command line."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from .programs import Program
from .running import Tally, run, unoptimising_compiler

_ENDINGS = ["same", "both raise", "refused", "unspecified", "wrong"]


def _arguments():
    parser = argparse.ArgumentParser(prog="numpy_differential")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000, help="how many programs")
    parser.add_argument("--first", type=int, default=0, help="the number of the first")
    parser.add_argument("--pack", type=int, default=30, help="how many are built together")
    parser.add_argument(
        "--optimised", type=int, default=1, metavar="N", help="all but each Nth build uses -O0"
    )
    return parser.parse_args()


def _report(tally):
    print(*tally.refusals, sep="\n")
    print(f"\n{'':18}", *(f"{each:>11}" for each in [*_ENDINGS, "% refused"]))
    for name, counts in tally.endings.items():
        share = 100 * counts["refused"] / max(counts["refused"] + counts["same"], 1)
        print(f"{name:18}", *(f"{counts[each]:11}" for each in _ENDINGS), f"{share:11.0f}")
    print(f"{'all':18}", *(f"{tally.total(each):11}" for each in _ENDINGS))
    print(f"{len(tally.identities)} distinct programs; {tally.calls} calls compared")


def main():
    options, tally = _arguments(), Tally()
    end, usual = options.first + options.count, os.environ.get("CC", "cc")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DOJO_CACHE"] = folder
        quick = unoptimising_compiler(Path(folder))
        for build, first in enumerate(range(options.first, end, options.pack)):
            os.environ["CC"] = quick if build % options.optimised else usual
            known = len(tally.faults)
            numbers = range(first, min(first + options.pack, end))
            run([Program(options.seed, number) for number in numbers], tally)
            for fault in tally.faults[known:]:
                print(fault, flush=True)
    _report(tally)
    print(f"{sum(os.times()[:4]):.0f} s of processor time")
    return bool(tally.faults)


sys.exit(main())

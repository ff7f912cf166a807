"""The flags that the races of whole models share."""

import argparse
from collections.abc import Collection
from pathlib import Path

from race.cases import BENCH


def race_parser(name: str, description: str, cases: Collection[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(name, description=description)
    add = parser.add_argument
    built = BENCH.parent / "build-bench"
    add("--cases", nargs="+", choices=cases, default=list(cases), help="default: all")
    add("--threads", nargs="+", type=int, default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=int, default=9, help="turns for each contender; default: 9")
    add("--dojo", type=Path, default=BENCH.parent / "build" / "dojo", help="the command to race")
    add("--models", type=Path, default=built / "models", metavar="DIR", help="from `make models`")
    add("--output", type=Path, default=built / name, metavar="DIR")
    return parser

"""Prints the tables of docs/transport.md. Give NumPy one thread, with OPENBLAS_NUM_THREADS=1."""

import argparse
from pathlib import Path

from . import accuracy, speed
from .runs import Bench


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m transport", description=__doc__)
    parts = ["nanotube", "kwant", "race", "lengths", "ranks", "simulated"]
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--dojo", type=Path, default=Path("build/dojo"))
    parser.add_argument("--output", type=Path, default=Path("build-bench/transport"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--nanotube", type=Path, help="the folder of cnt_hr.dat and cnt_qc.dat")
    parser.add_argument("--kwant", help="a Python that has Kwant")
    parser.add_argument("--widths", nargs="+", type=int, default=[4, 8, 16, 32, 64])
    parser.add_argument("--ranks", nargs="+", type=int, default=[1, 4, 16, 64])
    options = parser.parse_args()
    if "nanotube" in options.parts and not options.nanotube:
        parser.error("nanotube needs --nanotube")
    options.output.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.dojo, options.output, options.rounds)
    simulated = options.dojo.parent / "transport_simulation.so"
    runs = {
        "nanotube": lambda: accuracy.nanotube(bench, options.nanotube),
        "kwant": lambda: accuracy.disordered_wire(bench, options.kwant),
        "race": lambda: speed.race(bench, options.widths),
        "lengths": lambda: speed.lengths(bench),
        "ranks": lambda: speed.weak_scaling(bench),
        "simulated": lambda: speed.simulated_scaling(bench, simulated, options.ranks),
    }
    for part in options.parts:
        runs[part]()


if __name__ == "__main__":
    main()

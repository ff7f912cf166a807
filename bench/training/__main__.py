"""Prints the tables of docs/training.md."""

import argparse
from pathlib import Path

from . import optimisers, sparsity, speed, widths
from .runs import Bench


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parts = ["speed", "losses", "convergence", "optimisers", "sparsity", "widths"]
    parser.add_argument("text", type=Path, help="the text to train on")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--dojo", default="build/dojo")
    parser.add_argument("--output", type=Path, default=Path("build-bench/training"))
    parser.add_argument("--models", nargs="+", choices=speed.CASES, default=list(speed.CASES))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--steps", type=int, help="in place of each part's own")
    parser.add_argument("--loss", type=float, default=2.1, help="at which the optimisers stop")
    parser.add_argument("--width", type=int, default=256, help="of the model that is pruned")
    parser.add_argument("--megabytes", type=float, default=95, help="of the quantised model")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.dojo, options.text, options.output)
    runs = {
        "speed": lambda: speed.race(bench, options.models, options.threads),
        "losses": lambda: speed.compare_losses(bench, options.models, options.steps or 100),
        "convergence": lambda: optimisers.converge(bench, options.steps or 1000),
        "optimisers": lambda: optimisers.quantise(bench, options.loss),
        "sparsity": lambda: sparsity.prune(bench, options.width, options.steps or 2000),
        "widths": lambda: widths.compare(bench, options.megabytes),
    }
    for part in options.parts:
        runs[part]()


if __name__ == "__main__":
    main()

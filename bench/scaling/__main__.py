import argparse
import warnings
from pathlib import Path

from . import generated, kernels, measured

PARTS = ("accuracy", "speed", "samples", "kernels")


def main() -> None:
    parser = argparse.ArgumentParser("scaling", description="`dojo scale` beside Extra-P.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--functions", type=int, default=1000)
    parser.add_argument(
        "--samples", type=Path, help="a folder with relearn.txt and mpi_collectives.csv"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if "accuracy" in options.parts:
        generated.report_accuracy(options.functions)
    if "speed" in options.parts:
        generated.report_speed(options.functions)
    if "samples" in options.parts and options.samples:
        measured.report_samples(options.samples)
    if "kernels" in options.parts:
        kernels.report_kernels()


if __name__ == "__main__":
    main()

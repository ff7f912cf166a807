import argparse
from pathlib import Path

from .curves import Results, measurements_table, png, wall_time_table
from .kernels import UNSEEN
from .runs import SEARCHES, Runner


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m learning", description=__doc__)
    parser.add_argument("dojo")
    parser.add_argument("--output", type=Path, default=Path("build-bench/learning"))
    parser.add_argument("--measurements", type=int, default=300)
    parser.add_argument("--seconds", type=int, help="give equal time instead, from the expert's")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--kernels", nargs="+", choices=list(UNSEEN), default=list(UNSEEN))
    parser.add_argument("--searches", nargs="+", choices=list(SEARCHES), default=list(SEARCHES))
    parser.add_argument("--endpoint", help="without it, the language encoder is left out")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    runner = Runner(options.dojo, options.output, options.endpoint)
    limits = ["--start=plain", "--budget=2h", f"--measurements={options.measurements}"]
    if options.seconds:
        limits = [f"--budget={options.seconds}"]
    results: Results = {
        name: {kernel: [] for kernel in options.kernels}
        for name in options.searches
        if options.endpoint or SEARCHES[name].encoder != "language"
    }
    for seed in range(options.seeds):
        for kernel in options.kernels:
            for name, reports in results.items():
                reports[kernel].append(runner.search(name, kernel, seed, limits))
    if options.seconds:
        print(wall_time_table(results))
        return
    print(measurements_table(results, options.measurements))
    (options.output / "curves.png").write_bytes(png(results, options.measurements))


main()

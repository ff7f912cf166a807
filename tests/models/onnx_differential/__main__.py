"""The command line."""

import argparse
import collections
import os
import sys
import tempfile
from pathlib import Path

from .running import Drawn


def main():
    parser = argparse.ArgumentParser(prog="onnx_differential")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200, help="how many graphs")
    parser.add_argument("--first", type=int, default=0, help="the number of the first")
    parser.add_argument("--target", default="host")
    options, endings, operators = parser.parse_args(), collections.Counter(), set()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DOJO_CACHE"] = folder
        for number in range(options.first, options.first + options.count):
            drawn = Drawn(options.seed, number)
            ending = drawn.run(Path(folder), target=options.target)
            endings[ending.kind] += 1
            operators |= drawn.operators()
            if ending.kind != "same":
                print(f"graph {number}: {ending.kind}: {ending.reason}", flush=True)
            if ending.kind == "wrong":
                print(drawn.text(), flush=True)
    print(f"{dict(endings)}, over {len(operators)} operators")
    return endings["wrong"] > 0


sys.exit(main())

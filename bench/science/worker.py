"""Measures one kernel in a process of its own, and prints the result as JSON."""

import json
import sys
from pathlib import Path

import tensordojo as td

from . import backward, forward
from .checkout import Kernel


def main() -> None:
    mode, checkout, name, preset, budget, *variants = sys.argv[1:]
    kernel = Kernel(Path(checkout), name)
    try:
        if mode == "jit":
            result = forward.measure(kernel, preset, float(budget), variants)
        else:
            result = backward.measure(kernel, preset, float(budget))
    except td.Error as error:
        result = {"failure": str(error).splitlines()[0].rpartition("error: ")[2]}
    print(json.dumps(result))


if __name__ == "__main__":
    main()

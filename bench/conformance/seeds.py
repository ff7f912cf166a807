"""Writes the small models of ONNX's node tests, as seeds for the importer's fuzzer.

usage: python -m conformance.seeds DIRECTORY
"""

import sys
from pathlib import Path

import onnx

from .cases import load_cases

_MOST_BYTES = 4096


def write_seeds(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for case in load_cases():
        for name in case.constants:
            case.model.graph.initializer.append(
                onnx.numpy_helper.from_array(case.inputs[name], name)
            )
        if case.model.ByteSize() <= _MOST_BYTES:
            (directory / case.name).write_bytes(case.model.SerializeToString())


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))

"""Gives a tuner's kernel the C interface of Dojo's libraries."""

import string
from collections.abc import Sequence

from ..build import EXPORT

Shape = Sequence[int]

_SHIM = string.Template("""
#include <cstdint>
#include <vector>

$adapter

extern "C" int $export($parameters) {
  static const std::vector<std::vector<int64_t>> shapes{$shapes};
  static Kernel kernel(shapes);
  void* arrays[] = {$arrays};
  return kernel.call(arrays);
}

extern "C" const char* ${export}_error_string(int) { return "the tuner's kernel failed"; }
""")


def shim_source(adapter: str, shapes: Sequence[Shape]) -> str:
    """`adapter` is C++ for a class `Kernel`, made from the arrays' shapes, with a method `call`."""
    arrays = [f"array{index}" for index in range(len(shapes))]
    return _SHIM.substitute(
        adapter=adapter,
        export=EXPORT,
        parameters=", ".join(f"void* {array}" for array in arrays),
        shapes=", ".join(f"std::vector<int64_t>{{{', '.join(map(str, s))}}}" for s in shapes),
        arrays=", ".join(arrays),
    )

"""What MetaSchedule's worker processes run in place of two of its defaults."""

import functools
from typing import Any

import numpy as np
import tvm

Shapes = tuple[tuple[int, ...], ...]


def build(module: Any, target: Any, _constants: Any = None) -> Any:
    """The default drops the repacking of weights, as though they were constants."""
    return tvm.driver.build(module, target=target)


def random_arguments(shapes: Shapes, _device: Any, _arguments: Any, repeats: int) -> list[Any]:
    """The default gives repacked shapes, and needs `tvm.contrib.random`, which the wheel lacks."""
    return [_tensors(shapes)] * repeats


@functools.cache
def _tensors(shapes: Shapes) -> list[Any]:
    random = np.random.default_rng(0)
    return [tvm.runtime.tensor(random.standard_normal(shape, np.float32)) for shape in shapes]

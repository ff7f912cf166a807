"""The three products of training with one block-sparse matrix."""

import functools
from dataclasses import dataclass

from tensordojo._compile import compile
from tensordojo._core import Kernel

_SOURCE = """
kernel gather(dense: f32[R, C]) -> w: f32[R, C] blocks({rows}, {columns}):
    w[r, c] = dense[r, c]

kernel along_rows(x: f32[M, C], bias: f32[R], w: f32[R, C] blocks({rows}, {columns})) -> y: f32[M, R]:
    y[m, r] = sum[c](x[m, c] * w[r, c]) + bias[r]

kernel along_columns(x: f32[M, R], bias: f32[C], w: f32[R, C] blocks({rows}, {columns})) -> y: f32[M, C]:
    y[m, c] = sum[r](x[m, r] * w[r, c]) + bias[c]

kernel outer(a: f32[M, R], b: f32[M, C]) -> w: f32[R, C] blocks({rows}, {columns}):
    w[r, c] = sum[m](a[m, r] * b[m, c])
"""  # noqa: E501


@dataclass(frozen=True)
class Geometry:
    """Of a weight as it lies in memory."""

    shape: tuple[int, int]
    block: tuple[int, int]

    @property
    def grid(self) -> tuple[int, int]:
        return -(-self.shape[0] // self.block[0]), -(-self.shape[1] // self.block[1])


@functools.cache
def kernel_for(name: str, geometry: Geometry, tokens: int | None, threads: int) -> Kernel:
    """The numbers of tokens and of blocks stay open, so that a refresh builds nothing."""
    rows, columns = geometry.block
    typical = {"w_count": max(geometry.grid[0] * geometry.grid[1] // 4, 1)}
    return compile(
        _SOURCE.format(rows=rows, columns=columns),
        kernel=name,
        sizes={"R": geometry.shape[0], "C": geometry.shape[1]},
        typical=typical | ({"M": tokens} if tokens else {}),
        threads=threads,
    )

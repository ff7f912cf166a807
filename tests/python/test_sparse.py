"""Block-sparse matrices in the notation, against NumPy on the whole matrix."""

import numpy as np
import pytest

import tensordojo as td

random = np.random.default_rng(0)

FORWARD = """
kernel forward(x: f32[M, K], w: f32[N, K] blocks({}, {})) -> y: f32[M, N]:
    y[m, n] = sum[k](x[m, k] * w[n, k])
"""
TRANSPOSED = """
kernel transposed(x: f32[M, N], w: f32[N, K] blocks({}, {})) -> y: f32[M, K]:
    y[m, k] = sum[n](x[m, n] * w[n, k])
"""
OUTER = """
kernel outer(dy: f32[M, N], x: f32[M, K]) -> w: f32[N, K] blocks({}, {}):
    w[n, k] = sum[m](dy[m, n] * x[m, k])
"""


def floats(*shape):
    return random.standard_normal(shape).astype(np.float32)


class Sparse:
    """Its first block row and last block column are empty, unless they are the only ones."""

    def __init__(self, shape, block, density=0.5):
        self.shape, self.block = shape, block
        self.grid = tuple(-(-extent // side) for extent, side in zip(shape, block, strict=True))
        self.live = random.random(self.grid) < density
        self.live[: self.grid[0] > 1] = False
        self.live[:, self.grid[1] - (self.grid[1] > 2) :] = False
        mask = np.kron(self.live, np.ones(block, np.float32))[: shape[0], : shape[1]]
        self.dense = floats(*shape) * mask
        starts = np.concatenate([[0], np.cumsum(self.live.sum(1))])
        self.pattern = self.live.nonzero()[1].astype(np.int32), starts.astype(np.int32)
        self.arrays = self.blocks_of(self.dense), *self.pattern

    def blocks_of(self, matrix):
        padded = np.zeros(np.multiply(self.grid, self.block), np.float32)
        padded[: self.shape[0], : self.shape[1]] = matrix
        tiles = padded.reshape(self.grid[0], self.block[0], self.grid[1], self.block[1])
        return tiles.transpose(0, 2, 1, 3)[self.live]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("block", "fixed", "shapes"),
    [
        ((32, 32), True, [(96, 160)]),
        ((16, 8), True, [(70, 45)]),
        ((4, 6), False, [(0, 5), (3, 0), (1, 1), (8, 12), (23, 31)]),
    ],
)
def test_the_three_products(block, fixed, shapes):
    sizes = dict(zip("NK", shapes[0], strict=True)) if fixed else {}
    forward, transposed, outer = (
        td.compile(text.format(*block), sizes=sizes) for text in (FORWARD, TRANSPOSED, OUTER)
    )
    for rows, columns in shapes:
        for tokens, density in [(1, 1), (13, 0.5), (7, 0), (0, 0.5)]:
            w = Sparse((rows, columns), block, density)
            x, dy = floats(tokens, columns), floats(tokens, rows)
            out = np.full((tokens, rows), np.nan, np.float32)
            assert_close(forward(x, *w.arrays, out=out), x @ w.dense.T)
            out = np.full((tokens, columns), np.nan, np.float32)
            assert_close(transposed(dy, *w.arrays, out=out), dy @ w.dense)
            assert_close(outer(dy, x, *w.pattern), w.blocks_of(dy.T @ x))


def test_a_gated_mlp_keeps_no_gate_in_memory():
    text = """
kernel gated(x: f32[20, 64], gate: f32[96, 64] blocks(32, 32), up: f32[96, 64] blocks(32, 32)
             ) -> h: f32[20, 96]:
    g[m, n] = sum[k](x[m, k] * gate[n, k])
    u[m, n] = sum[k](x[m, k] * up[n, k])
    h[m, n] = g[m, n] / (1 + exp(-g[m, n])) * u[m, n]
"""
    gate, up, x = Sparse((96, 64), (32, 32), 0.8), Sparse((96, 64), (32, 32), 0.8), floats(20, 64)
    g = x @ gate.dense.T
    found = td.compile(text)(x, *gate.arrays, *up.arrays)
    assert_close(found, g / (1 + np.exp(-g)) * (x @ up.dense.T))
    game = td.Game(text)
    game.expert()
    assert "f32[20, 96]" not in game.program.split("\n", 1)[1]


def test_any_other_read_sees_the_whole_matrix():
    kernel = td.compile("""
        kernel total(v: f32[K]) -> s: f32:
            s = sum[k](v[k])
        kernel mixed(w: f32[10, 9] blocks(4, 2)) -> (y: f32[10, 9], top: f32, rows: f32[10]):
            y[i, j] = exp(w[i, j])
            top = sum[i, j](w[i, j] * w[i, j])
            for i in 0..10:
                rows[i] = total(w[i])
    """)
    w = Sparse((10, 9), (4, 2))
    y, top, rows = kernel(*w.arrays)
    assert_close(y, np.exp(w.dense))
    assert_close(top, (w.dense**2).sum())
    assert_close(rows, w.dense.sum(1))


def test_an_update_touches_only_the_stored_blocks():
    kernel = td.compile("""
        kernel descend(inout w: f32[10, 9] blocks(4, 2), slope: f32[10, 9]):
            w[i, j] = 0.5 * w[i, j] - slope[i, j]
    """)
    w, slope = Sparse((10, 9), (4, 2)), floats(10, 9)
    kernel(*w.arrays, slope)
    assert_close(w.arrays[0], w.blocks_of(0.5 * w.dense - slope))


def test_the_gradient_is_on_the_stored_blocks(dojo):
    with open("forward.dojo", "w") as file:
        file.write(FORWARD.format(8, 4))
    gradient = td.compile(dojo("grad forward.dojo --size N=21 --size K=18").stdout)
    w, x, dy = Sparse((21, 18), (8, 4)), floats(5, 18), floats(5, 21)
    dx, dw = gradient(x, *w.arrays, dy)
    assert_close(dx, dy @ w.dense)
    assert_close(dw, w.blocks_of(dy.T @ x))


def test_constant_blocks_are_built_in():
    w, x = Sparse((40, 24), (16, 8)), floats(9, 24)
    constants = dict(zip(["w", "w_columns", "w_starts"], w.arrays, strict=True))
    kernel = td.compile(FORWARD.format(16, 8), sizes={"N": 40, "K": 24}, constants=constants)
    assert_close(kernel(x), x @ w.dense.T)


@pytest.mark.parametrize(
    ("columns", "starts", "fault"),
    [
        ([0, 3], [0, 1, 2], "valid_columns"),
        ([-1, 0], [0, 1, 2], "valid_columns"),
        ([0, 1], [0, 1, 3], "valid_starts"),
        ([0, 1], [0, 2, 1], "valid_row_lengths"),
    ],
)
def test_a_bad_pattern_is_an_error(columns, starts, fault):
    kernel = td.compile(FORWARD.format(2, 2), sizes={"N": 4, "K": 6})
    with pytest.raises(td.Error, match=f"w.{fault}"):
        kernel(floats(1, 6), floats(2, 2, 2), np.int32(columns), np.int32(starts))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k(w: f32[N] blocks(2, 2)): pass", "1:20: error: only a parameter or result that is a"),
        ("k(w: f32[N, N] blocks(0, 2)): pass", "side is a whole number from 1 to 1024"),
        ("k(w: f32[N, N] blocks): pass", "as in blocks.32, 32."),
        ("k(): t: f32[4, 4] blocks(2, 2)", "only a parameter or result"),
        ("k(inout w: f32[4, 4] blocks(2, 2)): w[0, 1] = 1", "so it is assigned whole"),
        ("k(w: f32[4, 4] blocks(2, 2), i: i32) -> y: f32: y = w[i, 0]", "known to be in bounds"),
        ("k(w: f32[3, 3] blocks(2, 2)) -> y: f32: y = w[3, 0]", r"w\[3, 0\] is out of bounds"),
        (
            "a() -> w: f32[4, 4] blocks(2, 2): w[i, j] = 1\nkernel b() -> y: f32[4, 4]: y = a()",
            "writes the block-sparse 'w'",
        ),
    ],
)
def test_refusals(text, message):
    with pytest.raises(td.Error, match=message):
        td.compile(f"kernel {text}\n")


def test_a_block_that_is_stored_twice_is_an_error():
    kernel = td.compile(FORWARD.format(16, 16), sizes={"N": 16, "K": 48})
    x, values, starts = floats(2, 48), floats(3, 16, 16), np.int32([0, 3])
    assert np.isfinite(kernel(x, values, np.int32([2, 0, 1]), starts)).all()
    with pytest.raises(td.Error, match="stored_twice"):
        kernel(x, values, np.int32([2, 0, 2]), starts)

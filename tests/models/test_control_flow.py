"""Branches and loops on data."""

import numpy as np
import pytest

import tensordojo as td

TRUE, FALSE = np.array(True), np.array(False)


def test_a_branch_runs_only_what_its_condition_picks(shop):
    shop.save(
        """f (bool c, float[N, 24] x, int64[2] rows) => (float[N, 24] y) {
            h = Relu(x)
            z = If(c) <
                then_branch = a () => (float[N, 24] p) { p = MatMul(h, w) },
                else_branch = b () => (float[N, 24] q) {
                    picked = Gather(h, rows)
                    total = ReduceMean<axes = [0]>(picked)
                    q = Add(h, total)
                }>
            y = Mul(z, x)
        }""",
        w=shop.floats(24, 24),
    )
    x, good, bad = shop.floats(5, 24), np.array([4, 1]), np.array([99, 1])
    shop.assert_agrees({"c": TRUE, "x": x, "rows": bad}, {"c": FALSE, "x": x, "rows": good})
    with pytest.raises(td.Error, match="out of bounds"):
        td.compile("model.onnx")(FALSE, x, bad)


CACHED = """f (bool cached, float[T, 8] x, float[P, 8] past, float[M] scale) => (float[A, 8] y) {
    y = If(cached) <
        then_branch = a () => (float[A, 8] p) {
            row = Squeeze(x, first)
            scaled = Mul(row, scale)
            again = Unsqueeze(scaled, first)
            p = Concat<axis = 0>(past, again)
        },
        else_branch = b () => (float[T, 8] q) { q = Neg(x) }>
}"""


def test_branches_differ_in_their_shapes_and_in_what_they_require(shop):
    shop.save(CACHED, first=[0])
    past, many = shop.floats(3, 8), shop.floats(6, 8)
    shop.assert_agrees(
        {"cached": TRUE, "x": shop.floats(1, 8), "past": past, "scale": shop.floats(8)},
        {"cached": FALSE, "x": many, "past": past[:0], "scale": shop.floats(3)},
    )
    with pytest.raises(td.Error, match="do not meet the requirement T == 1"):
        td.compile("model.onnx")(TRUE, many, past, shop.floats(8))


def test_an_input_that_a_branch_ignores_may_have_any_shape(shop):
    shop.save(
        """f (bool cached, float[N] x, float[N] past, float[N] new) => (float[N] y) {
            y = If(cached) <then_branch = a () => (float[N] p) { p = Add(x, past) },
                            else_branch = b () => (float[N] q) { q = Sub(x, new) }>
        }"""
    )
    x = shop.floats(5)
    shop.assert_agrees(
        {"cached": TRUE, "x": x, "past": x, "new": x[:1]},
        {"cached": FALSE, "x": x, "past": x[:0], "new": -x},
    )
    with pytest.raises(td.Error, match="requirement N_if_true == N"):
        td.compile("model.onnx")(TRUE, x, x[:3], x)


def test_a_loop_ends_on_data_and_stacks_its_rows(shop):
    shop.save(
        """f (float[N] a, float[N] b, float limit) => (float[N] p, float[N] q, float[T, N] all) {
            p, q, all = Loop("", go, a, b) <
                body = step (int64 i, bool c, float[N] u, float[N] v)
                        => (bool more, float[N] u2, float[N] v2, float[N] row) {
                    u2 = Identity(v)
                    v2 = Add(u, one)
                    count = Cast<to = 1>(i)
                    row = Mul(u, count)
                    top = ReduceMax<keepdims = 0>(v2)
                    more = Less(top, limit)
                }>
        }""",
        go=True,
        one=np.float32(1),
    )
    calls = [
        {"a": shop.floats(size), "b": shop.floats(size), "limit": np.array(limit, np.float32)}
        for size, limit in ((3, -9), (20, 7), (5, 300))
    ]
    shop.assert_agrees(*calls)


GROWING = """f (int64 n, float[R, 4] x) => (float[A, 4] y) {
    y = Loop(n, "", x) <
        body = step (int64 i, bool c, float[A, 4] all) => (bool more, float[B, 4] longer) {
            mean = ReduceMean<axes = [0]>(all)
            row = MatMul(mean, w)
            longer = Concat<axis = 0>(all, row)
            more = Identity(c)
        }>
}"""


def test_what_a_loop_carries_may_grow(shop):
    shop.save(GROWING, w=shop.floats(4, 4) / 2)
    sizes = ((0, 2), (3, 1), (150, 2), (1, 400))
    shop.assert_agrees(*({"n": np.array(n), "x": shop.floats(rows, 4)} for n, rows in sizes))


def test_each_carried_tensor_has_extents_of_its_own(shop):
    shop.save(
        """f (int64 n, float[A, 3] a, float[B, 3] b) => (float[C, 3] x, float[D, 3] y) {
            x, y = Loop(n, "", a, b) <
                body = step (int64 i, bool c, float[U, 3] u, float[V, 3] v)
                        => (bool more, float[P, 3] u2, float[Q, 3] v2) {
                    u2 = Concat<axis = 0>(v, a)
                    v2 = Slice(u, one, end)
                    more = Identity(c)
                }>
        }""",
        one=[1],
        end=[2**62],
    )
    a, b = shop.floats(2, 3), shop.floats(5, 3)
    shop.assert_agrees(*({"n": np.array(n), "a": a, "b": b} for n in (0, 1, 2, 9)))


def test_a_max_extent_that_the_caller_names_is_a_limit(shop):
    shop.save(GROWING, w=shop.floats(4, 4))
    model = td.compile("model.onnx")
    assert model(8, shop.floats(2, 4), max_extent=10).shape == (10, 4)
    with pytest.raises(td.Error, match="the data need a larger max_extent"):
        model(9, shop.floats(2, 4), max_extent=10)


def test_loops_and_branches_nest(shop):
    shop.save(
        """f (int64 n, float[N] x) => (float[N] y) {
            y = Loop(n, "", x) <body = outer (int64 i, bool c, float[N] u)
                => (bool c2, float[N] u2) {
                c2 = Identity(c)
                u2 = Loop(i, "", u) <body = inner (int64 j, bool d, float[N] v)
                    => (bool d2, float[N] v2) {
                    d2 = Identity(d)
                    total = ReduceSum<keepdims = 0>(v)
                    is_large = Greater(total, three)
                    v2 = If(is_large) <
                        then_branch = a () => (float[N] p) { p = Div(v, three) },
                        else_branch = b () => (float[N] q) { size = Abs(x)
                                                             q = Add(v, size) }>
                }>
            }>
        }""",
        three=np.float32(3),
    )
    shop.assert_agrees(*({"n": np.array(n), "x": shop.floats(7)} for n in (0, 1, 6)))


def test_a_scan_goes_along_any_axis_either_way(shop):
    shop.save(
        """f (float[B, 6] h, float[B, T, 6] x, float[T] gains)
            => (float[B, 6] last, float[B, 6, T] y) {
            last, y = Scan(h, x, gains) <num_scan_inputs = 2, scan_input_axes = [1, 0],
                scan_input_directions = [1, 0], scan_output_axes = [-1],
                    scan_output_directions = [1],
                body = step (float[B, 6] s, float[B, 6] row, float gain)
                    => (float[B, 6] s2, float[B, 6] out) {
                    mixed = MatMul(s, w)
                    total = Add(mixed, row)
                    s2 = Tanh(total)
                    out = Mul(s2, gain)
                }>
        }""",
        w=shop.floats(6, 6) / 3,
    )
    calls = [
        {"h": shop.floats(b, 6), "x": shop.floats(b, t, 6), "gains": shop.floats(t)}
        for b, t in ((1, 1), (3, 200))
    ]
    shop.assert_agrees(*calls)
    assert "max_extent" not in shop.dojo("check model.onnx")
    assert shop.layers()


def test_what_cannot_be_done_with_a_branch_is_named(shop):
    shop.save(CACHED, first=[0])
    assert "cannot be written in the notation" in shop.dojo("show model.onnx", status=1)
    assert "cannot take --inout" in shop.refusal("--inout past=y")
    assert "cannot be built for a GPU" in shop.dojo(
        "build model.onnx --target cuda -o out", status=1
    )
    shop.save(
        """f (bool c, float[N, 1] x) => (float[N] y) {
            y = If(c) <then_branch = a () => (float[N] p) { p = Squeeze(x, last) },
                       else_branch = b () => (float[N, 1] q) { q = Neg(x) }>
        }""",
        last=[1],
    )
    assert "its branches give output 0 as f32[N] and as f32[N, 1]" in shop.refusal()

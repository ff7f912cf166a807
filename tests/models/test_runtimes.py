"""Corners in which Dojo must give what ONNX Runtime gives."""

import shutil

import numpy as np
import pytest

import tensordojo as td


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


NEAREST = 'mode = "nearest", coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"'
RESIZES = [
    (17, f"Resize<{NEAREST}>(x, , s)", np.float32([1, 1, 1, 1 / 3])),
    (17, f"Resize<{NEAREST}>(x, , , s)", np.int64([1, 1, 10, 62])),
    (17, 'Resize<mode = "linear">(x, , s)', np.float32([1, 1, 0.7, 0.7])),
    (10, 'Resize<mode = "nearest">(x, s)', np.float32([1, 1, 1, 0.6])),
]


@pytest.mark.parametrize("image", ["10, 30", "H, W"])
@pytest.mark.parametrize(("opset", "node", "setting"), RESIZES)
def test_resize_rounds_in_f32(shop, image, opset, node, setting):
    text = f"g (float[1, 1, {image}] x) => (float[1, 1, P, Q] y) {{ y = {node} }}"
    shop.save(text, opset, s=setting)
    shop.assert_agrees({"x": counting(1, 1, 10, 30)})


def test_half_precision_intermediates_stay_wide(shop):
    shop.save("""g (float16[1, 16] x) => (float16[1, 16] y) {
      square = Mul(x, x)
      mean = ReduceMean<axes = [1]>(square)
      root = Sqrt(mean)
      y = Div(x, root)
    }""")
    assert td.compile("model.onnx")(np.float16([[300] + [0] * 15])).tolist() == [[4] + [0] * 15]


def test_a_branch_may_reuse_the_name_of_its_if(shop):
    shop.save("""g (float[4] x) => (float[4] y) <bool c = {1}> {
      y = If(c) <then_branch = a () => (float[4] y) { y = Relu(x) },
                 else_branch = b () => (float[4] y) { y = Neg(x) }>
    }""")
    assert td.compile("model.onnx")(np.float32([-1, 2, -3, 4])).tolist() == [0, 2, 0, 4]


@pytest.mark.parametrize("name", ["f", "ex", "exp", "clock"])
def test_a_file_may_have_a_name_that_c_has_taken(shop, name):
    shop.save("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    assert td.compile(shutil.copy("model.onnx", f"{name}.onnx"))(np.float32([-1, 2]))[0] == 0


def test_a_strided_pool_on_an_open_axis(shop):
    shop.save("""g (float[1, 2, N] x) => (float[1, 2, M] y) {
      y = MaxPool<kernel_shape = [3], strides = [2]>(x)
    }""")
    shop.assert_agrees(*({"x": shop.floats(1, 2, length)} for length in (3, 4, 37)))
    with pytest.raises(td.Error, match="N"):
        td.compile("model.onnx")(shop.floats(1, 2, 2))
    shop.assert_agrees({"x": shop.floats(1, 2, 2)}, sizes={"N": 2})


def test_an_open_size_of_one_is_broadcast(shop):
    shop.save("g (float[A, B] x, float[C, D] z) => (float[P, Q] y) { y = Sub(x, z) }")
    pairs = [((1, 5), (3, 1)), ((3, 20), (3, 20)), ((4, 1), (1, 1))]
    shop.assert_agrees(*({"x": shop.floats(*x), "z": shop.floats(*z)} for x, z in pairs))
    with pytest.raises(td.Error):
        td.compile("model.onnx")(shop.floats(2, 5), shop.floats(3, 5))


def test_a_bound_of_a_slice_may_turn_negative(shop):
    text = """g (float[N] x) => (float[M] y) {
      length = Shape(x)
      start = Sub(length, three)
      y = Slice(x, start, length)
    }"""
    shop.save(text, three=np.int64([3]))
    shop.assert_agrees(*({"x": counting(length)} for length in (1, 2, 3, 9)))


def test_a_large_odd_exponent_keeps_the_sign(shop):
    shop.save("g (float[2] x, int64[2] n) => (float[2] y) { y = Pow(x, n) }")
    shop.assert_agrees({"x": np.float32([-1, -2]), "n": np.int64([16777217, 3])})


def test_an_empty_sequence_leaves_zeros(shop):
    text = """g (float[4, 2, 3] x, int32[2] lengths, float[1, 2, 5] h)
      => (float[4, 1, 2, 5] y, float[1, 2, 5] last) {
      y, last = LSTM<hidden_size = 5>(x, w, r, , lengths, h)
    }"""
    shop.save(text, w=shop.floats(1, 20, 3), r=shop.floats(1, 20, 5))
    call = {"x": shop.floats(4, 2, 3), "lengths": np.int32([0, 3]), "h": shop.floats(1, 2, 5)}
    shop.assert_agrees(call)


@pytest.mark.parametrize("opset", [23, 24])
def test_a_mask_of_one_column_means_the_same_at_any_size(shop, opset):
    shop.save(
        """g (float[1, 2, Q, 8] q, float[1, 2, K, 8] k, float[Q, 1] mask)
          => (float[1, 2, Q, 8] y) { y = Attention(q, k, k, mask) }""",
        opset,
    )
    call = {"q": shop.floats(1, 2, 3, 8), "k": shop.floats(1, 2, 5, 8), "mask": shop.floats(3, 1)}
    fixed = td.compile("model.onnx", sizes={"Q": 3, "K": 5})
    shop.assert_close(td.compile("model.onnx")(call), fixed(call))

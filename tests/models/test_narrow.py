"""Quantised models and narrow kernels: their values, and the size of their weights."""

from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnxruntime import quantization

import tensordojo as td

NETWORK = """g (float[1, 3, 18, 18] x) => (float[1, 24] y) {
  a = Conv<pads = [1, 1, 1, 1]>(x, first, bias)
  b = Relu(a)
  c = Conv<pads = [1, 1, 1, 1]>(b, second)
  d = Add(c, b)
  e = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(d)
  f = Conv<strides = [2, 2]>(e, third)
  h = GlobalAveragePool(f)
  i = Flatten(h)
  y = Gemm<transB = 1>(i, last)
}"""


class Samples(quantization.CalibrationDataReader):
    def __init__(self, shop):
        self.inputs = iter([{"x": shop.floats(1, 3, 18, 18)} for _ in range(4)])

    def get_next(self):
        return next(self.inputs, None)


def weights_bytes(shop, flags=""):
    shop.dojo(f"build model.onnx -o out {flags}")
    return Path("out/model.weights").stat().st_size


@pytest.mark.parametrize(
    ("form", "activations"), [("QDQ", "QInt8"), ("QDQ", "QUInt8"), ("QOperator", "QUInt8")]
)
def test_a_network_from_the_quantiser_stays_in_integers(shop, form, activations):
    shapes = {"first": (32, 3, 3, 3), "second": (32, 32, 3, 3), "third": (128, 32, 3, 3)}
    weights = {name: shop.floats(*shape) / 9 for name, shape in shapes.items()}
    model = shop.parse(NETWORK, bias=shop.floats(32), last=shop.floats(24, 128), **weights)
    quantization.quantize_static(
        model,
        "model.onnx",
        Samples(shop),
        quant_format=quantization.QuantFormat[form],
        activation_type=quantization.QuantType[activations],
        per_channel=True,
        reduce_range=True,  # Or ONNX Runtime's own sums would saturate.
    )
    shop.assert_agrees({"x": shop.floats(1, 3, 18, 18)}, tolerance=0.02)
    assert weights_bytes(shop, "--target avx2") < 1.1 * Path("model.onnx").stat().st_size
    assert Path("out/model.dojo").read_text().count("unit(pmaddwd)") >= 4


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize(
    ("kind", "low"), [(onnx.TensorProto.INT4, -8), (onnx.TensorProto.UINT4, 0)]
)
def test_weights_of_four_bits_stay_so(shop, rows, kind, low):
    # With AVX2 on two threads, the bands of panels divide the columns, so none is padded.
    model = shop.parse(
        f"""g (float[{rows}, 256] x) => (float[{rows}, 192] y) {{
          w = DequantizeLinear<axis = 0, block_size = 64>(codes, scales, zeros)
          y = MatMul(x, w) }}""",
        opset=21,
        scales=shop.floats(4, 192),
    )
    for name, shape in {"codes": (256, 192), "zeros": (4, 192)}.items():
        values = shop.random.integers(low, low + 16, shape).ravel()
        model.graph.initializer.append(onnx.helper.make_tensor(name, kind, shape, values))
    onnx.save(model, "model.onnx")
    shop.assert_agrees({"x": shop.floats(rows, 256)})
    assert weights_bytes(shop, "--target avx2 --threads 2") < 1.1 * (256 * 192 / 2 + 4 * 192 * 4.5)


def test_bf16_halves_the_weights_and_says_what_that_costs(shop):
    w, x = shop.floats(96, 64), shop.floats(5, 64)
    shop.save("g (float[N, 64] x) => (float[N, 96] y) { y = Gemm<transB = 1>(x, w) }", w=w)
    with pytest.warns(RuntimeWarning, match=r"rounding to bf16 moves 'y' by 0\.[12]"):
        model = td.compile("model.onnx", precision="bf16", target="portable")
    shop.assert_close(model(x), x @ w.astype(ml_dtypes.bfloat16).astype(np.float32).T)
    shop.assert_close(td.compile("model.onnx")(x), x @ w.T)
    assert weights_bytes(shop, "--precision bf16") < 0.7 * w.nbytes
    assert "bf16 or tf32" in shop.refusal("--precision f8")


def test_scales_whose_product_overflows_leave_zeros_zero(shop):
    shop.save(
        """g (uint8[2, 16] q) => (float[2, 8] y) {
          x = DequantizeLinear(q, huge)
          w = DequantizeLinear(codes, huge)
          y = MatMul(x, w) }""",
        huge=np.float32(1e30),
        codes=shop.random.integers(0, 256, (16, 8), np.uint8),
    )
    assert not td.compile("model.onnx", unchecked=True)(np.zeros((2, 16), np.uint8)).any()


def test_a_sum_that_might_overflow_stays_in_floats(shop):
    terms = 40_000
    shop.save(
        f"""g (uint8[1, {terms}] q) => (float[1, 8] y) {{
          x = DequantizeLinear(q, one)
          w = DequantizeLinear(codes, one)
          y = MatMul(x, w) }}""",
        one=np.float32(1),
        codes=np.full((terms, 8), 255, np.uint8),
    )
    found = td.compile("model.onnx")(np.full((1, terms), 255, np.uint8))
    np.testing.assert_allclose(found, 255 * 255 * terms, rtol=1e-5)


@pytest.mark.parametrize(("first", "second"), [("u8", "i8"), ("i8", "u8"), ("i16", "i16")])
def test_no_product_saturates(first, second):
    kernel = td.compile(
        f"""kernel f(a: {first}[M, K], b: {second}[K, N], z: u8) -> c: i32[M, N]:
    c[i, j] = sum[k](a[i, k] * b[k, j]) + z
"""
    )
    random = np.random.default_rng(0)
    types = {"u8": np.uint8, "i8": np.int8, "i16": np.int16}
    a, b = (
        random.choice([np.iinfo(types[name]).min, np.iinfo(types[name]).max], shape).astype(
            types[name]
        )
        for name, shape in [(first, (13, 67)), (second, (67, 35))]
    )
    np.testing.assert_array_equal(kernel(a, b, 1), a.astype(np.int32) @ b.astype(np.int32) + 1)


@pytest.mark.parametrize("body", ["kernel", "model"])
def test_a_constant_of_four_bits_is_given_in_bytes(shop, body):
    text = """kernel f(x: f32[N, 33], w: i4[33, 45]) -> y: f32[N, 45]:
    y[i, j] = sum[k](x[i, k] * f32(w[k, j]))
"""
    if body == "model":
        text += "model g(x: f32[N, 33], const w: i4[33, 45]) -> y: f32[N, 45]:\n    y = f(x, w)\n"
    x, w = shop.floats(3, 33), shop.random.integers(-8, 8, (33, 45), np.int8)
    shop.assert_close(td.compile(text, constants={"w": w})(x), x @ w)
    with pytest.raises(td.Error, match="which i4 cannot hold"):
        td.compile(text, constants={"w": w * 2})


def test_four_bits_go_in_and_out_as_bytes(shop):
    Path("f.dojo").write_text(
        """kernel f(x: i4[M, N], z: u4) -> y: u4[N, M]:
    y[i4, i] = u4(f32(x[i, i4] * 2 + z))
"""
    )
    x = shop.random.integers(-8, 8, (37, 41), np.int8)
    np.save("x.npy", x)
    shop.dojo("run f.dojo --input x=x.npy --input z=3 --output y=y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), np.clip(x.T * 2 + 3, 0, 15).astype(np.uint8))
    np.save("x.npy", x * 2)
    assert "which i4 cannot hold" in shop.dojo("run f.dojo --input x=x.npy --input z=3", status=1)

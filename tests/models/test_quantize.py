"""`dojo quantize`, whose files ONNX's checker and ONNX Runtime must take."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

# In opset 11, Softmax runs over all the axes from its own on, and axes are attributes.
MODEL = """g (float[N, 8, 6, 6] x) => (float[N, 20] y) {
  a = Conv<pads = [1, 1, 1, 1]>(x, filter)
  b = Relu(a)
  gate = Softmax<axis = 2>(b)
  c = Add(b, gate)
  d = ReduceMean<axes = [3], keepdims = 0>(c)
  e = Flatten(d)
  turned = Transpose(matrix)
  f = MatMul(e, turned)
  y = Gemm<transB = 1>(f, last)
}"""


@pytest.fixture
def original(shop):
    shapes = {"filter": (16, 8, 3, 3), "matrix": (40, 96), "last": (20, 40)}
    shop.save(MODEL, opset=11, **{name: shop.floats(*shape) / 8 for name, shape in shapes.items()})
    x = shop.floats(6, 8, 6, 6)
    np.save("x.npy", x)
    (expected,) = shop.expected(x=x)
    Path("model.onnx").rename("original.onnx")
    return x, expected


@pytest.mark.parametrize(
    ("flags", "most_error", "most_size"),
    [
        ("--weights int8", 0.02, 0.33),
        ("--weights int4", 0.25, 0.25),
        ("--weights int8 --activations int8 --calibration x.npy", 0.03, 0.35),
        ("--weights int4 --activations int4 --calibration x.npz", 0.4, 0.3),
    ],
)
def test_the_file_is_standard_small_and_close(shop, original, flags, most_error, most_size):
    x, expected = original
    np.savez_compressed("x.npz", x=x[:, None], labels=["unused"])
    report = json.loads(shop.dojo(f"quantize original.onnx {flags} -o model.onnx --json"))
    onnx.checker.check_model("model.onnx", full_check=True)
    assert Path("model.onnx").stat().st_size < most_size * Path("original.onnx").stat().st_size
    (found,) = shop.expected(x=x)
    error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
    assert 0 < error < most_error
    shop.assert_agrees({"x": x}, tolerance=most_error / 4)
    assert [layer["name"] for layer in report["layers"]] == ["a", "f", "y"]
    if "calibration" in flags:
        assert report["layers"][-1]["output_error"] == pytest.approx(error, rel=0.1)


def test_a_dead_channel_keeps_its_bias_where_a_runtime_fuses_it(shop):
    first = shop.floats(8, 8, 3, 3) / 8
    first[0] *= 1e-9
    shop.save(
        "g (float[1, 8, 6, 6] x) => (y) { a = Conv(x, first, bias) b = Relu(a) y = Conv(b, last) }",
        first=first,
        bias=np.full(8, 2, np.float32),
        last=shop.floats(8, 8, 3, 3),
    )
    x = shop.floats(1, 8, 6, 6)
    np.save("x.npy", x)
    shop.dojo("quantize model.onnx --weights int8 --activations int8 --calibration x.npy -o q.onnx")
    stored = {
        each.name: onnx.numpy_helper.to_array(each)
        for each in onnx.load("q.onnx").graph.initializer
    }
    assert (2 / (stored["x_scale"] * stored["first_scales"])).max() < 2**31


def test_a_kept_layer_stays_as_it_was(shop, original):
    assert "kept" in shop.dojo("quantize original.onnx --weights int8 --keep 'fil*' -o model.onnx")
    assert "filter" in [tensor.name for tensor in onnx.load("model.onnx").graph.initializer]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--activations int8 -o q.onnx", "--calibration"),
        ("--activations int2 -o q.onnx", "int8 or int4"),
        ("--calibration wide.npy -o q.onnx", "must be f32, and is f64"),
        ("--calibration cut.npz -o q.onnx", "cannot be read as an .npz"),
        ("--activations int8 --calibration nan.npy -o q.onnx", "on sample 0"),
        ("--activations int8 --calibration zeros.npy -o q.onnx", "0 in all the samples"),
        ("--keep nothing -o q.onnx", "matches no layer"),
        ("-o original.onnx --force", "which is the input"),
        ("-o mine.onnx", "would be lost"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(shop, original, flags, message):
    x, _ = original
    np.save("wide.npy", x.astype(np.float64))
    np.save("nan.npy", x * np.float32(np.nan))
    np.save("zeros.npy", x * 0)
    np.savez("cut.npz", x=x)
    Path("cut.npz").write_bytes(Path("cut.npz").read_bytes()[:-100])
    Path("mine.onnx").write_text("mine")
    status = 2 if "int2" in flags else 1
    assert message in shop.dojo(f"quantize original.onnx --weights int8 {flags}", status=status)
    assert not Path("q.onnx").exists()
    assert Path("mine.onnx").read_text() == "mine"

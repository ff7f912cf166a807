"""Weights with zero blocks, and the command that makes them."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

import tensordojo as td

GATED = """
g (float[M, 128] x) => (float[M, 128] y) {
  g = MatMul(x, gate)
  u = Gemm<transB = 1>(x, up, bias)
  s = Sigmoid(g)
  a = Mul(g, s)
  h = Mul(a, u)
  turned = Transpose(down)
  y = MatMul(h, turned)
}"""
LINEAR = "g (float[M, K] x) => (float[M, N] y) { y = MatMul(x, w) }"


def pruned(shop, shape, block, density=0.2):
    grid = [-(-extent // side) for extent, side in zip(shape, block, strict=True)]
    live = shop.random.random(grid) < density
    return shop.floats(*shape) * np.kron(live, np.ones(block, np.float32))[: shape[0], : shape[1]]


def save_gated(shop, make):
    shapes = {"gate": (128, 256), "up": (256, 128), "down": (128, 256)}
    shop.save(GATED, bias=shop.floats(256), **{name: make(shape) for name, shape in shapes.items()})


def built(shop, flags=""):
    """The optimised program, and the bytes of the weights."""
    shop.dojo(f"build model.onnx -o out {flags}")
    return Path("out/model.dojo").read_text(), Path("out/model.weights").stat().st_size


def initializers(path):
    model = onnx.load(path)
    onnx.checker.check_model(model)
    return {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}


def test_a_gated_mlp_stores_only_its_live_blocks_and_fuses_its_gate(shop):
    save_gated(shop, lambda shape: pruned(shop, shape, (32, 32)))
    shop.assert_agrees(*({"x": shop.floats(tokens, 128)} for tokens in (1, 5, 50)))
    program, size = built(shop)
    live = sum(np.count_nonzero(each) for each in initializers("model.onnx").values())
    assert 4 * live <= size < 4 * live + 8192
    assert program.count("kernel ") == 2
    assert program.count(", 32, 32]") == 3


@pytest.mark.parametrize(
    ("shape", "block", "found"),
    [
        ((150, 100), (8, 16), "8, 16]"),
        ((96, 640), (2, 64), "2, 64]"),
        ((250, 190), (32, 32), "32, 32]"),
    ],
)
def test_the_shape_of_the_blocks_is_found(shop, shape, block, found):
    weights = pruned(shop, shape, block)
    shop.save(LINEAR.replace("K", str(shape[0])), w=weights)
    shop.assert_agrees({"x": shop.floats(7, shape[0])})
    assert f"{found}, const w1_columns" in built(shop)[0]


def test_heads_and_pointwise_convolutions_skip_blocks_too(shop):
    text = """
    g (float[M, 64] x, float[1, 64, 5, 7] image) => (float[2, M, 32] y, float[1, 96, 5, 7] z) {
      p = MatMul(x, w)
      q = Reshape(p, heads)
      y = Transpose<perm = [1, 0, 2]>(q)
      z = Conv(image, filter)
    }"""
    filter = pruned(shop, (96, 64), (16, 16))[:, :, None, None]
    shop.save(text, w=pruned(shop, (64, 64), (16, 16)), heads=np.array([-1, 2, 32]), filter=filter)
    shop.assert_agrees({"x": shop.floats(9, 64), "image": shop.floats(1, 64, 5, 7)})
    assert built(shop)[0].count("_starts: i32") == 2


def test_scattered_zeros_stay_dense(shop):
    shop.save(LINEAR.replace("K", "64"), w=pruned(shop, (64, 64), (1, 1), 0.5))
    assert "_columns" not in built(shop)[0]


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_zero_block_does_not_hide_what_is_not_finite(shop, poison):
    weights = np.zeros((64, 64), np.float32)
    weights[32:, :32] = shop.floats(32, 32)
    shop.save(LINEAR.replace("K", "64"), w=weights)
    assert "_columns" in built(shop)[0]
    x = shop.floats(3, 64)
    x[0, 0] = x[1, 40] = poison
    np.testing.assert_allclose(td.compile("model.onnx")(x), shop.expected(x=x)[0], atol=1e-5)


def test_sparsify_keeps_the_largest_blocks_of_outputs_by_inputs(shop):
    save_gated(shop, lambda shape: shop.floats(*shape))
    shop.dojo("sparsify model.onnx --sparsity 0.75 --block 32x8 --keep-dense up -o out.onnx")
    before, after = initializers("model.onnx"), initializers("out.onnx")
    for name, (height, width) in {"gate": (8, 32), "down": (32, 8)}.items():
        tiles = before[name].reshape(128 // height, height, 256 // width, width)
        norms = (tiles.astype(float) ** 2).sum((1, 3), keepdims=True)
        expected = tiles * (norms > np.quantile(norms, 0.75))
        np.testing.assert_array_equal(after[name], expected.reshape(128, 256))
    for name in ("up", "bias"):
        np.testing.assert_array_equal(after[name], before[name])
    assert onnx.load("out.onnx").graph.node == onnx.load("model.onnx").graph.node


def test_sparsify_reports_what_changed(shop):
    save_gated(shop, lambda shape: shop.floats(*shape))
    x = shop.floats(6, 128)
    np.save("x.npy", x)
    line = "sparsify model.onnx --sparsity 0.75 --input x=x.npy -o out.onnx"
    assert "the pruned matrices are 75.0% sparse" in shop.dojo(line)
    comparison = json.loads(shop.dojo(f"{line} --json"))["comparison"]
    (before,) = shop.expected(x=x)
    Path("out.onnx").replace("model.onnx")
    change = shop.expected(x=x)[0] - before
    (output,) = comparison["outputs"]
    assert output["relative"] == pytest.approx(np.linalg.norm(change) / np.linalg.norm(before))
    assert output["largest"] == pytest.approx(np.abs(change).max(), rel=1e-4)
    assert comparison["weight_bytes"][1] < 0.3 * comparison["weight_bytes"][0]


def test_sparsify_carries_external_data_over_and_never_replaces_it(shop):
    save_gated(shop, lambda shape: shop.floats(*shape))
    before = initializers("model.onnx")
    onnx.save(
        onnx.load("model.onnx"), "big.onnx", save_as_external_data=True, location="a.onnx.data"
    )
    for name in ("big.onnx", "a.onnx"):
        refusal = shop.dojo(f"sparsify big.onnx --sparsity 0.5 -o {name}", status=1)
        assert "would lose the original weights" in refusal
    Path("far").mkdir()
    shop.dojo("sparsify big.onnx --sparsity 0.5 --only 'g*' -o far/small.onnx")
    after = initializers("far/small.onnx")
    assert np.count_nonzero(after["gate"]) == before["gate"].size // 2
    np.testing.assert_array_equal(after["down"], before["down"])


def test_sparsify_leaves_a_tied_embedding_alone(shop):
    text = """
    g (int64[M] ids) => (float[M, 64] y) {
      x = Gather(table, ids)
      y = MatMul(x, table)
    }"""
    shop.save(text, table=shop.floats(64, 64))
    refusal = shop.dojo("sparsify model.onnx --sparsity 0.5 -o out.onnx", status=1)
    assert "'table', is not used by products alone" in refusal


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--sparsity 80", 2, "a share from 0 to under 1"),
        ("--sparsity 0.5 --block 32", 2, "such as 32x32"),
        ("--sparsity 0.5 --only mlp", 1, "'mlp' matches no weight or product"),
        ("--sparsity 0.5 --block 512x512", 1, "smaller than a block"),
        ("--sparsity 0.5 --input z=x.npy", 1, "z is not an input"),
    ],
)
def test_sparsify_refuses_before_it_writes(shop, flags, status, message):
    save_gated(shop, lambda shape: shop.floats(*shape))
    assert message in shop.dojo(f"sparsify model.onnx {flags} -o out.onnx", status=status)
    assert not Path("out.onnx").exists()

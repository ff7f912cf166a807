"""The operators that ONNX Runtime's tools write, against ONNX Runtime."""

from pathlib import Path

import numpy as np
import pytest

import tensordojo as td

SCALES = {"s": np.float32(0.05), "t": np.float32(0.08), "u": np.float32(0.11)}
ZEROS = {"z": np.uint8(120), "v": np.uint8(7), "w": np.uint8(99)}


def bytes_of(shop, *shape, dtype=np.uint8):
    limits = np.iinfo(dtype)
    # ONNX Runtime saturates on larger weights, where a processor has no VNNI.
    scale = 2 if dtype == np.int8 else 1
    return shop.random.integers(limits.min // scale, limits.max // scale, shape, dtype, True)


def assert_within_a_step(shop, **inputs):
    found, (expected,) = td.compile("model.onnx")(inputs), shop.expected(**inputs)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert np.abs(found.astype(int) - expected).max() <= 1
    assert np.mean(found != expected) < 0.05


@pytest.mark.parametrize(
    "node",
    [
        "QLinearAdd(a, s, z, b, t, v, u, w)",
        "QLinearMul(a, s, z, b, s, z, u, w)",
        "QLinearSigmoid(a, s, z, s, v)",
        "QLinearLeakyRelu<alpha = 0.3>(a, s, z, t, w)",
        "QLinearGlobalAveragePool<channels_last = 1>(a, s, z, t, w)",
        "QLinearAveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(a, s, z, t, w)",
        "QLinearConcat<axis = 1>(u, w, a, s, z, b, t, v)",
        "QLinearSoftmax<axis = -1, opset = 13>(a, s, z, step, none)",
        "QLinearWhere(c, a, s, z, b, t, v, u, w)",
    ],
)
def test_an_operator_between_scales(shop, node):
    text = f"g (uint8[2, 5, 6, 7] a, uint8[2, 5, 6, 7] b) => (y) {{ y = com.microsoft.{node} }}"
    others = {"c": shop.floats(6, 7) > 0, "step": np.float32(1 / 256), "none": np.uint8(0)}
    shop.save(text, **SCALES, **ZEROS, **others)
    assert_within_a_step(shop, a=bytes_of(shop, 2, 5, 6, 7), b=bytes_of(shop, 2, 5, 6, 7))


def test_qgemm(shop):
    shop.save(
        """g (uint8[9, 35] a) => (y) {
          y = com.microsoft.QGemm<transB = 1, alpha = 0.5>(
            a, s, z, b, each, zeros, bias, u, w) }""",
        **SCALES,
        **ZEROS,
        b=bytes_of(shop, 20, 35, dtype=np.int8),
        each=np.abs(shop.floats(20)) / 200,
        zeros=np.zeros(20, np.int8),
        bias=shop.random.integers(-5000, 5000, 20, np.int32),
    )
    assert_within_a_step(shop, a=bytes_of(shop, 9, 35))


@pytest.mark.parametrize(
    "nodes",
    [
        "y = com.microsoft.DynamicQuantizeMatMul(x, b, each, zeros, bias)",
        """q, scale, zero = DynamicQuantizeLinear(x)
           y = com.microsoft.MatMulIntegerToFloat(q, b, scale, each, zero, zeros, bias)""",
    ],
)
def test_a_product_of_integers_that_gives_floats(shop, nodes):
    weights = {"b": bytes_of(shop, 33, 24), "zeros": bytes_of(shop, 24), "bias": shop.floats(24)}
    shop.save(f"g (float[2, N, 33] x) => (y) {{ {nodes} }}", each=shop.floats(24), **weights)
    shop.assert_agrees({"x": shop.floats(2, 11, 33)})


@pytest.mark.parametrize(
    ("bits", "terms", "zeros"), [(4, 96, ""), (4, 96, "zeros"), (4, 80, "zeros"), (8, 64, "zeros")]
)
def test_matmul_nbits(shop, bits, terms, zeros):
    groups = -(-terms // 32)
    shop.save(
        f"""g (float[N, {terms}] x) => (y) {{
          y = com.microsoft.MatMulNBits<K = {terms}, N = 40, bits = {bits}, block_size = 32>(
            x, b, scales, "{zeros}", "", bias) }}""",
        b=bytes_of(shop, 40, groups, 4 * bits),
        scales=shop.floats(40, groups),
        zeros=bytes_of(shop, 40, -(-groups * bits // 8)),
        bias=shop.floats(40),
    )
    shop.assert_agrees({"x": shop.floats(1, terms)}, {"x": shop.floats(50, terms)})


@pytest.mark.parametrize(
    "nodes",
    [
        'y, "", "", sum = com.microsoft.SkipLayerNormalization(x, skip, a, b, c)',
        """y, "", "", sum =
             com.microsoft.SkipSimplifiedLayerNormalization<epsilon = 0.1>(x, skip, a)""",
        "sum = com.microsoft.BiasGelu(x, a) y = SimplifiedLayerNormalization(sum, b)",
        "sum = com.microsoft.FastGelu(x, a) y = com.microsoft.QuickGelu<alpha = 1.5>(skip)",
        """sum = com.microsoft.Gelu(x)
           y = com.microsoft.FusedMatMul<transB = 1, alpha = 0.3>(x, skip)""",
    ],
)
def test_fused_norms_and_activations(shop, nodes):
    text = f"g (float[2, 5, 16] x, float[2, 5, 16] skip) => (float[] y, float[] sum) {{ {nodes} }}"
    shop.save(text, a=shop.floats(16), b=shop.floats(16), c=shop.floats(16))
    shop.assert_agrees({"x": shop.floats(2, 5, 16), "skip": shop.floats(2, 5, 16)})


def test_an_encoder_as_the_optimiser_leaves_it(shop):
    shop.save(
        """g (int32[B, T] ids, int32[B, T] kinds, int32[B, T] mask) => (float[] y, float[] z) {
          x, lengths = com.microsoft.EmbedLayerNormalization(ids, kinds, words, places, segments,
                                                             gamma, beta, mask)
          y = com.microsoft.Attention<num_heads = 2>(x, weights, bias, lengths)
          z = com.microsoft.MultiHeadAttention<num_heads = 4>(y, x, x, bias, mask) }""",
        words=shop.floats(30, 16),
        places=shop.floats(9, 16),
        segments=shop.floats(2, 16),
        gamma=shop.floats(16),
        beta=shop.floats(16),
        weights=shop.floats(16, 48) / 4,
        bias=shop.floats(48),
    )
    ids = shop.random.integers(0, 30, (2, 7), np.int32)
    mask = np.array([[1] * 7, [1] * 4 + [0] * 3], np.int32)
    shop.assert_agrees({"ids": ids, "kinds": ids % 2, "mask": mask})


def test_a_quantised_embedding(shop):
    shop.save(
        """g (int32[B, T] ids, int32[B, T] mask) => (y, lengths) {
          y, lengths = com.microsoft.QEmbedLayerNormalization(ids, "", words, places, "", gamma,
            beta, mask, s, t, "", u, s, z, v, "", w, z) }""",
        words=bytes_of(shop, 30, 16),
        places=bytes_of(shop, 9, 16),
        gamma=bytes_of(shop, 16),
        beta=bytes_of(shop, 16),
        **SCALES,
        **ZEROS,
    )
    ids = shop.random.integers(0, 30, (2, 7), np.int32)
    shop.assert_agrees({"ids": ids, "mask": np.array([[1] * 7, [1] * 4 + [0] * 3], np.int32)})


@pytest.mark.parametrize("zeros", ["", "zeros"])
def test_a_table_of_four_bits_stays_so_and_tests_its_rows(shop, zeros):
    shop.save(
        f"""g (int64[N] rows) => (y) {{
          y = com.microsoft.GatherBlockQuantized<block_size = 32>(
            table, rows, scales, "{zeros}") }}""",
        table=bytes_of(shop, 200, 32),
        scales=shop.floats(200, 2),
        zeros=bytes_of(shop, 200, 1),
    )
    shop.assert_agrees({"rows": np.array([3, 199, -1, 0])})
    with pytest.raises(td.Error, match="out of"):
        td.compile("model.onnx")(np.array([200]))
    shop.dojo("build model.onnx -o out")
    assert Path("out/model.weights").stat().st_size < 1.1 * Path("model.onnx").stat().st_size


def test_quantised_attention_with_a_past(shop):
    shop.save(
        """g (uint8[2, 3, 16] x, int32[2, 8] mask, float[2, 2, 2, 5, 8] past) => (y, present) {
          y, present = com.microsoft.QAttention<num_heads = 2, unidirectional = 1>(
            x, weights, bias, s, each, mask, z, zeros, past) }""",
        weights=bytes_of(shop, 16, 48),
        bias=shop.floats(48),
        each=shop.floats(48) / 500,
        zeros=bytes_of(shop, 48),
        s=SCALES["s"],
        z=ZEROS["z"],
    )
    mask = np.array([[1] * 8, [0] * 2 + [1] * 6], np.int32)
    past = shop.floats(2, 2, 2, 5, 8)
    shop.assert_agrees({"x": bytes_of(shop, 2, 3, 16), "mask": mask, "past": past})


@pytest.mark.parametrize("attributes", ["do_rotary = 1", "local_window_size = 3, softcap = 2.0"])
def test_group_query_attention_as_the_builder_writes_it(shop, attributes):
    angles = shop.floats(20, 8)
    shop.save(
        f"""g (float[1, T, 128] x, float[1, 2, P, 16] keys, float[1, 2, P, 16] values,
               int64[1, L] mask) => (float[] y, float[] new_keys, float[] new_values) {{
          count = ReduceSum(mask, one)
          less = Sub(count, one)
          lengths = Cast<to = 6>(less)
          shape = Shape(mask)
          length = Gather(shape, second)
          total = Cast<to = 6>(length)
          y, new_keys, new_values = com.microsoft.GroupQueryAttention<num_heads = 4,
            kv_num_heads = 2, {attributes}>(
              x, "", "", keys, values, lengths, total, cos, sin) }}""",
        one=np.array([1]),
        second=np.array(1),
        cos=np.cos(angles),
        sin=np.sin(angles),
    )

    def step(past, tokens):
        cache = {name: shop.floats(1, 2, past, 16) for name in ("keys", "values")}
        return {"x": shop.floats(1, tokens, 128), "mask": np.ones((1, past + tokens), int), **cache}

    shop.assert_agrees(step(0, 6), step(6, 1), step(7, 3))


def test_rotary_embedding(shop):
    angles = shop.floats(20, 4)
    shop.save(
        """g (float[2, 5, 24] x, int64[2, 5] places) => (y) {
          y = com.microsoft.RotaryEmbedding<interleaved = 1>(x, places, cos, sin) }""",
        cos=np.cos(angles),
        sin=np.sin(angles),
    )
    shop.assert_agrees({"x": shop.floats(2, 5, 24), "places": shop.random.integers(0, 20, (2, 5))})

"""Whole graphs: what is fused, folded and shared, and that the answers stay right."""

import numpy as np
import pytest

import tensordojo as td

ATTENTION = """
g (float[B, S, 32] x, float[B, 2, P, 16] past_k, float[B, 2, P, 16] past_v)
  => (float[B, S, 32] y, float[B, 2, T, 16] k, float[B, 2, T, 16] v) {
  qkv = MatMul(x, w)
  q1, k1, v1 = Split<axis = 2>(qkv)
  rows = Shape<end = 2>(x)
  apart = Concat<axis = 0>(rows, heads)
  q2 = Reshape(q1, apart)
  k2 = Reshape(k1, apart)
  v2 = Reshape(v1, apart)
  q = Transpose<perm = [0, 2, 1, 3]>(q2)
  k3 = Transpose<perm = [0, 2, 1, 3]>(k2)
  v3 = Transpose<perm = [0, 2, 1, 3]>(v2)
  k = Concat<axis = 2>(past_k, k3)
  v = Concat<axis = 2>(past_v, v3)
  turned = Transpose<perm = [0, 1, 3, 2]>(k)
  scaled = Mul(q, scale)
  scores = MatMul(scaled, turned)
  soft = Softmax(scores)
  lost = IsNaN(soft)
  weights = Where(lost, zero, soft)
  mixed = MatMul(weights, v)
  back = Transpose<perm = [0, 2, 1, 3]>(mixed)
  whole = Shape(x)
  y = Reshape(back, whole)
}"""


def save_attention(shop):
    scalars = {"scale": np.float32(0.05), "zero": np.float32(0)}
    shop.save(ATTENTION, w=shop.floats(32, 96), heads=np.array([-1, 16]), **scalars)


def attention_inputs(shop, batch, tokens, past):
    cache = {name: shop.floats(batch, 2, past, 16) for name in ("past_k", "past_v")}
    return {"x": shop.floats(batch, tokens, 32), **cache}


def test_decomposed_attention_is_one_kernel_at_any_size(shop):
    save_attention(shop)
    sizes = [(1, 1, 0), (1, 20, 3), (3, 5, 70)]
    shop.assert_agrees(*(attention_inputs(shop, *each) for each in sizes))
    # The projection, two concatenations, and attention.
    assert len(shop.layers()) == 4


def test_a_cache_grows_in_place(shop):
    save_attention(shop)
    step = td.compile("model.onnx", inout={"past_k": "k", "past_v": "v"})
    keys, values = np.full((2, 1, 2, 9, 16), np.nan, np.float32)
    past = attention_inputs(shop, 1, 0, 0)
    for start, end in [(0, 5), (5, 6), (6, 9)]:
        x = shop.floats(1, end - start, 32)
        y, past["past_k"], past["past_v"] = shop.expected(**{**past, "x": x})
        shop.assert_close(step(x, keys, values, P=start), y)
        shop.assert_close(keys[:, :, :end], past["past_k"])
        assert np.isnan(values[:, :, end:]).all()
    with pytest.raises(td.Error, match="capacity"):
        step(shop.floats(1, 1, 32), keys, values, P=9)


def test_attention_to_a_cache_has_a_kernel_for_one_token(shop):
    save_attention(shop)
    flags = "--inout past_k=k --inout past_v=v --typical S="
    one, many = ([layer["kernel"] for layer in shop.layers(flags + count)] for count in "19")
    assert one[:-1] == many[:-1]
    assert one[-1] != many[-1]


def test_a_state_is_overwritten_only_after_its_last_reader(shop):
    shop.save("""g (float[N] state, float[N] x) => (float[N] new, float[N] y) {
      new = Add(state, x)
      y = Mul(state, new)
    }""")
    state, x = shop.floats(9), shop.floats(9)
    new, y = shop.expected(state=state, x=x)
    shop.assert_close(td.compile("model.onnx", inout={"state": "new"})(state, x), y)
    shop.assert_close(state, new)


def test_convolution_blocks_are_fused_and_compiled_once(shop):
    nodes, weights = [], {}
    for n in range(5):
        nodes += [
            f"c{n} = Conv<pads = [1, 1, 1, 1]>(x{n}, w{n})",
            f"n{n} = BatchNormalization(c{n}, s{n}, b{n}, m{n}, v{n})",
            f"a{n} = Add(n{n}, x{n})",
            f"x{n + 1} = Relu(a{n})",
        ]
        weights |= {f"{kind}{n}": shop.floats(16) for kind in "sbm"}
        weights |= {f"w{n}": shop.floats(16, 16, 3, 3) / 12, f"v{n}": shop.floats(16) ** 2 + 1}
    body = "\n".join(nodes)
    shop.save(f"g (float[N, 16, 9, 11] x0) => (float[N, 16, 9, 11] x5) {{ {body} }}", **weights)
    shop.assert_agrees({"x0": shop.floats(1, 16, 9, 11)}, {"x0": shop.floats(3, 16, 9, 11)})
    layers = shop.layers()
    assert len(layers) == 5
    assert len({layer["kernel"] for layer in layers[1:4]}) == 1


def test_a_slice_of_positions_limits_the_length(shop):
    shop.save(
        """g (int64[B, S] tokens) => (float[B, S, 8] y) {
          length = Shape<start = 1>(tokens)
          places = Slice(table, start, length)
          words = Gather(vocabulary, tokens)
          y = Add(words, places)
        }""",
        table=shop.floats(12, 8),
        vocabulary=shop.floats(20, 8),
        start=np.array([0]),
    )
    shop.assert_agrees({"tokens": np.array([[3, 19, -1]])}, {"tokens": np.ones((2, 12), np.int64)})
    model = td.compile("model.onnx")
    with pytest.raises(td.Error, match="S <= 12"):
        model(np.ones((1, 13), np.int64))
    with pytest.raises(td.Error, match="an index is out of bounds in the layer"):
        model(np.array([[20]]))


def test_outputs_may_repeat_an_input_a_constant_or_each_other(shop):
    shop.save(
        """g (float[N] x) => (float[N] a, float[N] b, float[N] c, float[3] d) {
          a = Identity(x)
          b = Exp(x)
          c = Exp(x)
          d = Neg(w)
        }""",
        w=shop.floats(3),
    )
    shop.assert_agrees({"x": shop.floats(7)}, {"x": shop.floats(0)})


def test_local_functions_take_attributes_and_optional_inputs(shop):
    shop.save(
        """g (float[N] x) => (float[N] y) {
          t = local.Leak<slope = 0.25>(x, "")
          y = local.Leak<slope = 0.5>(t, floor)
        }
        <domain: "local", opset_import: ["" : 17]>
        Leak <slope> (x, low) => (y) {
          t = LeakyRelu<alpha: float = @slope>(x)
          y = Clip(t, low)
        }""",
        floor=np.float32(-0.1),
    )
    x = shop.floats(40)
    expected = np.maximum(np.where(x < 0, x / 8, x), np.float32(-0.1))
    shop.assert_close(td.compile("model.onnx")(x), expected)


def test_corners_of_old_opsets(shop):
    shop.save(
        """g (float[1, 6] x, float[1, 1, 17] row) => (float[1, 5] y, float[1, 1, n] pooled) {
          part = Slice<starts = [-4], ends = [1000], axes = [1]>(x)
          y = Gemm<transB = 1>(part, w, b)
          pooled = AveragePool<kernel_shape = [2], strides = [2], pads = [1, 1]>(row)
        }""",
        opset=9,
        w=shop.floats(5, 4),
        b=shop.floats(5),
    )
    shop.assert_agrees({"x": shop.floats(1, 6), "row": shop.floats(1, 1, 17)})


def test_no_window_starts_in_the_padding(shop):
    shop.save("""g (float[1, 1, 17] x) => (float[1, 1, n] y) {
      y = MaxPool<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>(x)
    }""")
    assert td.compile("model.onnx")(shop.floats(1, 1, 17)).shape == (1, 1, 9)


def test_half_precision_weights_stay_narrow(shop):
    shop.save(
        """g (float[N, 256] x) => (float[N, 128] y) {
          wide = Cast<to = 1>(w)
          y = MatMul(x, wide)
        }""",
        w=shop.floats(256, 128).astype(np.float16),
    )
    shop.assert_agrees({"x": shop.floats(7, 256)})
    weights = td.compile("model.onnx").export("out")[-1]
    assert weights.stat().st_size < 256 * 128 * 3


def test_a_dynamically_quantised_product(shop):
    shop.save(
        """g (float[N, 48] x) => (float[N, 24] y) {
          q, scale, zero = DynamicQuantizeLinear(x)
          sums = MatMulInteger(q, w, zero)
          real = Cast<to = 1>(sums)
          y = Mul(real, scale)
        }""",
        w=shop.random.integers(-60, 60, (48, 24), np.int8),
    )
    shop.assert_agrees({"x": shop.floats(5, 48)})


def test_quantised_layers_share_a_kernel_whatever_their_scales(shop):
    nodes, weights = [], {"zero": np.int8(0)}
    for n in range(6):
        nodes += [
            f"w{n} = DequantizeLinear(q{n}, s{n}, zero)",
            f"p{n} = MatMul(x{n}, w{n})",
            f"r{n} = QuantizeLinear(p{n}, t{n}, zero)",
            f"x{n + 1} = DequantizeLinear(r{n}, t{n}, zero)",
        ]
        weights[f"q{n}"] = shop.random.integers(-8, 8, (16, 16), np.int8)
        weights |= {f"s{n}": np.float32(2.0 ** (-3 - n % 2)), f"t{n}": np.float32(2.0 ** (n - 3))}
    body = "\n".join(nodes)
    shop.save(f"g (float[3, 16] x0) => (float[3, 16] x6) {{ {body} }}", **weights)
    shop.assert_agrees({"x0": np.round(shop.floats(3, 16) * 4) / 4})
    # The first takes floats, and the last gives them.
    assert len({layer["kernel"] for layer in shop.layers()[1:-1]}) == 1


def test_a_kernel_takes_constants(shop):
    text = """
        kernel dense(x: f32[N, K], w: f32[M, K], gain: f32) -> y: f32[N, M]:
            y[i, j] = gain * sum[k](x[i, k] * w[j, k])
    """
    w = shop.floats(70, 50)
    dense = td.compile(text, constants={"w": w})
    for rows in (1, 13):
        x = shop.floats(rows, 50)
        shop.assert_close(dense(x, 2.0), 2 * x @ w.T)
    dense.export("out")
    with open("out/dense.schedule") as schedule:
        assert "bake" in schedule.read()
    with pytest.raises(td.Error, match=r"w must be f32\[70, 50\], but its constant is f64"):
        td.compile(text, constants={"w": w.astype(np.float64)})


def test_tuning_a_model_keeps_its_answers(shop):
    shop.save(
        "g (float[24, 96] x) => (float[24, 80] y) { y = MatMul(x, w) }", w=shop.floats(96, 80)
    )
    shop.assert_agrees({"x": shop.floats(24, 96)}, budget=8, threads=1)


def test_only_the_layer_that_fails_its_check_gets_a_plainer_schedule(
    shop, wrap_compiler, monkeypatch
):
    text = """g (float[9, 32] x) => (float[9, 32] y) {
      [first] h = MatMul(x, w)
      t = Erf(h)
      [second] y = MatMul(t, w)
    }"""
    shop.save(text, w=shop.floats(32, 32) / 8)
    edit = r"s/([(= ])(dojo_erf_f32x[0-9]+\()([^f])/\12 * \2\3/"
    faulty = wrap_compiler(f"for a; do case $a in *.c) sed -i -E '{edit}' $a;; esac; done")
    monkeypatch.setenv("CC", faulty["CC"])
    with pytest.warns(RuntimeWarning, match="layer 'first' .* which is slower") as warned:
        shop.assert_agrees({"x": shop.floats(9, 32)})
    assert len(warned) == 1


@pytest.mark.parametrize(
    "norm",
    [
        "n = GroupNormalization<num_groups = 4>(c, scale, bias)",
        """groups = Reshape(c, grouped)
           normal = InstanceNormalization(groups, four, four)
           shape = Shape(c)
           n = Reshape(normal, shape)""",
    ],
)
def test_a_group_norm_leaves_the_channels_last(shop, norm):
    shop.save(
        f"""g (float[N, 3, H, 9] x) => (float[N, 24, H, 9] y) {{
            c = Conv<pads = [1, 1, 1, 1]>(x, first)
            {norm}
            y = Conv(n, second)
        }}""",
        opset=21,
        first=shop.floats(24, 3, 3, 3),
        second=shop.floats(24, 24, 1, 1),
        scale=shop.floats(24),
        bias=shop.floats(24),
        four=shop.floats(4),
        grouped=[0, 4, -1],
    )
    shop.assert_agrees({"x": shop.floats(2, 3, 7, 9) + 3})
    assert "play layout" in shop.dojo("show model.onnx")

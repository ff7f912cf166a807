import subprocess

import numpy as np

import tensordojo as td

NET = """
net (float[batch, 2, 6, 6] image) => (float[batch, 5] scores) {
  a = Conv<pads = [1, 1, 1, 1]>(image, filter)
  b = Tanh(a)
  c = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(b)
  d = Flatten(c)
  e = Gemm(d, matrix)
  scores = Softmax(e)
}
"""


def test_a_models_gradient_agrees_with_differences(shop):
    given = {
        "image": shop.floats(3, 2, 6, 6),
        "filter": shop.floats(4, 2, 3, 3) / 4,
        "matrix": shop.floats(36, 5) / 4,
    }
    seed = shop.floats(3, 5)

    def loss(image, **weights):
        shop.save(NET, **weights)
        return np.vdot(shop.expected(image=image)[0].astype(np.float64), seed)

    loss(**given)
    line = [shop.program, "grad", "model.onnx", "--wrt", ",".join(given)]
    gradient = td.compile(subprocess.run(line, check=True, capture_output=True, text=True).stdout)
    for (name, value), slopes in zip(given.items(), gradient(**given, d_scores=seed), strict=True):
        step = 3e-4 * shop.floats(*value.shape)
        rise = loss(**given | {name: value + step}) - loss(**given | {name: value - step})
        np.testing.assert_allclose(2 * np.vdot(slopes, step), rise, rtol=0.02)


def test_small_weights_get_slopes_and_kinks_are_pytorchs(shop):
    text = """net (float[1, 1, 4] x) => (float[1, 2] y) {
      a = Relu(x)
      b = MaxPool<kernel_shape = [2], strides = [2]>(a)
      c = Reshape(b, shape)
      y = Add(c, bias)
    }"""
    shop.save(text, bias=np.zeros(2, np.float32), shape=np.array([1, 2]))
    gradient = td.compile(shop.dojo("grad model.onnx"))
    d_x, d_bias = gradient(np.float32([[[0, 0, 3, 3]]]), np.zeros(2, "f"), np.float32([[5, 7]]))
    assert (d_x.tolist(), d_bias.tolist()) == ([[[0, 0, 7, 0]]], [5, 7])

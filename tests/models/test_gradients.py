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

"""The kernels in TVM's tensor expressions, from its own operator library where that has them."""

from collections.abc import Callable

from tvm import te, topi


def _relu_ffn(x: te.Tensor, w: te.Tensor, bias: te.Tensor) -> te.Tensor:
    batch, channels, height, width = x.shape
    c = te.reduce_axis((0, channels), "c")
    shape = (batch, w.shape[0], height, width)
    product = te.compute(shape, lambda n, k, p, q: te.sum(x[n, c, p, q] * w[k, c], c), "product")
    return topi.nn.relu(te.compute(shape, lambda n, k, p, q: product[n, k, p, q] + bias[k], "z"))


FORMS: dict[str, Callable[..., te.Tensor]] = {
    "matmul": topi.nn.matmul,
    "bmm": lambda a, b: topi.nn.batch_matmul(a, b, transpose_b=False),
    "relu_ffn": _relu_ffn,
    "conv": lambda x, w: topi.nn.conv2d_nchw(x, w, stride=1, padding=0, dilation=1),
    # The plain softmax calls libm's `expf` for each element.
    "softmax": topi.nn.fast_softmax,
    "layernorm": lambda x, gain, bias: topi.nn.layer_norm(x, gain, bias, axis=[1], epsilon=1e-5),
}

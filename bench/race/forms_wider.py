"""The wider set's kernels, as the peers' users write them."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .forms_suite import attention, attention_graphs
from .problem import Forms


def _conv_nhwc(x: Tensor, w: Tensor) -> Tensor:
    """The permuted image is PyTorch's channels-last format, so it is not copied."""
    return F.conv2d(x.permute(0, 3, 1, 2), w.permute(3, 2, 0, 1)).permute(0, 2, 3, 1).contiguous()


def _groupnorm(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    return F.group_norm(x.flatten(1, 2), len(gain), gain.flatten(), bias.flatten()).view_as(x)


def _laplacian(x: Tensor) -> Tensor:
    return x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]


def _laplacian_in_place(x: Tensor, out: Tensor) -> Tensor:
    torch.add(x[:-2, 1:-1], x[2:, 1:-1], out=out)
    return out.add_(x[1:-1, :-2]).add_(x[1:-1, 2:]).sub_(x[1:-1, 1:-1], alpha=4)


FORMS = {
    "linear_gelu": Forms(
        lambda x, w, bias: F.gelu(F.linear(x, w, bias)),
        onnx=[
            "z = Gemm<transB = 1>(x, w, bias)  y = Gelu(z)",
            "z = Gemm<transB = 1>(x, w)  y = com.microsoft.BiasGelu(z, bias)",
        ],
        weights=["w"],
    ),
    "matmul_tn": Forms(
        lambda a, b: a.T @ b,
        eager=[lambda a, b, out: torch.mm(a.T, b, out=out)],
        onnx=["y = Gemm<transA = 1>(a, b)"],
    ),
    "matvec": Forms(
        torch.mv,
        eager=[torch.mv],
        onnx=[
            "y = MatMul(a, x)",
            "row = Unsqueeze(x, axis0)  z = Gemm<transB = 1>(row, a)  y = Squeeze(z, axis0)",
        ],
    ),
    "vecmat": Forms(
        torch.matmul,
        eager=[lambda x, a, out: torch.mv(a.T, x, out=out)],
        onnx=["y = MatMul(x, a)"],
    ),
    "matmul_f64": Forms(torch.mm, eager=[torch.mm], onnx=["y = MatMul(a, b)"]),
    "transpose": Forms(
        lambda x: x.T.contiguous(),
        eager=[lambda x, out: out.copy_(x.T)],
        onnx=["y = Transpose(x)"],
    ),
    "permute": Forms(
        lambda x: x.permute(0, 2, 3, 1).contiguous(),
        eager=[lambda x, out: out.copy_(x.permute(0, 2, 3, 1))],
        onnx=["y = Transpose<perm = [0, 2, 3, 1]>(x)"],
    ),
    "column_sum": Forms(lambda x: x.sum(0), onnx=["y = ReduceSum<keepdims = 0>(x, axis0)"]),
    "full_sum": Forms(torch.sum, onnx=["y = ReduceSum<keepdims = 0>(x)"]),
    "row_argmax": Forms(
        lambda x: x.argmax(1),
        eager=[lambda x, out: x.max(1).indices],
        onnx=["y = ArgMax<axis = 1, keepdims = 0>(x)"],
    ),
    "softmax_columns": Forms(
        lambda x: x.softmax(0),
        eager=[lambda x, out: torch.softmax(x, 0, out=out)],
        onnx=["y = Softmax<axis = 0>(x)"],
    ),
    "cross_entropy": Forms(
        lambda x, label: F.cross_entropy(x, label, reduction="none"),
        onnx=[
            'y = SoftmaxCrossEntropyLoss<reduction = "none">(x, label)',
            """logs = LogSoftmax(x)  column = Unsqueeze(label, axis1)
               picked = GatherElements<axis = 1>(logs, column)
               flat = Squeeze(picked, axis1)  y = Neg(flat)""",
        ],
        index_limit="M",
    ),
    "conv_padded": Forms(
        lambda x, w: F.conv2d(x, w, padding=1),
        onnx=["y = Conv<pads = [1, 1, 1, 1]>(x, w)"],
    ),
    "conv_strided": Forms(
        lambda x, w: F.conv2d(x, w, padding=1, stride=2),
        onnx=["y = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, w)"],
    ),
    "conv_depthwise": Forms(
        lambda x, w: F.conv2d(x, w, groups=len(w)),
        onnx=["y = Conv<group = $C>(x, w)"],
    ),
    "conv_nhwc": Forms(
        _conv_nhwc,
        onnx=[
            """image = Transpose<perm = [0, 3, 1, 2]>(x)  filter = Transpose<perm = [3, 2, 0, 1]>(w)
               z = Conv(image, filter)  y = Transpose<perm = [0, 2, 3, 1]>(z)"""
        ],
    ),
    "max_pool": Forms(
        lambda x: F.max_pool2d(x, 2),
        onnx=["y = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)"],
    ),
    "attention_full": Forms(
        attention,
        onnx=[
            *attention_graphs(causal=False),
            """keys = Unsqueeze(k, axis1)  values = Unsqueeze(v, axis1)
               y = com.microsoft.MultiHeadAttention<num_heads = 1>(q, keys, values)""",
        ],
    ),
    "groupnorm": Forms(
        _groupnorm,
        onnx=[
            """last = Constant<value_ints = [2]>()
               scale = Unsqueeze(gain, last)  shift = Unsqueeze(bias, last)
               y = LayerNormalization<axis = 2>(x, scale, shift)""",
            """groups = Constant<value_ints = [$G]>()  last = Constant<value_ints = [2]>()
               ones = ConstantOfShape<value = float[1] {1}>(groups)  zeros = ConstantOfShape(groups)
               scale = Unsqueeze(gain, last)  shift = Unsqueeze(bias, last)
               z = InstanceNormalization(x, ones, zeros)
               scaled = Mul(z, scale)  y = Add(scaled, shift)""",
        ],
    ),
    "embedding": Forms(
        lambda table, token: F.embedding(token, table),
        eager=[lambda table, token, out: torch.index_select(table, 0, token, out=out)],
        onnx=["y = Gather(table, token)"],
        index_limit="V",
    ),
    "distances": Forms(torch.cdist, onnx=['y = com.microsoft.CDist<metric = "euclidean">(a, b)']),
    "laplacian": Forms(
        _laplacian,
        eager=[_laplacian_in_place],
        onnx=[
            """filter = Constant<value = float[1, 1, 3, 3] {0, 1, 0, 1, -4, 1, 0, 1, 0}>()
               front = Constant<value_ints = [0, 1]>()  image = Unsqueeze(x, front)
               z = Conv(image, filter)  y = Squeeze(z, front)"""
        ],
    ),
    "mlp": Forms(
        lambda x, w1, b1, w2, b2: F.linear(F.linear(x, w1, b1).relu_(), w2, b2),
        onnx=["z = Gemm<transB = 1>(x, w1, b1)  h = Relu(z)  y = Gemm<transB = 1>(h, w2, b2)"],
        weights=["w1", "w2"],
    ),
}

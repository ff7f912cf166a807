"""The suite's kernels, as the peers' users write them. Inputs are named as in the .dojo files."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .problem import Forms


def attention(q: Tensor, k: Tensor, v: Tensor, causal: bool = False) -> Tensor:
    """PyTorch takes its fused path only in four dimensions."""
    return F.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=causal)[0]


def attention_graphs(causal: bool) -> list[str]:
    """The standard operator and Microsoft's. With three dimensions, the heads are the batch."""
    return [
        f"""q4 = Unsqueeze(q, axis0)  k4 = Unsqueeze(k, axis0)  v4 = Unsqueeze(v, axis0)
            y4 = Attention<is_causal = {causal:d}>(q4, k4, v4)
            y = Squeeze(y4, axis0)""",
        f"y = Attention<is_causal = {causal:d}, q_num_heads = 1, kv_num_heads = 1>(q, k, v)",
        f"""y = com.microsoft.MultiHeadAttention
                <num_heads = 1, unidirectional = {causal:d}>(q, k, v)""",
    ]


def _relu_ffn_as_matmul(x: Tensor, w: Tensor, bias: Tensor, out: Tensor) -> Tensor:
    torch.bmm(w.expand(len(x), -1, -1), x.flatten(2), out=out.flatten(2))
    return out.add_(bias[:, None, None]).relu_()


def _swiglu_in_place(x: Tensor, gate: Tensor, up: Tensor, out: Tensor) -> Tensor:
    return F.silu(torch.mm(x, gate, out=out), inplace=True).mul_(x @ up)


FORMS = {
    "add": Forms(torch.add, eager=[torch.add], onnx=["y = Add(a, b)"]),
    "mul": Forms(torch.mul, eager=[torch.mul], onnx=["y = Mul(a, b)"]),
    "relu": Forms(
        torch.relu,
        eager=[lambda x, out: torch.clamp_min(x, 0, out=out)],
        onnx=["y = Relu(x)"],
    ),
    "reducemean": Forms(
        lambda x: x.mean(1),
        eager=[lambda x, out: torch.mean(x, 1, out=out)],
        onnx=["y = ReduceMean<keepdims = 0>(x, axis1)"],
    ),
    "softmax": Forms(
        lambda x: x.softmax(1),
        eager=[lambda x, out: torch.softmax(x, 1, out=out)],
        onnx=["y = Softmax<axis = 1>(x)"],
    ),
    "layernorm": Forms(
        lambda x, gain, bias: F.layer_norm(x, gain.shape, gain, bias, eps=1e-5),
        onnx=["y = LayerNormalization<epsilon = 1e-5>(x, gain, bias)"],
    ),
    "rmsnorm": Forms(
        lambda x, gain: F.rms_norm(x, gain.shape, gain, eps=1e-5),
        onnx=[
            "y = RMSNormalization<epsilon = 1e-5>(x, gain)",
            "y = SimplifiedLayerNormalization<epsilon = 1e-5, axis = -1>(x, gain)",
        ],
    ),
    "batchnorm": Forms(
        lambda x, gain, bias: F.batch_norm(x, None, None, gain, bias, training=True, eps=1e-5),
        # The running statistics that the operator insists on do not affect y.
        onnx=[
            """shape = Shape(gain)  zeros = ConstantOfShape(shape)
               y, mean, var = BatchNormalization<training_mode = 1, epsilon = 1e-5>
                   (x, gain, bias, zeros, zeros)"""
        ],
    ),
    "matmul": Forms(torch.mm, eager=[torch.mm], onnx=["y = MatMul(a, b)"]),
    "bmm": Forms(torch.bmm, eager=[torch.bmm], onnx=["y = MatMul(a, b)"]),
    "conv": Forms(F.conv2d, onnx=["y = Conv(x, w)"]),
    "relu_ffn": Forms(
        lambda x, w, bias: F.conv2d(x, w[:, :, None, None], bias).relu_(),
        eager=[_relu_ffn_as_matmul],
        onnx=[
            """pixel = Constant<value_ints = [2, 3]>()  filter = Unsqueeze(w, pixel)
               z = Conv(x, filter, bias)  y = Relu(z)"""
        ],
    ),
    "swiglu": Forms(
        lambda x, gate, up: F.silu(x @ gate) * (x @ up),
        eager=[_swiglu_in_place],
        onnx=[
            """g = MatMul(x, gate)  u = MatMul(x, up)
               s = Sigmoid(g)  silu = Mul(g, s)  y = Mul(silu, u)"""
        ],
        weights=["gate", "up"],
    ),
    "attention": Forms(
        lambda q, k, v: attention(q, k, v, causal=True),
        onnx=[
            *attention_graphs(causal=True),
            """total = Constant<value = int32 {$T}>()  one = Constant<value = int32 {1}>()
               heads = Constant<value_ints = [$H]>()  end = Sub(total, one)
               last = Expand(end, heads)
               y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1>
                   (q, k, v, , , last, total)""",
        ],
    ),
}

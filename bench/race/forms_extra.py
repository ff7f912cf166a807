"""The extra set's kernels, as the peers' users write them."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .problem import Forms

_EPSILON = 1e-5


def _rotary(x: Tensor, c: Tensor, s: Tensor) -> Tensor:
    low, high = x.chunk(2, -1)
    return x * c + torch.cat((-high, low), -1) * s


def _rotary_in_place(x: Tensor, c: Tensor, s: Tensor, out: Tensor) -> Tensor:
    half = x.shape[-1] // 2
    torch.mul(x, c, out=out)
    out[..., :half].addcmul_(x[..., half:], s[:, :half], value=-1)
    out[..., half:].addcmul_(x[..., :half], s[:, half:])
    return out


def _decode_in_steps(q: Tensor, k: Tensor, v: Tensor, out: Tensor) -> Tensor:
    scores = (q @ k.transpose(-1, -2)).mul_(q.shape[-1] ** -0.5)
    return torch.matmul(scores.softmax(-1), v, out=out)


def _neighbours(x: Tensor) -> list[Tensor]:
    inner = slice(1, -1)
    return [
        x[tuple(side if axis == moved else inner for axis in range(3))]
        for moved in range(3)
        for side in (slice(None, -2), slice(2, None))
    ]


def _heat(x: Tensor) -> Tensor:
    first, *others = _neighbours(x)
    return 0.25 * x[1:-1, 1:-1, 1:-1] + 0.125 * sum(others, first)


def _heat_in_place(x: Tensor, out: Tensor) -> Tensor:
    torch.mul(x[1:-1, 1:-1, 1:-1], 0.25, out=out)
    for neighbour in _neighbours(x):
        out.add_(neighbour, alpha=0.125)
    return out


def _heat_graph() -> str:
    def part(name: str, starts: list[int]) -> str:
        ends = [start - 2 if start < 2 else 2**31 for start in starts]
        return f"""{name}_from = Constant<value_ints = {starts}>()
                   {name}_to = Constant<value_ints = {ends}>()
                   {name} = Slice(x, {name}_from, {name}_to)\n"""

    sides = {
        f"side{moved}{start}": [start if axis == moved else 1 for axis in range(3)]
        for moved in range(3)
        for start in (0, 2)
    }
    parts = "".join(part(name, starts) for name, starts in (sides | {"centre": [1] * 3}).items())
    return f"""{parts} around = Sum({", ".join(sides)}, centre, centre)
               eighth = Constant<value = double {{0.125}}>()  y = Mul(around, eighth)"""


def _conv_filter_grad(x: Tensor, dy: Tensor) -> Tensor:
    window = [side - steps + 1 for side, steps in zip(x.shape[2:], dy.shape[2:], strict=True)]
    return torch.nn.grad.conv2d_weight(x, (dy.shape[1], x.shape[1], *window), dy)


def _layernorm_grad(x: Tensor, gain: Tensor, dy: Tensor) -> Tensor:
    variance, mean = torch.var_mean(x, 1, correction=0, keepdim=True)
    scale = torch.rsqrt(variance + _EPSILON)
    unit, g = (x - mean) * scale, dy * gain
    return (g - g.mean(1, keepdim=True) - unit * (g * unit).mean(1, keepdim=True)) * scale


def _native_layernorm_grad(x: Tensor, gain: Tensor, dy: Tensor, out: Tensor) -> Tensor:
    _, mean, scale = torch.native_layer_norm(x, gain.shape, gain, None, _EPSILON)
    backward = torch.ops.aten.native_layer_norm_backward
    return backward(dy, x, gain.shape, mean, scale, gain, None, [True, False, False])[0]


FORMS = {
    "rotary": Forms(
        _rotary,
        eager=[_rotary_in_place],
        onnx=[
            """low, high = Split<axis = 3, num_outputs = 2>(x)  negated = Neg(high)
               turned = Concat<axis = 3>(negated, low)
               along = Mul(x, c)  across = Mul(turned, s)  y = Add(along, across)"""
        ],
    ),
    "grouped_decode": Forms(
        F.scaled_dot_product_attention,
        eager=[_decode_in_steps],
        onnx=[
            "y = Attention(q, k, v)",
            """depth = Constant<value_float = $D.0>()  root = Sqrt(depth)  scaled = Div(q, root)
               scores = com.microsoft.FusedMatMul<transB = 1>(scaled, k)
               shares = Softmax(scores)  y = MatMul(shares, v)""",
        ],
    ),
    "max_pool_padded": Forms(
        lambda x: F.max_pool2d(x, 3, 2, 1),
        onnx=["y = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(x)"],
    ),
    "embedding_bag": Forms(
        lambda table, token: F.embedding(token, table).sum(1),
        eager=[lambda table, token, out: F.embedding_bag(token, table, mode="sum")],
        onnx=["rows = Gather(table, token)  y = ReduceSum<keepdims = 0>(rows, axis1)"],
        index_limit="V",
    ),
    "heat_3d": Forms(_heat, eager=[_heat_in_place], onnx=[_heat_graph()]),
    "matmul_i8": Forms(
        # On these inputs no sum nears 2**24, so f32 is exact.
        lambda a, b: (a.float() @ b.float()).int(),
        eager=[torch._int_mm],
        onnx=["y = MatMulInteger(a, b)"],
    ),
    "conv_filter_grad": Forms(
        _conv_filter_grad,
        onnx=[
            """images = Transpose<perm = [1, 0, 2, 3]>(x)
               filters = Transpose<perm = [1, 0, 2, 3]>(dy)
               z = Conv(images, filters)  y = Transpose<perm = [1, 0, 2, 3]>(z)"""
        ],
    ),
    "layernorm_grad": Forms(
        _layernorm_grad,
        eager=[_native_layernorm_grad],
        onnx=[
            """width = Shape(gain)  ones = ConstantOfShape<value = float[1] {1}>(width)
               unit, mean, scale = LayerNormalization(x, ones)  g = Mul(dy, gain)
               drift = ReduceMean(g, axis1)  along = Mul(g, unit)  tilt = ReduceMean(along, axis1)
               level = Sub(g, drift)  lean = Mul(unit, tilt)  rest = Sub(level, lean)
               y = Mul(rest, scale)"""
        ],
    ),
}

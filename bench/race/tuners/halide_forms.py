"""The kernels as Halide algorithms. Halide lists the innermost dimension first.

A form takes the sizes and the inputs, and gives the result's definition and its row-major shape.
A sum has a stage of its own, so that a schedule can keep it in registers.
"""

from collections.abc import Callable

import halide as hl

Sizes = dict[str, int]
Defined = tuple[hl.Func, list[int]]

i, j, n, k, p, q = (hl.Var(name) for name in "ijnkpq")


def _over(*extents: int) -> hl.RDom:
    return hl.RDom([hl.Range(0, extent) for extent in extents])


def _stage(name: str, indices: list[hl.Var], value: hl.Expr) -> hl.Func:
    stage = hl.Func(name)
    stage[indices] = value
    return stage


def _sum(name: str, indices: list[hl.Var], term: hl.Expr) -> hl.Func:
    total = _stage(name, indices, hl.f32(0))
    total[indices] += term
    return total


def _matmul(sizes: Sizes, a: hl.ImageParam, b: hl.ImageParam) -> Defined:
    r = _over(sizes["K"])
    product = _sum("product", [j, i], a[r.x, i] * b[j, r.x])
    return _stage("y", [j, i], product[j, i]), [sizes["M"], sizes["N"]]


def _bmm(sizes: Sizes, a: hl.ImageParam, b: hl.ImageParam) -> Defined:
    r = _over(sizes["K"])
    product = _sum("product", [j, i, n], a[r.x, i, n] * b[j, r.x, n])
    return _stage("y", [j, i, n], product[j, i, n]), [sizes[name] for name in "BMN"]


def _relu_ffn(sizes: Sizes, x: hl.ImageParam, w: hl.ImageParam, bias: hl.ImageParam) -> Defined:
    r = _over(sizes["C"])
    z = _stage("z", [q, p, k, n], bias[k])
    z[q, p, k, n] += x[q, p, r.x, n] * w[r.x, k]
    return _stage("y", [q, p, k, n], hl.max(z[q, p, k, n], 0)), [sizes[name] for name in "NKHW"]


def _conv(sizes: Sizes, x: hl.ImageParam, w: hl.ImageParam) -> Defined:
    r = _over(sizes["R"], sizes["R"], sizes["C"])
    z = _sum("z", [q, p, k, n], x[q + r.x, p + r.y, r.z, n] * w[r.x, r.y, r.z, k])
    image = [sizes[name] - sizes["R"] + 1 for name in "HW"]
    return _stage("y", [q, p, k, n], z[q, p, k, n]), [sizes["N"], sizes["K"], *image]


def _softmax(sizes: Sizes, x: hl.ImageParam) -> Defined:
    r = _over(sizes["M"])
    top = _stage("top", [i], hl.Float(32).min())
    top[i] = hl.max(top[i], x[r.x, i])
    e = _stage("e", [j, i], hl.fast_exp(x[j, i] - top[i]))
    total = _sum("total", [i], e[r.x, i])
    scale = _stage("scale", [i], 1 / total[i])
    return _stage("y", [j, i], e[j, i] * scale[i]), [sizes["N"], sizes["M"]]


def _layernorm(sizes: Sizes, x: hl.ImageParam, gain: hl.ImageParam, bias: hl.ImageParam) -> Defined:
    r = _over(sizes["M"])
    mean = _stage("mean", [i], _sum("total", [i], x[r.x, i])[i] / sizes["M"])
    deviation = x[r.x, i] - mean[i]
    squares = _sum("squares", [i], deviation * deviation)
    scale = _stage("scale", [i], 1 / hl.sqrt(squares[i] / sizes["M"] + hl.f32(1e-5)))
    value = (x[j, i] - mean[i]) * scale[i] * gain[j] + bias[j]
    return _stage("y", [j, i], value), [sizes["N"], sizes["M"]]


FORMS: dict[str, Callable[..., Defined]] = {
    "matmul": _matmul,
    "bmm": _bmm,
    "relu_ffn": _relu_ffn,
    "conv": _conv,
    "softmax": _softmax,
    "layernorm": _layernorm,
}

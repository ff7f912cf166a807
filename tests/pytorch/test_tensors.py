"""Calls on PyTorch tensors."""

import importlib.util
import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch

import tensordojo as td


def ramp(*shape):
    return torch.arange(np.prod(shape), dtype=torch.float32).reshape(shape)


@pytest.mark.parametrize("shape", [(3, 17), (0, 5)])
def test_tensors_give_tensors(axpy, shape):
    x = ramp(*shape)
    z = axpy(torch.tensor(2.0), x, x.numpy())
    assert z.data_ptr() % 64 == 0 or z.numel() == 0
    assert torch.equal(z, 3 * x)


def test_a_scalar_result_is_a_tensor(stats):
    assert torch.equal(stats(ramp(4))[0], torch.tensor(6.0))


def test_layouts_and_overlap(axpy, stats):
    x, out = ramp(5, 3).T, torch.empty(5, 3).T
    assert axpy(2, x, torch.ones(1).expand(3, 5), out=out) is out
    assert torch.equal(out, 2 * x + 1)
    x = ramp(100)
    stats(x.numpy(), out=(None, x))
    assert torch.equal(x, ramp(100).flip(0))


def test_bf16():
    kernel = td.compile("kernel f(x: bf16[N]) -> y: bf16[N]:\n    y[i] = 2 * x[i]")
    x = ramp(40).bfloat16()[::2]
    assert kernel(x).dtype == torch.bfloat16 and torch.equal(kernel(x), 2 * x)
    with pytest.raises(td.Error, match="pass bf16 as a PyTorch tensor"):
        kernel(np.zeros(3, np.uint16))


def test_a_kernel_takes_part_in_autograd():
    kernel = td.compile("""
        kernel step(x: f64[N], inout state: f64[N], rate: f64) -> (y: f64[N], top: i64):
            state[i] = tanh(state[i] + rate * x[N - 1 - i])
            y[i] = state[i] * x[i]
            top = argmax[i](x[i])
    """)

    def loss(x, start):
        state = start.clone()
        return kernel(x, state, 0.5)[0], state

    inputs = [torch.randn(5, dtype=torch.float64, requires_grad=True) for _ in range(2)]
    assert torch.autograd.gradcheck(loss, inputs)
    assert torch.autograd.gradgradcheck(loss, inputs)


def test_a_compiled_function_takes_part_in_autograd():
    x = ramp(4).requires_grad_()
    td.jit(lambda x: np.sum(x[1:] * x[:-1]))(x).backward()
    assert torch.equal(x.grad, torch.tensor([1.0, 2, 4, 2]))


def test_a_model_takes_part_in_autograd(tmp_path):
    onnx = pytest.importorskip("onnx")
    w = torch.linspace(-1, 1, 48).view(6, 8)
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["" : 17]>
        g (float[N, 6] x) => (float[N, 8] y) { t = MatMul(x, w) y = Tanh(t) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(w.numpy(), "w"))
    onnx.save(model, tmp_path / "net.onnx")
    x = (ramp(3, 6) / 20).requires_grad_()
    td.compile(tmp_path / "net.onnx")(x).square().sum().backward()
    torch.testing.assert_close(x.grad, torch.autograd.grad((x @ w).tanh().square().sum(), x)[0])


def test_a_written_model_takes_part_in_autograd():
    w = ramp(5)
    model = td.compile(
        """
        kernel times(a: f32[N], b: f32[N]) -> c: f32[N]:
            c[i] = a[i] * b[i]
        model square(x: f32[5], const w: f32[5]) -> y: f32[5]:
            h = times(x, w)
            y = times(h, x)
        """,
        constants={"w": w.numpy()},
    )
    x = ramp(5).requires_grad_()
    model(x).sum().backward()
    assert torch.equal(x.grad, 2 * w * x)


def test_autograd_sees_an_update_in_place(add_backwards):
    weights = ramp(3).requires_grad_()
    saved = ramp(3)
    loss = (weights * saved).sum()
    add_backwards(saved, ramp(3), 1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ramp(3).double(), "its dtype is torch.float64"),
        (lambda: ramp(3).cfloat(), "its dtype is torch.complex64"),
        (lambda: ramp(3).to("meta"), "on the device meta"),
        (lambda: ramp(3).to_sparse(), "not an ordinary dense tensor"),
        (lambda: ramp(3).cfloat().conj().imag, "negated view"),
        (lambda: ramp(1).expand(3), "share one place"),
    ],
)
def test_mistakes_raise_error(add_backwards, make, message):
    with pytest.raises(td.Error, match=message):
        add_backwards(make(), ramp(3), 1)


PEERS = [name for name in ["torch", "onnxruntime"] if importlib.util.find_spec(name)]


@pytest.mark.parametrize("order", list(itertools.permutations(["tensordojo", *PEERS])), ids=str)
def test_loads_beside_its_peers_in_any_order(order, tmp_path, monkeypatch):
    monkeypatch.setenv("DOJO_CACHE", str(tmp_path))  # The check must run beside them too.
    call = (
        "tensordojo.compile('kernel f(x: f32[N]) -> y: f32[N]:\\n y[i] = exp(x[i])', threads=2)"
        "(numpy.zeros(1 << 20, 'f4')).min() == 1"
    )
    uses = {"tensordojo": call, "torch": "torch.zeros(1 << 20).exp().min() == 1"}
    steps = [f"import {name}; assert {uses.get(name, name)}" for name in order * 2]
    subprocess.run([sys.executable, "-c", "\n".join(["import numpy", *steps])], check=True)

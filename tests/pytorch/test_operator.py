"""A kernel under PyTorch's tracers and transformations."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad
from torch.testing import assert_close

import tensordojo as td
from tensordojo.torch import operator

pytestmark = pytest.mark.filterwarnings("error:Dojo")


@pytest.fixture(scope="module")
def smooth():
    return td.compile("""
        kernel smooth(x: f64[N + 1, M], gain: f64) -> (y: f64[N, M], top: i64[(N + 2) // 2]):
            y[i, j] = sin(x[N - 1 - i, j] + gain * x[i + 1, j])
            top[i] = argmax[j](x[2 * i, j])
    """)


def plain_smooth(x, gain):
    return (x[:-1].flip(0) + gain * x[1:]).sin(), x[::2].argmax(1)


def doubles(*shape):
    return torch.randn(shape, dtype=torch.float64, requires_grad=True)


def test_it_passes_pytorchs_own_checks(smooth, add_backwards):
    torch.library.opcheck(operator(smooth), (doubles(5, 3), doubles()))
    torch.library.opcheck(operator(add_backwards), (torch.randn(4), torch.randn(4), 3))


@pytest.mark.parametrize("backend", ["dojo", "aot_eager"])
def test_a_whole_graph_holds_it_with_open_sizes(smooth, backend):
    def loss(function, x):
        y, top = function(x.tanh(), gain=0.5)
        return y.square().sum() + top.sum()

    compiled = torch.compile(loss, backend=backend, fullgraph=True, dynamic=True)
    for x in doubles(5, 3), doubles(8, 4):
        found, expected = compiled(smooth, x), loss(plain_smooth, x)
        assert_close(found, expected)
        assert_close(torch.autograd.grad(found, x), torch.autograd.grad(expected, x))


def test_updates_and_out_reach_the_caller_of_a_compiled_function(axpy, add_backwards):
    @torch.compile(backend="aot_eager", fullgraph=True)
    def update(a, b, out):
        add_backwards(a, b, 2)
        axpy(3, a[None], b[None], out=out)

    a, b, out = torch.zeros(3), torch.arange(3.0), torch.empty(1, 3)
    update(a, b, out)
    assert (a.tolist(), out.tolist()) == ([4, 2, 0], [[12, 7, 2]])


def test_two_kernels_of_one_name_are_not_confused():
    text = "kernel f(x: f32[N]) -> y: f32[N]:\n    y[i] = {} * x[i]"
    compiled = torch.compile(lambda kernel, x: kernel(x), backend="eager", fullgraph=True)
    assert [compiled(td.compile(text.format(n)), torch.ones(1)).item() for n in (2, 3)] == [2, 3]


def test_numpy_arrays_and_jitted_functions_work_in_a_compiled_function(stats):
    squared = td.jit(lambda x: x * x)

    @torch.compile(backend="eager")
    def both(x, array):
        return squared(x + 1), stats(array)[0]

    assert both(torch.ones(1), np.ones(3, np.float32)) == (4, 3)


def test_vmap(smooth):
    x, gains = doubles(5, 4, 3), doubles(4)
    found, expected = (torch.vmap(each, (1, 0))(x, gains) for each in (smooth, plain_smooth))
    assert_close(found, expected)
    assert_close(torch.vmap(operator(smooth), (1, 0))(x, gains), expected)
    assert torch.vmap(smooth, (1, 0))(x[:, :0], gains[:0])[0].shape == (0, 4, 3)


@pytest.mark.parametrize(
    "transform",
    [
        torch.func.jacrev,
        torch.func.jacfwd,
        torch.func.hessian,
        lambda f: torch.func.jacfwd(torch.func.jacfwd(f)),
    ],
)
def test_torch_func(smooth, transform):
    x = doubles(3, 2)
    assert_close(
        transform(lambda x: smooth(x, 2.0)[0].sum(0))(x),
        transform(lambda x: plain_smooth(x, 2.0)[0].sum(0))(x),
    )


@pytest.mark.parametrize(
    "transform", [torch.func.jacrev, torch.func.jacfwd, torch.func.functionalize]
)
def test_torch_func_in_a_compiled_function(smooth, transform):
    x = doubles(3, 2).detach()
    found, expected = (transform(lambda x, f=f: f(x, 2.0)[0]) for f in (smooth, plain_smooth))
    assert_close(found(x), expected(x))
    if transform is not torch.func.functionalize:
        assert_close(torch.compile(found, backend="aot_eager", fullgraph=True)(x), expected(x))


def test_forward_mode_in_a_compiled_function(smooth):
    def tangent(function, x):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(function(forward_ad.make_dual(x, x), 2.0)[0]).tangent

    x = doubles(3, 2).detach()
    assert_close(torch.compile(tangent, backend="aot_eager")(smooth, x), tangent(plain_smooth, x))


def test_vmap_of_the_kernel_itself_compiles(stats):
    totals, _ = torch.compile(torch.vmap(stats), backend="aot_eager", fullgraph=True)(torch.eye(2))
    assert totals.tolist() == [1, 1]


def test_forward_mode_keeps_the_tangent(smooth):
    with forward_ad.dual_level():
        x = forward_ad.make_dual(doubles(4, 2).detach(), doubles(4, 2).detach())
        found, expected = (forward_ad.unpack_dual(f(x, 2.0)[0]) for f in (smooth, plain_smooth))
        with pytest.raises(td.Error, match="would lose its tangents"):
            operator(smooth)(x, doubles().detach())
    assert_close(found.tangent, expected.tangent)


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_a_jit_trace_follows_new_inputs(smooth):
    traced = torch.jit.trace(lambda x: smooth(x, 2.0), doubles(4, 2).detach())
    x = doubles(4, 2)
    assert_close(traced(x), plain_smooth(x, 2.0))


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_runs_in_another_process(smooth, strict, tmp_path):
    class Smooth(torch.nn.Module):
        def forward(self, x):
            return smooth(x, 2.0)

    shapes = [{0: torch.export.Dim.DYNAMIC}]
    program = torch.export.export(Smooth(), (doubles(5, 3),), dynamic_shapes=shapes, strict=strict)
    x = doubles(8, 3)
    assert_close(program.module()(x), plain_smooth(x, 2.0))
    if strict:
        return
    torch.export.save(program, tmp_path / "smooth.pt2")
    smooth.export(tmp_path)
    script = """
import torch, tensordojo.torch
tensordojo.torch.operator(tensordojo.load("."))
y, top = torch.export.load("smooth.pt2").module()(torch.ones(6, 3).double())
assert y.allclose(torch.full((5, 3), 3).double().sin())"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_library_without_its_source_refuses_a_gradient(smooth, tmp_path):
    smooth.export(tmp_path)
    with pytest.raises(td.Error, match="x requires a gradient"):
        td.load(tmp_path)(doubles(3, 2), 1.0)

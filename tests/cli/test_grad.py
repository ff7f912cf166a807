from pathlib import Path

import numpy as np

STEPS = """
kernel steps(inout u: f64[N], count: size):
    for t in 0..count:
        u[i] += 0.1 * sin(u[i - 1] * u[i + 1]) for i in 1..N - 1
"""


def test_a_gradient_is_a_kernel_like_any_other(dojo):
    Path("grad.dojo").write_text(dojo("grad softmax.dojo --wrt x --value").stdout)
    x, seed = np.random.default_rng(0).random((2, 3, 7), np.float32)
    np.save("x.npy", x)
    np.save("seed.npy", seed)
    dojo("run grad.dojo --input x=x.npy --input d_y=seed.npy --output y=y.npy --output d_x=d.npy")
    y = np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(np.load("y.npy"), y, rtol=1e-5)
    expected = y * (seed - (seed * y).sum(axis=1, keepdims=True))
    np.testing.assert_allclose(np.load("d.npy"), expected, atol=1e-6)
    assert dojo("grad grad.dojo --wrt x").stdout.startswith("kernel softmax_grad_grad(")


def test_the_plan_is_printed_beside_the_kernel(dojo):
    Path("steps.dojo").write_text(STEPS)
    line = "grad steps.dojo --typical N=1000 --typical count=400 --memory 400kB"
    printed = dojo(line)
    assert "loop t: a checkpoint every" in printed.stderr
    assert printed.stdout.startswith("kernel steps_grad(u: f64[N], count: size, d_u_out: f64[N])")
    assert dojo.json(line)["workspace_bytes"] <= 400_000


def test_a_limit_that_cannot_be_met_gets_the_least_that_can(dojo):
    Path("steps.dojo").write_text(STEPS)
    line = "grad steps.dojo --size N=1000 --size count=400 --memory "
    least = dojo.error(line + "1kB").split("the least that it can take is ")[1]
    assert "checkpoint" in dojo(line + least).stderr


def test_mistakes_name_their_cause(dojo):
    assert "the float parameters of twice are x" in dojo.error("grad twice.dojo --wrt y")
    assert "needs a value for N" in dojo.error("grad twice.dojo --memory 1MB")
    assert "not an amount of memory" in dojo.error("grad twice.dojo --memory lots", status=2)

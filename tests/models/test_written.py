"""Models that are written in the notation, against NumPy."""

import json
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tensordojo as td

MEMORY = Path(__file__).parents[2] / "examples/memory.dojo"
KERNELS = """
kernel linear(x: f32[N, K], w: f32[K, M]) -> y: f32[N, M]:
    y[i, j] = sum[k](x[i, k] * w[k, j])
kernel squash(x: f32[N, M]) -> y: f32[N, M]:
    y[i, j] = tanh(x[i, j])
"""
NET = f"""{KERNELS}
model net(x: f32[N, 8], const u: f32[8, 8], const v: f32[8, 8]) -> y: f32[N, 8]:
    h = linear(x, u)
    a = squash(h)
    g = linear(a, v)
    y = squash(g)
"""
NORM = f"""{KERNELS}
kernel norm(x: f32[N, M]) -> y: f32[N, M]:
    length[i] = sum[j](abs(x[i, j]))
    y[i, j] = x[i, j] / length[i]
model m(x: f32[N, 8]) -> y: f32[N, 8]:
    a = squash(x)
    y = norm(a)
"""


@pytest.fixture
def weights(shop):
    Path("net.dojo").write_text(NET)
    arrays = {"u": shop.floats(8, 8) / 3, "v": shop.floats(8, 8) / 3}
    for name, array in arrays.items():
        np.save(name, array)
    return arrays


def net(x, u, v):
    return np.tanh(np.tanh(x @ u) @ v)


def test_entries_share_weights_and_state(shop):
    w, x, total = shop.floats(16, 16), shop.floats(3, 16), np.zeros(16, np.float32)
    model = td.compile(MEMORY, constants={"w": w})
    assert model.entries == ["encode", "observe"]
    shop.assert_close(model.entry("encode")(total, x), np.tanh(x @ w))
    model(total, x)
    shop.assert_close(model(total, x), 2 * np.tanh(x @ w).sum(0))
    shop.assert_close(total, 2 * np.tanh(x @ w).sum(0))


def test_a_c_program_calls_both_entries(shop):
    np.save("w.npy", np.eye(16, dtype=np.float32))
    shop.dojo(f"build {MEMORY} --const w=w.npy -o out")
    Path("main.c").write_text(r"""
        #include <stdio.h>
        #include "memory.h"
        int main(void) {
          memory_model *model;
          float x[16] = {0.5f}, total[16] = {1}, y[16], seen[16];
          if (memory_load("out/memory.weights", &model)) return 1;
          if (memory_encode_run(model, total, x, y, 1)) return 1;
          if (memory_observe_run(model, total, x, seen, 1)) return 1;
          memory_free(model);
          printf("%f %f", y[0], seen[0]);
        }""")
    subprocess.run(["cc", "-Wall", "-Werror", "-Iout", "main.c", "out/memory.c", "-lm"], check=True)
    found = np.array(subprocess.check_output("./a.out").split(), float)
    np.testing.assert_allclose(found, np.tanh(0.5) + np.array([0, 1]), atol=1e-5)


def test_its_text_reads_back_with_the_moves_that_decide_its_layers(shop):
    Path("m.dojo").write_text(NORM)
    shown = shop.dojo("show m.dojo")
    assert shown.endswith("    play fuse y.length\n    play fuse a\n")
    x = shop.floats(5, 8)
    for text, layers in [(shown, 1), (shown.removesuffix("    play fuse a\n"), 2)]:
        Path("m.dojo").write_text(text)
        assert shop.dojo("show m.dojo") == text
        assert len(json.loads(shop.dojo("bench m.dojo --json"))["layers"]) == layers
        a = np.tanh(x)
        shop.assert_close(td.compile(text)(x), a / np.abs(a).sum(1, keepdims=True))


SKIPPING = f"""{KERNELS}
kernel add(x: f32[N, M], z: f32[N, M]) -> y: f32[N, M]:
    y[i, j] = x[i, j] + z[i, j]
kernel add_in_loops(x: f32[N, M], z: f32[N, M]) -> y: f32[N, M]:
    for i in 0..N:
        y[i, j] = x[i, j] + z[i, j]
model m(x: f32[256, 64], w: f32[64, 64]) -> y: f32[256, 64]:
    a = squash(x)
    b = linear(a, w)
    c = linear(b, w)
    d = linear(c, w)
    y = ADD(d, a)
"""


@pytest.mark.parametrize("add", ["add", "add_in_loops"])
def test_a_tensor_that_is_computed_again_need_not_be_kept(shop, add):
    x, w = shop.floats(256, 64), shop.floats(64, 64) / 8
    workspaces = []
    for move in ("layout b 1", "recompute a y"):
        text = SKIPPING.replace("ADD", add) + f"    play {move}\n"
        Path("m.dojo").write_text(text)
        assert shop.dojo("show m.dojo").endswith(f"play {move}\n")
        shop.assert_close(td.compile(text)(x, w), np.tanh(x) @ w @ w @ w + np.tanh(x))
        workspaces.append(json.loads(shop.dojo("bench m.dojo --json"))["workspace_bytes"])
    assert workspaces[1] <= workspaces[0] - x.nbytes


def test_an_onnx_model_is_shown_as_text(shop):
    w, x = shop.floats(6, 4), shop.floats(3, 6)
    shop.save("g (float[N, 6] x) => (float[N, 4] y) { t = MatMul(x, w) y = Softmax(t) }", w=w)
    model = td.compile(shop.dojo("show model.onnx"), constants={"w": w})
    shop.assert_close(model(x), shop.expected(x=x)[0])


def test_its_gradient_is_a_model_that_shares_kernels(shop, weights):
    text = shop.dojo("grad net.dojo --wrt x,u,v")
    assert "model net_grad(" in text
    assert text.count("kernel linear_grad") == text.count("kernel squash_grad") == 1
    u, v, x, seed = weights["u"], weights["v"], shop.floats(5, 8), shop.floats(5, 8)
    a = np.tanh(x @ u)
    d_g = seed * (1 - np.tanh(a @ v) ** 2)
    d_h = d_g @ v.T * (1 - a**2)
    for found, expected in zip(
        td.compile(text)(x, u, v, seed), (d_h @ u.T, x.T @ d_h, a.T @ d_g), strict=True
    ):
        shop.assert_close(found, expected)


def test_a_second_checkpoint_needs_no_compiler(shop, weights, monkeypatch):
    td.compile(NET, constants=weights)
    monkeypatch.setenv("PATH", "nowhere")
    others, x = {"u": weights["v"], "v": -weights["u"]}, shop.floats(5, 8)
    shop.assert_close(td.compile(NET, constants=others)(x), net(x, **others))


@pytest.mark.parametrize("embeds", [False, True])
def test_it_loads_and_pickles_with_no_source_cache_or_compiler(shop, weights, monkeypatch, embeds):
    model = td.compile(NET, constants=weights, embed_weights=embeds)
    model.export("out")
    pickled = pickle.dumps(model)
    monkeypatch.setenv("PATH", "nowhere")
    monkeypatch.setenv("DOJO_CACHE", "empty")
    x = shop.floats(5, 8)
    shop.assert_close(td.load("out")(x), net(x, **weights))
    shutil.rmtree("out")
    shop.assert_close(pickle.loads(pickled)(x), net(x, **weights))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("y = squish(x)", "7:9: error: there is no kernel 'squish' in this file; did you mean"),
        ("y = squash(z)", "7:16: error: no tensor 'z' has a value here"),
        ("y = squash(x, x)", "takes 1 argument, not 2"),
        ("y[i, j] = x[i, j]", "a model has only calls of kernels"),
        ("x = squash(x)", "'x' is read only"),
        ("h = squash(x)", "nothing gives the result 'y' a value"),
        ("y: f32[2, 8] = reshape(x)", "which cannot be reshaped to f32[2, 8]"),
        ("y: f32[4, 8] = squash(x)", "write 'y = squash(...)'"),
        ("h: f32[-4, -8] = reshape(x)", "cannot be reshaped"),
        ("c: i8[2] = values(1, 300)", "300 does not fit i8"),
        ("y = squash(x)\n    play fuse y", "8:5: error:"),
        ("y = squash(x)\n    play melt y", "melt"),
    ],
)
def test_a_mistake_is_named_with_its_place(shop, line, message):
    with pytest.raises(td.Error) as error:
        td.compile(f"{KERNELS}model m(x: f32[4, 8]) -> y: f32[4, 8]:\n    {line}\n")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model m(x: f32[N, 4]) -> y: f32[N, 5]:\n y: f32[N, 5] = reshape(x)", "be reshaped"),
        ("model m(x: f32[N, 4]) -> y: f32[N, 4]:\n y = squash(x)\n play fuse z", "cannot fuse z"),
        (
            "model m(x: f32[1, 1]):\n entry a() -> y: f32[1, 1]: y = squash(x)\n"
            " entry A() -> y: f32[1, 1]: y = squash(x)",
            "8:8: error: 'A' already names an entry",
        ),
        (
            "kernel take(x: f32[N], M: size) -> y: f32[M]:\n y[i] = x[i] for i in 0..M\n"
            "model m(x: f32[2]) -> y: f32[3]:\n y = take(x, 3)",
            "but here M=3, N=2",
        ),
    ],
)
@pytest.mark.parametrize("command", ["check", "show"])
def test_a_mistake_is_found_without_a_build(shop, command, text, message):
    Path("m.dojo").write_text(f"{KERNELS}{text}\n")
    assert message in shop.dojo(f"{command} m.dojo", status=1)


def test_an_unknown_name_is_answered_with_the_entries(shop):
    assert "memory.encode" in shop.dojo(f"build {MEMORY} --kernel encod -o out", status=1)


def test_weights_stay_constant_under_a_limit_on_memory(shop):
    assert "const w" in shop.dojo(f"grad {MEMORY} --wrt x --memory 1MB --typical N=4")


def test_a_model_of_many_steps_is_right(shop):
    lines = "".join(f"    h = linear({'h' if n else 'x'}, w)\n" for n in range(301))
    text = f"{KERNELS}model deep(x: f32[N, 8], w: f32[8, 8]) -> h: f32[N, 8]:\n{lines}"
    x, shift = shop.floats(3, 8), np.roll(np.eye(8, dtype=np.float32), 1, axis=1)
    np.testing.assert_array_equal(td.compile(text)(x, shift), np.roll(x, 301, axis=1))

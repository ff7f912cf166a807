"""Each matrix unit against NumPy: on this processor, under an emulator, or in portable form.

DOJO_X86_RUNNER names a runner whose processor has all the x86 units, such as an emulator.
"""

import json
import os
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

X86_RUNNER = os.environ.get("DOJO_X86_RUNNER")
TYPES = {"u8": np.uint8, "i8": np.int8, "i16": np.int16, "bf16": ml_dtypes.bfloat16}
FLAGS = {
    "avx2+avxvnni": "avx_vnni",
    "avx512+avx512vnni": "avx512_vnni",
    "avx512+avx512bf16": "avx512_bf16",
    "avx512+amx": "amx_tile",
}


def target_flags(target):
    runner = f" --runner {X86_RUNNER}" if X86_RUNNER and target.startswith("avx") else ""
    return f"--target {target} --threads 2{runner}"


def can_run(target):
    needed = FLAGS.get(target)
    return X86_RUNNER or not needed or needed in Path("/proc/cpuinfo").read_text().split()


def build(shop, text, target, flags=""):
    """A function that runs the kernel's schedule for the target, and gives its result `y`."""
    Path("f.dojo").write_text(text)
    flags = f"{flags} {target_flags(target)}"
    shop.dojo(f"build f.dojo {flags} -o out")
    # Here, the optimised program runs the unit's portable form.
    program = f"f.dojo {flags}" if can_run(target) else "out/f.dojo"

    def run(**inputs):
        for name, array in inputs.items():
            np.save(f"{name}.npy", array)
        given = " ".join(f"--input {name}={name}.npy" for name in inputs)
        shop.dojo(f"run {program} {given} --output y=y.npy")
        return np.load("y.npy")

    return run


def drawn(shop, name, *shape):
    if name != "bf16":
        limits = np.iinfo(TYPES[name])
        return shop.random.choice([limits.min, limits.max, 1, 77], shape).astype(TYPES[name])
    return shop.floats(*shape).astype(TYPES[name])


def uses(unit):
    helper = "tile" if unit.startswith("tdp") else "unit"
    return f"dojo_{helper}_{unit}_" in next(Path("out").glob("*.c")).read_text()


@pytest.mark.parametrize(
    ("target", "unit", "first", "second"),
    [
        ("x86-64", "pmaddwd", "u8", "i8"),
        ("avx2+avxvnni", "vpdpbusd", "u8", "i8"),
        ("avx512+avx512vnni", "vpdpbusd", "u8", "i8"),
        ("avx512+avx512vnni", "vpdpwssd", "i16", "i8"),
        ("avx512+avx512bf16", "vdpbf16ps", "bf16", "bf16"),
        ("avx512+amx", "tdpbusd", "u8", "i8"),
        ("avx512+amx", "tdpbssd", "i8", "i8"),
        ("avx512+amx", "tdpbf16ps", "bf16", "bf16"),
        ("neon+dotprod", "sdot", "u8", "i8"),
        ("neon+i8mm", "usdot", "u8", "i8"),
        ("neon+bf16", "bfdot", "bf16", "bf16"),
    ],
)
def test_a_padded_convolution(shop, target, unit, first, second):
    zero = 3 if first in ("u8", "i8") else 0
    result = "f32" if first == "bf16" else "i32"
    convolve = build(
        shop,
        f"""kernel f(x: {first}[5, 19, 26], w: {second}[37, 3, 3, 26]) -> y: {result}[5, 19, 37]:
    y[p, q, f] = sum[r, s, c]((x[p + r - 1, q + s - 1, c]{f" - {zero}" if zero else ""}
        if 1 <= p + r < 6 and 1 <= q + s < 20 else 0) * w[f, r, s, c])
""",
        target,
    )
    assert uses(unit)
    x, w = drawn(shop, first, 5, 19, 26), drawn(shop, second, 37, 3, 3, 26)
    padded = np.pad(x.astype(np.float64) - zero, [(1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    expected = np.einsum("pqcrs,frsc->pqf", windows, w.astype(np.float64))
    np.testing.assert_allclose(convolve(x=x, w=w), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("unit", "first", "second", "result"),
    [("tdpbusd", "u8", "i8", "i32"), ("tdpbf16ps", "bf16", "bf16", "f32")],
)
def test_tiles_of_every_shape(shop, unit, first, second, result):
    multiply = build(
        shop,
        f"""kernel f(a: {first}[M, K], b: {second}[K, N]) -> y: {result}[M, N]:
    y[i, j] = sum[k](a[i, k] * b[k, j])
""",
        "avx512+amx",
    )
    assert uses(unit)
    for rows, terms, columns in [(1, 1, 1), (16, 64, 16), (17, 131, 49), (70, 200, 33)]:
        a, b = drawn(shop, first, rows, terms), drawn(shop, second, terms, columns)
        expected = a.astype(np.float64) @ b.astype(np.float64)
        np.testing.assert_allclose(multiply(a=a, b=b), expected, rtol=0, atol=1e-4)


PRODUCT = """kernel f(a: f32[M, K], b: f32[K, N]) -> y: f32[M, N]:
    y[i, j] = sum[k](a[i, k] * b[k, j])
"""
LARGE = "--typical M=1024 --typical K=1024 --typical N=1024"


def test_three_parts_are_as_accurate_as_the_plain_sum(shop):
    multiply = build(shop, PRODUCT, "avx512+amx", LARGE)
    assert uses("tdpbf16ps")
    a, b = shop.floats(40, 301), shop.floats(301, 37)
    exact = a.astype(np.float64) @ b.astype(np.float64)
    in_order = np.cumsum(a[:, :, None] * b, axis=1, dtype=np.float32)[:, -1]
    assert np.linalg.norm(multiply(a=a, b=b) - exact) <= np.linalg.norm(in_order - exact)
    np.testing.assert_array_equal(multiply(a=a, b=np.eye(301, dtype=np.float32)), a)

    for wild in [np.inf, np.nan, np.finfo(np.float32).max, 1e-38, 1e-42]:
        a = np.ones((3, 4), np.float32)
        a[1] = wild, 0, 0, 0
        b = np.full((4, 2), 0.5, np.float32)
        np.testing.assert_array_equal(multiply(a=a, b=b), a @ b)


@pytest.mark.parametrize("target", ["avx512+amx", "neon+bf16"])
def test_precision_rounds_a_kernels_operands(shop, target):
    Path("f.dojo").write_text(PRODUCT)
    line = f"build f.dojo --precision bf16 {target_flags(target)} -o out --json"
    assert "rounding to bf16 moves 'y' by 0." in str(json.loads(shop.dojo(line))["warnings"])
    assert "unit(" in Path("out/f.dojo").read_text()
    if can_run(target):
        a, b = shop.floats(20, 33), shop.floats(33, 18)
        found = build(shop, PRODUCT, target, "--precision bf16")(a=a, b=b)
        rounded = [each.astype(ml_dtypes.bfloat16).astype(np.float64) for each in (a, b)]
        np.testing.assert_allclose(found, rounded[0] @ rounded[1], rtol=0, atol=1e-5)


@pytest.mark.parametrize("target", ["avx512+amx", "neon+bf16"])
def test_precision_puts_attention_on_the_unit(shop, target):
    shop.save(
        """g (float[2, 21, 32] x) => (float[2, 21, 32] y) {
          q = MatMul(x, wq)
          k = Transpose<perm = [0, 2, 1]>(x)
          s = MatMul(q, k)
          t = Div(s, scale)
          p = Softmax(t)
          y = MatMul(p, x) }""",
        wq=shop.floats(32, 32) / 6,
        scale=np.float32(5.7),
    )
    flags = f"--precision bf16 {target_flags(target)}"
    shop.dojo(f"build model.onnx {flags} -o out")
    assert Path("out/model.dojo").read_text().count("unit(") == 3
    if can_run(target):
        x = shop.floats(2, 21, 32)
        np.save("x.npy", x)
        shop.dojo(f"run model.onnx {flags} --input x=x.npy --output y=y.npy")
        shop.assert_close(np.load("y.npy"), shop.expected(x=x)[0], tolerance=0.02)


@pytest.mark.parametrize(
    "body",
    [
        """    s[i, j] = sum[k](a[i, k] * b[j, k]) if j <= i else -inf
    top[i] = max[j](s[i, j])
    e[i, j] = exp(s[i, j] - top[i])
    y[i, k] = sum[j](e[i, j] * c[j, k]) / sum[j](e[i, j])""",
        """    gate[i, j] = sum[k](a[i, k] * b[j, k])
    up[i, j] = sum[k](a[i, k] * c[j, k])
    y[i, j] = tanh(gate[i, j]) * up[i, j]""",
    ],
    ids=["causal attention", "gate"],
)
def test_both_of_two_products_reach_the_tiles(shop, body):
    head = "kernel f(a: f32[40, 40], b: f32[40, 40], c: f32[40, 40]) -> y: f32[40, 40]:"
    build(shop, f"{head}\n{body}\n", "avx512+amx", "--precision bf16")
    assert Path("out/f.c").read_text().count("_tile[1024];") == 2


@pytest.mark.parametrize("target", ["avx512+amx", "neon+bf16"])
@pytest.mark.parametrize(("level", "rows", "units"), [(4, 40, 1), (1, 40, 0), (4, 1, 0)])
def test_four_bits_reach_the_unit_if_the_model_allows(shop, target, level, rows, units):
    codes = shop.random.integers(0, 256, (384, 4, 16), np.uint8)
    scales = shop.floats(384, 4)
    shop.save(
        f"""g (float[{rows}, 128] x) => (float[{rows}, 384] y) {{
          y = com.microsoft.MatMulNBits<K = 128, N = 384, bits = 4, block_size = 32,
              accuracy_level = {level}>(x, codes, scales) }}""",
        codes=codes,
        scales=scales,
    )
    shop.dojo(f"build model.onnx {target_flags(target)} -o out")
    assert Path("out/model.dojo").read_text().count("unit(") == units
    assert uses("tdpbf16ps" if "amx" in target else "bfdot") == bool(units)
    assert Path("out/model.weights").stat().st_size < 1.1 * (codes.nbytes + scales.nbytes)
    if can_run(target):
        x = shop.floats(rows, 128)
        np.save("x.npy", x)
        shop.dojo(f"run model.onnx {target_flags(target)} --input x=x.npy --output y=y.npy")
        nibbles = np.stack([codes & 15, codes >> 4], -1).reshape(384, 4, 32).astype(np.float32)
        weights = ((nibbles - 8) * scales[..., None]).reshape(384, 128)
        shop.assert_close(np.load("y.npy"), x @ weights.T, tolerance=0.01 if units else 1e-5)


def test_a_library_asks_only_for_the_extensions_that_it_uses(shop):
    Path("f.dojo").write_text("kernel f(x: f32[N]) -> y: f32[N]:\n    y[i] = 2 * x[i]\n")
    shop.dojo("build f.dojo --target avx2+avxvnni -o out")
    assert "avxvnni()" not in Path("out/f.c").read_text()


BYTES = """kernel f(a: u8[40, 64], b: i8[64, 40]) -> y: i32[40, 40]:
    y[i, j] = sum[k](a[i, k] * b[k, j])
"""
CALLER = """#include <stdio.h>
#include <string.h>
#include "f.h"
int main(void) {
  static uint8_t a[40 * 64];
  static int8_t b[64 * 40];
  static int32_t y[40 * 40];
  memset(a, 255, sizeof a);
  memset(b, -128, sizeof b);
  if (f(a, b, y) != 0) return 1;
  printf("%s %d", TARGET, y[40 * 40 - 1]);
}
"""
# Linux refuses AMX to a process whose stack for signals could not hold the registers.
SMALL_STACK = """#include <signal.h>
__attribute__((constructor(101))) static void set_small_stack(void) {
  static char memory[5000];
  sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, 0);
}
"""


def call_from_c(compiler, runner, source, flags=""):
    Path("main.c").write_text(source)
    command = f"{compiler} -O1 -static {flags} -Iout main.c out/f.c -o main && {runner} ./main"
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("processor", "chosen"),
    [("cortex-a53", "neon"), ("neoverse-n1", "neon+dotprod"), ("max", "neon+dotprod+i8mm")],
)
def test_arm_targets_share_a_library(shop, processor, chosen):
    Path("f.dojo").write_text(BYTES)
    shop.dojo("build f.dojo --target neon+dotprod,neon,neon+dotprod+i8mm --threads 1 -o out")
    source = "#define TARGET f_target()\n" + CALLER
    found = call_from_c("aarch64-linux-gnu-gcc", f"qemu-aarch64 -cpu {processor}", source)
    assert found == f"{chosen} {-128 * 255 * 64}"


@pytest.mark.parametrize("targets", ["neon+dotprod", "neon,neon+dotprod"])
def test_a_runner_without_the_extension_does_not_run_its_code(shop, targets):
    Path("f.dojo").write_text(BYTES)
    line = f"build f.dojo --target {targets} --runner 'qemu-aarch64 -cpu cortex-a53' -o out --json"
    warnings = str(json.loads(shop.dojo(line))["warnings"])
    assert "lacks the instructions of the target neon+dotprod" in warnings
    assert "plainer" not in warnings
    assert uses("sdot")


def test_precision_says_so_if_it_rounds_nothing(shop):
    Path("f.dojo").write_text(PRODUCT)
    report = shop.dojo("build f.dojo --precision bf16 --target x86-64 -o out --json")
    assert "nothing is rounded" in report


@pytest.mark.skipif(not can_run("avx512+amx"), reason="it needs AMX")
@pytest.mark.parametrize(
    ("targets", "prelude", "chosen"),
    [
        ("avx512+avx512vnni,avx512+amx", "#define TARGET f_target()\n", "avx512+amx"),
        (
            "avx512+avx512vnni,avx512+amx",
            SMALL_STACK + "#define TARGET f_target()\n",
            "avx512+avx512vnni",
        ),
        ("avx512+amx", SMALL_STACK + '#define TARGET "alone"\n', "alone"),
    ],
    ids=["granted", "refused", "refused-alone"],
)
def test_a_library_does_without_amx_if_linux_refuses_it(shop, targets, prelude, chosen):
    Path("f.dojo").write_text(BYTES)
    shop.dojo(f"build f.dojo --target {targets} --threads 1 -o out")
    assert call_from_c("cc", X86_RUNNER or "", prelude + CALLER) == f"{chosen} {-128 * 255 * 64}"


def test_a_source_bundle_chooses_among_extensions_as_it_loads(shop):
    Path("f.dojo").write_text(BYTES)
    shop.dojo("pack f.dojo --kind source --target avx2+avxvnni,avx512+amx -o bundle")
    shop.dojo("deploy bundle -o tree")
    assert '"avx2+avxvnni", "avx2"' in Path("tree/avx2/f.c").read_text()
    assert '"avx512+amx", "avx512"' in Path("tree/avx512/f.c").read_text()
    subprocess.run("cmake -S tree -B built && cmake --build built", shell=True, check=True)


def test_an_ir_bundle_takes_extensions(shop):
    Path("f.dojo").write_text(BYTES)
    shop.dojo("pack f.dojo --target neon,neon+dotprod --threads 1 -o bundle")
    report = shop.dojo("deploy bundle --target neon+dotprod --threads 1 -o deployed")
    assert "target: neon+dotprod" in report
    assert "replayed from the bundle" in report
    assert "unit(sdot)" in Path("deployed/f.dojo").read_text()

import json
import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest

from simulate.loops import CASES, PROCESSORS, simulate

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 host")
RISCV = "qemu-riscv64 -cpu rv64,v=true,vlen={},vext_spec=v1.0"


@pytest.mark.parametrize("target", ["neon", "rvv", "portable"])
def test_the_suite_runs(dojo, suite_kernel, target):
    assert dojo.json(f"build {suite_kernel} --target {target} -o out")["checked"]


def test_the_suite_runs_on_wider_riscv_vectors(dojo, suite_kernel, target_file):
    built = dojo.json(f"build {suite_kernel} --target {target_file('rvv', vector_bytes=32)} -o out")
    assert "vlen=256" in built["check"]


@on_x86
def test_the_suite_is_checked_for_avx512_with_or_without_it(dojo, suite_kernel):
    built = dojo.json(f"build {suite_kernel} --target avx512 -o out")
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        assert built["checked"]
    else:
        assert "passed in portable form" in built["warnings"][0]


@on_x86
def test_a_binary_that_cannot_run_is_built_and_reported(dojo):
    built = dojo.json(
        "build softmax.dojo --target avx512 --runner 'qemu-x86_64 -cpu Nehalem' -o out"
    )
    assert not built["checked"]
    assert "binary was not run" in built["warnings"][0]
    assert "passed in portable form" in built["warnings"][0]
    assert "zmm" in subprocess.getoutput("objdump -d out/libsoftmax.so")


def test_open_sizes_run_on_wider_registers_than_the_targets(dojo):
    built = dojo.json(f"build softmax.dojo --target rvv --runner '{RISCV.format(256)}' -o out")
    assert "vlen=256" in built["check"]


def test_a_kernel_runs_on_files_under_an_emulator(dojo):
    np.save("x.npy", np.arange(7, dtype=np.float32))
    dojo("run twice.dojo --target neon --input x=x.npy --output y=y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), 2 * np.arange(7))


CALLER = """
#include <stdio.h>
#include "twice.h"
int main(void) {
  float x[40] = {1}, y[40] = {0};
  const int code = twice(x, y, 40);
  printf("%d %s %g", code == TWICE_ERROR_PROCESSOR, twice_error_string(code), y[0]);
}
"""
REFUSED = "1 this processor lacks the instructions that the library needs 0"


@on_x86
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("target", ["avx2", "avx512"])
def test_an_older_x86_gets_an_error_code(dojo, c_program, target, compiler):
    dojo(f"build twice.dojo --target {target} -o out")
    for library in ("out/twice.c", "out/libtwice.so"):
        program = c_program(CALLER, library, compiler)
        assert subprocess.getoutput(f"qemu-x86_64 -cpu Nehalem {program}") == REFUSED


def test_a_riscv_with_no_vectors_or_narrower_ones_gets_an_error_code(dojo, c_program, target_file):
    dojo(f"build twice.dojo --target {target_file('rvv', vector_bytes=32)} -o out")
    program = c_program(CALLER, "out/libtwice.so", "riscv64-linux-gnu-gcc")

    def run(emulator):
        return subprocess.getoutput(f"{emulator} -L /usr/riscv64-linux-gnu {program}")

    assert run("qemu-riscv64 -cpu rv64") == REFUSED
    assert run(RISCV.format(128)) == REFUSED
    assert run(RISCV.format(256)) == "0 success 2"


@pytest.mark.parametrize("compiler", ["cc", "clang-19", "aarch64-linux-gnu-gcc"])
def test_portable_code_links_with_no_c_library(dojo, compiler):
    matmul = Path(__file__).parents[2] / "bench/suite/matmul.dojo"
    dojo(f"build {matmul} --target portable -o out")
    flags = "-O2 -ffreestanding -nostdlib -static -Wall -Werror -Wl,-e,matmul_with_workspace"
    subprocess.run([compiler, *flags.split(), "out/matmul.c", "-o", "image"], check=True)
    assert "matmul_with_workspace" in subprocess.getoutput("llvm-nm-19 --defined-only image")


@pytest.mark.parametrize("target", PROCESSORS)
@pytest.mark.parametrize("case", CASES)
def test_contractions_have_inner_loops_of_multiply_adds(dojo, tmp_path, case, target):
    loop = simulate(Path(dojo.program), case, target, tmp_path)
    assert loop.multiply_adds >= 7
    assert loop.spills == 0
    assert loop.share is None or loop.share >= 0.8


def test_targets_are_listed_with_what_was_detected(dojo):
    listed = {target["name"]: target for target in dojo.json("targets")["targets"]}
    assert list(listed) == [
        "host",
        "x86-64",
        "avx2",
        "avx512",
        "neon",
        "rvv",
        "portable",
        "cuda",
        "opencl",
    ]
    assert listed["host"]["runs"]
    assert listed["rvv"]["emulated"]
    assert "This machine" in dojo("targets").stdout


def test_a_printed_target_is_a_file_that_shapes_the_tile(dojo):
    matmul = (
        f"{Path(__file__).parents[2]}/bench/suite/matmul.dojo --size M=96 --size K=64 --size N=96"
    )
    fields = json.loads(dojo("targets portable").stdout)
    moves = []
    for registers in (8, 32):
        Path("mine.json").write_text(json.dumps(fields | {"vector_registers": registers}))
        built = dojo.json(f"build {matmul} --target mine.json -o out")
        assert built["target"] == "mine"
        moves.append(built["moves"])
    assert moves[0] != moves[1]


@pytest.mark.parametrize(("base", "cost"), [("neon", "store"), ("cuda", "memory_latency")])
def test_a_target_file_changes_only_the_costs_that_it_names(dojo, target_file, base, cost):
    usual = json.loads(dojo(f"targets {base}").stdout)
    mine = json.loads(dojo(f"targets {target_file(base, costs={cost: 2.5})}").stdout)
    assert mine == usual | {"costs": {cost: 2.5}}


def test_threads_that_are_slow_to_wake_are_left_asleep(dojo, target_file):
    Path("k.dojo").write_text("kernel k(x: f32[512, 256]) -> y: f32[512, 256]:\n y[i, j] = x[i, j]")
    for cycles, has_threads in [(1000, True), (1_000_000, False)]:
        target = target_file("portable", threads=2, costs={"waking_threads": cycles})
        moves = dojo.json(f"build k.dojo --target {target} -o out")["moves"]
        assert any(move.startswith("parallel") for move in moves) == has_threads


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is not JSON"),
        ('{"version": 2, "base": "neon"}', 'reads "version": 1, and the file has 2'),
        ('{"version": 1, "base": "sparc"}', "must be a built-in target"),
        ('{"version": 1, "base": "neon", "vector_bytes": 32}', "vector_bytes is always 16"),
        ('{"version": 1, "base": "rvv", "vector_bytes": 24}', "must be a power of two"),
        ('{"version": 1, "base": "cuda", "l1_bytes": 4096}', "there is no field 'l1_bytes'"),
        ('{"version": 1, "base": "neon", "runner": "ssh board"}', "runner must be a list of words"),
        ('{"version": 1, "base": "neon", "costs": {"stor": 2}}', "stor"),
        ('{"version": 1, "base": "neon", "costs": {"store": -1}}', "store"),
    ],
)
def test_a_bad_target_file_is_named_with_its_fault(dojo, text, message):
    Path("bad.json").write_text(text)
    error = dojo.error("build twice.dojo --target bad.json -o out")
    assert "bad.json" in error
    assert message in error


@pytest.mark.parametrize(
    ("source", "to"), [("f32", "i32"), ("f32", "u8"), ("f32", "i64"), ("f64", "i32")]
)
def test_floats_become_integers_on_riscv(dojo, source, to):
    Path("cast.dojo").write_text(
        f"kernel cast(x: {source}[N]) -> y: {to}[N]:\n    y[i] = {to}(9 * x[i])\n"
    )
    assert dojo.json("build cast.dojo --target rvv -o out")["checked"]


@on_x86
def test_a_compiler_for_another_architecture_is_noticed(dojo, target_file):
    wrong = target_file("neon", compiler=["gcc"])
    assert "makes code for x86_64" in dojo.error(f"build twice.dojo --target {wrong} -o out")
    foreign = target_file("portable", compiler=["aarch64-linux-gnu-gcc"])
    assert (
        "needs a --runner"
        in dojo.json(f"build twice.dojo --target {foreign} -o out")["warnings"][0]
    )

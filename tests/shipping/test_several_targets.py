"""One library with code for several x86 targets, and its Fortran module."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tensordojo as td

ALL = "--target x86-64,avx2,avx512"
TAKE = """kernel take(x: f32[N], at: i32[M], scale: f32) -> y: f32[M]:
    t[i] = exp(x[i])
    y[j] = scale * t[at[j]]
"""
TAKE_MAIN = r"""
#include <stdio.h>
#include "take.h"
int main(void) {
  float x[40] = {0}, y[2] = {0};
  int32_t good[2] = {39, 0}, bad[2] = {0, 40};
  printf("%s\n", take_target());
  printf("%s\n", take_error_string(take(x, good, 3, y, 40, 2)));
  printf("%g\n", y[0]);
  printf("%s\n", take_error_string(take(x, bad, 3, y, 40, 2)));
  printf("%s\n", take_error_string(take_with_workspace(x, good, 3, y, 40, 2, NULL)));
  printf("%s\n", take_error_string(take(x, good, 3, y, -1, 2)));
}
"""
DENSE = """kernel dense(x: f32[M, K], w: f32[N, K]) -> y: f32[M, N]:
    y[m, n] = sum[k](x[m, k] * w[n, k])
"""
DENSE_MAIN = """program main
  use dense_module
  implicit none
  type(c_ptr) :: model
  real(c_float) :: x(24, 1) = 1, y(40, 1)
  if (dense_load("out/dense.weights" // c_null_char, model) /= 0) error stop
  if (dense_run(model, x, y, 1_c_int64_t) /= 0) error stop
  call dense_free(model)
  print *, y
end program
"""


def shell(line):
    done = subprocess.run(line.split(), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def on(processor, program):
    return shell(f"qemu-x86_64 -cpu {processor} {program}").splitlines()


@pytest.fixture
def take(dojo):
    Path("take.dojo").write_text(TAKE)
    Path("main.c").write_text(TAKE_MAIN)
    return dojo


@pytest.mark.parametrize("compiler", ["gcc -fopenmp", "clang-19"])
def test_each_processor_gets_its_code_and_the_same_errors(take, compiler):
    take(f"build take.dojo {ALL} -o out")
    shell(f"{compiler} -std=c11 -O2 -Wall -Wextra -Werror -Iout main.c out/take.c -o main -lm")
    for processor, target in {
        "Nehalem": "x86-64",
        "Haswell": "avx2",
        "Haswell,-f16c": "x86-64",
    }.items():
        assert on(processor, "./main") == [
            target,
            "success",
            "3",
            "a subscript of t is out of bounds",
            "the workspace is null",
            "the size N is negative",
        ]
    flags = Path("/proc/cpuinfo").read_text().split()
    assert (shell("./main").split()[0] == "avx512") == ("avx512vl" in flags)


def test_a_processor_that_suits_none_is_an_error(take):
    take("build take.dojo --target avx512,avx2 -o out")
    shell(f"cc -Iout main.c {os.getcwd()}/out/libtake.so -o main")
    assert on("Nehalem", "./main")[:2] == [
        "none",
        "this processor lacks the instructions that the library needs",
    ]


def test_each_target_has_the_schedule_of_its_own_build(dojo):
    dojo(f"build softmax.dojo {ALL} -o all")
    for target, suffix in {"x86-64": "sse2", "avx2": "avx2"}.items():
        dojo(f"build softmax.dojo --target {target} -o one")
        alone = Path("one/softmax.dojo").read_text().split("kernel softmax")[1]
        assert f"kernel softmax_{suffix}{alone}" in Path("all/softmax.dojo").read_text()


def test_the_targets_of_a_model_share_one_weights_file(dojo):
    w = np.arange(40 * 24, dtype=np.float32).reshape(40, 24)
    np.save("w.npy", w)
    Path("dense.dojo").write_text(DENSE)
    Path("main.f90").write_text(DENSE_MAIN)
    dojo(f"build dense.dojo --const w=w.npy {ALL} --threads 1 --fortran -o out")
    shell("gcc -O2 -Wall -Werror -c out/dense.c")
    shell("gfortran -std=f2008 -Wall -Werror out/dense.f90 main.f90 dense.o -o main")
    for processor in ("Nehalem", "Haswell"):
        assert [float(each) for each in " ".join(on(processor, "./main")).split()] == list(w.sum(1))
    model = td.compile(DENSE, constants={"w": w}, target="x86-64,avx2,avx512")
    np.testing.assert_array_equal(model(np.ones((1, 24), np.float32))[0], w.sum(1))


def test_fortran_tells_apart_names_that_differ_in_case(dojo):
    Path("k.dojo").write_text(
        "kernel k(n: f32[N], K: u8, c_float: bool[N]) -> größe: f64:\n"
        "    größe = sum[i](n[i] * K if c_float[i] else 0)\n"
    )
    dojo("build k.dojo --fortran -o out")
    shell("gfortran -std=f2008 -Wall -Werror -c out/k.f90")
    assert Path("k_module.mod").exists()


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ("avx2,neon", "only x86 targets can share a library"),
        ("avx2,avx2", "have the same instructions"),
        ("avx2,", "unknown target ''"),
    ],
)
def test_a_bad_list_is_bad_usage(dojo, targets, message):
    assert message in dojo.error(f"build softmax.dojo --target {targets} -o out", status=2)

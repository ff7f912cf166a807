"""What a GPU's library keeps on the device, and what it does after fork. PoCL is the device."""

import subprocess
import sys

import pytest

START = """
import gc, os, numpy as np, pytest, tensordojo as td
GATHER = "kernel k(w: f32[V], at: i64[N]) -> y: f32[N]:\\n    y[i] = w[at[i]]\\n"
TWICE = "kernel k(x: f32[N]) -> y: f32[N]:\\n    y[i] = 2 * x[i]\\n"
"""

# PoCL's device memory is this process's own.
FREED = """
MEBIBYTES = 40

def model(value):
    weights = np.full(MEBIBYTES << 18, value, np.float32)
    return td.compile(GATHER, target="opencl", constants={"w": weights})

def resident_mebibytes():
    gc.collect()
    with open("/proc/self/statm") as counts:
        return int(counts.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

at = np.int64([3])
other = td.compile(TWICE, target="opencl")
other(np.float32([1]))
first, twin = model(1), model(1)
assert first(at) == twin(at) == 1
del first
assert twin(at) == 1
held = resident_mebibytes()
del twin
# Its weights on the host go too.
assert held - resident_mebibytes() > 1.5 * MEBIBYTES
again = model(1)
assert again(at) == 1
"""

FORKED = """
called, uncalled = (td.compile(TWICE.replace("2 *", f"{n} *"), target="opencl") for n in (2, 3))
x = np.float32([1])

def in_child(work):
    if (child := os.fork()) == 0:
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0

def refuse():
    global called
    for kernel in (called, uncalled):
        with pytest.raises(td.Error, match="start workers with spawn"):
            kernel(x)
    called = None

in_child(lambda: np.testing.assert_equal(called(x), 2))
assert called(x) == 2
in_child(refuse)
assert uncalled(x) == 3
"""

C_FORKED = """#define _POSIX_C_SOURCE 200809L
#include <sys/wait.h>
#include <unistd.h>
#include "twice.h"
int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem x = clCreateBuffer(context, CL_MEM_READ_WRITE, 32, NULL, NULL);
  cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE, 32, NULL, NULL);
  if (twice(x, y, 8, queue) != TWICE_OK || clFinish(queue) != CL_SUCCESS) return 1;
  if (fork() == 0) _exit(twice(x, y, 8, queue) == TWICE_OK);
  int status = 0;
  return wait(&status) < 0 || status != 0;
}
"""


@pytest.mark.parametrize("script", [FREED, FORKED], ids=["freed", "forked"])
def test_from_python(dojo, script):
    subprocess.run([sys.executable, "-c", START + script], check=True, timeout=900)


def test_a_call_from_c_after_fork_is_an_error(dojo, c_program):
    dojo("build twice.dojo --target opencl -o out")
    subprocess.run(c_program(C_FORKED, "out/twice.c -lOpenCL -lm"), check=True, timeout=900)

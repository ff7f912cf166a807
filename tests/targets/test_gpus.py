import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

SUITE = Path(__file__).parents[2] / "bench/suite"
CASES = json.loads((SUITE / "cases.json").read_text())


def test_the_suite_runs_on_opencl(dojo, suite_kernel):
    built = dojo.json(f"build {suite_kernel} --target opencl -o out")
    assert built["checked"]
    assert not any("one thread" in warning for warning in built["warnings"])


@pytest.fixture
def oclgrind(script, target_file, tmp_path):
    """Flags, and the log. On so small a GPU, small sizes get the tiles of large ones."""
    log = tmp_path / "oclgrind.log"
    runner = script(
        "oclgrind-logged", f'exec oclgrind --data-races --uniform-writes --check-api "$@" 2>> {log}'
    )
    return f"--target {target_file('opencl', multiprocessors=1)} --runner {runner}", log


def test_the_suite_has_no_races_or_stray_accesses(dojo, suite_kernel, oclgrind):
    flags, log = oclgrind
    assert dojo.json(f"build {suite_kernel} {flags} -o out")["checked"]
    assert log.read_text() == ""


def test_a_missing_barrier_would_be_seen(dojo, oclgrind, wrap_compiler):
    flags, log = oclgrind
    careless = wrap_compiler('sed -i "s/ DOJO_BARRIER();//" matmul.c 2>/dev/null')
    line = f"build {SUITE}/matmul.dojo --size M=16 --size K=64 --size N=16 {flags} -o out"
    with dojo.start(line, env=careless) as process:
        process.communicate()
    assert "data race" in log.read_text()


def test_the_suites_cuda_runs_on_the_stand_in(dojo, suite_kernel, cuda_on_cpu, target_file):
    target = target_file("cuda", multiprocessors=2)
    assert "on a stand-in" in dojo.json(f"build {suite_kernel} --target {target} -o out")["check"]


@pytest.mark.parametrize("kernel", ["attention", "batchnorm", "conv", "softmax", "swiglu"])
def test_open_sizes_run_on_the_stand_in(dojo, kernel, cuda_on_cpu):
    assert dojo.json(f"build {SUITE}/{kernel}.dojo --target cuda -o out")["checked"]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("case", CASES)
def test_the_suites_cuda_compiles_with_no_spills(dojo, case):
    kernel = CASES[case]["kernel"]
    sizes = " ".join(f"--size {name}={value}" for name, value in CASES[case]["sizes"].items())
    dojo(f"build {SUITE}/{kernel}.dojo {sizes} --target cuda -o out", env={"CUDACXX": "absent"})
    flags = (
        "-fatbin -O2 -fmad=false -arch=compute_80 -code=sm_80,sm_90 -Xptxas=-v -Werror=all-warnings"
    )
    done = subprocess.run(
        ["nvcc", *flags.split(), f"out/{kernel}.cu"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert set(re.findall(r"for 'sm_(\d+)'", done.stderr)) == {"80", "90"}
    assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", done.stderr)) == {"0"}


def test_the_tuner_works_on_a_gpu(dojo, fresh_cache):
    flags = f"{SUITE}/reducemean.dojo --size N=64 --size M=512 --target opencl"
    assert dojo.json(f"tune {flags} --budget 1h --measurements 2 -o out")["search"]["timed"] >= 2
    assert dojo.json(f"build {flags} -o out")["schedule_origin"] == "store"


def test_a_gpus_program_reads_back_and_runs_anywhere(dojo, cuda_on_cpu):
    dojo(f"build {SUITE}/matmul.dojo --size M=33 --size K=70 --size N=65 --target cuda -o out")
    assert "shared a.shared" in Path("out/matmul.dojo").read_text()
    for target in ("cuda", "host"):
        assert dojo.json(f"build out/matmul.dojo --target {target} -o again")["checked"]


def test_work_for_one_thread_gets_a_warning(dojo, cuda_on_cpu):
    Path("scan.dojo").write_text(
        "kernel scan(inout x: f32[N]):\n    for i in 1..N:\n        x[i] += x[i - 1]\n"
    )
    warnings = dojo.json("build scan.dojo --target cuda -o out")["warnings"]
    assert "one thread of the GPU runs all of loop i, which is slow" in warnings


PICK = """
kernel pick(x: f32[N], at: i32[K], scale: f32) -> y: f32[K]:
    y[k] = scale * x[at[k]]
"""

CUDA_CALLER = """
#include <stdio.h>
#include "pick.h"
int main(void) {
  float x[3] = {1, 2, 3}, y[2];
  int32_t at[2] = {2, 0};
  char workspace[256];
  const int fine = pick_with_workspace(x, at, 2, y, 3, 2, workspace, NULL);
  printf("%d %g %g ", fine, y[0], y[1]);
  at[1] = 3;
  printf("%d ", pick(x, at, 2, y, 3, 2, NULL) == PICK_ERROR_SUBSCRIPT_X);
  printf("%d ", pick(x, at, 2, y, -1, 2, NULL) == PICK_ERROR_NEGATIVE_N);
  printf("%d", pick_with_workspace(x, at, 2, y, 3, 2, NULL, NULL) == PICK_ERROR_NO_WORKSPACE);
}
"""

OPENCL_CALLER = """
#include <stdio.h>
#include "pick.h"
int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  float x[3] = {1, 2, 3}, y[2];
  int32_t at[2] = {2, 0};
  cl_mem xs = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL);
  cl_mem ats = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof at, at, NULL);
  cl_mem ys = clCreateBuffer(context, 0, sizeof y, NULL, NULL);
  const int fine = pick(xs, ats, 2, ys, 3, 2, queue);
  clEnqueueReadBuffer(queue, ys, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL);
  printf("%d %g %g ", fine, y[0], y[1]);
  printf("%d ", pick(xs, ats, 2, ys, 2, 2, queue) == PICK_ERROR_SUBSCRIPT_X);
  printf("%d ", pick(xs, ats, 2, ys, 3, 2, NULL) == PICK_ERROR_DEVICE);
  printf("%d", pick_with_workspace(xs, ats, 2, ys, 3, 2, NULL, queue) == PICK_ERROR_NO_WORKSPACE);
}
"""


@pytest.mark.parametrize(
    ("target", "caller", "library"),
    [("cuda", CUDA_CALLER, "out/libpick.so"), ("opencl", OPENCL_CALLER, "out/pick.c -lOpenCL")],
    ids=["cuda", "opencl"],
)
def test_c_calls_a_gpus_library(dojo, c_program, cuda_on_cpu, target, caller, library):
    Path("pick.dojo").write_text(PICK)
    dojo(f"build pick.dojo --target {target} -o out")
    assert subprocess.getoutput(c_program(caller, library)) == "0 6 2 1 1 1"


MODEL = """
<ir_version: 9, opset_import: ["" : 17]>
net (int64[batch, 5] tokens, float gain) => (float[batch, 5, 7] y) {
    x = Gather(table, tokens)
    h = MatMul(x, w)
    top = ReduceMax<keepdims = 0>(h)
    scaled = Div(h, top)
    gained = Mul(scaled, gain)
    y = Softmax(gained)
}"""

MODEL_CALLER = """
#include <stdio.h>
#include "net.h"
int main(void) {
  net_model *model;
  int64_t tokens[5] = {1, 2, 3, 4, 5}, shape[3];
  float y[35], total = 0;
  if (net_load("out/net.weights", &model, NULL) || net_run(model, tokens, 2, y, 1, NULL)) return 1;
  for (int at = 0; at < 35; ++at) total += y[at];
  tokens[0] = 99;
  net_result_shape(0, 1, shape);
  const int code = net_run(model, tokens, 2, y, 1, NULL);
  printf("%.3f %d %d", total, (int)shape[2], code == NET_ERROR_SUBSCRIPT);
  net_free(model);
}
"""


@pytest.mark.parametrize("target", ["cuda", "opencl", "neon"])
def test_a_model_agrees_with_onnx_runtime(dojo, c_program, cuda_on_cpu, target):
    random = np.random.default_rng(0)
    model = onnx.parser.parse_model(MODEL)
    for name, shape in [("table", (11, 9)), ("w", (9, 7))]:
        weights = random.standard_normal(shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    onnx.save(model, "net.onnx")
    inputs = {"tokens": random.integers(0, 11, (3, 5)), "gain": np.array(2, np.float32)}
    np.save("tokens.npy", inputs["tokens"])
    dojo(
        f"run net.onnx --target {target} --input tokens=tokens.npy --input gain=2 --output y=y.npy"
    )
    (expected,) = onnxruntime.InferenceSession("net.onnx").run(None, inputs)
    np.testing.assert_allclose(np.load("y.npy"), expected, atol=1e-6)
    assert dojo.json(f"bench net.onnx --target {target} --typical batch=2")["layers"]
    if target == "cuda":
        dojo("build net.onnx --target cuda -o out")
        assert subprocess.getoutput(c_program(MODEL_CALLER, "out/libnet.so")) == "5.000 7 1"


TENSORS = """
import numpy as np, pytest, torch, tensordojo as td

twice = td.compile("twice.dojo", target="cuda")
x = torch.Tensor(np.arange(9, dtype="f4"))
y = twice(x)
assert y.device == "cuda:0" and (y.array == 2 * x.array).all()
assert torch.events == ["allocate [9]", "enter cuda:0", "leave"], torch.events

torch.events.clear()
assert twice(x, out=y) is y
assert torch.events == ["enter cuda:0", "leave"]

assert (twice(torch.Tensor(x.array[::2])).array == 2 * x.array[::2]).all()
assert (twice(x.array) == 2 * x.array).all()
with pytest.raises(td.Error, match="x is on cuda:0 and y is on cuda:1"):
    twice(x, out=torch.Tensor(y.array, "cuda:1"))
with pytest.raises(td.Error, match="compile for the target cuda"):
    td.compile("twice.dojo")(x)
"""


def test_cuda_tensors_pass_with_no_copy(dojo, cuda_on_cpu):
    path = f"{cuda_on_cpu}:{os.environ['PYTHONPATH']}"
    subprocess.run(
        [sys.executable, "-c", TENSORS], env={**os.environ, "PYTHONPATH": path}, check=True
    )

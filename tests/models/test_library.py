"""The C library of a model, as a C program uses it."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import tensordojo as td

NETWORK = """g (float[N, 6] x) => (float[N, 4] y) {
  t = MatMul(x, w)
  y = Softmax(t)
}"""

MAIN = r"""
#include <stdio.h>
#include <stdlib.h>
#include "model.h"

int main(int argc, char **argv) {
  model_model *model;
  int code = model_load(argc > 1 ? argv[1] : NULL, &model);
  const float x[12] = {1, 2, 3, 4, 5, 6, 0, 1, 0, 1, 0, 1};
  float y[8];
  int64_t shape[2];
  void *workspace = malloc(model_workspace_bytes(2));
  if (code == MODEL_OK) code = model_result_shape(0, 2, shape);
  if (code == MODEL_OK) code = model_run(model, x, y, 1);
  if (code == MODEL_OK) code = model_run_with_workspace(model, x, y, 2, workspace);
  if (code != MODEL_OK) printf("%s", model_error_string(code));
  for (int at = 0; code == MODEL_OK && at < shape[0] * shape[1]; ++at) printf("%.9g ", y[at]);
  free(workspace);
  model_free(model);
  return 0;
}
"""
X = np.array([[1, 2, 3, 4, 5, 6], [0, 1, 0, 1, 0, 1]], np.float32)


def build_program(shop, flags="", compiler="cc"):
    shop.dojo(f"build model.onnx -o out {flags}")
    Path("main.c").write_text(MAIN)
    strict = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-O1"]
    subprocess.run([compiler, *strict, "-Iout", "main.c", "out/model.c", "-lm"], check=True)


def printed(*arguments):
    return subprocess.run(
        ["./a.out", *arguments], capture_output=True, text=True, check=True
    ).stdout


def assert_right(shop, text):
    shop.assert_close(np.array(text.split(), np.float32).reshape(2, 4), shop.expected(x=X)[0])


@pytest.mark.parametrize("compiler", ["cc", "clang-19"])
def test_a_c_program_loads_and_runs(shop, compiler):
    shop.save(NETWORK, w=shop.floats(6, 4))
    build_program(shop, compiler=compiler)
    assert_right(shop, printed("out/model.weights"))


def test_embedded_weights_need_no_file(shop):
    shop.save(NETWORK, w=shop.floats(6, 4))
    build_program(shop, "--embed-weights")
    assert not Path("out/model.weights").exists()
    assert_right(shop, printed())


def test_the_weights_of_another_checkpoint_load(shop):
    shop.save(NETWORK, w=shop.floats(6, 4))
    build_program(shop)
    shop.save(NETWORK, w=shop.floats(6, 4))
    shop.dojo("build model.onnx -o other")
    assert_right(shop, printed("other/model.weights"))


def test_only_weights_in_this_builds_layout_load(shop):
    shop.save(NETWORK.replace("6", "5"), w=shop.floats(5, 4))
    shop.dojo("build model.onnx -o other")
    shop.save(NETWORK, w=shop.floats(6, 4))
    build_program(shop)
    whole = Path("out/model.weights").read_bytes()
    for content, message in [
        (Path("other/model.weights").read_bytes(), "belongs to another build"),
        (whole[:-1], "truncated or damaged"),
        (whole + b"\0", "truncated or damaged"),
        (whole[:70] + bytes([whole[70] ^ 1]) + whole[71:], "truncated or damaged"),
        (whole[:8] + b"\2" + whole[9:], "another version"),
        (b"hello", "not a weights file"),
    ]:
        Path("changed").write_bytes(content)
        assert message in printed("changed")
    assert "cannot be opened" in printed("absent")


def test_names_stay_text(shop):
    model = shop.parse("g (float[N, 3] x, int64[2] i) => (float[2, 3] y) { y = Gather(x, i) }")
    graph = model.graph
    graph.input[0].name = graph.node[0].input[0] = "input.1"
    graph.input[1].name = graph.node[0].input[1] = "model"
    graph.output[0].name = graph.node[0].output[0] = '*/ #error "no" /*\\'
    graph.node[0].name = '"; */ #error\n??/'
    graph.input[0].type.tensor_type.shape.dim[0].dim_param = "a + b */"
    onnx.save(model, "model.onnx")
    x = shop.floats(4, 3)
    found = td.compile("model.onnx")({"input.1": x, "model": np.array([3, 0])})
    np.testing.assert_array_equal(found, x[[3, 0]])


def test_the_weights_file_keeps_its_format(shop):
    w = np.arange(70, dtype="f4")
    shop.save("g (float[N, 70] x) => (float[N, 70] y) { y = Add(x, w) }", w=w)
    shop.dojo("build model.onnx -o out")
    stored = Path(__file__).parents[1] / "stored/format1.weights"
    written = bytearray(Path("out/model.weights").read_bytes())
    written[24:32] = bytes(8)  # The sample has no hash of its layout.
    assert written == stored.read_bytes()

    library, handle, y = ctypes.CDLL("out/libmodel.so"), ctypes.c_void_p(), np.zeros_like(w)
    assert library.model_load(bytes(stored), ctypes.byref(handle)) == 0
    assert library.model_run(handle, w.ctypes, y.ctypes, ctypes.c_int64(1)) == 0
    library.model_free(handle)
    np.testing.assert_array_equal(y, 2 * w)


def test_the_example_classifies_a_picture(shop):
    # The three likeliest labels stand for the three colours.
    weights = np.eye(3, 1000, dtype=np.float32) * 4
    shop.save(
        """g (float[1, 3, 224, 224] pixels) => (float[1, 1000] logits) {
          means = ReduceMean<axes = [2, 3], keepdims = 0>(pixels)
          logits = MatMul(means, w)
        }""",
        w=weights,
    )
    shop.dojo("build model.onnx --name resnet18 -o out")
    source = Path(__file__).parents[2] / "examples/models/classify.c"
    strict = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-O1"]
    subprocess.run(["cc", *strict, "-Iout", source, "out/resnet18.c", "-lm"], check=True)
    Path("labels.txt").write_text("red\ngreen\nblue\n" + "other\n" * 997)
    Path("green.ppm").write_bytes(b"P6\n# a lawn\n500 30\n255\n" + bytes([10, 250, 10]) * 15_000)
    assert printed("out/resnet18.weights", "labels.txt", "green.ppm").split()[1] == "green"

"""Loading, pickling and unloading, and tensors of other frameworks."""

import gc
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tensordojo as td

TWICE = "kernel twice(x: f32[N]) -> y: f32[N]:\n    y[i] = 2 * x[i]\n"
X = np.arange(5, dtype=np.float32)


class Foreign:
    """A tensor that speaks nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@td.jit
def thrice(x):
    return 3 * x


def test_a_dlpack_tensor_is_read_and_written_where_it_lies():
    y = np.zeros_like(X)
    td.compile(TWICE)(Foreign(X), out=Foreign(y))
    np.testing.assert_array_equal(y, 2 * X)


def test_a_folder_loads_by_name(tmp_path):
    td.compile(TWICE).export(tmp_path)
    np.testing.assert_array_equal(td.load(tmp_path)(X), 2 * X)
    td.compile(TWICE.replace("2 *", "4 *"), name="more").export(tmp_path)
    with pytest.raises(td.Error, match=r"more.*twice"):
        td.load(tmp_path)
    np.testing.assert_array_equal(td.load(tmp_path, "more")(X), 4 * X)


def test_a_folder_without_a_library_is_refused(tmp_path):
    (tmp_path / "libmine.so").write_text("not Dojo's")
    with pytest.raises(td.Error, match=tmp_path.name):
        td.load(tmp_path)


def test_a_kernel_pickles_into_another_process():
    script = "import pickle, sys; f, x = pickle.load(sys.stdin.buffer); print(f(x).sum())"
    sent = pickle.dumps((td.compile(TWICE), X))
    assert float(subprocess.check_output([sys.executable, "-c", script], input=sent)) == 20


def test_a_jitted_function_pickles():
    thrice(X)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(thrice))(X), 3 * X)


def test_a_library_is_unloaded_with_its_last_user():
    def mapped_code():
        return Path("/proc/self/maps").read_text().count(" r-xp ")

    td.compile(TWICE)(X)
    gc.collect()
    before = mapped_code()
    kernel = td.compile(TWICE, name="passing")
    assert mapped_code() == before + 1
    del kernel
    gc.collect()
    assert mapped_code() == before

"""Calls on NumPy arrays."""

import re
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tensordojo as td


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def misaligned(array):
    result = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    result[...] = array
    return result


LAYOUTS = [
    np.asfortranarray,
    misaligned,
    lambda array: array[::-1].copy()[::-1],
    lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
]


@pytest.mark.parametrize("shape", [(3, 17), (1, 1), (0, 5), (5, 0), (300, 1000)])
def test_results_are_new_aligned_arrays(axpy, shape):
    x = ramp(*shape)
    z = axpy(2, x, x)
    assert type(z) is np.ndarray and z.flags.c_contiguous and z.flags.writeable
    assert z.ctypes.data % 64 == 0
    assert_array_equal(z, 3 * x, strict=True)


def test_keywords_and_out(axpy):
    x, out = ramp(2, 3), np.empty((2, 3), np.float32)
    assert axpy(2, y=x, x=x, N=2, out=out) is out
    assert_array_equal(out, 3 * x)


@pytest.mark.parametrize("alpha", [2, 2.0, np.float32(2), np.int8(2), np.array(2, np.float32)])
def test_any_number_is_a_scalar(axpy, alpha):
    assert axpy(alpha, ramp(1, 2), ramp(1, 2)).tolist() == [[0, 3]]


def test_integer_scalars_must_fit():
    kernel = td.compile("kernel f(a: u8, flip: bool) -> b: i32:\n    b = -a if flip else a")
    assert (kernel(255, True), kernel(np.int64(3), np.False_)) == (-255, 3)
    for bad in [256, -1, 2**70, 1.5]:
        with pytest.raises(td.Error, match="a is u8"):
            kernel(bad, True)


def test_several_results_come_as_a_tuple(stats):
    total, backwards = stats(ramp(4))
    assert type(total) is np.float32 and total == 6
    assert backwards.tolist() == [3, 2, 1, 0]
    place = np.empty((), np.float32)
    assert stats(ramp(5), out=(place, None))[0] is place and place == 10


def test_inout_and_size_parameters(add_backwards):
    a = np.zeros(3, np.float32)
    assert add_backwards(a, ramp(3), 2) is None
    add_backwards(a, ramp(3), steps=np.int32(1))
    assert a.tolist() == [6, 3, 0]


def test_sizes_come_from_shapes_keywords_or_out():
    kernel = td.compile("kernel f(x: f32[2 * N]) -> y: f32[N, K]:\n    y[i, k] = x[2 * i + 1]")
    assert kernel(ramp(4), K=1).tolist() == [[1], [3]]
    assert kernel(ramp(2), out=np.empty((1, 2), np.float32)).tolist() == [[1, 1]]
    with pytest.raises(td.Error, match="do not tell the size K"):
        kernel(ramp(4))
    with pytest.raises(td.Error, match="no value of N makes that 5"):
        kernel(ramp(5), K=1)
    with pytest.raises(td.Error, match="too large"):
        kernel(ramp(4), K=2**62)


def test_sizes_that_the_kernel_cannot_take():
    kernel = td.compile("""
        kernel f(x: f32[L], pos: size) -> y: f32[L - 2]:
            y[i] = x[pos]
    """)
    assert kernel(ramp(3), 2).tolist() == [2]
    with pytest.raises(td.Error, match="L=3, pos=3"):
        kernel(ramp(3), 3)
    with pytest.raises(td.Error, match="dimension 0 of y is L - 2, which is negative"):
        kernel(ramp(1), 0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_layouts_are_copied_in_and_back(axpy, add_backwards, layout):
    x, out = ramp(3, 5), layout(np.zeros((3, 5), np.float32))
    assert axpy(2, layout(x), np.broadcast_to(np.float32(1), (3, 5)), out=out) is out
    assert_array_equal(out, 2 * x + 1)
    a = layout(ramp(4))
    add_backwards(a, ramp(4), 1)
    assert a.tolist() == [3, 3, 3, 3]


def test_row_major_arrays_are_not_copied(axpy):
    x, out = ramp(1000, 1000), ramp(1000, 1000)
    x.flags.writeable = False
    tracemalloc.start()
    axpy(1, x, x, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes // 100


def test_overlapping_arguments_are_read_before_any_is_written(stats, add_backwards):
    x = ramp(100)
    stats(x, out=(None, x))
    assert_array_equal(x, ramp(100)[::-1])
    x = ramp(101)
    stats(x[:-1], out=(None, x[1:]))
    assert_array_equal(x[1:], ramp(100)[::-1])
    x = ramp(100)
    add_backwards(x, x, 2)
    assert_array_equal(x, ramp(100) + 2 * ramp(100)[::-1])


X = ramp(2, 3)


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((1, X.astype("f8"), X), {}, "axpy: x must be f32[N, M], but its dtype is float64"),
        ((1, X.astype(">f4"), X), {}, "its dtype is >f4"),
        ((1, X.astype(object), X), {}, "its dtype is object"),
        ((1, X.tolist(), X), {}, "its class is list"),
        ((1, np.ma.masked_less(X, 1), X), {}, "x is a masked array"),
        (("1", X, X), {}, "alpha must be a number"),
        ((X, X, X), {}, "alpha has shape [2, 3], but must be a scalar f32"),
        ((1, X, X.T), {}, "y has shape [3, 2], but its dimension 0 must be N = 2"),
        ((1, X), {}, "was not given y"),
        ((1, X, X, X), {}, "was given 4 positional arguments, and takes 3"),
        ((1, X, X), {"x": X}, "x was given twice"),
        ((1, X, X), {"w": X}, "has no parameter or open size w"),
        ((1, X, X), {"N": 3}, "its dimension 0 must be N = 3"),
        ((1, X, X), {"N": -1}, "must be a whole number"),
        ((1, X, X), {"out": ramp(2, 4)}, "z has shape [2, 4]"),
        ((1, X, X), {"out": (X, X)}, "out must hold 1"),
        ((1, X, X), {"out": np.broadcast_to(X, X.shape)}, "z is written, but is read-only"),
    ],
)
def test_mistakes_raise_error(axpy, arguments, keywords, message):
    with pytest.raises(td.Error, match=re.escape(message)):
        axpy(*arguments, **keywords)


def test_calls_leak_no_references(axpy):
    x, out = ramp(3, 2).T, ramp(2, 3)
    before = sys.getrefcount(x), sys.getrefcount(out)
    axpy(1, x, x, out=out)
    with pytest.raises(td.Error):
        axpy(1, x, out.T)
    assert (sys.getrefcount(x), sys.getrefcount(out)) == before
    result = axpy(1, x, x)
    assert sys.getrefcount(result) == 2


def test_a_large_results_memory_is_reused_only_once_it_is_free(stats):
    x = np.ones(2 << 20, np.float32)
    kept = stats(x)[1][5:].reshape(1, -1)
    addresses = {stats(2 * x)[1].ctypes.data for _ in range(3)}
    assert len(addresses) == 1
    assert (kept == 1).all()

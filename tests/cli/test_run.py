"""dojo run, against files that NumPy writes and reads."""

from pathlib import Path

import numpy as np
import pytest

SOFTMAX = "run softmax.dojo --input x=x.npy --output y=y.npy"


def softmax(x):
    e = np.exp(x - x.max(axis=1, keepdims=True, initial=-np.inf))
    return e / e.sum(axis=1, keepdims=True)


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def test_one_build_serves_every_size(dojo, fresh_cache):
    for number, rows in enumerate([32, 1, 17, 33, 0]):
        x = random(rows, 19)
        np.save("x.npy", x)
        report = dojo.json(SOFTMAX + " --typical N=32")
        assert report["cached"] == (number > 0)
        assert report["sizes"] == {"N": rows, "M": 19}
        np.testing.assert_allclose(np.load("y.npy"), softmax(x), rtol=1e-5)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_every_version_and_order_is_read_rightly(dojo, version, order, dtype):
    x = random(3, 5)
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, x.astype(dtype, order=order), version)
    dojo(SOFTMAX)
    np.testing.assert_allclose(np.load("y.npy"), softmax(x), rtol=1e-5)


def test_every_type_passes_through(dojo):
    names = ["bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "f16", "f32", "f64"]
    dtypes = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "f2", "f4", "f8"]
    values = np.arange(24).reshape(2, 3, 4)
    arrays = {name: values.astype(dtype) for name, dtype in zip(names, dtypes, strict=True)}
    arrays["bf16"] = (values.astype("f4").view("u4") >> 16).astype("u2").view("V2")
    inputs = ", ".join(f"x_{name}: {name}[2, 3, 4]" for name in arrays)
    body = "".join(f"    y_{name}[i, j, k] = x_{name}[i, j, k]\n" for name in arrays)
    Path("f.dojo").write_text(f"kernel f({inputs}) -> ({inputs.replace('x_', 'y_')}):\n{body}")
    for name, array in arrays.items():
        np.save(f"x_{name}.npy", np.asfortranarray(array))
    flags = [f"--input x_{name}=x_{name}.npy --output y_{name}=y_{name}.npy" for name in arrays]
    dojo("run f.dojo " + " ".join(flags))
    for name, array in arrays.items():
        result = np.load(f"y_{name}.npy")
        assert (result.dtype, result.tobytes()) == (array.dtype, array.tobytes())


def test_scalars_sizes_and_inout_arrays(dojo):
    Path("f.dojo").write_text(
        "kernel f(inout a: f32[N], alpha: f32, steps: size) -> total: f32:\n"
        "    for t in 0..steps:\n"
        "        a[i] = alpha * a[i]\n"
        "    total = sum[i](a[i])\n"
    )
    np.save("a.npy", np.float32([8, 16]))
    np.save("alpha.npy", np.float32(0.5))
    result = dojo("run f.dojo --input a=a.npy --input alpha=0.5 --input steps=2")
    assert result.stdout == "total = 6\n"
    assert "a was not saved" in result.stderr
    line = "run f.dojo --input a=a.npy --input alpha=alpha.npy --size steps=3 --output a=b.npy"
    assert dojo.json(line)["outputs"]["total"]["value"] == 3
    assert np.load("a.npy").tolist() == [8, 16]
    assert np.load("b.npy").tolist() == [1, 2]
    assert "do not tell the size steps" in dojo.error("run f.dojo --input a=a.npy --input alpha=1")
    assert "neither a number" in dojo.error("run f.dojo --input a=a.npy --input alpha=0,5")


@pytest.mark.parametrize(
    ("array", "flags", "message"),
    [
        (np.zeros((2, 3)), "", "x must be f32[N, M], but x.npy holds f64"),
        (np.zeros((2, 3), np.complex64), "", "but x.npy holds c64"),
        (np.zeros((2, 3), "<U2"), "", "x.npy: its dtype, '<U2'"),
        (np.array([None]), "", "pickled"),
        (random(3), "", "x has shape [3], but must be f32[N, M]"),
        (random(2, 3), "--size M=4", "x has shape [2, 3], but its dimension 1 must be 4"),
        (random(2, 3), "--input w=x.npy", "w is not an input of softmax("),
        (random(2, 3), "--output x=other.npy", "x is not an output of softmax("),
    ],
)
def test_bad_arguments_leave_earlier_output(dojo, array, flags, message):
    np.save("x.npy", array)
    Path("y.npy").write_text("earlier")
    assert message in dojo.error(f"{SOFTMAX} {flags}")
    assert Path("y.npy").read_text() == "earlier"


def test_a_missing_input_or_an_archive_is_named(dojo):
    assert "--input x=FILE.npy" in dojo.error("run softmax.dojo")
    np.savez("x.npz", x=random(2, 3))
    assert "x.npz: it is a zip archive" in dojo.error("run softmax.dojo --input x=x.npz")


def test_a_subscript_from_data_out_of_range_writes_nothing(dojo):
    Path("f.dojo").write_text(
        "kernel f(table: f32[N], at: i32[M]) -> y: f32[M]:\n    y[i] = table[at[i]]\n"
    )
    np.save("table.npy", random(4))
    np.save("at.npy", np.int32([0, 4]))
    line = "run f.dojo --input table=table.npy --input at=at.npy --output y=y.npy"
    assert "table" in dojo.error(line).splitlines()[-1]
    assert not Path("y.npy").exists()


def test_outputs_that_would_lose_something_are_refused(dojo):
    Path("f.dojo").write_text("kernel f(x: f32) -> (a: f32, b: f32):\n    a = x\n    b = -x\n")
    run = "run f.dojo --input x=1 --output a=a.npy"
    assert "cannot both be written" in dojo.error(f"{run} --output b=./a.npy")
    assert "the kernel's source" in dojo.error(f"{run} --output b=f.dojo")
    assert "/dev/full: No space left" in dojo.error(f"{run} --output b=/dev/full")
    assert not Path("a.npy").exists()


def test_kernel_picks_one_of_a_file(dojo):
    Path("f.dojo").write_text(
        "kernel up(x: i32) -> y: i32:\n    y = x + 1\nkernel down(x: i32) -> y: i32:\n    y = x - 1"
    )
    assert dojo("run f.dojo --input x=5").stdout == "y = 4\n"
    assert dojo("run f.dojo --input x=5 --kernel up").stdout == "y = 6\n"
    assert "cannot hold 3000000000" in dojo.error("run f.dojo --input x=3000000000")
    assert "the float 0.5" in dojo.error("run f.dojo --input x=0.5")


@pytest.mark.parametrize(("kind", "status"), [("size", 1), ("i64", 0)])
def test_the_largest_integer_as_a_limit_is_right_or_refused(dojo, kind, status):
    Path("k.dojo").write_text(
        f"kernel k(x: f32[N], last: {kind}) -> y: f32[N]:\n    y[i] = x[i] if i <= last else 0\n"
    )
    np.save("x.npy", np.ones(5, np.float32))
    done = dojo(f"run k.dojo --input x=x.npy --input last={2**63 - 1} --output y=y.npy", status)
    assert "too large" in done.stderr if status else np.load("y.npy").all()

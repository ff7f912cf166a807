"""Complex numbers in the notation, against NumPy."""

import os
import subprocess

import numpy as np
import pytest

import tensordojo as td

FORMS = {
    "z * w - 2j * z / w": lambda z, w: z * w - 2j * z / w,
    "exp(z) + sin(w)": lambda z, w: np.exp(z) + np.sin(w),
    "log(z) * cos(w)": lambda z, w: np.log(z) * np.cos(w),
    "sqrt(z)": lambda z, w: np.sqrt(z),
    "tanh(z)": lambda z, w: np.tanh(z),
    "z ** w": lambda z, w: z**w,
    "z ** 5 + w ** -2 + 2 ** z": lambda z, w: z**5 + w**-2 + 2**z,
    "complex(abs(z), angle(w))": lambda z, w: abs(z) + 1j * np.angle(w),
    "conj(z) if real(w) > imag(w) else 1.5": lambda z, w: np.where(w.real > w.imag, z.conj(), 1.5),
    "1 if z == w else 1j": lambda z, w: np.where(z == w, 1, 1j),
}


def drawn(shape, seed=0, dtype=complex):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(dtype)


@pytest.mark.parametrize(("name", "dtype", "rtol"), [("c128", complex, 1e-12), ("c64", "F", 2e-4)])
def test_functions_agree_with_numpy(name, dtype, rtol):
    lines = "".join(
        f"    y[{row}, i] = {form.replace('z', 'z[i]').replace('w', 'w[i]')}\n"
        for row, form in enumerate(FORMS)
    )
    head = f"kernel f(z: {name}[N], w: {name}[N]) -> y: {name}[{len(FORMS)}, N]:\n"
    z, w = drawn(67, 1, dtype), drawn(67, 2, dtype)
    z[:4] = [-4, complex(-4, -0.0), 3j, w[3]]
    results = td.compile(head + lines)(z, w)
    assert results.dtype == z.dtype
    for result, (form, expected) in zip(results, FORMS.items(), strict=True):
        np.testing.assert_allclose(result, expected(z, w), rtol=rtol, err_msg=form)


def test_arithmetic_lands_on_the_side_of_a_cut_that_numpy_does():
    forms = ["1 - z", "-z + 1", "-2 * z", "z * 2", "1 / z", "z / -2", "z / 2", "1j * z * 1j"]
    lines = "".join(
        f"    y[{row}, i] = sqrt({form.replace('z', 'z[i]')})\n" for row, form in enumerate(forms)
    )
    kernel = td.compile(f"kernel f(z: c128[N]) -> y: c128[{len(forms)}, N]:\n{lines}")
    z = np.array([4, -4, complex(4, -0.0), complex(-4, -0.0)])
    for result, form in zip(kernel(z), forms, strict=True):
        np.testing.assert_allclose(result, np.sqrt(eval(form, {"z": z})), err_msg=form)


def test_nothing_overflows_on_the_way():
    kernel = td.compile("""
kernel f(z: c128[N]) -> (size: f64[N], ratio: c128[N], root: c128[N]):
    size[i] = abs(z[i])
    ratio[i] = conj(z[i]) / z[i]
    root[i] = sqrt(z[i])
""")
    z = np.array([3e300 + 4e300j, 3e-300 - 4e-300j, -1e200 + 1e-100j])
    for result, expected in zip(kernel(z), (abs(z), z.conj() / z, np.sqrt(z)), strict=True):
        np.testing.assert_allclose(result, expected, rtol=1e-14)


def test_an_update_reads_both_parts_before_it_writes_either():
    kernel = td.compile("""
kernel f(inout z: c128[N], inout a: c128[N, N], s: c128) -> total: c128:
    z[i] = z[N - 1 - i] * s
    z[i] *= z[i] for i in 0..N step 2
    z[i] /= s
    a[i, j] -= sum[k](a[i, k] * conj(a[k, j]))
    total = 0
    for i in 0..N:
        total = total * s + z[i]
""")
    z, a, s = drawn(19), drawn((19, 19)), 0.5 - 0.25j
    expected = z[::-1] * s
    expected[::2] **= 2
    expected /= s
    product = a - a @ a.conj()
    np.testing.assert_allclose(kernel(z, a, s), np.polyval(expected, s))
    np.testing.assert_allclose(z, expected)
    np.testing.assert_allclose(a, product)


def test_a_model_passes_complex_tensors_between_its_kernels():
    model = td.compile("""
kernel turn(z: c64[N]) -> y: c64[N]:
    y[i] = z[i] * 1j

kernel spectrum(z: c64[N]) -> y: c64[N]:
    y = fft(z)

model both(z: c64[12]) -> y: c64[12]:
    h = turn(z)
    y = spectrum(h)
""")
    z = drawn(12, dtype="F")
    np.testing.assert_allclose(model(z), np.fft.fft(1j * z), atol=1e-5)


def test_the_command_takes_and_gives_complex_arrays(tmp_path):
    source = tmp_path / "f.dojo"
    source.write_text(
        "kernel f(z: c128[N], s: c128) -> (y: c128[N], total: c128):\n"
        "    y[i] = z[i] * s\n    total = sum[i](y[i])\n"
    )
    np.save(tmp_path / "z.npy", np.array([1 + 2j, 3], ">c16"))
    flags = ["--input", "z=z.npy", "--input", "s=0.5-1j", "--output", "y=y.npy"]
    done = subprocess.run(
        [os.environ["DOJO"], "run", source, *flags],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "total = 4-3j\n"
    assert np.load(tmp_path / "y.npy").tolist() == [2.5, 1.5 - 3j]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("y[i] = z[i]", "holds f64, but this value is complex"),
        ("y[i] = f64(z[i])", "must be real"),
        ("y[i] = 1 if z[i] < 1 else 0", "'<' does not take complex"),
        ("y[i] = real(max[j](z[j]))", "'max' does not take complex"),
        ("y[i] = real(" + "1 / (1 + " * 9 + "z[i]" + ")" * 10, "split it with a temporary"),
    ],
)
def test_mistakes_are_named(line, message):
    with pytest.raises(td.Error, match=message):
        td.compile(f"kernel f(z: c128[N]) -> y: f64[N]:\n    {line}\n")

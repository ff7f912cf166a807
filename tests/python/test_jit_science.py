"""Complex numbers, np.fft and np.linalg."""

import cmath

import numpy as np
import pytest
from against_numpy import assert_does_the_same, assert_same, differences

import tensordojo as td

pytestmark = pytest.mark.usefixtures("quick_builds")

RANDOM = np.random.default_rng(0)


def drawn(*shape):
    return RANDOM.standard_normal(shape) + 1j * RANDOM.standard_normal(shape)


def with_parts(z, c):
    real = z.real
    z *= c
    z.imag[1:] += real[:-1]
    z[0].real = 2
    total = 0
    for each in z[0]:
        total = total * c + each.conjugate()
    z[abs(z) > 1] **= 2
    return real.sum(), total, cmath.polar(c), np.sort(z[1]), z.astype(np.complex64) * c


def test_complex_arrays_are_changed_through_their_parts():
    assert_does_the_same(with_parts, (drawn(3, 4), 0.5 - 0.25j))


def test_the_sign_of_a_zero_picks_the_side_of_a_cut():
    z = np.array([complex(x, y) for x in (-3, -0.5, 2) for y in (0.0, -0.0)])
    assert_does_the_same(lambda z: (np.sqrt(z), np.log(z), np.arcsin(z), np.arccosh(z)), (z,))


def spectra(x):
    half = np.fft.rfft(x, norm="ortho")
    slope = np.fft.irfft(2j * np.pi * np.fft.rfftfreq(6) * half)
    return half, slope, np.fft.fftshift(np.fft.fft2(x, (6, 6))), np.fft.ifft(x.T, axis=0)


def test_transforms():
    assert_does_the_same(spectra, (RANDOM.standard_normal((4, 6)),))


def of_a_matrix(a, b):
    gram = a @ a.swapaxes(-1, -2)
    return np.linalg.solve(a, b), np.linalg.slogdet(a).logabsdet, np.linalg.cholesky(gram + b[0])


def test_linear_algebra_raises_as_numpy_does():
    a, b = RANDOM.standard_normal((2, 3, 3)), RANDOM.random(3)
    fast = td.jit(of_a_matrix)
    with pytest.raises(np.linalg.LinAlgError, match="Singular matrix"):
        fast(np.ones_like(a), b)
    assert_same(fast(a, b), of_a_matrix(a, b))
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        fast(a, b - 99)


def factors(a):
    return np.linalg.eigh(a.conj().T @ a), np.linalg.svd(a.real)


def test_factors_with_free_phases_pass_the_check_and_multiply_out():
    a = drawn(4, 3)
    (w, v), (u, s, vh) = td.jit(factors)(a)
    assert_same(v * w @ v.conj().T, a.conj().T @ a)
    assert_same(u[:, :3] * s @ vh, a.real)
    assert_same(u.T @ u, np.eye(4))
    assert_same(s, np.linalg.svd(a.real, compute_uv=False))


def response(z):
    green = np.linalg.inv(2j * np.eye(3) - z)
    return np.sum(np.abs(np.fft.fft(green * np.exp(z))) ** 3) + np.angle(z.prod())


def test_a_gradient_in_complex_numbers():
    z = drawn(3, 3) / 2
    np.testing.assert_allclose(td.grad(response)(z), differences(response, z), rtol=1e-6)

"""The physics from its definitions: leads from their modes, whole inverses and direct sums.

It shares no method with Dojo, and uses none of the symmetries.
"""

import numpy as np
import scipy.linalg

CONDUCTANCE_QUANTUM = 7.748091729e-5
# Of the leads in the equation of W, whose effect dies away with distance.
PADDING = 12


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def whole(matrix):
    size = matrix.diagonal.shape[-1]
    result = scipy.linalg.block_diag(*matrix.diagonal).astype(complex)
    upper = scipy.linalg.block_diag(*matrix.upper)
    result[:-size, size:] += upper
    result[size:, :-size] += adjoint(upper)
    return result


def surface_green(own, away, back):
    """From the modes that decay along the lead."""
    one, zero = np.eye(len(own)), np.zeros_like(own)
    factors, modes = scipy.linalg.eig(
        np.block([[zero, one], [-back, -own]]), np.block([[one, zero], [zero, away]])
    )
    decaying = np.abs(factors) < 1
    shapes = modes[: len(own), decaying]
    return np.linalg.inv(own + away @ (shapes * factors[decaying]) @ np.linalg.inv(shapes))


def hilbert(values, places, wanted):
    gaps = np.subtract.outer(wanted, places).astype(float)
    gaps[gaps == 0] = np.inf
    return 1j / (2 * np.pi) * np.einsum("wv,vij->wij", 1 / gaps, values)


class Dense:
    def __init__(self, device):
        self.device = device
        self.blocks, self.size = device.potential.shape
        self.s = whole(device.overlap)
        potential = device.biased_potential().ravel()
        self.h = whole(device.hamiltonian) + np.add.outer(potential, potential) / 2 * self.s
        self.contacts = [self.contact(0, device.bias / 2), self.contact(-1, -device.bias / 2)]
        self.widths = [1j * (each - adjoint(each)) for each in self.contacts]
        self.retarded = self.lesser = self.greater = np.zeros_like(self.contacts[0])
        block = np.arange(len(self.s)) // self.size
        self.pattern = np.abs(np.subtract.outer(block, block)) <= 1

    def contact(self, end, level):
        device = self.device
        s0, s1 = device.overlap.diagonal[end], device.overlap.upper[end]
        h0, h1 = device.hamiltonian.diagonal[end], device.hamiltonian.upper[end]
        if end == 0:
            s1, h1 = adjoint(s1), adjoint(h1)
        rows = slice(0, self.size) if end == 0 else slice(-self.size, None)
        result = np.zeros((len(device.energies), *self.s.shape), complex)
        for energy, sigma in zip(device.energies, result, strict=True):
            z = energy - level + 1j * device.broadening
            g = surface_green(z * s0 - h0, z * s1 - h1, z * adjoint(s1) - adjoint(h1))
            coupling = (energy - level) * s1 - h1
            sigma[rows, rows] = coupling @ g @ adjoint(coupling)
        return result

    def green(self):
        a = self.device.energies[:, None, None] * self.s - self.h
        g = np.linalg.inv(a - self.retarded - sum(self.contacts))
        leads = list(zip(self.device.occupations()[..., None, None], self.widths, strict=True))
        lesser = self.lesser + sum(1j * f * width for f, width in leads)
        greater = self.greater - sum(1j * (1 - f) * width for f, width in leads)
        return g, g @ lesser @ adjoint(g), g @ greater @ adjoint(g)

    def padded(self, matrices):
        """With the blocks at each end repeated outwards."""
        n, count = self.size, self.blocks + 2 * PADDING
        old = matrices.reshape(-1, self.blocks, n, self.blocks, n)
        new = np.zeros((len(old), count, n, count, n), complex)
        for at in range(count):
            own = np.clip(at - PADDING, 0, self.blocks - 1)
            new[:, at, :, at] = old[:, own, :, own]
        for at in range(count - 1):
            link = np.clip(at - PADDING, 0, self.blocks - 2)
            new[:, at, :, at + 1] = old[:, link, :, link + 1]
            new[:, at + 1, :, at] = old[:, link + 1, :, link]
        return new.reshape(-1, count * n, count * n)

    def iterate(self, mixing):
        count, spacing = len(self.device.energies), self.device.spacing
        places, frequencies = np.arange(count), np.arange(1 - count, count)
        # Whether [frequency, energy, other energy] has energy - other energy = frequency.
        meets = np.equal.outer(frequencies, np.subtract.outer(places, places)).astype(float)
        _, g_lesser, g_greater = (self.pattern * each for each in self.green())

        def bubble(a, b):
            shifted = np.einsum("wef,fji->weij", meets, b, optimize=True)
            return -1j * spacing / np.pi * np.einsum("eij,weij->wij", a, shifted)

        p_lesser, p_greater = bubble(g_lesser, g_greater), bubble(g_greater, g_lesser)
        p = (p_greater - p_lesser) / 2 + hilbert(p_greater - p_lesser, frequencies, frequencies)
        coulomb = whole(self.device.coulomb)
        v = self.padded(coulomb)
        inside = slice(PADDING * self.size, -PADDING * self.size)
        w = np.linalg.solve(np.eye(v.shape[1]) - v @ self.padded(p), v)[:, inside]

        def scattering(g, source):
            screened = w @ self.padded(source) @ adjoint(w)
            shifted = np.einsum("wef,fij->weij", meets, g, optimize=True)
            return 1j * spacing / (2 * np.pi) * np.einsum("wij,weij->eij", screened, shifted)

        lesser, greater = scattering(g_lesser, p_lesser), scattering(g_greater, p_greater)
        fock = 1j * spacing / (2 * np.pi) * coulomb * g_lesser.sum(0)
        retarded = fock + (greater - lesser) / 2 + hilbert(greater - lesser, places, places)
        self.retarded = self.retarded + mixing * (retarded - self.retarded)
        self.lesser = self.lesser + mixing * (lesser - self.lesser)
        self.greater = self.greater + mixing * (greater - self.greater)

    def shares(self, x):
        return np.einsum("eij,ji->ei", x, self.s).real.reshape(-1, self.blocks, self.size)

    def results(self):
        g, lesser, greater = self.green()
        left, right = self.widths
        occupations = self.device.occupations()[..., None, None]
        inflows = [
            np.einsum("eii->e", 1j * width @ (f * greater + (1 - f) * lesser)).real
            for f, width in zip(occupations, self.widths, strict=True)
        ]
        local_dos = self.shares(1j * (g - adjoint(g))).sum(2) / (2 * np.pi)
        amperes = CONDUCTANCE_QUANTUM * self.device.spacing
        return {
            "transmission": np.einsum("eii->e", right @ g @ left @ adjoint(g)).real,
            "local_dos": local_dos,
            "dos": local_dos.mean(1),
            "charge": self.shares(-1j * lesser).sum(0) * self.device.spacing / np.pi,
            "contact_currents": amperes * np.array([inflows[0].sum(), -inflows[1].sum()]),
        }

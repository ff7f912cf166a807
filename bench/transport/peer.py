"""An iteration of GW by Dojo's algorithm, in NumPy and SciPy.

It takes energies in batches and elements in chunks, so that its arrays stay in the caches.
"""

from itertools import pairwise

import numpy as np
from scipy import fft

from .devices import Array, Device

_NEGLIGIBLE = 1e-9
_BATCH_ELEMENTS = 1 << 15
_CHUNK_POINTS = 1 << 15


def _adjoint(a: Array) -> Array:
    return a.conj().swapaxes(-1, -2)


def _anti_hermitian(a: Array) -> Array:
    return np.asarray(0.5 * (a - _adjoint(a)))


def _norm(a: Array) -> float:
    return float(np.sqrt(np.vdot(a, a).real))


def _surface(diagonal: Array, inward: Array, outward: Array) -> Array:
    surface = diagonal
    negligible = _NEGLIGIBLE * (_norm(inward) + _norm(outward))
    while _norm(inward) + _norm(outward) > negligible:
        inverse = np.linalg.inv(diagonal)
        ahead, back = inward @ inverse, outward @ inverse
        behind = back @ inward
        surface = surface - behind
        diagonal = diagonal - behind - ahead @ outward
        # The signs are dropped, since they only ever meet in pairs.
        inward, outward = ahead @ inward, back @ outward
    return surface


def _lyapunov(a: Array, q: Array) -> Array:
    while _norm(a) > _NEGLIGIBLE:
        q = q + a @ q @ _adjoint(a)
        a = a @ a
    return q


def _selected(a: Array, lower: Array, b: Array) -> tuple[Array, Array]:
    """The lesser and spectral blocks. Even rows are diagonal blocks, and odd ones their links."""
    pivots = []
    diagonal, source = a[0], b[0]
    for at in range(1, len(a), 2):
        g = np.linalg.inv(diagonal)
        down = lower[at // 2] @ g
        link = b[at] - source @ _adjoint(down)
        pivots.append((g, source, down, g @ a[at], link))
        diagonal = a[at + 1] - down @ a[at]
        source = _anti_hermitian(b[at + 1] - down @ (b[at] + link))
    lesser, retarded, mirrored = np.empty_like(a), np.empty_like(a), np.empty_like(a)
    g = retarded[-1] = mirrored[-1] = np.linalg.inv(diagonal)
    lesser[-1] = g @ source @ _adjoint(g)
    for at in range(len(a) - 2, 0, -2):
        g, source, down, up, link = pivots.pop()
        beyond = retarded[at + 1]
        retarded[at], mirrored[at] = -(up @ beyond), -(beyond @ down)
        retarded[at - 1] = mirrored[at - 1] = g - up @ mirrored[at]
        direct = g @ (link @ _adjoint(beyond))
        lesser[at] = direct - up @ lesser[at + 1]
        own = g @ source @ _adjoint(g) - (direct + lesser[at]) @ _adjoint(up)
        lesser[at - 1] = _anti_hermitian(own)
    return lesser, np.stack([retarded, mirrored])


def _interleaved(diagonal: Array, upper: Array) -> Array:
    blocks = np.empty((2 * len(diagonal) - 1, *diagonal.shape[1:]), complex)
    blocks[0::2], blocks[1::2] = diagonal, upper
    return blocks


def _runs(count: int, size: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise([*range(0, count, max(size, 1)), count])]


class Peer:
    """Its fields are [energies, elements], and hold the upper triangle."""

    def __init__(self, device: Device) -> None:
        assert device.coulomb
        self._device = device
        self._size = size = device.potential.shape[1]
        self._s = _interleaved(device.overlap.diagonal, device.overlap.upper)
        self._bare = _interleaved(device.hamiltonian.diagonal, device.hamiltonian.upper)
        self._v = _interleaved(device.coulomb.diagonal, device.coulomb.upper)
        potential = device.biased_potential()
        places = np.arange(len(self._s))
        mean = (potential[places // 2, :, None] + potential[(places + 1) // 2, None, :]) / 2
        self._h = self._bare + mean * self._s
        self._triangle = np.triu_indices(size)
        kept = np.ones(self._s.shape, bool)
        kept[0::2] = np.triu(kept[0])
        self._packed_v = self._v[kept].real
        self._contacts = [self._contact(0, 1), self._contact(-1, -2)]
        self.sigma = np.zeros((3, len(device.energies), int(kept.sum())), complex)
        self._length = 1 << (2 * len(device.energies) - 1).bit_length()

    def _contact(self, end: int, link: int) -> Array:
        device = self._device
        level = device.bias / 2 if end == 0 else -device.bias / 2
        energies = device.energies[:, None, None] - level
        z = energies + 1j * device.broadening
        s, h = self._s[link], self._bare[link]
        if end != 0:
            s, h = _adjoint(s), _adjoint(h)
        own = z * self._s[end] - self._bare[end]
        surface = _surface(own, z * s - h, z * _adjoint(s) - _adjoint(h))
        coupling = energies * s - h
        return np.asarray(_adjoint(coupling) @ np.linalg.solve(surface, coupling))

    def _starts(self) -> list[tuple[int, int]]:
        sizes = [len(self._triangle[0]), self._size**2] * (len(self._s) // 2 + 1)
        return list(pairwise(np.cumsum([0, *sizes[:-1]]).tolist()))

    def _unpack(self, field: Array, sign: int) -> Array:
        rows, columns = self._triangle
        blocks = np.empty((len(self._s), len(field), self._size, self._size), complex)
        for at, (start, end) in enumerate(self._starts()):
            packed = field[:, start:end]
            if at % 2:
                blocks[at] = packed.reshape(blocks[at].shape)
            else:
                blocks[at][:, columns, rows] = sign * packed.conj()
                blocks[at][:, rows, columns] = packed
        return blocks

    def _pack(self, blocks: Array, field: Array) -> None:
        rows, columns = self._triangle
        for at, (start, end) in enumerate(self._starts()):
            block = blocks[at]
            field[:, start:end] = (
                block.reshape(len(field), -1) if at % 2 else block[:, rows, columns]
            )

    def _unpack_all(self, fields: Array) -> tuple[Array, Array, Array]:
        """The lesser blocks, the retarded ones, and the retarded ones below the diagonal."""
        damping, shift = self._unpack(fields[1], -1), self._unpack(fields[2], 1)
        return self._unpack(fields[0], -1), shift + damping, _adjoint(shift[1::2] - damping[1::2])

    def _propagate(self) -> Array:
        g = np.empty_like(self.sigma[:2])
        occupations = self._device.occupations()[:, :, None, None]
        for batch in _runs(g.shape[1], _BATCH_ELEMENTS // self._size**2):
            b, retarded, lower = self._unpack_all(self.sigma[:, batch])
            a = self._device.energies[batch, None, None] * self._s[:, None] - self._h[:, None]
            lower = _adjoint(a[1::2]) - lower
            a -= retarded
            for end, contact, occupation in zip((0, -1), self._contacts, occupations, strict=True):
                a[end] -= contact[batch]
                b[end] -= 2 * occupation[batch] * _anti_hermitian(contact[batch])
            lesser, (retarded, mirrored) = _selected(a, lower, b)
            self._pack(lesser, g[0, batch])
            self._pack(retarded - _adjoint(mirrored), g[1, batch])
        return g

    def _screen(self, p: Array) -> Array:
        w = np.empty_like(p[:2])
        n = self._size
        for batch in _runs(w.shape[1], _BATCH_ELEMENTS // (2 * n) ** 2):
            source, retarded, below = self._unpack_all(p[:, batch])
            a, b = np.zeros((2, *source.shape[:2], 2 * n, 2 * n), complex)
            lower = np.zeros_like(a[1::2])
            a[0::2] = np.eye(2 * n)
            a[..., :n, n:], a[..., n:, :n], b[..., n:, n:] = -self._v[:, None], -retarded, source
            lower[..., :n, n:], lower[..., n:, :n] = -_adjoint(self._v[1::2, None]), -below
            ends = ((0, a[1], lower[0], b[1]), (-1, lower[-1], a[-2], -_adjoint(b[-2])))
            for end, inward, outward, link in ends:
                a[end] = _surface(a[end], inward, outward)
                step = outward @ np.linalg.inv(a[end])
                b[end] = _lyapunov(step, _anti_hermitian(b[end] - 2 * step @ link))
            lesser, both = _selected(a, lower, b)
            self._pack(lesser[..., :n, :n], w[0, batch])
            self._pack(both[0, ..., :n, n:] - _adjoint(both[1, ..., :n, n:]), w[1, batch])
        return w

    def _transform(self, rows: Array) -> Array:
        return np.asarray(fft.fft(rows, self._length))

    def _hilbert_kernels(self) -> Array:
        steps = np.arange(self._length, dtype=float)
        signed = np.where(steps < self._length / 2, steps, steps - self._length)
        steps[0] = signed[0] = np.inf
        return np.asarray(1j / np.pi * self._transform(1 / np.stack([signed, steps])))

    def _polarise(self, g: Array) -> Array:
        count = g.shape[1]
        p = np.empty_like(self.sigma)
        direct, mirrored = self._hilbert_kernels()
        scale = 1j * self._device.spacing / np.pi
        for chunk in _runs(g.shape[2], _CHUNK_POINTS // self._length):
            lesser = g[0, :, chunk].T
            product = self._transform(lesser) * self._transform(lesser + g[1, :, chunk].T).conj()
            sums = fft.ifft(product, overwrite_x=True)
            damping = scale / 2 * (sums[:, -np.arange(count)].conj() - sums[:, :count])
            p[0, :, chunk], p[1, :, chunk] = scale * sums[:, :count].T, damping.T
            damping[:, 0] /= 2
            times = self._transform(damping)
            shift = fft.ifft(times * direct + times.conj() * mirrored, overwrite_x=True)
            p[2, :, chunk] = shift[:, :count].T
        return p

    def _self_energy(self, g: Array, w: Array) -> Array:
        count = g.shape[1]
        sigma = np.empty_like(self.sigma)
        direct = self._hilbert_kernels()[0]
        scale = 1j * self._device.spacing / (2 * np.pi)
        for chunk in _runs(g.shape[2], _CHUNK_POINTS // self._length):
            occupied = g[0, :, chunk].T
            whole = np.zeros((len(occupied), self._length), complex)
            whole[:, :count] = w[0, :, chunk].T
            whole[:, :-count:-1] = -(w[0, 1:, chunk] + w[1, 1:, chunk]).T.conj()
            times = self._transform(whole)
            lesser = fft.ifft(self._transform(occupied) * times, overwrite_x=True)[:, :count]
            product = self._transform(occupied + g[1, :, chunk].T) * times.conj()
            damping = -scale / 2 * (fft.ifft(product, overwrite_x=True)[:, :count] + lesser)
            shift = fft.ifft(self._transform(damping) * direct, overwrite_x=True)[:, :count]
            sigma[0, :, chunk], sigma[1, :, chunk] = scale * lesser.T, damping.T
            sigma[2, :, chunk] = shift.T + scale * self._packed_v[chunk] * occupied.sum(1)
        return sigma

    def iterate(self) -> float:
        """Returns the residual."""
        g = self._propagate()
        change = self._self_energy(g, self._screen(self._polarise(g)))
        size = _norm(change)
        change -= self.sigma
        residual = _norm(change) / size
        change *= self._device.gw.get("mixing", 0.5)
        self.sigma += change
        return residual

"""Small devices. All have three orbitals a block, so that one set of kernels serves."""

from pathlib import Path

import numpy as np
from dense import adjoint

from transport.devices import Device, Tridiagonal, ribbon

POINTS = 30


def rough_wire(blocks=9, **gw):
    """No two blocks are alike, H and S are complex, and so no symmetry hides a slip."""
    # This generator's stream never changes, and a stored checkpoint depends on it.
    random = np.random.RandomState(0)

    def roughened(matrix, strength, phase=1j):
        diagonal, upper = (
            strength * (random.rand(*part.shape) + phase * random.rand(*part.shape))
            for part in (matrix.diagonal, matrix.upper)
        )
        return Tridiagonal(matrix.diagonal + diagonal + adjoint(diagonal), matrix.upper + upper)

    smooth = ribbon(3, blocks, POINTS)
    coulomb = Tridiagonal(smooth.coulomb.diagonal.round(3), smooth.coulomb.upper.round(3))
    return Device(
        hamiltonian=roughened(smooth.hamiltonian, 0.125),
        overlap=roughened(smooth.overlap, 0.03125),
        coulomb=roughened(coulomb, 0.015625, phase=0) if gw else None,
        potential=0.25 * random.rand(blocks, 3),
        energies=np.linspace(-2, 2, POINTS),
        bias=0.8,
        temperature=900,
        broadening=1e-3,
        gw=gw,
    )


def write_wannier(path, hoppings, degeneracies=None):
    """`hoppings` has a matrix for each lattice vector."""
    degeneracies = degeneracies or [1] * len(hoppings)
    size = len(next(iter(hoppings.values())))
    lines = [" written by a test", f"{size:12}", f"{len(hoppings):12}"]
    for first in range(0, len(degeneracies), 15):
        lines.append("".join(f"{count:5}" for count in degeneracies[first : first + 15]))
    for (vector, matrix), count in zip(hoppings.items(), degeneracies, strict=True):
        for column, row in np.ndindex(size, size):
            value = complex(count * matrix[row][column])
            numbers = "".join(f"{number:5}" for number in (*vector, row + 1, column + 1))
            lines.append(f"{numbers}{value.real:12.6f}{value.imag:12.6f}")
    Path(path).write_text("\n".join(lines) + "\n")


def arrays_in(folder):
    return {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}


def assert_agree(found, expected, tolerance=1e-9):
    """Each of the expected arrays, relative to its largest element."""
    found = found | {"contact_currents": found["currents"][[0, -1]]}
    assert expected
    for name, array in expected.items():
        bound = tolerance * np.abs(array).max()
        np.testing.assert_allclose(found[name], array, rtol=0, atol=bound, err_msg=name)

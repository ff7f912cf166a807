"""Solves a strip of square lattice with Kwant. Its argument is a folder of Dojo's results."""

import sys
from pathlib import Path

import kwant
import numpy as np


def main() -> None:
    folder = Path(sys.argv[1])
    potential, energies = np.load(folder / "potential.npy"), np.load(folder / "energies.npy")
    lattice = kwant.lattice.square(norbs=1)
    wire, lead = kwant.Builder(), kwant.Builder(kwant.TranslationalSymmetry((-1, 0)))
    for place, value in np.ndenumerate(potential):
        wire[lattice(*place)] = value
        lead[lattice(0, place[1])] = 0
    wire[lattice.neighbors()] = lead[lattice.neighbors()] = -1
    wire.attach_lead(lead)
    wire.attach_lead(lead.reversed())
    system = wire.finalized()
    transmission = [kwant.smatrix(system, energy).transmission(1, 0) for energy in energies]
    blocks = [site.tag[0] for site in system.sites]
    local_dos = [np.bincount(blocks, kwant.ldos(system, energy)) for energy in energies]
    np.save(folder / "kwant_transmission.npy", transmission)
    np.save(folder / "kwant_local_dos.npy", local_dos)


if __name__ == "__main__":
    main()

"""Ballistic results against those of Wannier90 and Kwant."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from language.tables import print_heading, print_row

from .devices import ribbon
from .runs import Bench

_FERMI_LEVEL = -2.4651
# A plateau is where the published curve keeps this near a whole number, this many points each way.
_FLATNESS, _MARGIN = 5e-4, 5


def nanotube(bench: Bench, folder: Path) -> None:
    energies, published = np.loadtxt(folder / "cnt_qc.dat").T
    channels = published.round()
    around = sliding_window_view(np.pad(published, _MARGIN), 2 * _MARGIN + 1)
    is_flat = np.abs(around - channels[:, None]).max(1) < _FLATNESS
    chosen = np.flatnonzero(np.abs(energies) < 3.001)[::10]
    low, high = energies[chosen[[0, -1]]] + _FERMI_LEVEL
    found = bench.results(
        f"--hamiltonian={folder}/cnt_hr.dat", f"--energies={low}..{high}", f"--points={len(chosen)}"
    )
    errors = np.abs(found["transmission"] - published[chosen])
    print_heading("Channels", "Energies on the plateau", "Largest difference from Wannier90")
    for count in np.unique(channels[chosen][is_flat[chosen]]):
        on_plateau = errors[is_flat[chosen] & (channels[chosen] == count)]
        print_row(f"{count:.0f}", len(on_plateau), f"{on_plateau.max():.1e}")


def disordered_wire(bench: Bench, python: str | None) -> None:
    device = replace(
        ribbon(10, 60, 0, repulsion=0),
        potential=np.random.default_rng(0).uniform(-0.5, 0.5, (60, 10)),
        energies=np.linspace(-3.8, 3.7, 40),
        bias=0,
        broadening=1e-8,
    )
    folder = bench.folder / "disordered"
    bench.results(device.write(folder), "-o", folder)
    script = Path(__file__).with_name("with_kwant.py")
    subprocess.run([python or sys.executable, script, folder], check=True)
    print_heading("Quantity", "Largest value", "Largest difference from Kwant")
    for name in ("transmission", "local_dos"):
        ours, theirs = np.load(folder / f"{name}.npy"), np.load(folder / f"kwant_{name}.npy")
        print_row(f"`{name}`", f"{theirs.max():.2f}", f"{np.abs(ours - theirs).max():.1e}")

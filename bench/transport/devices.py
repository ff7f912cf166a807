"""Devices as NumPy arrays, and as the files that `dojo transport` reads."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BOLTZMANN = 8.617333262e-5


@dataclass
class Tridiagonal:
    diagonal: Array
    upper: Array


@dataclass
class Device:
    """The bias falls evenly along it, about a Fermi level of 0."""

    hamiltonian: Tridiagonal
    overlap: Tridiagonal
    coulomb: Tridiagonal | None
    potential: Array
    energies: Array
    bias: float = 0.4
    temperature: float = 300
    broadening: float = 1e-5
    gw: dict[str, float] = field(default_factory=dict)

    @property
    def spacing(self) -> float:
        return float(self.energies[1] - self.energies[0])

    def biased_potential(self) -> Array:
        drop = np.linspace(self.bias / 2, -self.bias / 2, len(self.potential))
        return np.asarray(self.potential + drop[:, None])

    def occupations(self) -> Array:
        """Of the left lead, and of the right."""
        above = self.energies - np.array([[self.bias / 2], [-self.bias / 2]])
        return np.asarray((1 - np.tanh(above / (2 * BOLTZMANN * self.temperature))) / 2)

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        lines = []
        for name in ("hamiltonian", "overlap", "coulomb"):
            if matrix := getattr(self, name):
                np.save(folder / f"{name}0.npy", matrix.diagonal)
                np.save(folder / f"{name}1.npy", matrix.upper)
                lines.append(f'{name} = {{ diagonal = "{name}0.npy", upper = "{name}1.npy" }}')
        np.save(folder / "potential.npy", self.potential)
        values = {
            "potential": "potential.npy",
            "bias": self.bias,
            "temperature": self.temperature,
            "broadening": self.broadening,
            "energies.low": self.energies[0],
            "energies.high": self.energies[-1],
            "energies.points": len(self.energies),
        } | {f"gw.{key}": value for key, value in self.gw.items()}
        lines += [f"{key} = {json.dumps(value)}" for key, value in values.items()]
        (folder / "device.toml").write_text("\n".join(lines) + "\n")
        return folder / "device.toml"


def repeating(diagonal: Array, upper: Array, blocks: int) -> Tridiagonal:
    return Tridiagonal(np.stack([diagonal] * blocks), np.stack([upper] * (blocks - 1)))


def ribbon(width: int, blocks: int, points: int, repulsion: float = 0.5) -> Device:
    """A strip of square lattice with hoppings of 1 eV, and a screened Coulomb interaction."""
    across = np.abs(np.subtract.outer(np.arange(width), np.arange(width)))
    own, next_to = (repulsion * np.exp(-2 * np.hypot(across, along)) for along in (0, 1))
    return Device(
        hamiltonian=repeating(-1.0 * (across == 1), -np.eye(width), blocks),
        overlap=repeating(np.eye(width), np.zeros((width, width)), blocks),
        coulomb=repeating(own, next_to, blocks) if repulsion else None,
        potential=np.zeros((blocks, width)),
        energies=np.linspace(-4.5, 4.5, points),
    )

"""Runs `dojo transport`, and reads what it says."""

import json
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .devices import Device

# The ranks talk over shared memory and loopback alone.
MPIRUN = "mpirun --allow-run-as-root --mca btl self,vader --mca oob_tcp_if_include lo".split()
# The first iteration also finds the contacts.
ITERATIONS = 4


def iteration_seconds(command: list[Any]) -> float:
    """The least that any took, but the first."""
    progress = subprocess.run(command, capture_output=True, text=True).stderr
    seconds = re.findall(r"^iteration \d+: .*, (\S+) s$", progress, re.M)
    if len(seconds) < 2:
        raise RuntimeError(progress)
    return min(map(float, seconds[1:]))


@dataclass
class Bench:
    dojo: Path
    folder: Path
    rounds: int

    def results(self, *words: object) -> Any:
        command = [str(self.dojo), "transport", *map(str, words), "--json"]
        return json.loads(subprocess.check_output(command))

    def prepare(self, device: Device, iterations: int = ITERATIONS) -> Path:
        """Writes a device that stops after a few iterations."""
        blocks, width = device.potential.shape
        name = f"{width}-{blocks}-{len(device.energies)}"
        return replace(device, gw={"iterations": iterations}).write(self.folder / name)

    def seconds(self, device: Path, ranks: int = 1, parts: int = 1, threads: int = 1) -> float:
        launcher = [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []
        flags = ["--threads", str(threads), "--parts", str(parts)]
        return iteration_seconds([*launcher, self.dojo, "transport", device, *flags])

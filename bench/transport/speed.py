"""The time of an iteration of GW: against NumPy, and over lengths and ranks."""

import ctypes
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from language.tables import print_heading, print_row

from .devices import ribbon
from .peer import Peer
from .runs import Bench, iteration_seconds

_BLOCKS, _POINTS = 16, 128
# Of a rank, under weak scaling.
_WIDTH, _OWN_POINTS = 32, 16
# Each host has a full-duplex link of 100 Gb/s and 1 µs to a switch that never blocks.
_PLATFORM = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="host" suffix="" radical="0-{last}" speed="1Gf" bw="100Gbps"
           lat="1us" sharing_policy="SPLITDUPLEX"/>
</platform>
"""


def _interleaved(bench: Bench, contenders: Sequence[Callable[[], float]]) -> list[float]:
    rounds = [[run() for run in contenders] for _ in range(bench.rounds)]
    return list(np.min(rounds, axis=0))


def _peer_seconds(peer: Peer) -> float:
    return min(timeit.repeat(peer.iterate, number=1, repeat=2))


def _keep_freed_memory() -> None:
    """Otherwise glibc returns NumPy's temporaries, and page faults take a quarter of its time."""
    trim_threshold, most_mappings = -1, -4
    ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
    ctypes.CDLL(None).mallopt(most_mappings, 0)


def race(bench: Bench, widths: list[int]) -> None:
    _keep_freed_memory()
    print_heading("Orbitals a block", "Energies", "Dojo, s", "NumPy and SciPy, s", "Ratio")
    for width in widths:
        device = ribbon(width, _BLOCKS, min(_POINTS, 2**16 // width**2))
        peer = Peer(device)
        contenders = [
            partial(bench.seconds, bench.prepare(device, 3)),
            partial(_peer_seconds, peer),
        ]
        ours, theirs = _interleaved(bench, contenders)
        print_row(
            width, len(device.energies), f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.2f}"
        )


def lengths(bench: Bench) -> None:
    counts = [16, 32, 64, 128, 256]
    devices = [bench.prepare(ribbon(16, blocks, 32)) for blocks in counts]
    times = _interleaved(bench, [partial(bench.seconds, device) for device in devices])
    print_heading("Blocks", "An iteration, s", "A block, ms")
    for blocks, seconds in zip(counts, times, strict=True):
        print_row(blocks, f"{seconds:.3f}", f"{1e3 * seconds / blocks:.2f}")


def _weak_device(bench: Bench, ranks: int, parts: int, iterations: int) -> Path:
    return bench.prepare(ribbon(_WIDTH, _BLOCKS * parts, _OWN_POINTS * ranks // parts), iterations)


def _print_scaling(layouts: list[tuple[int, int]], times: list[float]) -> None:
    print_heading("Ranks", "Parts", "Energies", "Blocks", "An iteration, s", "Efficiency")
    for (ranks, parts), seconds in zip(layouts, times, strict=True):
        sizes = _OWN_POINTS * ranks // parts, _BLOCKS * parts
        print_row(ranks, parts, *sizes, f"{seconds:.3f}", f"{times[0] / seconds:.0%}")


def weak_scaling(bench: Bench) -> None:
    layouts = [(1, 1), (2, 1), (2, 2)]
    runs = [partial(bench.seconds, _weak_device(bench, *each, 4), *each) for each in layouts]
    _print_scaling(layouts, _interleaved(bench, runs))


def simulated_scaling(bench: Bench, program: Path, counts: list[int]) -> None:
    """SMPI runs each rank's real code in turn, times it here, and simulates the network."""
    platform = bench.folder / "cluster.xml"
    platform.write_text(_PLATFORM.format(last=max(counts) - 1))
    hosts = bench.folder / "hosts.txt"
    hosts.write_text("".join(f"host{rank}\n" for rank in range(max(counts))))
    launcher = ["smpirun", "-platform", platform, "-hostfile", hosts, "-no-privatize"]
    launcher.append("--cfg=smpi/host-speed:1Gf")
    runs = [
        partial(iteration_seconds, [*launcher, "-np", str(ranks), program, device])
        for ranks in counts
        for device in [_weak_device(bench, ranks, 1, 2)]
    ]
    print("Simulated:\n")
    _print_scaling([(ranks, 1) for ranks in counts], _interleaved(bench, runs))

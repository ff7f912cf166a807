"""The table of matrix products, against oneDNN and MKL."""

import functools
import os
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

from race.environment import fair_environment
from race.table import milliseconds
from zoo.building import build_library
from zoo.measure import in_new_process

from . import mkl, onednn
from .matmul_race import Entry, race
from .product import TYPES, Product
from .table import Row, Table

SIZE = 1024
# The type of a, and whether b is constant.
_CASES = {
    f"matmul-{kind}{suffix}": (kind, bool(suffix)) for kind in TYPES for suffix in ("", "-const")
}


def build(kind: str, product: Product, threads: int, dojo: Path, directory: Path) -> None:
    source = Path(__file__).with_name(f"matmul_{kind}.dojo")
    flags = ["--size", f"N={product.size}"]
    with tempfile.NamedTemporaryFile(suffix=".npy") as constant:
        if product.constant:
            np.save(constant.name, product.b)
            flags += ["--const", f"b={constant.name}"]
        build_library(dojo, ["build"], source, flags, threads, directory)


def _measure(case: str, threads: int, options: Namespace) -> Row:
    kind, constant = _CASES[case]
    peer_name, forms = ("MKL", mkl.forms) if kind == "f32" else ("oneDNN", onednn.forms)
    make_product = functools.partial(Product, kind, SIZE, constant)
    directory = options.output.resolve() / f"{case}-{threads}"
    build(kind, make_product(), threads, options.dojo, directory)
    os.sync()  # Or the weights would be written out during the race.
    job = functools.partial(race, make_product, directory, forms, options.rounds)
    dojo, peer = in_new_process(job, fair_environment(threads))
    return row(dojo, peer, peer_name)


def row(dojo: Entry, peer: Entry, peer_name: str) -> Row:
    times = [milliseconds(entry.seconds) if entry.seconds else "-" for entry in (dojo, peer)]
    speed_up = f"{peer.seconds / dojo.seconds:.2f}" if dojo.seconds and peer.seconds else "-"
    rate = f"{2e-9 * SIZE**3 / dojo.seconds:.0f}" if dojo.seconds else "-"
    checks = f"{_verdict('Dojo', dojo)}; {_verdict(peer_name, peer)}"
    cells = [*times, speed_up, rate, f"{peer_name} {peer.form}".strip(), checks]
    return Row(cells, dojo_is_wrong=bool(dojo.fault))


def _verdict(name: str, entry: Entry) -> str:
    if entry.seconds is None:
        return f"{name} {entry.fault}"
    return f"{name} is {entry.fault or 'right'}"


MATMUL = Table(
    f"Matrix products of {SIZE:,} cubed; with `-const`, b is constant",
    ("Case", "Threads", "Dojo, ms", "Peer, ms", "Speed-up", "Dojo, Gop/s", "Peer", "Against NumPy"),
    list(_CASES),
    _measure,
)

"""dojo transport under Open MPI."""

import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from wires import arrays_in, assert_agree, rough_wire

from transport.devices import ribbon
from transport.runs import MPIRUN


@pytest.fixture
def mpirun(dojo):
    def launch(ranks, line, status=0):
        flags = f"--oversubscribe --bind-to none --mca mpi_yield_when_idle 1 -n {ranks}".split()
        words = [*MPIRUN, *flags, dojo.program, *shlex.split(line)]
        done = subprocess.run(words, capture_output=True, text=True, timeout=900)
        assert done.returncode == status, done.stderr
        return done

    return launch


@pytest.mark.parametrize(("ranks", "parts"), [(4, 1), (3, 3)])
def test_ranks_agree_with_one(dojo, mpirun, ranks, parts):
    device = rough_wire(13, tolerance=0.3).write(Path("wire"))
    dojo(f"transport {device} -o alone")
    done = mpirun(ranks, f"transport {device} --parts {parts} -o out")
    assert done.stdout.count("current") == done.stderr.count("iteration 2:") == 1
    assert_agree(arrays_in("out"), arrays_in("alone"))


def test_a_checkpoint_resumes_among_other_ranks(dojo, mpirun):
    def line(tolerance):
        return f"transport {rough_wire(tolerance=tolerance).write(Path('wire'))}"

    dojo(f"{line(0.1)} -o alone")
    mpirun(4, f"{line(0.6)} --parts 2 -o out")
    assert "resuming after iteration 2" in mpirun(2, f"{line(0.1)} -o out").stderr
    assert_agree(arrays_in("out"), arrays_in("alone"))


def test_a_middle_part_gets_past_its_own_levels(dojo, mpirun):
    # Cut off from the leads, each odd run of these blocks has a level at 0.
    device = replace(ribbon(3, 18, 3, repulsion=0), bias=0, broadening=1e-3)
    for middle in (0, 1e-9):
        device.energies = np.linspace(-1, 1 + 2 * middle, 3)
        dojo(f"transport {device.write(Path('wire'))} -o alone")
        mpirun(3, "transport wire/device.toml --parts 3 -o out")
        expected = arrays_in("alone")
        assert_agree(arrays_in("out"), {name: expected[name] for name in ("transmission", "dos")})


def test_a_rank_that_fails_ends_the_job(dojo, mpirun):
    device = ribbon(3, 4, 4, repulsion=0)
    # An orbital that nothing reaches, at the last energy.
    device.hamiltonian.diagonal[1] = np.diag([0, 0, 4.5])
    device.hamiltonian.upper[:2, 2, 2] = 0
    line = f"transport {replace(device, bias=0).write(Path('wire'))}"
    assert "A state that no lead reaches" in dojo.error(line)
    assert "between 1.5 and 4.5 eV" in mpirun(2, line, status=1).stderr

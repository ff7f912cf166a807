"""The loop of GW, and its checkpoints."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from dense import Dense
from wires import arrays_in, assert_agree, rough_wire

from transport.peer import Peer

STORED = Path(__file__).parents[1] / "stored/transport-1"


def run(dojo, device, status=0, flags="-o out"):
    return dojo(f"transport {device.write(Path('wire'))} {flags}", status).stderr


@pytest.mark.parametrize("blocks", [2, 7])
def test_iterations_agree_with_dense_inverses_and_direct_sums(dojo, blocks):
    device = rough_wire(blocks, mixing=0.7, iterations=3)
    run(dojo, device, status=1)
    dense = Dense(device)
    for _ in range(3):
        dense.iterate(0.7)
    assert_agree(arrays_in("out"), dense.results())
    lesser = np.load("out/checkpoint/sigma-3-0.npy")[0]
    first_link = lesser[:, 6:15].reshape(-1, 3, 3)
    np.testing.assert_allclose(first_link, dense.lesser[:, :3, 3:6], rtol=0, atol=1e-10)


def test_the_benchmarks_peer_computes_the_same(dojo):
    device = rough_wire(iterations=2)
    run(dojo, device, status=1)
    peer = Peer(device)
    residuals = [peer.iterate(), peer.iterate()]
    assert json.loads(Path("out/results.json").read_text())["residuals"] == pytest.approx(residuals)
    np.testing.assert_allclose(np.load("out/checkpoint/sigma-2-0.npy"), peer.sigma, atol=1e-10)


def test_current_is_conserved_once_it_converges(dojo):
    run(dojo, rough_wire(iterations=1), status=1)
    assert np.ptp(np.load("out/currents.npy")) > 1e-4 * np.load("out/currents.npy")[0]
    assert "resuming after iteration 1\niteration 2" in run(dojo, rough_wire(mixing=0.5))
    found = arrays_in("out")
    np.testing.assert_allclose(found["currents"], found["currents"][0], rtol=1e-6)
    # Electrons lose energy on the way, so it is not conserved at each energy.
    assert np.ptp(found["spectral_current"], axis=1).max() > 1e-3


def test_a_run_that_does_not_converge_says_so_and_goes_on_as_if_never_stopped(dojo):
    message = run(dojo, rough_wire(iterations=2), status=1)
    assert re.search(r"did not converge in 2 iterations: the residual is .*gw.iterations", message)
    assert json.loads(Path("out/results.json").read_text())["converged"] is False
    assert "did not converge" in Path("out/transport.html").read_text()
    run(dojo, rough_wire(iterations=4), status=1)
    run(dojo, rough_wire(iterations=4), status=1, flags="-o whole --threads 1")
    assert_agree(arrays_in("out"), arrays_in("whole"), tolerance=0)
    names = {path.name for path in Path("out/checkpoint").iterdir()}
    assert names == {"manifest.json", "sigma-4-0.npy"}


def test_another_problems_checkpoint_is_refused_unless_forced(dojo):
    device = rough_wire(tolerance=0.9)
    run(dojo, device)
    for other in (replace(device, bias=0.7), replace(device, potential=2 * device.potential)):
        assert "is of other matrices, energies or conditions" in run(dojo, other, status=1)
    assert "iteration 1:" in run(dojo, other, flags="-o out --force")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "needs a newer Dojo"),
        ({"pieces": []}, "do not cover the device"),
        ({"residuals": [1]}, "sigma-1-0.npy"),
        ({"pieces": [{"energies": [0, 3], "elements": [0, 3]}]}, "not the array"),
    ],
)
def test_a_damaged_checkpoint_is_named(dojo, change, message):
    shutil.copytree(STORED, "out/checkpoint")
    manifest = Path("out/checkpoint/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    printed = run(dojo, rough_wire(2, iterations=3), status=1)
    assert "cannot resume from out/checkpoint" in printed and message in printed


def test_the_stored_checkpoint_resumes(dojo):
    shutil.copytree(STORED, "out/checkpoint")
    device = rough_wire(2, iterations=3)
    assert "resuming after iteration 2" in run(dojo, device, status=1)
    run(dojo, device, status=1, flags="-o whole")
    assert_agree(arrays_in("out"), arrays_in("whole"))

"""dojo transport with no interaction, against whole inverses and published figures."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from dense import CONDUCTANCE_QUANTUM, Dense
from wires import arrays_in, assert_agree, rough_wire, write_wannier

EXAMPLES = Path(__file__).parents[2] / "examples/transport"
CHAIN = f"transport --hamiltonian {EXAMPLES}/chain_hr.dat"


@pytest.mark.parametrize("blocks", [2, 9])
def test_a_rough_wire_agrees_with_a_dense_inverse(dojo, blocks):
    device = rough_wire(blocks)
    printed = dojo.json(f"transport {device.write(Path('wire'))} -o out")
    found = arrays_in("out")
    assert_agree(found, Dense(device).results())
    np.testing.assert_allclose(found["currents"], printed["current"], rtol=1e-9)
    saved = json.loads(Path("out/results.json").read_text())
    for name in ("energies", "transmission", "dos", "charge", "currents"):
        assert printed[name] == saved[name] == found[name].tolist()


def test_the_gradient_agrees_with_differences_of_a_dense_inverse(dojo):
    device = rough_wire(4)
    slopes = np.array(dojo.json(f"transport {device.write(Path('wire'))} --gradient")["gradient"])
    step = 1e-5
    for orbital in np.ndindex(slopes.shape):
        nudge = np.zeros_like(slopes)
        nudge[orbital] = step
        higher, lower = (
            Dense(replace(device, potential=potential)).results()["contact_currents"][0]
            for potential in (device.potential + nudge, device.potential - nudge)
        )
        assert slopes[orbital] == pytest.approx((higher - lower) / (2 * step), rel=1e-5)


def test_a_chain_has_one_channel_and_the_textbook_density_of_states(dojo):
    table = np.loadtxt(dojo(f"{CHAIN} --energies -2.7..2.7 --points 19").stdout.splitlines())
    energies, transmission, dos = table.T
    np.testing.assert_allclose(energies, np.linspace(-2.7, 2.7, 19), atol=1e-12)
    inside = np.abs(energies) < 2
    np.testing.assert_allclose(transmission, inside, atol=1e-6)
    expected = inside / (np.pi * np.sqrt(np.abs(4 - energies**2)))
    np.testing.assert_allclose(dos, expected, atol=1e-3)


@pytest.mark.parametrize(("hopping", "broadening"), [(1, 1e-8), (2.7, 1e-12), (3000, 1e-5)])
def test_a_slight_broadening_keeps_the_centre_of_the_band(dojo, hopping, broadening):
    np.save("site.npy", [[0.0]])
    np.save("hop.npy", [[-hopping]])
    Path("wire.toml").write_text(f"""
        hamiltonian = {{ diagonal = "site.npy", upper = "hop.npy" }}
        broadening = {broadening}
        energies = {{ low = {-hopping}, high = {hopping}, points = 5 }}
    """)
    printed = dojo.json("transport wire.toml")
    np.testing.assert_allclose(printed["transmission"], 1, atol=1e-5)
    assert printed["dos"][2] == pytest.approx(1 / (2 * np.pi * hopping), rel=1e-4)


@pytest.mark.parametrize("broadening", [1e-5, 1e-9, 1e-12])
@pytest.mark.parametrize("width", [3, 7])
def test_a_strip_keeps_its_channels_where_its_leads_have_levels(dojo, width, broadening):
    np.save("slice.npy", -np.eye(width, k=1) - np.eye(width, k=-1))
    np.save("hop.npy", -np.eye(width))
    Path("strip.toml").write_text(f"""
        hamiltonian = {{ diagonal = "slice.npy", upper = "hop.npy" }}
        broadening = {broadening}
        energies = {{ low = {-(2**0.5)}, high = {2**0.5}, points = 3 }}
    """)
    levels = 2 * np.cos(np.pi * np.arange(1, width + 1) / (width + 1))
    channels = [np.sum(abs(energy - levels) < 2) for energy in (-(2**0.5), 0, 2**0.5)]
    transmission = dojo.json("transport strip.toml")["transmission"]
    np.testing.assert_allclose(transmission, channels, atol=1e-6)


@pytest.mark.parametrize(("own", "neighbour"), [(0.0, 0.0), (1.0, 0.7)])
def test_an_overlap_must_be_positive_definite(dojo, own, neighbour):
    np.save("own.npy", [[own]])
    np.save("neighbour.npy", [[neighbour]])
    Path("wire.toml").write_text("""
        hamiltonian = { diagonal = "own.npy", upper = "neighbour.npy" }
        overlap = { diagonal = "own.npy", upper = "neighbour.npy" }
        energies = { low = -1, high = 1, points = 5 }
    """)
    assert "overlap is not positive definite" in dojo.error("transport wire.toml")


def test_a_cold_chain_carries_one_quantum_of_conductance(dojo):
    Path("cold.toml").write_text(f"""
        hamiltonian = "{EXAMPLES}/chain_hr.dat"
        bias = 0.5
        temperature = 0
        drop = "none"
    """)
    found = dojo.json("transport cold.toml --energies=-1..1 --points 65")
    assert found["current"] == pytest.approx(0.5 * CONDUCTANCE_QUANTUM, rel=1e-6)


def test_far_hoppings_give_as_many_channels_as_the_band_has_crossings(dojo):
    hoppings = {0: 0.1, 1: -0.5, 2: 0.1 + 0.2j, 3: -0.6}
    hoppings |= {-far: np.conj(value) for far, value in hoppings.items()}
    cells = {(0, far, 0): [[value]] for far, value in hoppings.items()}
    write_wannier("far_hr.dat", cells, degeneracies=[1, 1, 1, 2, 1, 1, 2])
    found = dojo.json("transport --hamiltonian far_hr.dat --energies -2.5..2.5 --points 21")
    k = np.linspace(0.1, 0.1 + 2 * np.pi, 20001)
    band = sum(value * np.exp(1j * far * k) for far, value in hoppings.items()).real
    crossings = [np.sum(np.diff(1 * (band > energy)) > 0) for energy in found["energies"]]
    assert set(crossings) == {0, 1, 2, 3}
    np.testing.assert_allclose(found["transmission"], crossings, atol=1e-4)


def test_the_page_has_the_plots_and_keeps_a_name_as_text(dojo):
    rough_wire().write(Path()).rename("<b>&.toml")
    dojo("transport '<b>&.toml' --gradient -o out")
    page = Path("out/transport.html").read_text()
    assert page.count("<figure>") == 7
    assert "&lt;b&gt;&amp;.toml" in page and "<b>" not in page and "nan" not in page


def test_the_example_designs_a_barrier_with_negative_resistance(dojo):
    script = [sys.executable, EXAMPLES / "design_barrier.py"]
    printed = subprocess.check_output(script, env=os.environ | {"DOJO": dojo.program}, text=True)
    before, after = (line.split() for line in printed.splitlines()[:2])
    assert float(before[1]) < 1.01 * float(before[6])
    assert float(after[1]) > 1.5 * float(after[6])

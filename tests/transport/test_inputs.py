"""The forms of input that dojo transport takes, and what it says of the rest."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from wires import rough_wire, write_wannier

CHAIN = Path(__file__).parents[2] / "examples/transport/chain_hr.dat"
ENERGIES = "--energies -1..1 --points 5"
ARRAYS = 'hamiltonian = { diagonal = "a.npy", upper = "b.npy" }\n'
WANNIER = 'hamiltonian = "chain_hr.dat"\n'


def transmission(dojo, text):
    Path("device.toml").write_text(text)
    return dojo.json(f"transport device.toml {ENERGIES}")["transmission"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip() + "\n\n",
        lambda text: text.replace("   ", "\t"),
        lambda text: text.replace("-1.000000", "-0.1D+01"),
        lambda text: "\n" + text.partition("\n")[2],
    ],
)
def test_a_wannier_file_may_be_saved_in_other_ways(dojo, change):
    Path("chain_hr.dat").write_bytes(change(CHAIN.read_text()).encode())
    text = WANNIER + "blocks = 3\npotential = [0, 1, 0]"
    energies = np.linspace(-1, 1, 5)
    assert transmission(dojo, text) == pytest.approx(1 / (1 + 1 / (4 - energies**2)), rel=1e-4)


@pytest.mark.parametrize("kind", ["i1", "f4", ">f8", "c8"])
def test_arrays_of_any_type_may_repeat_or_be_stacked(dojo, kind):
    np.save("a", np.array([0, 1, 0], kind).reshape(3, 1, 1))
    np.save("b", np.array([[-1]], kind))
    assert transmission(dojo, ARRAYS)[2] == pytest.approx(0.8, rel=1e-4)


def test_couplings_across_the_axis_are_summed_and_far_ones_may_be_cut(dojo):
    cells = {(0, 0, 1): -1, (1, 0, 0): 0.75, (0, 0, 2): 9}
    cells |= {tuple(-np.array(vector)): value for vector, value in cells.items()}
    write_wannier("chain_hr.dat", {vector: [[value]] for vector, value in cells.items()})
    assert "axis = 1, 2 or 3" in dojo.error(f"transport --hamiltonian chain_hr.dat {ENERGIES}")
    found = transmission(dojo, WANNIER + "axis = 3\nreach = 1")
    assert found[0] < 1e-6 and found[2:] == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("   3\n", "   4\n", "chain_hr.dat:5: error: expected a degeneracy"),
        ("1    1    0.000000", "1    2    0.000000", ":6: error: expected an orbital, from 1 to 1"),
        ("-1.000000", "*********", ":5: error: expected a matrix element, not '*********'"),
        ("-1.000000", "-2.000000", "is not Hermitian"),
        ("   -1    0", "    1    0", ":7: error: this lattice vector has all its elements"),
        ("    1    0    0    1    1   -1.000000    0.000000\n", "", "the file ends before"),
        ("   1\n", "   9999\n", "too short for 3 lattice vectors of 9999 orbitals"),
    ],
)
def test_a_mistake_in_a_wannier_file_is_placed(dojo, old, new, message):
    Path("chain_hr.dat").write_text(CHAIN.read_text().replace(old, new, 1))
    assert message in dojo.error(f"transport --hamiltonian chain_hr.dat {ENERGIES}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bias = 1", "hamiltonian is missing"),
        ('hamiltonian = "a.npy"', "{ diagonal ="),
        (WANNIER + "bais = 1", "device.toml:2:8: error: unknown key 'bais'; did you mean 'bias'?"),
        (WANNIER + "bias = 0,2", "device.toml:2:9: error: not TOML"),
        (WANNIER + 'bias = "0.2"', "bias must be a number"),
        (WANNIER + "bias = nan", "bias must be a number"),
        (WANNIER + "temperature = -1", "temperature must be 0 or more"),
        (WANNIER + "blocks = 2.5", "blocks must be a whole number from 2"),
        (WANNIER + "[energies]\nlow = 0\nhigh = 1\nbias = 1", "unknown key 'energies.bias'"),
        (WANNIER + "gw.mixing = 0.1", "coulomb is missing"),
        (WANNIER + "potential = [1, 2, 3]", "3 values, but the device has 2 blocks"),
        (WANNIER + "potential = [1, true]", "potential must be a list of numbers"),
    ],
)
def test_a_mistake_in_the_settings_is_placed(dojo, text, message):
    shutil.copy(CHAIN, ".")
    Path("device.toml").write_text(text)
    assert message in dojo.error(f"transport device.toml {ENERGIES}")


@pytest.mark.parametrize(
    ("diagonal", "upper", "more", "message"),
    [
        (np.ones((2, 3)), np.ones((2, 2)), "", "a.npy has the shape [2, 3]"),
        (np.ones((4, 2, 2)), np.ones((4, 2, 2)), "", "4 blocks of 2 orbitals needs [3, 2, 2]"),
        ([np.eye(2), np.tri(2)], np.ones((2, 2)), "", "block 1 of a.npy is not Hermitian"),
        (np.eye(2), [[1, np.nan], [0, 0]], "", "b.npy has nan in element 1"),
        (np.eye(2), 1j * np.eye(2), ARRAYS.replace("hamiltonian", "coulomb"), "must be real"),
    ],
)
def test_a_mistake_in_an_array_is_named(dojo, diagonal, upper, more, message):
    np.save("a", diagonal)
    np.save("b", upper)
    Path("device.toml").write_text(ARRAYS + more)
    assert message in dojo.error(f"transport device.toml {ENERGIES}")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "DEVICE or --hamiltonian"),
        (f"--hamiltonian {CHAIN}", 2, "requires --"),
        (f"--hamiltonian {CHAIN} --energies 1..0 --points 2", 2, "a rising range"),
        (f"--hamiltonian {CHAIN} --energies 0..1 --points 1", 1, "cannot be 1 in number"),
        (f"--hamiltonian {CHAIN} {ENERGIES} --parts 2", 1, "needs a multiple of 2 ranks"),
        (f"{CHAIN} {ENERGIES}", 1, "give it as --hamiltonian"),
        ("wire/device.toml --gradient", 1, "is of the ballistic current"),
    ],
)
def test_flags_that_cannot_be_met_are_refused(dojo, line, status, message):
    rough_wire(mixing=0.5).write(Path("wire"))
    assert message in dojo.error(f"transport {line}", status)


def test_energies_that_miss_the_current_get_a_warning(dojo):
    device = rough_wire().write(Path("wire"))
    assert "warning" not in dojo(f"transport {device}").stderr
    assert "only what is between 0 and 2 eV" in dojo(f"transport {device} --energies 0..2").stderr
    assert "too coarse" in dojo(f"transport {device} --points 5").stderr


@pytest.mark.parametrize("name", ["dos.npy", "results.json", "transport.html"])
def test_a_users_file_is_kept_unless_forced(dojo, name):
    line = f"transport --hamiltonian {CHAIN} {ENERGIES} -o ."
    Path(name).write_text("mine")
    assert name in dojo.error(line)
    assert Path(name).read_text() == "mine"
    dojo(f"{line} --force")
    dojo(line)

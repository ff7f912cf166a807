"""`dojo scale --law`, against SciPy."""

from pathlib import Path

import numpy as np
import pytest
import scipy.optimize

SIZES = np.array([5e7, 1.2e8, 3e8, 7e8, 1.5e9])
EFFICIENCIES = {"int4": 0.8, "FP32": 1, "int8": 0.97}


def rows_of(noise=0.0):
    random = np.random.default_rng(0)
    return [
        (name, size, (400 / (rho * size) ** 0.3 + 1.8) * (1 + noise * random.normal()))
        for name, rho in EFFICIENCIES.items()
        for size in SIZES
    ]


def write_table(rows):
    lines = [f"{name},{size:.0f},{loss}" for name, size, loss in rows]
    Path("losses.csv").write_text("\n".join(["precision,parameters,loss", *lines]))


def efficiencies_in(law):
    return {each["name"]: each["efficiency"] for each in law["precisions"]}


def test_an_exact_law_is_found_in_spite_of_one_bad_run(dojo):
    write_table([*rows_of(), ("int4", 2e8, 9.0)])
    (law,) = dojo.json("scale --law losses.csv --predict N=7e9 -o page.html")["laws"]
    assert (law["alpha"], law["E"]) == pytest.approx((0.3, 1.8), rel=0.02)
    assert efficiencies_in(law) == pytest.approx(EFFICIENCIES, abs=0.005)
    (prediction,) = law["precisions"][0]["predictions"]
    assert prediction["loss"] == pytest.approx(400 / 7e9**0.3 + 1.8, rel=0.005)
    assert Path("page.html").read_text().count("<circle") == 16


def test_noisy_losses_give_scipys_fit(dojo):
    rows = rows_of(noise=0.004)
    write_table(rows)

    def misses(point):
        scale, alpha, floor, int4, int8 = point
        rho = {"FP32": 1, "int4": int4, "int8": int8}
        return [np.log((np.exp(scale) / (rho[p] * n) ** alpha + floor) / x) for p, n, x in rows]

    fit = scipy.optimize.least_squares(
        misses, [6, 0.3, 1.8, 1, 1], loss="huber", f_scale=1e-3, max_nfev=10_000, ftol=1e-14
    ).x
    (law,) = dojo.json("scale --law losses.csv")["laws"]
    expected = {"FP32": 1, "int4": fit[3], "int8": fit[4]}
    assert efficiencies_in(law) == pytest.approx(expected, abs=0.002)


def test_each_optimiser_has_a_law_in_a_spreadsheets_file(dojo):
    lines = [
        f"{optimiser};{name};{size:.0f};{loss + more}".replace(".", ",")
        for optimiser, more in [("Muon", 0), ("AdamW", 0.1)]
        for name, size, loss in rows_of()
    ]
    header = ["\ufeffOur runs", "", "Optimizer;Precision;Params;Test Loss"]
    Path("runs.csv").write_text("\r\n".join(header + lines))
    laws = dojo.json("scale --law runs.csv")["laws"]
    floors = {law["group"]: law["E"] for law in laws}
    assert floors == pytest.approx({"Muon": 1.8, "AdamW": 1.9}, abs=0.002)


def test_losses_that_tell_no_law_are_refused(dojo):
    write_table([(name, size, 9 - loss) for name, size, loss in rows_of()])
    assert "do not fall" in dojo.error("scale --law losses.csv")
    write_table([row for row in rows_of() if row[1] < 2e8])
    assert "three sizes" in dojo.error("scale --law losses.csv")
    write_table([*rows_of(), ("int4", 2e8, 0)])
    assert "above 0" in dojo.error("scale --law losses.csv")

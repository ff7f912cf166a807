"""Designs a barrier with negative differential resistance: less current at a higher bias.

The slopes of the current come from `dojo transport --gradient`, and SciPy follows them.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

CHAIN = Path(__file__).resolve().parent / "chain_hr.dat"
SITES, HIGHEST = 12, 2.0
PEAK_BIAS, VALLEY_BIAS = 0.2, 0.4


def current_and_slopes(potential, bias):
    """In µA, and in µA for each eV."""
    with tempfile.TemporaryDirectory() as folder:
        device = Path(folder, "device.toml")
        device.write_text(f"""
            hamiltonian = {json.dumps(str(CHAIN), ensure_ascii=False)}
            blocks = {SITES}
            potential = {potential.tolist()}
            fermi_level = -1.8
            bias = {bias}
            temperature = 77
            energies = {{ low = -2.1, high = -1.5, points = 400 }}
        """)
        command = [os.environ.get("DOJO", "dojo"), "transport", device, "--gradient", "--json"]
        found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return 1e6 * found["current"], 1e6 * np.ravel(found["gradient"])


def valley_less_peak(potential):
    peak, peak_slopes = current_and_slopes(potential, PEAK_BIAS)
    valley, valley_slopes = current_and_slopes(potential, VALLEY_BIAS)
    return valley - peak, valley_slopes - peak_slopes


def report(title, potential):
    peak, valley = (current_and_slopes(potential, bias)[0] for bias in (PEAK_BIAS, VALLEY_BIAS))
    print(f"{title}: {peak:.2f} µA at {PEAK_BIAS} V, {valley:.2f} µA at {VALLEY_BIAS} V")


start = np.zeros(SITES)
report("before", start)
bounds = [(-HIGHEST, HIGHEST)] * SITES
best = minimize(valley_less_peak, start, jac=True, bounds=bounds, options={"maxfun": 12}).x
report("after", best)
print("potential, in eV:", best.round(2))

"""A slice of the differential test."""

import re
from pathlib import Path

import pytest
from numpy_differential.programs import QUICK, ROUND, Program
from numpy_differential.recipes import RECIPES
from numpy_differential.running import Tally, run, unoptimising_compiler

MANUAL = (Path(__file__).parents[2] / "docs/numpy.md").read_text()
# The rows of its table of functions, each with what its names' recipes start with.
ROWS = {
    **dict.fromkeys(["Operators", "Element-wise", "Of a ufunc", "Reductions", "Products"], ""),
    **dict.fromkeys(["Shapes", "New arrays", "Order", "Samples", "Masks", "Complex"], ""),
    "Built in": "python:",
    "From `math`": "math.",
    "`np.fft`": "fft.",
    "`np.linalg`": "linalg.",
}
PACK = 40


def test_every_function_in_the_manual_is_drawn():
    table = MANUAL.partition("| Kind | Members |")[2].partition("\n\n")[0]
    rows = dict(re.findall(r"^\| (.*?) \| (.*) \|$", table, re.M))
    assert rows.keys() - ROWS.keys() == {"Statements", "Loops over", "Subscripts", "From `cmath`"}
    listed = {
        prefix + name
        for row, prefix in ROWS.items()
        for name in " ".join(re.findall("`(.*?)`", rows[row])).split()
    }
    assert listed <= RECIPES.keys()
    assert listed <= {Program(0, number).name for number in range(ROUND)}


@pytest.mark.parametrize("first", range(0, QUICK, PACK))
def test_drawn_programs_do_as_numpy_does(first, monkeypatch, tmp_path):
    if first:
        monkeypatch.setenv("CC", unoptimising_compiler(tmp_path))
    tally = Tally()
    programs = [Program(0, number) for number in range(first, min(first + PACK, QUICK))]
    run(programs, tally)
    assert not tally.faults, "\n".join(tally.faults)
    assert tally.total("refused") <= PACK // 10, "\n".join(tally.refusals)
    assert tally.total("same") >= len(programs) // 2

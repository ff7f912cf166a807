"""A slice of `make torch-operators`. $DOJO_SWEEP_SEED picks another, or is `all`."""

import os
import random
import re
from pathlib import Path

import pytest
import torch
from operator_samples import OPERATORS, try_operator

PAGE = Path(__file__).parents[2] / "docs/torch-operators.md"
SEED = os.environ.get("DOJO_SWEEP_SEED", "0")
SLICE = 12


@pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float64, torch.bfloat16, torch.int64], ids=str
)
def test_listed_operators_agree_with_pytorch(dtype):
    listed = re.findall(r"`(\S+?)`", PAGE.read_text().split("\n\n")[-1])
    names = [name for name in listed if name in OPERATORS]
    assert len(names) >= 200
    drawn = names if SEED == "all" else random.Random(f"{SEED} {dtype}").sample(names, SLICE)
    outcomes = {name: try_operator(name, dtype, count=2) for name in drawn}
    assert {name: each for name, each in outcomes.items() if each.verdict == "wrong"} == {}
    assert any(each.verdict == "compiled" for each in outcomes.values())

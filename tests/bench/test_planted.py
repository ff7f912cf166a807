"""A few of the benchmark's faults, from each family."""

import pytest

from planted.cases import all_cases
from planted.planting import CAUGHT, MISSED, plant_in


@pytest.mark.parametrize("name", ["softmax", "hmm", "heat", "lstm"])
def test_planted_faults_are_caught(name):
    (case,) = (case for case in all_cases() if case.name == name)
    counts = plant_in(case, wanted=3, seed=0)
    assert (counts[CAUGHT], counts[MISSED]) == (3, 0)

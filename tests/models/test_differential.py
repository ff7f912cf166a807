"""A slice of the differential test."""

import pytest
from onnx_differential.running import Drawn


@pytest.mark.parametrize(("target", "first"), [("host", 0), ("host", 15), ("x86-64", 30)])
def test_drawn_graphs_do_as_onnx_runtime_does(shop, tmp_path, target, first):
    endings = []
    for number in range(first, first + 15):
        drawn = Drawn(0, number)
        endings.append(drawn.run(tmp_path, target=target))
        assert endings[-1].kind != "wrong", f"{endings[-1].reason}\n{drawn.text()}"
    assert sum(ending.kind == "same" for ending in endings) >= 12, endings

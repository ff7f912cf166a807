"""What a build does when its check finds a fault, and when it can show nothing."""

import re
from pathlib import Path

import numpy as np
import pytest

CHAOS = """\
kernel chaos(inout x: f64[40]):
    for t in 0..5000:
        x[i] = 3.875 * x[i] * (1 - x[i])
"""
RARE_BRANCH = """\
kernel rare(x: f32[64], z: f32[64]) -> y: f32[64]:
    for i in 0..64:
        if x[i] * z[i] == 123.456:
            y[i] = 3.875 * x[i]
        else:
            y[i] = z[i]
"""
LONG_SOLVE = """\
kernel solve(l: f32[900, 900], b: f32[900]) -> x: f32[900]:
    for i in 0..900:
        x[i] = (b[i] - 3.875 * sum[j in 0..i](l[i, j] * x[j])) / l[i, i]
"""
ALWAYS_NAN = "kernel lost(x: f32[9]) -> y: f32[9]:\n    y[i] = log(-1 - abs(x[i]))\n"


def editing(wrap_compiler, edit, only_with=""):
    """A compiler that applies a `sed` command to each source that holds some text."""
    apply = f"grep -q '{only_with}' \"$a\" && sed -i -E '{edit}' \"$a\""
    return wrap_compiler(f"for a; do case $a in *.c) {apply};; esac; done")


@pytest.mark.parametrize("text", [CHAOS, RARE_BRANCH, LONG_SOLVE], ids=["chaos", "rare", "long"])
def test_a_right_build_passes_in_silence_and_a_wrong_constant_never(dojo, wrap_compiler, text):
    Path("k.dojo").write_text(text)
    report = dojo.json("build k.dojo -o right")
    assert report["checked"]
    assert not report["warnings"]
    faulty = editing(wrap_compiler, r"s/3\.875/3.9/")
    assert "check failed" in dojo.error("build k.dojo -o wrong --unchecked", env=faulty)
    assert not Path("wrong").exists()


def test_what_cannot_be_checked_is_written_and_run_only_on_request(dojo):
    Path("k.dojo").write_text(ALWAYS_NAN)
    np.save("x.npy", np.zeros(9, np.float32))
    for line in ["build k.dojo -o out", "run k.dojo --input x=x.npy --output y=y.npy"]:
        assert re.search("cannot check lost: 'y' .* NaN .*--unchecked", dojo.error(line))
    assert not Path("out").exists()
    report = dojo.json("build k.dojo -o out --unchecked")
    assert not report["checked"]
    assert "lost is unchecked" in report["warnings"][0]
    assert "cannot check" in dojo.error("build k.dojo -o out")


def test_wrong_vector_code_gives_way_to_a_plainer_schedule(dojo, wrap_compiler):
    Path("k.dojo").write_text("kernel k(x: f32[N]) -> y: f32[N]:\n    y[i] = 3.875 * x[i]\n")
    faulty = editing(wrap_compiler, r"s/3\.875/3.9/", only_with="dojo_store_f32x")
    np.save("x.npy", np.ones(99, np.float32))
    for _ in range(2):
        report = dojo.json("run k.dojo --input x=x.npy --output y=y.npy", env=faulty)
        assert report["checked"]
        assert re.search("which is slower, .* check failed: y", report["warnings"][0])
        assert (np.load("y.npy") == 3.875).all()

    dojo("build k.dojo -o out")
    assert "check failed" in dojo.error("build k.dojo --schedule out/k.schedule -o o", env=faulty)

import json
from pathlib import Path

import pytest


def test_a_runner_checks_times_and_tunes(dojo, fresh_cache, script):
    runner = script("board", 'echo "$1" >> started\nexec "$@"')
    flags = f"--typical N=64 --typical M=64 --runner {runner}"
    tuned = dojo.json(f"tune softmax.dojo {flags} --budget 1h --measurements 1 -o out")
    assert f"under {runner}" in tuned["check"]
    assert tuned["search"]["timed"] >= 1
    assert (
        dojo.json(f"bench twice.dojo --size N=999 --runner {runner}")["kernels"][0]["seconds"] > 0
    )
    assert "harness" in Path("started").read_text()


def test_a_runner_that_cannot_see_these_files_is_sent_what_it_needs(
    dojo, fresh_cache, script, tmp_path
):
    """Like ssh, it joins its words for a shell."""
    (tmp_path / "far").mkdir()
    runner = script(
        "far-away",
        f'case "$1" in */harness) exit 127;; esac\nTMPDIR={tmp_path}/far exec sh -c "$*"',
    )
    assert dojo.json(f"build twice.dojo --runner {runner} -o out")["checked"]
    assert not list((tmp_path / "far").iterdir())


def test_a_wrong_cross_build_fails_its_check(dojo, script, target_file):
    text = 'sed -i "s/2.0f/3.0f/" twice.c 2>/dev/null\nexec aarch64-linux-gnu-gcc "$@"'
    target = target_file("neon", compiler=[str(script("wrong-cc", text))])
    assert "check failed" in dojo.error(f"build twice.dojo --target {target} -o out")
    assert not Path("out/libtwice.so").exists()


def test_emulated_times_never_tune(dojo):
    assert "is an emulator" in dojo.error("tune twice.dojo --target rvv --budget 1s -o out")
    (timed,) = dojo.json("bench twice.dojo --target rvv --size N=99")["kernels"]
    assert any("emulat" in warning for warning in timed["warnings"])


@pytest.mark.parametrize(
    ("target", "programs", "package", "has_binary"),
    [
        ("neon", [], "gcc-aarch64-linux-gnu", False),
        ("rvv", [], "clang-19 lld-19 gcc-riscv64-linux-gnu", False),
        ("neon", ["aarch64-linux-gnu-gcc"], "qemu-user", True),
    ],
)
def test_what_is_missing_is_named(dojo, path_with_only, target, programs, package, has_binary):
    built = dojo.json(f"build twice.dojo --target {target} -o out", env=path_with_only(*programs))
    assert not built["checked"]
    assert "binary was not" in built["warnings"][0]
    assert f"apt install {package}" in built["warnings"][0]
    assert Path("out/twice.c").exists()
    assert Path("out/libtwice.so").exists() == has_binary


def test_a_gpus_library_is_written_with_no_compiler_or_driver(dojo, tmp_path):
    for target, missing, package in [
        ("cuda", {"CUDACXX": "no-such-nvcc"}, "nvidia-cuda-toolkit"),
        ("opencl", {"OCL_ICD_VENDORS": str(tmp_path)}, "pocl-opencl-icd"),
    ]:
        built = dojo.json(f"build twice.dojo --target {target} -o {target}", env=missing)
        assert not built["checked"]
        assert package in json.dumps(built["warnings"])
        assert package in dojo.error(f"bench twice.dojo --target {target}", env=missing)
    assert "__global__" in Path("cuda/twice.cu").read_text()
    assert "__kernel" in Path("opencl/twice.c").read_text()


def test_a_runner_that_fails_says_why(dojo, script):
    runner = script("down", "echo 'no route to the board' >&2; exit 255")
    built = dojo.json(f"build twice.dojo --runner {runner} -o out")
    assert not built["checked"]
    assert "no route to the board" in built["warnings"][0]


def test_a_runner_that_talks_is_told_not_to(dojo, script):
    runner = script("noisy", 'echo welcome; exec "$@"')
    built = dojo.json(f"build twice.dojo --runner {runner} -o out")
    assert "nothing of its own, and prints 'welcome'" in built["warnings"][0]


def test_a_simulator_behind_a_script_is_not_tuned_on(dojo, script):
    runner = script("board", 'exec oclgrind "$@"')
    line = f"tune twice.dojo --size N=9 --target opencl --runner {runner} --budget 3s -o out"
    assert "is an emulator" in dojo.error(line)

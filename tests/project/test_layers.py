"""The lint that keeps includes within the layers."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def lint(root):
    script = ROOT / "scripts/layers.py"
    return subprocess.run([sys.executable, script, root], capture_output=True, text=True)


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text((ROOT / "CMakeLists.txt").read_text())
    return tmp_path


def including(tree, file, header):
    (tree / file).parent.mkdir(parents=True, exist_ok=True)
    (tree / file).write_text(f'#include <fmt/core.h>\n#include "{header}"\n')
    return lint(tree)


@pytest.mark.parametrize(
    ("folder", "header"),
    [("core/moves", "support/text.h"), ("apps/scaling", "dojo/dojo.h"), ("cli", "core/ir/expr.h")],
)
def test_what_is_used_through_others_may_be_included(tree, folder, header):
    assert including(tree, f"src/{folder}/a.cpp", header).returncode == 0


@pytest.mark.parametrize(
    ("folder", "header"),
    [
        ("core/ir", "core/moves/move.h"),
        ("core/ir", "core/target/target.h"),
        ("core/ir", "../ir/a.h"),
        ("apps/scaling", "driver/build/build.h"),
        ("driver/report", "apps/scaling/study.h"),
    ],
)
def test_an_include_from_above_or_beside_is_named(tree, folder, header):
    done = including(tree, f"src/{folder}/a.h", header)
    assert done.returncode == 1
    assert done.stderr == f"src/{folder}/a.h:2: error: src/{folder} may not include {header}\n"


def test_a_new_folder_must_take_its_place(tree):
    assert "src/core/stray: error" in including(tree, "src/core/stray/a.h", "support/text.h").stderr

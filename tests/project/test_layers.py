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
    for folder in ("support", "ir", "target", "moves", "cli"):
        (tmp_path / "src" / folder).mkdir(parents=True)
    return tmp_path


def test_what_is_used_through_others_may_be_included(tree):
    (tree / "src/moves/a.cpp").write_text('#include <fmt/core.h>\n#include "support/text.h"\n')
    assert lint(tree).returncode == 0


@pytest.mark.parametrize("header", ["moves/move.h", "target/target.h", "cli/json.h", "../ir/a.h"])
def test_an_include_from_above_or_beside_is_named(tree, header):
    (tree / "src/ir/a.h").write_text(f'#pragma once\n#include "{header}"\n')
    done = lint(tree)
    assert done.returncode == 1
    assert done.stderr.startswith("src/ir/a.h:2: error: src/ir may not include from ")


def test_a_new_folder_must_take_its_place(tree):
    (tree / "src/stray").mkdir()
    assert "src/stray: error" in lint(tree).stderr

import os
import subprocess

import pytest
from numpy_differential.running import unoptimising_compiler

import tensordojo as td


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOJO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def quick_builds(monkeypatch, tmp_path):
    """For tests of what is read, to which the C compiler's optimiser adds only time."""
    monkeypatch.setenv("CC", unoptimising_compiler(tmp_path))


@pytest.fixture
def gradient_of(tmp_path):
    """Compiles what `dojo grad` prints for a text."""

    def compiled(text, wrt, *flags):
        source = tmp_path / "source.dojo"
        source.write_text(text)
        command = [os.environ["DOJO"], "grad", source, "--wrt", wrt, *flags]
        return td.compile(
            subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        )

    return compiled

import os
import subprocess

import pytest
import tensordojo as td


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOJO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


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

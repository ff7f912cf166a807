import pytest
from tiny_llama import write_folder

import tensordojo as td


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(scope="session")
def lm(tiny, shared_cache):
    """It is in the command's cache too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOJO_CACHE", str(shared_cache))
        return td.LanguageModel(tiny)

"""These need PyTorch and the installed package, as `make test-torch` has them."""

import pytest
import torch

from tensordojo import _core


@pytest.fixture(scope="session", autouse=True)
def own_cache(shared_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOJO_CACHE", str(shared_cache))
        yield


@pytest.fixture(autouse=True)
def afresh():
    torch.compiler.reset()
    torch.manual_seed(0)


@pytest.fixture
def builds(monkeypatch):
    """The libraries that the backend builds."""
    built, real = [], _core.compile_aten

    def compile_and_note(*arguments):
        built.append(real(*arguments))
        return built[-1]

    monkeypatch.setattr(_core, "compile_aten", compile_and_note)
    return built

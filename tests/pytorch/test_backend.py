"""`torch.compile(backend="dojo")`, for inference."""

import warnings

import pytest
import torch
from torch import nn

from tensordojo import _core

pytestmark = pytest.mark.filterwarnings("error:Dojo")


@pytest.fixture(autouse=True)
def for_inference():
    with torch.no_grad():
        yield


def warnings_from(compiled, reference, *calls):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for arguments in calls:
            torch.testing.assert_close(
                compiled(*arguments), reference(*arguments), rtol=1e-4, atol=1e-4
            )
    return [str(each.message) for each in caught if "Dojo" in str(each.message)]


def check(model, *calls, **options):
    return warnings_from(torch.compile(model, backend="dojo", **options), model, *calls)


def test_a_convolutional_network_is_one_library(builds):
    layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(288, 5)
    assert check(nn.Sequential(*layers).eval(), [torch.randn(2, 3, 8, 8)]) == []
    assert len(builds) == 1


def test_open_sizes_need_no_more_builds(builds):
    class Attention(nn.Module):
        def __init__(self):
            super().__init__()
            self.project = nn.Linear(16, 48)

        def forward(self, x):
            q, k, v = self.project(x).view(1, x.shape[1], 3, 2, 8).permute(2, 0, 3, 1, 4)
            return nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)

    calls = [[torch.randn(1, length, 16)] for length in (5, 9, 3, 20)]
    assert check(Attention(), *calls) == []
    assert len(builds) == 2  # PyTorch opens a size once it has seen it change.


def test_a_tensor_made_in_the_graph(builds):
    assert check(lambda x: x * torch.tensor([1.0, 2.0]) + 1, [torch.randn(3, 2)]) == []
    assert len(builds) == 1


def test_what_is_refused_runs_in_pytorch_with_one_warning():
    def model(x):
        return torch.special.i0(x.relu().t() + 1).t().view(-1) * 2

    (warning,) = check(model, [torch.randn(3, 4)], [torch.randn(3, 4)])
    assert "aten.i0" in warning
    assert "aten.relu" not in warning


def test_random_numbers_stay_random():
    compiled = torch.compile(lambda x: torch.rand_like(x) + x.exp(), backend="dojo")
    x = torch.zeros(8)
    with pytest.warns(RuntimeWarning, match="rand_like"):
        assert not torch.equal(compiled(x), compiled(x))


def test_frozen_weights_that_are_loaded_anew_are_noticed():
    first, second, x = nn.Linear(9, 9), nn.Linear(9, 9), torch.randn(2, 9)
    compiled = torch.compile(first, backend="dojo", options={"freeze": True})
    assert warnings_from(compiled, first, [x]) == []
    assert check(second, [x], options={"freeze": True}) == []
    first.load_state_dict(nn.Linear(9, 9).state_dict())
    assert warnings_from(compiled, first, [x]) == []


def test_weights_may_change_in_any_way(builds):
    model, x = nn.Linear(9, 9), torch.randn(2, 9)
    compiled = torch.compile(model, backend="dojo")
    for _ in range(2):
        assert warnings_from(compiled, model, [x]) == []
        model.weight.data.add_(1)
        model.bias.detach().numpy()[:] -= 1
    assert len(builds) == 1


def test_an_integer_argument_stays_open(builds):
    calls = [[torch.randn(30), count] for count in (3, 4, 9, 20)]
    assert check(lambda x, count: x[:count].exp() * count, *calls) == []
    assert len(builds) == 2


def test_pytorchs_encoder_is_one_library(builds):
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    assert check(nn.TransformerEncoder(layer, 2).eval(), [torch.randn(2, 5, 16)]) == []
    assert len(builds) == 1


def test_a_library_that_differs_from_pytorch_is_not_used(monkeypatch):
    real = _core.compile_aten
    monkeypatch.setattr(
        _core, "compile_aten", lambda text, options: real(text.replace('"sin"', '"cos"'), options)
    )
    (warning,) = check(lambda x: x.sin(), [torch.randn(5)], [torch.randn(5)])
    assert "differs from PyTorch's" in warning


def test_a_build_that_fails_costs_only_a_warning(monkeypatch):
    monkeypatch.setenv("CC", "false")
    assert len(check(lambda x: x.cos() * 17, [torch.randn(5)], [torch.randn(5)])) == 1


def test_an_update_in_place_reaches_the_caller():
    compiled = torch.compile(lambda x: x.add_(1).sum(), backend="dojo")
    x = torch.zeros(4)
    assert (compiled(x), compiled(x)) == (4, 8)
    assert x.tolist() == [2] * 4


def test_a_slice_may_be_assigned_and_a_result_resized(builds):
    def shifted(x):
        y = torch.zeros_like(x)
        y[:, 1:] = x[:, :-1]
        return y

    assert check(shifted, [torch.randn(3, 4)]) == []
    assert len(builds) == 1
    assert torch.compile(shifted, backend="dojo")(torch.ones(3, 4)).resize_(20)[1] == 1


def test_inference_mode(builds):
    model = nn.Linear(4, 4)
    with torch.inference_mode():
        assert check(model, [torch.randn(3, 4)]) == []
    assert len(builds) == 1


@pytest.mark.parametrize("token", [5, -1])
def test_a_bad_index_gives_pytorchs_error(token):
    compiled = torch.compile(nn.Embedding(5, 4), backend="dojo")
    compiled(torch.tensor([1, 4]))
    with pytest.raises(IndexError):
        compiled(torch.tensor([1, token]))


def test_an_unknown_option_is_named():
    with pytest.raises(Exception, match="no option 'speed'"):
        torch.compile(torch.relu, backend="dojo", options={"speed": 1})(torch.ones(2))

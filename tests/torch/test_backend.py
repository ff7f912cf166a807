"""`torch.compile(backend="dojo")`. These need the package installed, as `make test-torch` does."""

import warnings

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
nn = torch.nn
pytestmark = pytest.mark.filterwarnings("error:Dojo")


@pytest.fixture(autouse=True)
def for_inference():
    torch.compiler.reset()
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def builds(monkeypatch):
    """The libraries that the backend builds."""
    from tensordojo._torch import piece

    built, real = [], piece.compile
    monkeypatch.setattr(piece, "compile", lambda *a, **k: built.append(real(*a, **k)) or built[-1])
    return built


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


def test_changed_weights_are_noticed():
    first, second, x = nn.Linear(9, 9), nn.Linear(9, 9), torch.randn(2, 9)
    compiled = torch.compile(first, backend="dojo")
    assert warnings_from(compiled, first, [x]) == []
    assert check(second, [x]) == []
    first.load_state_dict(nn.Linear(9, 9).state_dict())
    assert warnings_from(compiled, first, [x]) == []


def test_weights_that_are_not_frozen_may_change_freely(builds):
    model, x = nn.Linear(9, 9), torch.randn(2, 9)
    compiled = torch.compile(model, backend="dojo", options={"freeze": False})
    for _ in range(2):
        model.weight.data.add_(1)
        assert warnings_from(compiled, model, [x]) == []
    assert len(builds) == 1


def test_an_update_in_place_reaches_the_caller():
    compiled = torch.compile(lambda x: x.add_(1).sum(), backend="dojo")
    x = torch.zeros(4)
    assert (compiled(x), compiled(x)) == (4, 8)
    assert x.tolist() == [2] * 4


def test_inference_mode(builds):
    model = nn.Linear(4, 4)
    with torch.inference_mode():
        assert check(model, [torch.randn(3, 4)]) == []
    assert len(builds) == 1


def test_gradients_are_left_to_pytorch():
    model = nn.Linear(4, 1)
    with torch.enable_grad(), pytest.warns(RuntimeWarning, match="no_grad"):
        torch.compile(model, backend="dojo")(torch.ones(4)).backward()
    assert model.weight.grad.tolist() == [[1] * 4]


def test_a_bad_index_gives_pytorchs_error():
    compiled = torch.compile(nn.Embedding(5, 4), backend="dojo")
    with pytest.raises(IndexError):
        compiled(torch.tensor([1, 5]))


def test_an_unknown_option_is_named():
    with pytest.raises(Exception, match="no option 'speed'"):
        torch.compile(torch.relu, backend="dojo", options={"speed": 1})(torch.ones(2))

"""`torch.compile(backend="dojo")`, with gradients."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

pytestmark = pytest.mark.filterwarnings("error:Dojo")


class TinyGpt(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.norm = nn.Embedding(11, 16), nn.LayerNorm(16)
        self.project, self.head = nn.Linear(16, 48), nn.Linear(16, 11)

    def forward(self, tokens):
        x = self.embed(tokens)
        q, k, v = self.project(self.norm(x)).unflatten(2, (3, 2, 8)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.head(functional.gelu(x + mixed.transpose(1, 2).flatten(2)))[:, -1]


def tiny_cnn():
    return nn.Sequential(
        nn.Conv2d(3, 8, 3, 2, 1, bias=False),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, 1),
        nn.Conv2d(8, 8, 3, 2, 1),
        nn.Flatten(),
        nn.Linear(32, 11),
    )


@pytest.mark.parametrize(
    ("make", "draw"),
    [(TinyGpt, lambda: torch.randint(11, (4, 6))), (tiny_cnn, lambda: torch.randn(4, 3, 14, 14))],
)
def test_training_follows_eager_pytorch(make, draw, builds):
    plain = make()
    own = copy.deepcopy(plain)
    compiled = torch.compile(own, backend="dojo", fullgraph=True)
    optimisers = [torch.optim.SGD(each.parameters(), 0.02, 0.9) for each in (plain, own)]
    for _ in range(20):
        x, labels = draw(), torch.randint(11, (4,))
        for model, optimiser in zip((plain, compiled), optimisers, strict=True):
            optimiser.zero_grad()
            functional.cross_entropy(model(x), labels).backward()
            optimiser.step()
    assert_close(own.state_dict(), plain.state_dict(), rtol=1e-3, atol=1e-4)
    assert len(builds) == 2


@pytest.mark.parametrize(
    "make",
    [
        lambda weights: torch.optim.AdamW(weights, 0.1),
        lambda weights: torch.optim.Adam(weights, torch.tensor(0.1), foreach=False),
        lambda weights: torch.optim.SGD(weights, 0.1, momentum=0.9, foreach=True),
    ],
)
def test_an_optimisers_step_compiles(make, builds):
    plain = nn.Linear(20, 3)
    own = copy.deepcopy(plain)
    steps = (
        make(plain.parameters()).step,
        torch.compile(make(own.parameters()).step, backend="dojo"),
    )
    for x in torch.randn(5, 4, 20):
        for model, step in zip((plain, own), steps, strict=True):
            model.zero_grad()
            model(x).square().sum().backward()
            step()
    assert_close(own.state_dict(), plain.state_dict())
    assert 1 <= len(builds) <= 2


def test_inference_sees_a_fused_optimisers_step():
    model, x = nn.Linear(8, 3), torch.randn(2, 8)
    compiled = torch.no_grad()(torch.compile(model, backend="dojo"))
    compiled(x)
    model(x).sum().backward()
    torch.optim.AdamW(model.parameters(), 0.5, fused=True).step()
    assert_close(compiled(x), model(x))


def test_dropout_follows_pytorchs_seed_and_its_gradient_has_the_same_mask():
    compiled = torch.compile(lambda x: functional.dropout(x, 0.25), backend="dojo")
    x = torch.ones(200, 500, requires_grad=True)
    draws = [compiled(x) for seed in (1, 1, 2) if torch.manual_seed(seed)] + [compiled(x)]
    assert [torch.equal(draws[0], each) for each in draws] == [True, True, False, False]
    kept = draws[0] != 0
    assert kept.double().mean() == pytest.approx(0.75, abs=0.005)
    assert (kept[1:] & kept[:-1]).double().mean() == pytest.approx(0.75**2, abs=0.006)
    assert_close(torch.autograd.grad(draws[0].sum(), x)[0], kept / 0.75)


def test_an_embeddings_gradient_has_the_same_bits_on_any_number_of_threads():
    table, tokens = torch.randn(50, 256, requires_grad=True), torch.randint(50, (4096,))
    seeds, slopes = torch.randn(4096, 256), []
    for threads in (1, 2, 2, 3):
        embed = torch.compile(functional.embedding, backend="dojo", options={"threads": threads})
        slopes += torch.autograd.grad(embed(tokens, table), table, seeds)
    assert all(torch.equal(slopes[0], each) for each in slopes)
    assert_close(slopes[0], torch.zeros(50, 256).index_add(0, tokens, seeds))


def test_a_gradient_that_is_enabled_inside_a_call_without_any():
    def inner(x):
        with torch.enable_grad():
            return (x * x).sum()

    x = torch.arange(3.0, requires_grad=True)
    with torch.no_grad():
        loss = torch.compile(inner, backend="dojo")(x)
    loss.backward()
    assert x.grad.tolist() == [0, 2, 4]


@pytest.mark.parametrize("drop", [functional.dropout, functional.dropout1d])
def test_the_dropouts_of_one_graph_are_independent(drop):
    compiled = torch.compile(lambda x: (drop(x), drop(x)), backend="dojo")
    first, second = compiled(torch.ones(100, 100, 2, requires_grad=True))
    assert (first == second).double().mean() == pytest.approx(0.5, abs=0.03)


def test_other_random_numbers_are_independent_too():
    compiled = torch.compile(
        lambda x: x + torch.randn_like(x) - torch.randn_like(x), backend="dojo"
    )
    with pytest.warns(RuntimeWarning, match="randn_like|normal"):
        assert compiled(torch.zeros(1000, requires_grad=True)).std() > 1


def test_a_checkpoint_draws_the_same_mask_again():
    def dropped(x):
        return checkpoint(lambda x: functional.dropout(x.exp()), x, use_reentrant=False)

    x = torch.randn(100, requires_grad=True)
    y = torch.compile(dropped, backend="dojo")(x)
    assert_close(torch.autograd.grad(y.sum(), x)[0], y)


def test_autocast():
    model, x = nn.Sequential(nn.Linear(16, 16), nn.LayerNorm(16), nn.ReLU()), torch.randn(8, 16)
    with torch.autocast("cpu", torch.bfloat16):
        results = [each(x) for each in (torch.compile(model, backend="dojo"), model)]
    slopes = [torch.autograd.grad(y.square().sum(), model[0].weight) for y in results]
    assert_close(*results, rtol=0.03, atol=0.03)
    assert_close(*slopes, rtol=0.05, atol=0.3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.Conv2d(8, 16, (3, 1), (2, 3), (1, 0), groups=2),
        lambda: nn.ConvTranspose2d(8, 8, 4, 2, 1, output_padding=1),
        lambda: nn.Conv2d(8, 8, 3, padding=3, dilation=2),
    ],
)
def test_a_convolutions_gradients_at_open_sizes(make):
    model = nn.Sequential(make(), nn.MaxPool2d(3, 2, 1))
    compiled = torch.compile(model, backend="dojo", dynamic=True)
    for side in (9, 12):
        x = torch.randn(2, 8, side, side + 2, requires_grad=True)
        found, expected = (
            torch.autograd.grad(each(x).square().sum(), (x, model[0].weight))
            for each in (compiled, model)
        )
        assert_close(found, expected, rtol=1e-4, atol=1e-3)

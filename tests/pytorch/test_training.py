"""`torch.compile(backend="dojo")`, with gradients."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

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

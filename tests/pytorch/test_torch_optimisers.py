"""`tensordojo.torch`'s optimisers, against PyTorch's."""

import copy

import pytest
import torch

import tensordojo as td
from tensordojo.torch import AdamW, Muon


def run(weights, optimizer, steps, first=0):
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    for step in range(first, first + steps):
        torch.manual_seed(step)
        for weight in weights:
            weight.grad = torch.randn(weight.shape)
        optimizer.step()
        scheduler.step()


def twins(*tensors):
    return [[each.clone().requires_grad_() for each in tensors] for _ in range(2)]


def test_adamw_is_pytorchs():
    filters = torch.randn(4, 3, 2, 2).to(memory_format=torch.channels_last)
    ours, theirs = twins(torch.randn(33, 20), torch.randn(7), torch.randn(()), filters)
    run(ours, AdamW(ours, lr=0.1), 20)
    run(theirs, torch.optim.AdamW(theirs, lr=0.1), 20)
    torch.testing.assert_close(ours, theirs)


def test_muon_is_pytorchs_but_for_its_bf16():
    ours, theirs = twins(torch.zeros(90, 40), torch.zeros(24, 70))
    run(ours, Muon(ours, lr=0.02, weight_decay=0.1), 10)
    run(theirs, torch.optim.Muon(theirs, lr=0.02, weight_decay=0.1), 10)
    for found, expected in zip(ours, theirs, strict=True):
        assert (found - expected).norm() < 0.03 * expected.norm()


def test_vectors_and_embeddings_take_adamw_and_follow_the_schedule():
    ours, theirs = twins(torch.randn(7), torch.randn(9, 5))
    groups = [{"params": ours[:1]}, {"params": ours[1:], "embeddings": True}]
    run(ours, Muon(groups, adamw_lr=0.1), 10)
    run(theirs, torch.optim.AdamW(theirs, 0.1, (0.9, 0.95), weight_decay=0), 10)
    torch.testing.assert_close(ours, theirs)


def test_a_saved_state_goes_on_to_the_same_bits(tmp_path):
    weights = [torch.randn(20, 12, requires_grad=True), torch.randn(5, requires_grad=True)]
    optimizer = Muon(weights)
    run(weights, optimizer, 3)
    copies = copy.deepcopy(weights)
    resumed = Muon(copies)
    torch.save(optimizer.state_dict(), tmp_path / "state.pt")
    resumed.load_state_dict(torch.load(tmp_path / "state.pt"))
    run(weights, optimizer, 3, first=3)
    run(copies, resumed, 3, first=3)
    assert all(map(torch.equal, weights, copies))


def test_autograd_sees_the_update():
    weight = torch.randn(3, 3, requires_grad=True)
    loss = weight.square().sum()
    run([weight], AdamW([weight]), 1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_mistakes_change_nothing():
    with pytest.raises(td.Error, match="lr must be 0 or more"):
        Muon([torch.ones(2, 2)], lr=-1)
    weights = [torch.ones(2, 2), torch.ones(2, dtype=torch.float64)]
    for weight in weights:
        weight.grad = torch.ones_like(weight)
    with pytest.raises(td.Error, match="float32"):
        AdamW(weights).step()
    assert (weights[0] == 1).all()

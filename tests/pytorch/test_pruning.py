"""Prune-and-grow training."""

import copy

import numpy as np
import pytest
import torch

import tensordojo as td
from tensordojo._pruning.layer import SparseLayer
from tensordojo.torch import Pruner


def mlp():
    torch.manual_seed(0)
    return torch.nn.Sequential(
        torch.nn.Linear(40, 64), torch.nn.Tanh(), torch.nn.Linear(64, 24, bias=False)
    )


class Training:
    def __init__(self, model=None, **options):
        self.model = model or mlp()
        self.optimizer = torch.optim.AdamW(self.model.parameters(), 0.01)
        defaults = {"sparsity": 0.75, "end": 12, "every": 3, "block": (16, 8), "regrowth": 0.5}
        self.pruner = Pruner(self.model, self.optimizer, **defaults | options)

    def run(self, steps):
        for step in steps:
            x = torch.randn(3, 5, 40, generator=torch.Generator().manual_seed(step))
            (self.model(x) - x[..., :24]).square().mean().backward()
            self.optimizer.step()
            self.optimizer.zero_grad()
            self.pruner.step()
        return self


def assert_gradients_are_the_dense_ones_on_live_blocks(model):
    plain = copy.deepcopy(model)
    for module in plain.modules():
        vars(module).pop("forward", None)
    inputs = [torch.linspace(-2, 2, 280).view(7, 40).requires_grad_() for _ in range(2)]
    outputs = [each(x) for each, x in zip((model, plain), inputs, strict=True)]
    for output in outputs:
        output.sin().sum().backward()
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(inputs[0].grad, inputs[1].grad)
    assert "_Product" in str(outputs[0].grad_fn.next_functions)
    for ours, theirs in zip(model.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad * (theirs != 0), atol=1e-4, rtol=1e-4)


def test_linear_layers_reach_the_sparsity_and_keep_their_gradients():
    training = Training().run(range(15))
    for name, sparsity in training.pruner.layers.items():
        weight = training.model.get_submodule(name).weight
        assert float((weight == 0).double().mean()) == sparsity == pytest.approx(0.75, abs=0.09)
        for moment in ("exp_avg", "exp_avg_sq"):
            assert not training.optimizer.state[weight][moment][weight == 0].any()
    assert_gradients_are_the_dense_ones_on_live_blocks(training.model)


@pytest.mark.filterwarnings("error:Dojo")
def test_compiled_layers_stay_sparse_and_a_refresh_compiles_nothing(monkeypatch, builds):
    plain, compiled = Training().run(range(14)), Training()
    compiled.model = torch.compile(compiled.model, backend="dojo", fullgraph=True)
    compiled.run(range(1))
    count, kernels, real = len(builds), set(), SparseLayer.run
    monkeypatch.setattr(SparseLayer, "run", lambda *given: kernels.add(given[1]) or real(*given))
    compiled.run(range(1, 14))
    assert kernels == {"gather", "along_rows", "along_columns", "outer"}
    assert len(builds) == count
    torch.testing.assert_close([*compiled.model.parameters()], [*plain.model.parameters()])


def test_a_compiled_copy_keeps_its_own_blocks():
    training = Training().run(range(4))
    early, x = copy.deepcopy(training.model), torch.randn(3, 40)
    training.run(range(4, 13))
    torch.testing.assert_close(torch.compile(early, backend="eager")(x), early(x))


def test_hugging_faces_conv1d():
    conv1d = pytest.importorskip("transformers.pytorch_utils").Conv1D
    training = Training(torch.nn.Sequential(conv1d(64, 40), torch.nn.Tanh(), conv1d(24, 64)))
    training.run(range(15))
    blocks = (training.model[0].weight == 0).view(5, 8, 4, 16).double().mean((1, 3))
    assert sorted(blocks.flatten().tolist()) == [0] * 5 + [1] * 15
    assert_gradients_are_the_dense_ones_on_live_blocks(training.model)


def test_a_regrown_block_starts_from_zero_and_then_learns():
    training = Training(end=40, every=1, regrowth=0.9, only="0").run(range(12))
    before = training.pruner.state_dict()["live"]["0"]
    grown = training.run([12]).pruner.state_dict()["live"]["0"] & ~before
    assert grown.any()
    weight = training.model[0].weight
    for values in (weight, training.optimizer.state[weight]["exp_avg"]):
        assert not values.view(4, 16, 5, 8).transpose(1, 2)[grown].any()
    training.model(torch.ones(1, 40)).sum().backward()
    assert weight.grad.view(4, 16, 5, 8).transpose(1, 2)[grown].all()


@pytest.mark.parametrize("pause", [5, 6])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, pause):
    parts = ("model", "optimizer", "pruner")
    first = Training().run(range(pause))
    torch.save({part: getattr(first, part).state_dict() for part in parts}, tmp_path / "saved")
    second = Training()
    for part, state in torch.load(tmp_path / "saved").items():
        getattr(second, part).load_state_dict(state)
    ends = [each.run(range(pause, 14)).model.state_dict() for each in (first, second)]
    torch.testing.assert_close(*ends, atol=0, rtol=0)


def test_a_state_of_the_first_format_opens():
    live = torch.tensor([[True, False], [False, False]])
    training = Training(block=(32, 20), only="0")
    training.pruner.load_state_dict(
        {"version": 1, "steps": 20, "block": (32, 20), "live": {"0": live}}
    )
    assert training.pruner.sparsity == 0.75
    with pytest.raises(td.Error, match="'2' differs"):
        Training(block=(16, 8)).pruner.load_state_dict(Training(only="0").pruner.state_dict())


def test_the_export_is_plain_onnx_with_zero_blocks(tmp_path):
    pytest.importorskip("onnxscript")
    model, x = Training(keep_dense="2").run(range(12)).model.eval(), torch.randn(4, 40)
    torch.onnx.export(model, (x,), tmp_path / "model.onnx", verbose=False)
    built = td.compile(tmp_path / "model.onnx")
    np.testing.assert_allclose(built(x.numpy()), model(x).detach(), atol=1e-5)
    built.export(tmp_path / "out")
    assert (tmp_path / "out/model.dojo").read_text().count("_starts: i32") == 1


def test_tied_weights_stay_dense_and_finish_restores_the_layers():
    model = torch.nn.Sequential(*(torch.nn.Linear(40, 40) for _ in range(3)))
    model[2].weight = model[0].weight
    pruner = Training(model).pruner
    assert list(pruner.layers) == ["1"]
    with pytest.raises(td.Error, match="replaced already"):
        Training(model)
    pruner.finish()
    assert "forward" not in vars(model[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sparsity": 80}, "sparsity must be from 0 to under 1"),
        ({"start": 12}, "0 <= start < end"),
        ({"block": 32}, "two sides"),
        ({"block": (128, 128)}, "no layer is left"),
        ({"only": ["mlp*"]}, "matches no linear layer"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(td.Error, match=message):
        Training(**options)

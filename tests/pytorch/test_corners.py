"""Cases in which a plausible translation of an operator is wrong."""

import pytest
import torch
from torch import tensor
from torch.nn import functional

pytestmark = pytest.mark.filterwarnings("error:Dojo")

RAMP = torch.arange(8.0).view(1, 1, 2, 4)
GROUPS = tensor([1, 0, 1])
# The first query sees no key.
PADDED = torch.ones(2, 2).tril().bool() & tensor([False, True])


def results_in_corners():
    yield torch.atan2(tensor([0.0, 1.0]), tensor([-2.0, 1.0]))
    yield functional.avg_pool2d(RAMP, 2, divisor_override=1)
    yield torch.baddbmm(torch.full((1, 2, 2), torch.nan), RAMP[0], RAMP[0].mT, beta=0)
    yield functional.binary_cross_entropy_with_logits(tensor([-120.0, 2.0]), torch.ones(2))
    yield tensor([0.5, 0.001], dtype=torch.half) * 1e5
    yield tensor([1e9, 1.0]) % tensor([7.0, 0.1])
    yield torch.zeros(2).index_add(0, GROUPS, tensor([3.0, 4.0, 9.0]))
    yield torch.zeros(2).scatter_reduce(0, GROUPS, tensor([3.0, 4.0, 9.0]), "mean")
    yield torch.div(tensor([1_700_000_999, 33_554_433]), tensor([1000, 1]), rounding_mode="floor")
    yield tensor([3e-8, 1e-6]).log1p()
    yield torch.logaddexp(tensor([-150.0, 95.0]), tensor([-151.0, 1.0]))
    yield tensor([2.0, 3.0, 4.0]).prod()
    yield RAMP.roll(-7, 3)
    yield functional.scaled_dot_product_attention(RAMP, RAMP, RAMP, PADDED)


def test_values(builds):
    found = torch.compile(lambda: list(results_in_corners()), backend="dojo", fullgraph=True)()
    torch.testing.assert_close(found, list(results_in_corners()), rtol=1e-5, atol=0)
    assert builds


def test_a_python_float_keeps_its_digits():
    x = tensor([1.0, 3.0], dtype=torch.float64)
    assert torch.equal(torch.compile(lambda x: x * 0.1, backend="dojo")(x), x * 0.1)


def test_an_open_size_is_divided_downwards():
    compiled = torch.compile(lambda x: x * ((len(x) - 7) // 2), backend="dojo", dynamic=True)
    assert compiled(torch.ones(4)).tolist() == [-2] * 4


def test_strides_are_those_of_the_updated_view():
    def update(x):
        part = x[::2]
        part.add_(1)
        return torch.as_strided_copy(part, (2,), (2,))

    with pytest.warns(RuntimeWarning, match="as_strided_copy"):
        found = torch.compile(update, backend="dojo")(torch.arange(8.0))
    assert torch.equal(found, update(torch.arange(8.0)))

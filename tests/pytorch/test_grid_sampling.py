"""Grid sampling in bfloat16, where eager PyTorch is too far off to be the reference."""

import pytest
import torch

from tensordojo._torch.backend import backend


@pytest.mark.parametrize("mode", ["bilinear", "nearest", "bicubic"])
def test_bfloat16_is_the_float64_result_rounded(mode):
    torch.manual_seed(0)
    image = torch.randn(2, 3, 16, 16).bfloat16()
    grid = (torch.rand(2, 5, 5, 2) * 2 - 1).bfloat16()

    def sample(image, grid):
        return torch.nn.functional.grid_sample(image, grid, mode=mode, align_corners=False)

    torch.compiler.reset()
    found = torch.compile(sample, backend=backend, dynamic=False)(image, grid)
    torch.testing.assert_close(found, sample(image.double(), grid.double()).bfloat16())

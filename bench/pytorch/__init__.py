"""Races `torch.compile(backend="dojo")` against eager PyTorch and Inductor."""

"""Races Dojo against PyTorch, torch.compile and ONNX Runtime. See docs/benchmarks.md."""

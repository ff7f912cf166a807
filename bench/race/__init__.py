"""Races Dojo against PyTorch, torch.compile, ONNX Runtime and OpenVINO. See docs/benchmarks.md."""

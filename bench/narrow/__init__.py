"""Quantised models, against ONNX Runtime and OpenVINO on the same files."""

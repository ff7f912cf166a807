"""Races whole pretrained models against ONNX Runtime."""

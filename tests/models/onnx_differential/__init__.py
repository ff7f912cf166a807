"""Draws small ONNX graphs with open sizes, and compares Dojo with ONNX Runtime on them.

usage: python -m onnx_differential [--seed N] [--count N] [--target TARGET]
"""

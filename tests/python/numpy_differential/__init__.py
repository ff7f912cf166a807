"""Draws small NumPy programs, and compares what `td.jit` makes of each with what NumPy does.

PYTHONPATH=build/python:tests/python python -m numpy_differential --seed 1 --count 20000
"""

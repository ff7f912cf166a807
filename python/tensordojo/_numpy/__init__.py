"""Reads a Python function that uses NumPy, and writes it in Dojo's notation."""

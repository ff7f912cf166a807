"""Races `td.jit` against NumPy and Numba, and `td.value_and_grad` against JAX, on NPBench."""

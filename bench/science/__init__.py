"""Races `td.jit` against NumPy, and `td.value_and_grad` against JAX, on NPBench's kernels."""

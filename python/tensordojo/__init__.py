"""Dojo compiles tensor programs into fast, checked kernels for NumPy and PyTorch."""

from tensordojo._compile import compile
from tensordojo._core import Error, Kernel, __version__

__all__ = ["Error", "Kernel", "__version__", "compile"]

"""Dojo compiles tensor programs into fast, checked kernels for NumPy and PyTorch."""

from tensordojo._compile import compile, load
from tensordojo._core import Error, Kernel, __version__
from tensordojo._game import Game
from tensordojo._grad import grad, value_and_grad
from tensordojo._jit import jit
from tensordojo._language import LanguageModel

__all__ = [
    "Error",
    "Game",
    "Kernel",
    "LanguageModel",
    "__version__",
    "compile",
    "grad",
    "jit",
    "load",
    "value_and_grad",
]
